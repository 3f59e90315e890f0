"""What goes into a call, and the two things that can come out."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from requests.structures import CaseInsensitiveDict
from w3lib.encoding import html_body_declared_encoding, html_to_unicode

MAX_RESPONSE_BYTES = 1024 * 1024
INCOMPLETE_CHAIN = "The endpoint's TLS certificate chain is incomplete or comes from an unknown authority"
EVENT_STREAM = "text/event-stream"

_MEDIA_TYPE = re.compile(r"[a-z]{1,20}/[a-z0-9.+-]{1,100}")
# The bytes that browsers take for a sign of binary data. They are a tenth of a compressed file.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_SNIFFED_CHARS = 2048


def is_event_stream(headers: Mapping[str, str]) -> bool:
    return headers.get("Content-Type", "").strip().lower().startswith(EVENT_STREAM)


@dataclass(frozen=True)
class Request:
    """`url` is final: its path and query reach the wire byte for byte. A credential can be anywhere but `method`."""

    method: str
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    body: bytes | None = field(default=None, repr=False)
    read_only: bool = False
    """As safe to send again as a GET."""
    max_response_bytes: int = MAX_RESPONSE_BYTES
    has_enough: Callable[[bytes], bool] | None = field(default=None, repr=False)
    """Is given each piece of an event stream, which may never end, and says when to stop reading."""


@dataclass(frozen=True)
class Response:
    """`body` is decompressed, and `truncated` says that it was cut at the read limit."""

    status: int
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)
    truncated: bool

    def __post_init__(self) -> None:
        object.__setattr__(self, "headers", CaseInsensitiveDict(self.headers))

    @property
    def text(self) -> str:
        content_type = self.headers.get("Content-Type", "")
        # A browser would guess, and would obey a `<meta>` that some JSON only quotes. The first charset counts.
        if not (self.body.lstrip().startswith(b"<") and html_body_declared_encoding(self.body)):
            content_type += "; charset=utf-8"
        return html_to_unicode(content_type, self.body)[1]

    def readable(self) -> "Response":
        """This response, or for a file one whose body says what it is. Content-Type is too often wrong to decide."""
        start = replace(self, body=self.body[:_SNIFFED_CHARS]).text.rstrip("\x00")
        is_pdf = start.lstrip().startswith("%PDF-")
        if not is_pdf and len(_CONTROL.findall(start)) <= max(2, len(start) // 50):
            return self
        named = _MEDIA_TYPE.match(self.headers.get("Content-Type", "").strip().lower())
        kind = "application/pdf" if is_pdf else named[0] if named else "unknown type"
        size = f"{round(len(self.body) / 1024)} KB" if len(self.body) >= 1024 else f"{len(self.body)} bytes"
        size = f"more than {size}" if self.truncated else size
        sentence = f"The endpoint returned a binary file ({kind}, {size}), which cannot be shown as text."
        return Response(self.status, {}, sentence.encode(), truncated=False)


class Failure(StrEnum):
    BLOCKED = "blocked"
    DNS = "dns"
    TLS = "tls"
    CONNECTION = "connection"
    TIMEOUT = "timeout"


class OutboundError(Exception):
    """A call with no usable answer. `message` is safe to show; `maybe_delivered` means request bytes may have left."""

    def __init__(self, kind: Failure, message: str, maybe_delivered: bool = False) -> None:
        super().__init__(kind, message, maybe_delivered)
        self.kind = kind
        self.message = message
        self.maybe_delivered = maybe_delivered

    def __str__(self) -> str:
        return self.message
