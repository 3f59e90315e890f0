"""Custom headers. Their values are write-only: a read shows the mask, and writing the mask keeps the value."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_HEADER_VALUE_CHARS, MAX_HEADERS
from tools.masking import is_plain_header
from tools.rules.basics import clean_object, clean_text, shorten
from workspaces.encryption import MASK, Secret, UnreadableSecret
from workspaces.text import tidy
from workspaces.validation import Problems

OWNED_HEADERS = frozenset(
    {
        "accept-encoding",
        "connection",
        "content-encoding",
        "content-length",
        "expect",
        "host",
        "idempotency-key",
        "keep-alive",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    }
)
OWNED_PREFIXES = ("proxy-", "x-tool-metadata", "x-tool-signature")

_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,128}")
_VALUE = re.compile(r"[\t -~]+")
_PLACEHOLDER = re.compile(r"\{\{[^{}]*\}\}")


def tidy_header_name(typed: str) -> str:
    return tidy(tidy(typed).removesuffix(":"))


def clean_header_name(typed: str) -> str:
    name = tidy_header_name(typed)
    if not name:
        raise ValidationError(_("Escribe el nombre del header."), code="required")
    _refuse_placeholder(name)
    if ":" in name:
        message = _("Aquí va solo el nombre. Lo que sigue a los dos puntos es el valor.")
        raise ValidationError(message, code="invalid_name")
    if not _NAME.fullmatch(name):
        message = _("El nombre de un header lleva letras sin acentos, números y guiones, como X-Api-Key.")
        raise ValidationError(message, code="invalid_name")
    if name.lower() in OWNED_HEADERS or name.lower().startswith(OWNED_PREFIXES):
        raise ValidationError(_("Puente Studio maneja el header %(name)s.") % {"name": name}, code="reserved")
    return name


def clean_header_value(typed: Any) -> str:
    value = clean_text(typed, MAX_HEADER_VALUE_CHARS)
    if not value:
        raise ValidationError(_("Escribe el valor."), code="required")
    _refuse_placeholder(value)
    if MASK in value and value != MASK:
        message = _("Los asteriscos solo ocultan el valor guardado. Bórralos y escribe el valor completo.")
        raise ValidationError(message, code="partly_masked")
    if not _VALUE.fullmatch(value):
        message = _("El valor va en una sola línea, sin acentos ni símbolos especiales.")
        raise ValidationError(message, code="invalid_characters")
    return value


def clean_headers(
    typed: Any, *, stored: Secret | None, host_changed: bool, path: str, problems: Problems
) -> dict[str, str]:
    """The real values by name. A refusal is filed under `<path>.<header name>`."""
    headers: dict[str, str] = {}
    with problems.at(path):
        if len(clean_object(typed)) > MAX_HEADERS:
            raise ValidationError(_("Se admiten hasta %(limit)s headers.") % {"limit": MAX_HEADERS}, code="too_many")
        for typed_name, typed_value in typed.items():
            if not typed_name.strip() and not str(typed_value or "").strip():
                continue
            with problems.at(f"{path}.{shorten(tidy_header_name(typed_name))}"):
                name, value = clean_header_name(typed_name), clean_header_value(typed_value)
                if header_value(headers, name) is not None:
                    raise ValidationError(_("Este header está repetido."), code="duplicate")
                headers[name] = _kept_value(name, stored, host_changed) if value == MASK else value
    return headers


def copied_headers(names: Iterable[str], stored: Secret | None) -> dict[str, str]:
    """The mask, in place of every value that could be a secret."""
    try:
        values = stored.reveal() if stored else {}
    except UnreadableSecret:
        values = {}
    return {name: values[name] if name in values and is_plain_header(name, values[name]) else MASK for name in names}


def split_masked(typed: Any, path: str, problems: Problems) -> tuple[dict[str, str], list[str]]:
    """A copy's headers: those that came with a value, and the names of those that came with the mask."""
    stand_in = Secret.seal({tidy_header_name(name): MASK for name in typed} if isinstance(typed, Mapping) else {})
    headers = clean_headers(typed, stored=stand_in, host_changed=False, path=path, problems=problems)
    to_type = [name for name, value in headers.items() if value == MASK]
    return {name: value for name, value in headers.items() if value != MASK}, to_type


def header_value(headers: Mapping[str, str], name: str) -> str | None:
    return next((value for key, value in headers.items() if key.lower() == name.lower()), None)


def _kept_value(name: str, stored: Secret | None, host_changed: bool) -> str:
    try:
        value = header_value(stored.reveal() if stored else {}, name)
    except UnreadableSecret:
        value = None
    if value is None:
        raise ValidationError(_("No hay un valor guardado para este header. Escríbelo."), code="required")
    if host_changed:
        message = _("Cambió el dominio o el puerto de la URL: vuelve a escribir este valor para enviarlo allí.")
        raise ValidationError(message, code="retype")
    return value


def _refuse_placeholder(text: str) -> None:
    if _PLACEHOLDER.search(text):
        message = _("Los marcadores como {{contact.email}} solo se completan en los argumentos, nunca en un header.")
        raise ValidationError(message, code="placeholder")
