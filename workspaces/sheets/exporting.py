"""CSV files that a spreadsheet opens as they are meant, and that import back."""

import codecs
import csv
from collections.abc import Iterable, Iterator
from io import BytesIO, TextIOWrapper

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol
from django.utils.translation import gettext as _

from workspaces.contacts.fields import contact_fields
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, PropertyType
from workspaces.contacts.values import Value, display_value
from workspaces.models import Workspace
from workspaces.sheets.cells import ROUNDED_FROM, Cell, as_cell, as_it_came, number_cell
from workspaces.sheets.columns import ID_HEADER, match_columns
from workspaces.sheets.models import ContactImport
from workspaces.sheets.planning import with_pauses
from workspaces.sheets.services import rejections_of


def decimal_mark_in(workspace: Workspace) -> str:
    """Where it is a comma, Excel expects semicolons between the cells."""
    try:
        return "," if workspace.country and get_decimal_symbol(Locale.parse(f"und_{workspace.country}")) == "," else "."
    except UnknownLocaleError:
        return "."


def contacts_csv(*, decimal_mark: str = ".", labels: bool = False) -> bytes:
    """The open workspace's contacts, under their fields' names or else the `labels` that people know."""
    fields = contact_fields()
    headers = [field.label for field in fields.values()]
    if not labels or match_columns([" ".join(each.split()) for each in headers], fields) != list(fields):
        headers = list(fields)
    # Only the properties that exist: a contact may still hold the values of a deleted one.
    custom = {name: field.type for name, field in fields.items() if name not in BUILT_IN_FIELDS}

    def rows() -> Iterator[list[str]]:
        yield [*map(as_cell, headers), ID_HEADER]
        stored = Contact.objects.order_by("created_at", "pk").values_list("pk", "properties", *BUILT_IN_FIELDS.values())
        for pk, properties, *built_in in with_pauses(stored.iterator(2000)):
            cells = (_value_cell(properties.get(name), kind, decimal_mark) for name, kind in custom.items())
            yield [*map(as_cell, built_in), *cells, str(pk)]

    return csv_bytes(rows(), decimal_mark)


def rejections_csv(job: ContactImport, *, decimal_mark: str) -> bytes:
    """The rejected rows under their own headers, to be corrected and uploaded again."""

    def rows() -> Iterator[list[str]]:
        yield [_("Fila original"), _("Motivo del rechazo"), *map(as_cell, job.headers)]
        for number, cells, reason in rejections_of(job):
            yield [str(number), as_cell(reason), *(_file_cell(cell, decimal_mark) for cell in cells)]

    return csv_bytes(rows(), decimal_mark)


def _value_cell(value: Value | None, kind: str, decimal_mark: str) -> str:
    if value is None or kind == PropertyType.BOOLEAN:
        return display_value(kind, value)
    if kind == PropertyType.NUMBER:
        return _number(value, decimal_mark)
    return str(value) if kind == PropertyType.DATE else as_cell(str(value))


def _file_cell(cell: Cell, decimal_mark: str) -> str:
    if isinstance(cell, bool):
        return display_value(PropertyType.BOOLEAN, cell)
    return as_it_came(cell) if isinstance(cell, str) else _number(cell, decimal_mark)


def _number(number: Value, decimal_mark: str) -> str:
    text = number_cell(number, decimal_mark)
    return as_cell(text) if abs(float(number)) >= ROUNDED_FROM else text


def csv_bytes(rows: Iterable[list[str]], decimal_mark: str) -> bytes:
    content = BytesIO()
    # Without the mark, Excel takes UTF-8 for its own code page.
    content.write(codecs.BOM_UTF8)
    text = TextIOWrapper(content, encoding="utf-8", errors="replace", newline="")
    # Quoted throughout, or an Excel that splits on the other delimiter could find a formula inside a cell.
    csv.writer(text, delimiter=";" if decimal_mark == "," else ",", quoting=csv.QUOTE_ALL).writerows(rows)
    text.flush()
    return content.getvalue()
