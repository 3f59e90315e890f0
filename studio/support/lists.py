"""What keeps a list quick however many rows and workspaces there are."""

import re
from functools import cached_property
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from workspaces.members import distinct_names
from workspaces.models import Workspace
from workspaces.text import fold, storable

MAX_LISTED_ROWS = 1000
MAX_WORKSPACE_MATCHES = 20

_ACCENTED = {"a": "áàâã", "e": "éê", "i": "í", "o": "óôõ", "u": "úü", "n": "ñ", "c": "ç"}
_ANY_ACCENT = {plain: f"[{plain}{marked}{marked.upper()}]" for plain, marked in _ACCENTED.items()}
# Longer than any name.
_MAX_NAME_CHARS = 300


def as_id(text: str | None) -> UUID | None:
    try:
        return UUID((text or "").strip())
    except ValueError:
        return None


def name_like(typed: str) -> Q:
    """Part of a name, whatever its case and accents. A pattern, since SQLite has no `unaccent`."""
    letters = fold(storable(typed)).strip()[:_MAX_NAME_CHARS]
    return Q(name__iregex="".join(_ANY_ACCENT.get(letter) or re.escape(letter) for letter in letters))


class CappedPaginator(Paginator):
    object_list: QuerySet[Any]

    @cached_property
    def count(self) -> int:
        return self.object_list.values("pk")[:MAX_LISTED_ROWS].count()

    @property
    def is_capped(self) -> bool:
        return self.count == MAX_LISTED_ROWS


class SupportChangeList(ChangeList):
    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        """One query for each kind of related row on the page, and no column that only the row's own page shows."""
        related = [field.name for field in self.opts.fields if field.is_relation]
        texts = [field.name for field in self.opts.fields if field.get_internal_type() == "TextField"]
        unread = set(texts) - {*self.list_display, *getattr(self.model_admin, "listed_texts", ())}
        return super().get_queryset(request, exclude_parameters).prefetch_related(*related).defer(*unread)


class WorkspaceFilter(admin.SimpleListFilter):
    """A box for a workspace's id or part of its name, in place of a list of them all."""

    title = _("espacio de trabajo")
    parameter_name = "workspace"
    template = "admin/support/workspace_filter.html"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        typed = storable(self.value() or "").strip()
        if not typed:
            return []
        workspace_id = as_id(typed)
        rows = Workspace.objects.filter(Q(pk=workspace_id) if workspace_id else name_like(typed))
        names = distinct_names(rows.order_by("name")[:MAX_WORKSPACE_MATCHES])
        return [(str(row.pk), name) for row, name in names.items()]

    def has_output(self) -> bool:
        return True

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (self.value() or "").strip():
            return queryset
        return queryset.filter(workspace__in=[pk for pk, _name in self.lookup_choices])

    def other_parameters(self) -> list[tuple[str, Any]]:
        return [(name, value) for name, value in self.request.GET.items() if name not in (self.parameter_name, "p")]
