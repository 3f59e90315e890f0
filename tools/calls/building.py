"""Building a tool's request from its settings and checked arguments, as pure functions."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlencode

from tools.bounded_json import compact
from tools.calls.results import CallRefused
from tools.limits import MAX_URL_CHARS
from tools.models import Outcome
from tools.rules.names import METADATA_KEY
from tools.rules.parameter_schema import body_format
from tools.rules.urls import PATH_PARAMETER, encode_url, own_query_keys, path_parameter_names

METADATA_HEADER = "X-Tool-Metadata"

_CLIMBS = re.compile(r"(^|[/\\])\s*\.{1,2}\s*([/\\;]|$)")


@dataclass(frozen=True)
class Plan:
    """A request before any secret is added, so it can be logged as it is."""

    method: str
    url: str
    headers: dict[str, str]
    body: str | None


def build_plan(settings: Mapping[str, Any], arguments: Mapping[str, Any], metadata: Mapping[str, Any]) -> Plan:
    template, sent_as = settings["endpointUrl"], body_format(settings)
    in_path, in_query = path_parameter_names(template), settings.get("queryParameters", [])
    rest = {name: value for name, value in arguments.items() if name not in in_path}
    query = {name: value for name, value in rest.items() if sent_as is None or name in in_query}
    fields = {name: value for name, value in rest.items() if name not in query}
    url = with_query(encode_url(_fill_path(template, arguments)), query)

    metadata_in_body = sent_as == "json" and settings.get("metadataInBody", True)
    headers = {} if metadata_in_body else metadata_header(metadata)
    body = None
    if sent_as == "json":
        headers["Content-Type"] = "application/json"
        body = compact({**fields, METADATA_KEY: metadata} if metadata_in_body else fields)
    elif sent_as == "form":
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        body = _urlencoded(fields)
    return Plan(settings["method"], url, headers, body)


def metadata_header(metadata: Mapping[str, Any]) -> dict[str, str]:
    # ASCII-escaped, so that a tool named `Catálogo Ñandú` still makes a valid header.
    return {METADATA_HEADER: json.dumps(metadata, separators=(",", ":"))}


def with_query(url: str, values: Mapping[str, Any]) -> str:
    """Add to the URL's own query, never replacing a key of it."""
    own = own_query_keys(url)
    if added := _urlencoded({name: value for name, value in values.items() if name not in own}):
        url += ("&" if "?" in url else "?") + added
    if len(url) > MAX_URL_CHARS:
        sentence = f"Nothing was sent: the URL would be {len(url)} characters long, and the limit is {MAX_URL_CHARS}"
        raise CallRefused(Outcome.URL_TOO_LONG, sentence)
    return url


def _urlencoded(values: Mapping[str, Any]) -> str:
    return urlencode({name: _as_text(value) for name, value in values.items() if value is not None}, quote_via=quote)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else compact(value)


def _fill_path(template: str, arguments: Mapping[str, Any]) -> str:
    def segment(match: re.Match[str]) -> str:
        value = arguments.get(match[1])
        text = "" if value is None or isinstance(value, dict | list) else _as_text(value)
        # Some servers and proxies decode before they route, so an encoded `../` would climb too.
        if not text.strip() or _CLIMBS.search(unquote(text)):
            sentence = f"Nothing was sent: '{match[1]}' goes in the URL's path, where it cannot be empty, '.' or '..'"
            raise CallRefused(Outcome.INVALID_ARGUMENTS, sentence)
        return quote(text, safe="")

    address, mark, query = template.partition("?")
    return PATH_PARAMETER.sub(segment, address) + mark + query
