"""Filters for showing calls and turns."""

import shlex
from collections.abc import Mapping
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.safestring import SafeString

from agents.channels.meta.text import converted
from agents.channels.web.markup import to_html
from studio.web.agents.chat import progress_of
from studio.web.calls.plots import duration_text
from studio.web.shared.transcripts import deliveries_of
from tools.bounded_json import as_written, parse
from tools.causes import likely_cause
from tools.models import ToolCall

_FITS_ON_A_LINE = 70

register = template.Library()
register.filter("deliveries", deliveries_of)
register.filter("duration", duration_text)
register.filter("likely_cause", likely_cause)
register.filter("progress", progress_of)


@register.filter
def formatted(reply: str) -> SafeString:
    """A reply's Markdown, as the web chat shows it to the customer."""
    return SafeString(to_html(reply))


@register.filter
def unformatted(reply: str) -> str:
    return converted(reply, marks={})


@register.filter
def indented(text: str) -> str:
    """JSON laid out for reading, and anything else as it is."""
    if len(text) <= _FITS_ON_A_LINE:
        return text
    try:
        laid_out = as_written(parse(text), indented=True)
        laid_out.encode()
    except (ValueError, RecursionError):
        return text
    return laid_out if len(laid_out) <= 10 * len(text) + 100 else text


@register.filter
def as_http(call: ToolCall) -> str:
    lines = [f"{call.method} {call.url}", *(f"{name}: {value}" for name, value in call.request_headers.items())]
    return "\n".join([*lines, "", call.request_body] if call.request_body else lines)


@register.filter
def as_curl(call: ToolCall) -> str:
    options = [("--header", f"{name}: {value}") for name, value in call.request_headers.items()]
    options += [("--data-raw", call.request_body)] if call.request_body else []
    first = ["curl", *(["--globoff"] if "[" in call.url else []), "--request", call.method, call.url]
    return " \\\n  ".join(map(shlex.join, [first, *options]))


@register.filter
def named_in(function_name: str, names: Mapping[str, str]) -> str:
    """The name that people know a function by, while the agent still has it."""
    return names.get(function_name) or function_name[:80]


@register.filter
def waited(since: datetime) -> str:
    minutes = max(1, int((timezone.now() - since).total_seconds() // 60))
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h" if minutes < 48 * 60 else f"{minutes // 1440} d"
