"""Between a spreadsheet's cell and a contact's value, in both directions."""

import re

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from workspaces.contacts.models import PropertyType
from workspaces.contacts.values import Value, display_value, plain_text

# A workbook's numbers and truth values keep their type. Its dates are ISO text, and an empty cell is "".
Cell = Value
# Its number in the spreadsheet, and its cells.
Row = tuple[int, list[Cell]]

# Excel saves a number this large to CSV as 1,23457E+11.
ROUNDED_FROM = 10**11

_PHONES = ("whatsappNumber", "phoneNumber")
_ERRORS = {"#N/A", "#N/D", "#REF!", "#¡REF!", "#VALUE!", "#¡VALOR!", "#DIV/0!", "#¡DIV/0!", "#NAME?", "#¿NOMBRE?"}
_ERRORS |= {"#NUM!", "#¡NUM!", "#NULL!", "#¡NULO!", "#ERROR!"}
# What a spreadsheet would run as a formula, or turn into a number or a date that is not the same text.
_NEEDS_QUOTE = re.compile(r"'*(?:[=+\-@#\t\r\n].*|(?![1-9]\d{0,10}$|0$)\d[\d.,:/\-]*(?:[eE][+-]?\d+)?)", re.DOTALL)
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_SCIENTIFIC = re.compile(r"-?\d([.,]\d+)?E[+-]\d\d", re.IGNORECASE)
_ZERO_DECIMALS = re.compile(r"(\d{7,})[.,]00?")
_TIME_OF_DAY = re.compile(r",?[ T]\d{1,2}:\d\d(:\d\d(\.\d+)?)?\s?([ap]\.?\s?m\.?|Z|[+-]\d\d:?\d\d)?$", re.IGNORECASE)
_MONTH_FIRST = re.compile(r"(0?[1-9]|1[0-2])[-/.](1[3-9]|2\d|3[01])[-/.]\d{4}\b")
_EITHER_ORDER = re.compile(r"0?([1-9]|1[0-2])[-/.](?!0?\1[-/.])0?([1-9]|1[0-2])[-/.]\d{4}")


def as_cell(text: str) -> str:
    """Text as it must be written for a spreadsheet to keep it. `read_cell` takes the apostrophe off again."""
    return f"'{text}" if _NEEDS_QUOTE.fullmatch(text) else text


def number_cell(number: Value, decimal_mark: str) -> str:
    return display_value(PropertyType.NUMBER, number).replace(",", decimal_mark)


def is_month_first(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(_MONTH_FIRST.match(unquoted(cell)))


def as_it_came(cell: str) -> str:
    """A file's cell, to be given back. An apostrophe would make a rounded number or an error pass for good text."""
    return cell if cell in _ERRORS or _SCIENTIFIC.fullmatch(cell) else as_cell(unquoted(cell))


def unquoted(text: str) -> str:
    if text.startswith("'") and _NEEDS_QUOTE.fullmatch(text):
        return text[1:]
    return formula[1] if (formula := _TEXT_FORMULA.fullmatch(text)) else text


def read_cell(cell: Cell, name: str, kind: str, *, among_month_first: bool) -> Value:
    """The cell as a person would have typed it into the field `name`, whose type is `kind`."""
    if not isinstance(cell, str):
        if kind != PropertyType.TEXT:
            return cell
        if not isinstance(cell, bool) and abs(cell) >= 10**15:
            raise _lost_digits(cell)
        return display_value(PropertyType.BOOLEAN, cell) if isinstance(cell, bool) else plain_text(cell)
    if cell in _ERRORS:
        raise ValidationError(_("La celda tiene el error de fórmula %(cell)s.") % {"cell": cell})
    if _SCIENTIFIC.fullmatch(cell):
        number = float(cell.replace(",", "."))
        if kind != PropertyType.NUMBER or abs(number) >= ROUNDED_FROM:
            raise _lost_digits(cell)
        return number
    text = unquoted(cell)
    if name in _PHONES and (whole := _ZERO_DECIMALS.fullmatch(text)):
        return whole[1]
    if kind == PropertyType.DATE:
        text = _TIME_OF_DAY.sub("", text)
        if is_month_first(text) or (among_month_first and _EITHER_ORDER.fullmatch(text)):
            message = _("Hay fechas con el mes primero en esta columna. Escribe «%(cell)s» como año-mes-día.")
            raise ValidationError(message % {"cell": text})
    return text


def _lost_digits(cell: Cell) -> ValidationError:
    message = _(
        "La hoja de cálculo redondeó este dato a %(cell)s. Da formato de texto a la columna y escríbelo entero."
    )
    return ValidationError(message % {"cell": cell})
