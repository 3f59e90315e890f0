"""Writing values as a query string or a form, in each `listStyle`."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any
from urllib.parse import quote, urlencode

from urllib3 import encode_multipart_formdata

from tools.templating.placeholders import Unsendable, as_text, refuse_too_large

LIST_STYLES = ("json", "repeat", "comma", "brackets")


def urlencoded(values: Mapping[str, Any], style: str = "json", *, taken: Collection[str] = ()) -> str:
    """A null is left out, and so is any key in `taken`."""
    return urlencode(_fields(values, style, taken), quote_via=quote)


def multipart(values: Mapping[str, Any], style: str = "json") -> tuple[str, str]:
    """A form of text fields as `multipart/form-data`, and its Content-Type."""
    fields = _fields(values, style, ())
    # No value can hold the digest of itself, so none can end its part and start another.
    boundary = hashlib.sha256(repr(fields).encode()).hexdigest()[:40]
    body, content_type = encode_multipart_formdata(fields, boundary)
    return body.decode(), content_type


def _fields(values: Mapping[str, Any], style: str, taken: Collection[str]) -> list[tuple[str, str]]:
    pairs, size = [], 0
    for name, value in values.items():
        for key, text in () if name in taken else _pairs(name, value, style):
            # An object under `filter` must not write a second `filter[customer]` beside the tool's own.
            if key == name or not (key in values or key in taken):
                pairs.append((key, text))
                size += len(key) + len(text)
                refuse_too_large(size)
    return pairs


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
