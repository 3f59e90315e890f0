"""Checks on the JSON types that settings are made of."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from workspaces.text import storable, tidy, validate_storable
from workspaces.validation import Problems, not_one_of, require_text


def clean_text(value: Any, limit: int) -> str:
    text = tidy(require_text(value))
    if len(text) > limit:
        raise ValidationError(_("Admite hasta %(limit)s caracteres.") % {"limit": limit}, code="max_length")
    validate_storable(text)
    return text


def clean_boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValidationError(_("Debe ser verdadero o falso."), code="invalid")
    return value


def clean_integer(value: Any, minimum: int, maximum: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float) or not minimum <= value <= maximum or value % 1:
        message = _("Debe ser un número entero entre %(minimum)s y %(maximum)s.")
        raise ValidationError(message % {"minimum": minimum, "maximum": maximum}, code="out_of_range")
    return int(value)


def clean_choice(value: Any, choices: Collection[str]) -> str:
    typed = tidy(value).lower() if isinstance(value, str) else None
    for choice in choices:
        if choice.lower() == typed:
            return choice
    raise not_one_of(choices)


def clean_list(value: Any, limit: int) -> list[Any]:
    if not isinstance(value, list):
        raise ValidationError(_("Debe ser una lista."), code="invalid")
    if len(value) > limit:
        raise ValidationError(_("Admite hasta %(limit)s elementos.") % {"limit": limit}, code="too_many")
    return value


def clean_object(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise ValidationError(_("Debe ser un objeto."), code="invalid")
    return value


def refuse_unknown_keys(value: Mapping[str, Any], known: Collection[str], path: str, problems: Problems) -> None:
    for key in [key for key in value if key not in known][:20]:
        message = _("Esta opción no existe.")
        if near := difflib.get_close_matches(key[:80], known, n=1):
            message += " " + _("¿Quisiste decir %(name)s?") % {"name": near[0]}
        problems.add(f"{path}.{shorten(key)}", "unknown", message)


def shorten(text: str) -> str:
    """Refused input, made fit to quote in a message."""
    return storable(text if len(text) <= 80 else text[:79] + "…")
