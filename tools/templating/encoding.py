"""Writing values as a query string or a form, in each `listStyle`."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlencode

from tools.templating.placeholders import Unsendable, as_text, refuse_too_large

LIST_STYLES = ("json", "repeat", "comma", "brackets")


def urlencoded(values: Mapping[str, Any], style: str = "json", *, taken: Collection[str] = ()) -> str:
    """A null is left out, and so is any key in `taken`."""
    pairs, size = [], 0
    for name, value in values.items():
        for key, text in () if name in taken else _pairs(name, value, style):
            # An object under `filter` must not write a second `filter[customer]` beside the tool's own.
            if key == name or not (key in values or key in taken):
                pairs.append((key, text))
                size += len(key) + len(text)
                refuse_too_large(size)
    return urlencode(pairs, quote_via=quote)


def _pairs(key: str, value: Any, style: str) -> Iterator[tuple[str, str]]:
    if value is None:
        return
    if style == "brackets" and isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if {"[", "]"} & set(str(step)):
                raise Unsendable("the keys of an object cannot hold square brackets")
            yield from _pairs(f"{key}[{step}]", item, style)
    elif style in ("repeat", "comma") and isinstance(value, list):
        texts = [as_text(item) for item in value if item is not None]
        for text in [",".join(texts)] if style == "comma" and texts else texts:
            yield key, text
    else:
        yield key, as_text(value)
