"""Filtering and paging. A page costs the same at any depth, and nothing is counted."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from typing import Any

import django_filters
from django.core import signing
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _
from rest_framework import pagination
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from studio.errors import Json
from studio.public_urls import public_url
from studio.serializers import strict
from studio.serializers.base import Serializer
from workspaces.models import Workspace
from workspaces.validation import refusal

DEFAULT_PAGE_SIZE = 50
MAX_PAGE_SIZE = 200
NEWEST_FIRST = ("-created_at", "-id")


class Filter(django_filters.Filter):
    """Its value is read by a serializer field, since MCP sends JSON where the API sends a query string."""

    def __init__(self, accepts: strict.Field, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.accepts = accepts

    def filter(self, rows: QuerySet[Any], value: Any) -> QuerySet[Any]:
        # django-filter would ignore an empty text, and answer `?externalId=` with every row.
        return rows if value is None else rows.filter(**{f"{self.field_name}__{self.lookup_expr}": value})


class FilterSet(django_filters.FilterSet):
    def __init__(self, query: Json, rows: QuerySet[Any], workspace: Workspace) -> None:
        super().__init__(query, rows)
        self.workspace = workspace


class CreatedFilterSet(FilterSet):
    created_after = Filter(strict.DateTimeField(help_text="Created at or after this time."), "created_at", "gte")
    created_before = Filter(strict.DateTimeField(help_text="Created before this time."), "created_at", "lt")


@cache
def list_query(filterset: type[FilterSet], page_size: int = DEFAULT_PAGE_SIZE) -> type[Serializer]:
    """The serializer of a list's filters, `limit` and `cursor`."""
    filters = sorted(filterset.base_filters.items(), key=lambda item: item[0] in CreatedFilterSet.base_filters)
    fields = {name: deepcopy(each.accepts) for name, each in filters} | {
        "limit": strict.IntegerField(
            help_text="Rows in a page.", min_value=1, max_value=MAX_PAGE_SIZE, default=page_size
        ),
        "cursor": strict.CharField(help_text="Where to go on, from the previous page's `next`."),
        "Meta": type("Meta", (), {"required": []}),
    }
    return type(f"{filterset.__name__}Query", (Serializer,), fields)


def make_cursor(model: type[Model], position: Sequence[Any]) -> str:
    return signing.Signer(salt=f"cursor:{model.__name__}").sign_object(position)


def read_cursor(model: type[Model], query: Json) -> Any:
    """The position of the previous page's last row, or None on the first page."""
    if not query.get("cursor"):
        return None
    try:
        return signing.Signer(salt=f"cursor:{model.__name__}").unsign_object(query["cursor"])
    except signing.BadSignature:
        raise refusal("cursor", "invalid", _("Este cursor no salió de esta lista.")) from None


def page_response(request: HttpRequest, results: Any, cursor: str | None) -> Response:
    link = cursor and public_url(request, replace_query_param(request.get_full_path(), "cursor", cursor))
    return Response({"results": results, "next": link})


class CursorPagination(pagination.CursorPagination):
    """The cursor holds both columns of `ordering`, which are unique together.

    DRF's holds the first column and an offset, which skips or repeats rows of the same instant when the list changes.
    """

    ordering: tuple[str, str]
    request: Any

    def __init__(self, query: Json | None = None, ordering: tuple[str, str] = NEWEST_FIRST) -> None:
        self.query, self.ordering = query or {}, ordering

    def paginate_queryset(self, queryset: Any, request: Any, view: Any = None) -> list[Any]:
        first, second = (name.lstrip("-") for name in self.ordering)
        past = "lt" if self.ordering[0].startswith("-") else "gt"
        if last := read_cursor(queryset.model, self.query):
            # The first condition alone is what lets the database start from its index.
            queryset = queryset.filter((f"{first}__{past}e", last[0]))
            queryset = queryset.filter(Q((f"{first}__{past}", last[0])) | Q((f"{second}__{past}", last[1])))
        rows: list[Any] = super().paginate_queryset(queryset, request) or []
        position = [str(getattr(rows[-1], name)) for name in (first, second)] if self.has_next else None
        self.next_cursor = make_cursor(queryset.model, position) if position else None
        return rows

    def get_page_size(self, request: Any) -> int:
        return self.query["limit"]

    def decode_cursor(self, request: Any) -> None:
        """The rows before the cursor are already left out."""

    def get_paginated_response(self, data: Any) -> Response:
        return page_response(self.request, data, self.next_cursor)

    def get_paginated_response_schema(self, schema: Json) -> Json:
        page = {"results": schema, "next": {"type": ["string", "null"], "description": "Null on the last page."}}
        return {"type": "object", "properties": page, "required": list(page)}

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        """`list_query` describes them."""
        return []
