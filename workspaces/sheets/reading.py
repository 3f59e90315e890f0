"""Finding the table in a CSV or XLSX file, as people save them."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from itertools import islice

import charset_normalizer
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from workspaces.sheets.cells import Cell, Row, unquoted
from workspaces.sheets.columns import Fields, header_key, known_headers
from workspaces.sheets.limits import HEAD_ROWS, MAX_CHARS, MAX_COLUMNS, MAX_ROWS, too_many_rows, too_much_inside
from workspaces.sheets.workbooks import not_a_sheet, open_sheets, sheet_rows
from workspaces.text import storable, tidy
from workspaces.validation import refusal

_DELIMITERS = ",;\t|"
# Offered every code page, the detector takes a short Spanish file for a Baltic one.
_ENCODINGS = ["cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_EMAIL_OR_PHONE = re.compile(r"\S@\S+\.\w|^'?[+(]*\d[\d ()-]{6,}$")
_MAX_SHEETS = 20


@dataclass(frozen=True)
class Table:
    headers: list[str]
    rows: Iterator[Row]
    sheet_name: str = ""


@dataclass(frozen=True)
class _Header:
    number: int
    cells: list[Cell]
    # To choose between sheets or delimiters: how many names are known, and how well the rows below fit.
    score: tuple[int, int]


def read_table(content: bytes, fields: Fields) -> Table:
    """Raises ValidationError, also while the rows are read."""
    known = {key for key, _target in known_headers(fields)}
    return _workbook_table(content, known) if content.startswith(b"PK\x03\x04") else _text_table(content, known)


def _workbook_table(content: bytes, known: Collection[str]) -> Table:
    sheets = open_sheets(content)[:_MAX_SHEETS]
    if not sheets:
        raise _no_rows()
    found = [(_find_header(sheet_rows(sheet, MAX_COLUMNS + 1), known), sheet) for sheet in sheets]
    header, sheet = max(found, key=lambda each: (each[0].score[0], bool(each[0].cells)))
    rows = _body(sheet_rows(sheet, len(header.cells)), header)
    return Table(_titles(header), rows, sheet.title[:100] if len(sheets) > 1 else "")


def _text_table(content: bytes, known: Collection[str]) -> Table:
    content = _as_utf8(content)
    if b"\x00" in content or content.startswith((b"%PDF", b"{\\rtf")):
        raise not_a_sheet()
    found = [(_find_header(_text_rows(content, each, strict=False), known), each) for each in _DELIMITERS]
    header, delimiter = max(found, key=lambda each: each[0].score)
    if content.count(b"\n") > MAX_ROWS:
        # Before anything is stored. Some of those lines may be empty, or inside a cell.
        filled = sum(1 for _row in islice(_text_rows(content, delimiter), MAX_ROWS + HEAD_ROWS + 1))
        if filled > MAX_ROWS + HEAD_ROWS:
            raise too_many_rows()
    return Table(_titles(header), _body(_text_rows(content, delimiter), header))


def _as_utf8(content: bytes) -> bytes:
    with suppress(UnicodeDecodeError):
        if "\x00" not in content.decode():
            return content
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None:
        raise not_a_sheet()
    return str(match).encode()


def _text_rows(content: bytes, delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    lines = TextIOWrapper(BytesIO(content), encoding="utf-8-sig", newline="")
    number = 0
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 1):
            if any(cells):
                yield number, [tidy(cell) for cell in cells]
    except csv.Error:
        if strict:
            message = _("La fila %(row)s tiene comillas sin cerrar o una celda demasiado larga. Corrígela.")
            raise refusal("file", "unreadable", message % {"row": number + 1}) from None


def _find_header(rows: Iterable[Row], known: Collection[str]) -> _Header:
    """The row with the most known names, or else the first that is about as wide as the table."""
    head = [(number, cells) for number, cells in islice(rows, HEAD_ROWS) if _filled(cells)]
    if not head:
        return _Header(0, [], (0, 0))
    above_data = next((index for index, (_number, cells) in enumerate(head) if _is_data(cells)), len(head))
    widest = max(_filled(cells) for _number, cells in head)

    def names_in(row: Row) -> int:
        return len({key for cell in row[1][:MAX_COLUMNS] if (key := header_key(str(cell))) in known})

    # A title may hold the shop's own phone, so a row below it counts if it has several names.
    candidates = [row for index, row in enumerate(head) if names_in(row) > (0 if index < above_data else 1)]
    wide = (row for row in head if 2 * _filled(row[1]) > widest)
    number, cells = max(candidates, key=lambda row: (names_in(row), _filled(row[1]))) if candidates else next(wide)
    below = [each for each_number, each in head if each_number >= number]
    width = max(index + 1 for each in below for index, cell in enumerate(each) if cell != "")
    usual_length, count = Counter(map(len, below)).most_common(1)[0]
    score = (names_in((number, cells)), count if usual_length > 1 else 0)
    if not candidates and _is_data(cells):
        return _Header(number - 1, [""] * width, score)
    return _Header(number, cells[:width], score)


def _filled(cells: list[Cell]) -> int:
    return len(cells) - cells.count("")


def _is_data(cells: list[Cell]) -> bool:
    return any(_EMAIL_OR_PHONE.search(str(cell)[:200]) for cell in cells[:MAX_COLUMNS])


def _titles(header: _Header) -> list[str]:
    if not header.cells:
        raise _no_rows()
    if len(header.cells) > MAX_COLUMNS:
        message = _("El archivo tiene más de %(limit)s columnas. Deja solo las que quieres importar.")
        raise refusal("file", "too_many_columns", message % {"limit": MAX_COLUMNS})
    return [" ".join(storable(unquoted(str(cell)[:200])).split()) for cell in header.cells]


def _body(rows: Iterable[Row], header: _Header) -> Iterator[Row]:
    """Without empty rows, repetitions of the header, and the empty cells that end a row."""
    count = chars = 0
    for number, cells in rows:
        if (
            number <= header.number
            or not _filled(cells)
            or (header.cells == cells[: len(header.cells)] and any(header.cells))
        ):
            continue
        while cells[-1] == "":
            cells.pop()
        count, chars = count + 1, chars + sum(len(str(cell)) + 1 for cell in cells)
        if count > MAX_ROWS:
            raise too_many_rows()
        if chars > MAX_CHARS:
            raise too_much_inside()
        yield number, cells
    if not count:
        raise _no_rows()


def _no_rows() -> ValidationError:
    return refusal("file", "empty", _("El archivo no tiene filas con contactos debajo de los encabezados."))
