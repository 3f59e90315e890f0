"""Custom property values: reading them as people type them, and showing them back."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from workspaces.contacts.models import PropertyType
from workspaces.text import fold, tidy, validate_storable

MAX_TEXT_CHARS = 2000
# Every JSON reader keeps this many digits exactly.
MAX_NUMBER_DIGITS = 15

Value = str | int | float | bool

_BOOLEANS = {
    "true": True,
    "si": True,
    "verdadero": True,
    "1": True,
    "false": False,
    "no": False,
    "falso": False,
    "0": False,
}
_AMBIGUOUS_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+|\d*[.,]\d+)")
_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}(?P<group>[.,\s])\d{3}((?P=group)\d{3})*((?!(?P=group))[.,]\d+)?")
_ISO_DATE = re.compile(r"(?P<year>\d{4})[-/](?P<month>\d{1,2})[-/](?P<day>\d{1,2})")
_DAY_FIRST_DATE = re.compile(r"(?P<day>\d{1,2})[-/.](?P<month>\d{1,2})[-/.](?P<year>\d{4})")


def parse_value(property_type: str, raw: object) -> Value | None:
    """The stored form of a value, or None when it is empty."""
    if isinstance(raw, str):
        raw = tidy(raw)
        if len(raw) > MAX_TEXT_CHARS:
            message = _("El valor admite hasta %(limit)s caracteres.") % {"limit": MAX_TEXT_CHARS}
            raise ValidationError(message, code="max_length")
        validate_storable(raw)
    if raw is None or raw == "":
        return None
    parse = {"text": _text, "number": _number, "boolean": _boolean, "date": _date}[property_type]
    return parse(raw)


def display_value(property_type: str, value: Value | None) -> str:
    """The value as Studio shows it. `parse_value` reads it back unchanged."""
    if value is None:
        return ""
    if property_type == PropertyType.BOOLEAN:
        return _("Sí") if value else _("No")
    if property_type == PropertyType.DATE:
        return "/".join(reversed(str(value).split("-")))
    if property_type == PropertyType.NUMBER:
        text = plain_text(value).replace(".", ",")
        return f"{text}0" if _AMBIGUOUS_NUMBER.fullmatch(text) else text
    return str(value)


def plain_text(value: Value) -> str:
    """The value as an endpoint receives it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return format(Decimal(str(value)), "f") if isinstance(value, float) else str(value)


def _text(raw: object) -> str:
    if isinstance(raw, bool) or not isinstance(raw, str | int):
        raise ValidationError(_("Debe ser un texto."), code="invalid")
    return str(raw)


def _boolean(raw: object) -> bool:
    if fold(str(raw)) not in _BOOLEANS:
        raise ValidationError(_("Elige sí o no."), code="invalid")
    return _BOOLEANS[fold(str(raw))]


def _number(raw: object) -> int | float:
    is_number = isinstance(raw, int | float) and not isinstance(raw, bool)
    number = Decimal(str(raw)) if is_number else _typed_number(str(raw))
    too_precise = not is_number and len(number.normalize().as_tuple().digits) > MAX_NUMBER_DIGITS
    if not number.is_finite() or abs(number) >= 10**MAX_NUMBER_DIGITS or too_precise:
        message = _("Un número admite hasta %(limit)s cifras. Para códigos largos usa una propiedad de texto.")
        raise ValidationError(message % {"limit": MAX_NUMBER_DIGITS}, code="max_digits")
    return int(number) if number == number.to_integral_value() else float(number)


def _typed_number(text: str) -> Decimal:
    if _AMBIGUOUS_NUMBER.fullmatch(text):
        message = _("«%(text)s» puede tener miles o decimales. Escribe %(whole)s o %(decimal)s.")
        decimal = display_value(PropertyType.NUMBER, _number(float(text.replace(",", "."))))
        choices = {"text": text, "whole": re.sub("[.,]", "", text), "decimal": decimal}
        raise ValidationError(message % choices, code="ambiguous")
    if _PLAIN_NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    if grouped := _GROUPED_NUMBER.fullmatch(text):
        return Decimal(text.replace(grouped["group"], "").replace(",", "."))
    raise ValidationError(_("Escribe un número, como 1500 o 1,5."), code="invalid")


def _date(raw: object) -> str:
    if match := _ISO_DATE.fullmatch(str(raw)) or _DAY_FIRST_DATE.fullmatch(str(raw)):
        with suppress(ValueError):
            return date(int(match["year"]), int(match["month"]), int(match["day"])).isoformat()
    raise ValidationError(_("Escribe una fecha con día, mes y año de cuatro cifras, como 25/12/2026."), code="invalid")
