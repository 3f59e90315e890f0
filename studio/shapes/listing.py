"""Filtered lists, paged by the last row's key: a page costs the same at any depth, and nothing is counted."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.core import signing
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from studio.errors import field_errors, invalid
from studio.shapes.inputs import Input, Parsed, as_id, as_integer, as_moment, as_text
from studio.shapes.schema import Json, Shape, array, identifier, integer, moment, nullable, record, text, to_snake
from workspaces.models import Workspace

DEFAULT_PAGE_SIZE = 50
MAX_PAGE_SIZE = 200


@dataclass(frozen=True)
class Filter:
    rule: Parsed
    narrow: Callable[[QuerySet[Any], Any, Workspace], QuerySet[Any]]


def where(lookup: str, rule: Parsed) -> Filter:
    return Filter(rule, lambda rows, value, workspace: rows.filter(**{lookup: value}))


def by_id(lookup: str, description: str) -> Filter:
    return where(lookup, as_id(identifier(description)))


def page_size(default: int) -> Parsed:
    return as_integer(integer("Rows in a page.", minimum=1, maximum=MAX_PAGE_SIZE, default=default))


CREATED_FILTERS = {
    "createdAfter": where("created_at__gte", as_moment(moment("Created at or after this time."))),
    "createdBefore": where("created_at__lt", as_moment(moment("Created before this time."))),
}


class Listing:
    """`order` is two columns that are unique together. `expand` loads what a whole page's shapes need."""

    def __init__(
        self,
        shape: Shape,
        filters: Mapping[str, Filter],
        *,
        order: tuple[str, str] = ("created_at", "id"),
        descending: bool = True,
        expand: Callable[[list[Any]], Iterable[Any]] = iter,
    ) -> None:
        self._shape, self._filters, self._order, self._descending, self._expand = (
            shape,
            filters,
            order,
            descending,
            expand,
        )
        self.signer = signing.Signer(salt=f"cursor:{shape.schema['title']}")
        self.input = Input(
            {
                **{name: item.rule for name, item in filters.items()},
                "limit": page_size(DEFAULT_PAGE_SIZE),
                "cursor": as_text(text("Where to go on, from the previous page's `next`.")),
            }
        )
        page = {"results": array("This page.", shape.schema), "next": nullable(text("Null on the last page."))}
        self.schema = record(page, page, title=f"{shape.schema['title']}Page")

    def page(self, rows: QuerySet[Any], params: Mapping[str, Any], workspace: Workspace) -> Json:
        """`params` is what `self.input` read. The page's `next` is a cursor."""
        for name, item in self._filters.items():
            if to_snake(name) in params:
                try:
                    rows = item.narrow(rows, params[to_snake(name)], workspace)
                except ValidationError as error:
                    raise invalid(*field_errors(name, error.error_list)) from None
        if params.get("cursor"):
            rows = rows.filter(self._after(params["cursor"]))
        size = params.get("limit", DEFAULT_PAGE_SIZE)
        found = list(rows.order_by(*(f"-{name}" if self._descending else name for name in self._order))[: size + 1])
        return {
            "results": [self._shape.of(row) for row in self._expand(found[:size])],
            "next": self._cursor(found[size - 1]) if len(found) > size else None,
        }

    def _cursor(self, row: Any) -> str:
        return self.signer.sign_object([str(getattr(row, name)) for name in self._order])

    def read_cursor(self, cursor: str) -> Any:
        try:
            return self.signer.unsign_object(cursor)
        except signing.BadSignature:
            error = ValidationError(_("Este cursor no salió de esta lista."), code="invalid")
            raise ValidationError({"cursor": error}) from None

    def _after(self, cursor: str) -> Q:
        major, minor = self.read_cursor(cursor)
        (first, second), past = self._order, "lt" if self._descending else "gt"
        # The first condition alone is what lets the database start from its index.
        return Q((f"{first}__{past}e", major)) & (Q((f"{first}__{past}", major)) | Q((f"{second}__{past}", minor)))
