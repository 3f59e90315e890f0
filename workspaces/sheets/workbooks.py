"""The rows of an XLSX workbook. A few kilobytes of one can unpack to gigabytes, so it is measured first."""

import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from io import BytesIO
from typing import IO, Any
from xml.parsers import expat

import openpyxl
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from workspaces.sheets.cells import Cell, Row
from workspaces.sheets.limits import HEAD_ROWS, MAX_ROWS, too_many_rows, too_much_inside
from workspaces.text import tidy
from workspaces.validation import refusal

_MAX_UNPACKED_BYTES = 250 * 2**20
_MAX_STRINGS_BYTES = 60 * 2**20
_MAX_OTHER_BYTES = 10 * 2**20
_NEVER_READ = re.compile(r"xl/(media/|pivotCache/|externalLinks/|calcChain\.xml)")
# openpyxl builds a row or a string whole, and keeps an empty shell of each.
_MAX_ELEMENTS_AT_ONCE = 300_000
_MAX_ITEMS = 2_000_000
_LAST_ROW = 1_048_576
_PADDED = re.compile("0{2,20}")


def open_sheets(content: bytes) -> list[Any]:
    """The worksheets that a person sees."""
    try:
        _measure(zipfile.ZipFile(BytesIO(content)))
        workbook = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True, keep_links=False)
    except ValidationError:
        raise
    except Exception:
        # Neither library has one exception for a damaged file.
        raise not_a_sheet() from None
    return [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def sheet_rows(sheet: Any, columns: int) -> Iterator[Row]:
    empty = None
    try:
        # The size that a sheet declares is often wrong.
        for number, cells in enumerate(sheet.iter_rows(max_row=_LAST_ROW, max_col=columns), 1):
            # A stray format on the last row leaves a gap of a million, which all come as one tuple.
            if cells is not empty and any(cell.value is not None for cell in cells):
                yield number, [_cell(cell) for cell in cells]
            else:
                empty = cells
    except Exception:
        raise not_a_sheet() from None


def not_a_sheet() -> ValidationError:
    message = _("No pudimos leer el archivo. Ábrelo en tu hoja de cálculo y guárdalo como XLSX o CSV, sin contraseña.")
    return refusal("file", "unreadable", message)


def _cell(cell: Any) -> Cell:
    value = cell.value
    if value is None or isinstance(value, bool):
        return "" if value is None else value
    if isinstance(value, int | float):
        # A spreadsheet shows 15 digits, and the rest is the noise of binary fractions.
        number = int(value) if value == int(value) else float(f"{value:.15g}")
        shows_zeros = isinstance(number, int) and number >= 0 and _PADDED.fullmatch(cell.number_format)
        return str(number).zfill(len(cell.number_format)) if shows_zeros else number
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return tidy(str(value))


def _measure(archive: zipfile.ZipFile) -> None:
    # zipfile never unpacks more than a part declares.
    parts = [part for part in archive.infolist() if not _NEVER_READ.match(part.filename)]
    sheets = [part for part in parts if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename)]
    strings = [part for part in parts if part.filename.lower() == "xl/sharedstrings.xml"]
    total, in_sheets, in_strings = (sum(part.file_size for part in each) for each in (parts, sheets, strings))
    in_others = total - in_sheets - in_strings
    if total > _MAX_UNPACKED_BYTES or in_strings > _MAX_STRINGS_BYTES or in_others > _MAX_OTHER_BYTES:
        raise too_much_inside()
    for part in sheets + strings:
        with archive.open(part) as xml:
            _count(xml)


def _count(xml: IO[bytes]) -> None:
    """Many times quicker than reading the cells, so too many rows are refused early."""
    items = filled_rows = elements = 0
    is_filled = False

    def start(tag: str, attributes: object) -> None:
        nonlocal items, filled_rows, elements, is_filled
        elements += 1
        tag = tag.rpartition(":")[2]
        if tag in ("row", "si"):
            items, elements, is_filled = items + 1, 0, False
        elif not is_filled and tag in ("v", "is"):
            filled_rows, is_filled = filled_rows + 1, True
            if filled_rows > MAX_ROWS + HEAD_ROWS:
                raise too_many_rows()
        if elements > _MAX_ELEMENTS_AT_ONCE or items > _MAX_ITEMS:
            raise too_much_inside()

    def refuse_entities(*declaration: object) -> None:
        raise not_a_sheet()

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.StartDoctypeDeclHandler = start, refuse_entities
    parser.ParseFile(xml)
