"""Newest-first paging that costs the same on any page of any table: no count and no offset."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from studio.web.shared.forms import PAGE_SIZE

Cursor = tuple[datetime, UUID]
_MOMENT = "%Y%m%d%H%M%S%f"


class CursorField(forms.Field):
    widget = forms.HiddenInput

    def to_python(self, value: str | None) -> Cursor | None:
        if not value:
            return None
        moment, _dash, pk = value.partition("-")
        try:
            return datetime.strptime(moment, _MOMENT).replace(tzinfo=UTC), UUID(pk)
        except ValueError:
            raise ValidationError(_("El enlace a esta página está incompleto. Vuelve a filtrar.")) from None


@dataclass(frozen=True)
class KeysetPage:
    rows: list[Any]
    newer: str | None
    older: str | None


def keyset_page(rows: QuerySet[Any], field: str, *, before: Cursor | None, after: Cursor | None) -> KeysetPage:
    """The rows just older than `before`, or just newer than `after`, by the time in `field`."""

    def cursor(row: Any) -> str:
        return f"{getattr(row, field).astimezone(UTC):{_MOMENT}}-{row.pk.hex}"

    if after:
        found = list(_past(rows, field, after, "gt").order_by(field, "pk")[: PAGE_SIZE + 1])
        if len(found) > PAGE_SIZE:
            shown = found[:PAGE_SIZE][::-1]
            return KeysetPage(shown, cursor(shown[0]), cursor(shown[-1]))
        before = None
    found = list((_past(rows, field, before, "lt") if before else rows).order_by(f"-{field}", "-pk")[: PAGE_SIZE + 1])
    shown = found[:PAGE_SIZE]
    return KeysetPage(
        shown, cursor(shown[0]) if before and shown else None, cursor(shown[-1]) if len(found) > PAGE_SIZE else None
    )


def _past(rows: QuerySet[Any], field: str, cursor: Cursor, direction: str) -> QuerySet[Any]:
    moment, pk = cursor
    strictly = Q(**{f"{field}__{direction}": moment}) | Q(**{f"pk__{direction}": pk})
    return rows.filter(strictly, **{f"{field}__{direction}e": moment})
