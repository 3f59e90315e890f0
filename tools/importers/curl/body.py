"""The data that a cURL command sends, as JSON or as the fields of a form."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.curl.options import Options
from tools.importers.curl.pasting import mended_json
from tools.importers.curl.shell import Command
from tools.importers.drafts import Unsupported, refusals_as_unsupported, too_many_parameters, unsupported_body
from tools.limits import MAX_JSON_BYTES, MAX_PARAMETERS
from tools.rules.basics import shorten
from tools.rules.json_schema import parse_typed_json

_DATA_OPTIONS = ("data", "data-ascii", "data-binary", "data-raw", "data-urlencode", "json")
_PART_OPTION = re.compile(r";\s*(type|filename|headers|encoder)=")
_FORM = "application/x-www-form-urlencoded"


def sent_data(options: Options) -> str | None:
    """The data options joined as cURL joins them, or None without any."""
    pieces: list[str] = []
    for option, value in options.all(*_DATA_OPTIONS):
        if option == "data-urlencode":
            value = url_encoded(option, value)
        elif option != "data-raw" and value.startswith("@"):
            raise _reads_a_file(option)
        pieces.append(value if option == "json" or not pieces else f"&{value}")
    return "".join(pieces) if pieces else None


def multipart_fields(options: Options) -> list[tuple[str, str]]:
    fields = []
    for option, written in options.all("form", "form-string"):
        name, equals, value = written.partition("=")
        if option == "form" and value.startswith(("@", "<")):
            raise Unsupported(_("El formulario multipart sube un archivo (-F), y una herramienta no envía archivos."))
        if not equals or (option == "form" and _PART_OPTION.search(value)):
            message = _("El campo multipart «%(name)s» no tiene la forma nombre=valor, la única que se admite.")
            raise Unsupported(message % {"name": shorten(name)})
        is_quoted = option == "form" and len(value) > 1 and value[0] == value[-1] == '"'
        fields.append((name, re.sub(r'\\(["\\])', r"\1", value[1:-1]) if is_quoted else value))
    if fields and options.all(*_DATA_OPTIONS):
        raise Unsupported(_("El comando mezcla un formulario multipart (-F) con datos (-d), y cURL tampoco lo admite."))
    return fields


def url_encoded(option: str, value: str) -> str:
    name, equals, content = value.partition("=")
    if not equals and "@" in value:
        raise _reads_a_file(option)
    if not equals or not name:
        return quote(content if equals else value, safe="")
    return f"{name}={quote(content, safe='${}<>')}"


def split_pairs(text: str) -> list[str]:
    pairs = [pair for pair in text.split("&") if pair]
    if len(pairs) > MAX_PARAMETERS:
        raise too_many_parameters()
    return pairs


def body_format(data: str, media_type: str, notes: list[str]) -> str:
    if media_type.endswith(("/json", "+json")):
        return "json"
    # Browsers send JSON as plain text to avoid a preflight request.
    is_json_as_text = media_type == "text/plain" and data.lstrip().startswith("{")
    if media_type not in ("", _FORM) and not is_json_as_text:
        raise unsupported_body(media_type)
    if data.lstrip().startswith(("{", "[")):
        notes.append(_("El comando no declaraba el cuerpo como JSON. Se enviará como application/json."))
        return "json"
    if not all("=" in pair for pair in split_pairs(data)) or data.lstrip().startswith("<"):
        raise Unsupported(_("El cuerpo es texto libre. Una herramienta envía JSON o campos nombre=valor."))
    return "form"


def json_body(data: str, command: Command) -> Any:
    try:
        with refusals_as_unsupported(_("Cuerpo")):
            return _parse_example(data)
    except Unsupported:
        if blanks := command.blanks_in(data):
            message = _("El cuerpo no es JSON válido y lleva %(variable)s. Pon un valor de ejemplo en su lugar.")
            raise Unsupported(message % {"variable": shorten(blanks[0])}) from None
        raise


def _parse_example(data: str) -> Any:
    try:
        return parse_typed_json(data)
    except ValidationError:
        if len(data) <= MAX_JSON_BYTES:
            with suppress(ValidationError):
                return parse_typed_json(mended_json(data))
        raise


def _reads_a_file(option: str) -> Unsupported:
    message = _(
        "El comando lee los datos de un archivo o de la entrada estándar (--%(option)s @…). Escríbelos en su lugar."
    )
    return Unsupported(message % {"option": option})
