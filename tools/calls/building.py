"""Building a tool's request from its settings and checked arguments, as pure functions."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, unquote

from tools.bounded_json import compact
from tools.calls.results import CallRefused
from tools.limits import MAX_URL_CHARS
from tools.models import Outcome
from tools.rules.names import METADATA_KEY
from tools.rules.parameter_schema import body_format, writes
from tools.rules.templates import IDEMPOTENCY_HEADER, contact_names_by_setting
from tools.rules.urls import PATH_PARAMETER, encode_url, own_query_keys, path_parameter_names
from tools.templating.encoding import multipart, urlencoded
from tools.templating.placeholders import (
    OMITTED,
    SECRET,
    Unsendable,
    Values,
    as_text,
    render,
    secret_parameters,
    templates_of,
)

METADATA_HEADER = "X-Tool-Metadata"

_CLIMBS = re.compile(r"(^|[/\\])\s*\.{1,2}\s*([/\\;]|$)")
_CONTENT_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded"}


@dataclass(frozen=True, repr=False)
class Plan:
    """A request without the headers and the query key that hold secrets."""

    method: str
    url: str
    headers: dict[str, str]
    body: str | None


def build_plan(
    settings: Mapping[str, Any], arguments: Mapping[str, Any], metadata: Mapping[str, Any], values: Values | None = None
) -> Plan:
    """`values` holds what the placeholders other than `{{arg.…}}` stand for."""
    values = values or Values()
    values = replace(values, arg={**arguments, **dict.fromkeys(secret_parameters(settings), values.secret)})
    require_contact_values(settings, values.contact)
    sent_as, style = body_format(settings), settings.get("listStyle", "json")
    metadata_in_body = sent_as == "json" and settings.get("metadataInBody", True) and "bodyTemplate" not in settings
    content_type = _CONTENT_TYPES.get(sent_as or "", "")
    try:
        query, content = _placed(settings, values)
        url = with_query(encode_url(_fill_path(settings["endpointUrl"], values)), query, style)
        if sent_as is None or content is OMITTED:
            body = None
        elif sent_as == "form":
            body = urlencoded(content, style)
        elif sent_as == "multipart":
            body, content_type = multipart(content, style)
        else:
            body = compact({**content, METADATA_KEY: metadata} if metadata_in_body else content)
    except Unsendable as reason:
        raise CallRefused(Outcome.INVALID_ARGUMENTS, f"Nothing was sent: {reason}") from None

    headers = {} if metadata_in_body else metadata_header(metadata)
    if body is not None:
        headers["Content-Type"] = content_type
    if (key := values.call.get("idempotencyKey")) and (writes(settings) or "idempotencyHeader" in settings):
        headers[settings.get("idempotencyHeader", IDEMPOTENCY_HEADER)] = key
    return Plan(settings["method"], url, headers, body)


def require_contact_values(settings: Mapping[str, Any], contact: Mapping[str, Any], *, asks: bool = False) -> None:
    """A blank in place of the customer's phone could match every record. With `asks`, the question counts too."""
    named = contact_names_by_setting(settings if asks else {**settings, "confirm": None})
    needed = dict.fromkeys(name for names in named.values() for name in names)
    if missing := [name for name in needed if contact.get(name) in (None, "")]:
        sentence = (
            f"Nothing was sent: the customer's contact record has no {' or '.join(missing)}. "
            "It cannot be passed as an argument; the record must be completed first"
        )
        raise CallRefused(Outcome.MISSING_CONTACT_DATA, sentence)


def metadata_header(metadata: Mapping[str, Any]) -> dict[str, str]:
    # ASCII-escaped, so that a tool named `Catálogo Ñandú` still makes a valid header.
    return {METADATA_HEADER: json.dumps(metadata, separators=(",", ":"))}


def with_query(url: str, values: Mapping[str, Any], style: str = "json") -> str:
    """Add to the URL's own query, never replacing a key of it."""
    if added := urlencoded(values, style, taken=own_query_keys(url)):
        url += ("&" if "?" in url else "?") + added
    if len(url) > MAX_URL_CHARS:
        sentence = f"Nothing was sent: the URL would be {len(url)} characters long, and the limit is {MAX_URL_CHARS}"
        raise CallRefused(Outcome.URL_TOO_LONG, sentence)
    return url


def _placed(settings: Mapping[str, Any], values: Values) -> tuple[dict[str, Any], Any]:
    """What goes in the query, and what goes in the body."""
    in_path, in_query = path_parameter_names(settings["endpointUrl"]), settings.get("queryParameters", [])
    rest = {name: value for name, value in values.arg.items() if name not in in_path}
    query = {name: value for name, value in rest.items() if name in in_query}
    if not templates_of(settings):
        fields = {name: value for name, value in rest.items() if name not in query}
        return (query, fields) if body_format(settings) else (rest, {})
    body_template = settings.get("bodyTemplate", {})
    content = render(body_template, values)
    if isinstance(body_template, str) and isinstance(content, dict):
        # The whole body is one argument, and an endpoint may trust this key to be ours.
        content = {name: value for name, value in content.items() if name != METADATA_KEY}
    return query | render(settings.get("queryTemplate", {}), values), content


def _fill_path(template: str, values: Values) -> str:
    def segment(match: re.Match[str]) -> str:
        value = values.arg.get(match[1])
        text = "" if value is None or isinstance(value, dict | list) else as_text(value)
        # Some servers and proxies decode before they route, so an encoded `../` would climb too.
        if not text.strip() or _CLIMBS.search(unquote(text)):
            sentence = f"Nothing was sent: '{match[1]}' goes in the URL's path, where it cannot be empty, '.' or '..'"
            raise CallRefused(Outcome.INVALID_ARGUMENTS, sentence)
        return quote(text, safe="")

    address, mark, query = template.partition("?")
    pieces = [PATH_PARAMETER.sub(segment, piece) for piece in address.split(SECRET)]
    # A Telegram token has a colon, which its server wants as it is.
    return quote(values.secret, safe=":@*").join(pieces) + mark + query
