"""Reading a request's query string and JSON body within their limits."""

import json
import json.decoder
from typing import Any, NoReturn

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent
from django.utils.http import parse_header_parameters
from django.utils.translation import gettext as _
from rest_framework.request import Request

from studio.errors import Json, Refusal, field_error, invalid
from tools.rules.basics import shorten

# Well past what any field allows, so that a field's own refusal comes first.
MAX_BODY_DEPTH = 100


def read_query(request: Request) -> dict[str, str]:
    try:
        query = request.query_params
    except TooManyFieldsSent:
        message = _("La URL admite hasta %(limit)s parámetros.") % {"limit": settings.DATA_UPLOAD_MAX_NUMBER_FIELDS}
        raise invalid(field_error(None, "too_many", message)) from None
    for name, values in query.lists():
        if len(values) > 1:
            raise invalid(field_error(shorten(name), "duplicate", _("Este parámetro está repetido.")))
    return {name: values[0] for name, values in query.lists()}


def read_text(request: Request) -> str:
    # Not through DRF's parsers, which take a chunked body for an empty one.
    body = request.read()
    if body and parse_header_parameters(request.content_type)[0] != "application/json":
        raise Refusal(415, "unsupported_media_type", "Send JSON, with `Content-Type: application/json`.")
    try:
        return body.decode("utf-8-sig").strip() or "{}"
    except UnicodeDecodeError:
        raise _malformed("The body is not UTF-8.") from None


def parse_object(text: str) -> Json:
    try:
        value = json.loads(text, parse_constant=_refuse_constant)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise _malformed(f"The body is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise _malformed("The body must be a JSON object.")
    level: list[Any] = [value]
    for _depth in range(MAX_BODY_DEPTH):
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return value
    raise _too_deep()


def members_as_written(text: str) -> dict[str, str]:
    """The source text of each member of a valid JSON object. Parsing and dumping would turn 10.50 into 10.5."""
    decoder = json.JSONDecoder()

    def scan(source: str, start: int) -> tuple[str, int]:
        end = decoder.raw_decode(source, start)[1]
        return source[start:end], end

    return json.decoder.JSONObject((text, 1), True, scan, None, None)[0]  # type: ignore[attr-defined]


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _malformed(message: str) -> Refusal:
    return Refusal(400, "malformed_json", message)


def _too_deep() -> Refusal:
    return Refusal(400, "too_deep", f"The body may nest up to {MAX_BODY_DEPTH} levels.")
