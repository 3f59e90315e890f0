"""What goes into a call, and the two things that can come out."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from requests.structures import CaseInsensitiveDict

# Python codecs that are no charset: they can yield lone surrogates, which cannot be stored, or take quadratic time.
_UNUSABLE_CODECS = frozenset({"idna", "punycode", "raw-unicode-escape", "unicode-escape", "utf-7"})
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([a-z0-9._:-]{1,40})""", re.ASCII | re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """`url` is final: its path and query reach the wire byte for byte. A credential can be anywhere but `method`."""

    method: str
    url: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    body: bytes | None = field(default=None, repr=False)
    read_only: bool = False
    """As safe to send again as a GET."""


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
        named = _CHARSET.search(self.headers.get("Content-Type", ""))
        try:
            charset = codecs.lookup(named[1] if named else "utf-8").name
            return self.body.decode("utf-8" if charset in _UNUSABLE_CODECS else charset, "replace")
        except (LookupError, ValueError):
            return self.body.decode("utf-8", "replace")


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
