"""Finding a template's placeholders, and filling them.

A template is data, not text. Values go into its structure in one pass and are encoded afterwards, so a value can
neither add a key nor be read as a placeholder.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tools.bounded_json import compact
from tools.limits import MAX_RENDERED_CHARS

TEMPLATE_SETTINGS = ("bodyTemplate", "queryTemplate")
CALL_NAMES = ("idempotencyKey", "conversationId", "now")
SECRET = "{{secret}}"
# What `render` gives for a template that is just an optional argument, when that was left out.
OMITTED: Any = object()

PLACEHOLDER = re.compile(
    r"\{\{\s*(?:(?P<source>arg|contact|call)\.(?P<name>[^\s{}|]+)\s*(?P<escape>\|\s*escape\s*)?|secret\s*)\}\}"
)


class Unsendable(Exception):
    """These values make no request. The message is English and quotes no value."""


@dataclass(frozen=True)
class Placeholder:
    source: str
    """`arg`, `contact`, `call` or `secret`."""
    name: str = ""
    escaped: bool = False


@dataclass(frozen=True)
class Values:
    """What each source of placeholders stands for."""

    arg: Mapping[str, Any] = field(default_factory=dict)
    contact: Mapping[str, Any] = field(default_factory=dict)
    call: Mapping[str, Any] = field(default_factory=dict)
    secret: str = field(default="", repr=False)

    def of(self, placeholder: Placeholder) -> Any:
        if placeholder.source == "secret":
            return self.secret
        return getattr(self, placeholder.source).get(placeholder.name, OMITTED)


def templates_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: settings[name] for name in TEMPLATE_SETTINGS if name in settings}


def uses_secret(settings: Mapping[str, Any]) -> bool:
    in_url = SECRET in settings.get("endpointUrl", "")
    return in_url or bool(secret_parameters(settings) or names_in(templates_of(settings), "secret"))


def secret_parameters(settings: Mapping[str, Any]) -> list[str]:
    """The bound parameters whose value is the credential's secret."""
    return [row["name"] for row in settings.get("boundParameters", []) if row.get("value") == SECRET and "name" in row]


def strings_in(template: Any) -> Iterator[str]:
    """Its string values at any depth, without the keys."""
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from strings_in(item)


def placeholders_in(template: Any) -> list[Placeholder]:
    return [_placeholder(match) for text in strings_in(template) for match in PLACEHOLDER.finditer(text)]


def names_in(template: Any, source: str) -> list[str]:
    return list(dict.fromkeys(found.name for found in placeholders_in(template) if found.source == source))


def whole_placeholder(text: str) -> Placeholder | None:
    """The placeholder, if the text is exactly one."""
    match = PLACEHOLDER.fullmatch(text)
    return _placeholder(match) if match else None


def render(template: Any, values: Values) -> Any:
    # A template that repeats a long argument thousands of times is refused before it is built.
    size = 0
    for placeholder in placeholders_in(template):
        size += len(_as_text(placeholder, values))
        refuse_too_large(size)
    return _render(template, values)


def refuse_too_large(chars: int) -> None:
    if chars > MAX_RENDERED_CHARS:
        raise Unsendable(f"the request would exceed {MAX_RENDERED_CHARS // 1024} KB")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else compact(value)


def _render(template: Any, values: Values) -> Any:
    if isinstance(template, dict):
        return {key: value for key, item in template.items() if (value := _render(item, values)) is not OMITTED}
    if isinstance(template, list):
        return [value for item in template if (value := _render(item, values)) is not OMITTED]
    if not isinstance(template, str):
        return template
    whole = whole_placeholder(template)
    if whole and (not whole.escaped or values.of(whole) is OMITTED):
        return values.of(whole)
    return PLACEHOLDER.sub(lambda match: _as_text(_placeholder(match), values), template)


def _as_text(placeholder: Placeholder, values: Values) -> str:
    value = values.of(placeholder)
    text = "" if value is OMITTED or value is None else as_text(value)
    return re.sub(r"""[\\'"]""", r"\\\g<0>", text) if placeholder.escaped else text


def _placeholder(match: re.Match[str]) -> Placeholder:
    return Placeholder(match["source"] or "secret", match["name"] or "", bool(match["escape"]))
