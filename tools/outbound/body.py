"""Reading a response body in bounded memory."""

import gzip
import io
import zlib
from collections.abc import Callable

from urllib3 import BaseHTTPResponse

from tools.outbound.messages import Failure, OutboundError, is_event_stream

ACCEPT_ENCODING = "gzip"

_PIECE_BYTES = 64 * 1024
# Any other Content-Encoding is a server's slip, such as "utf-8" or "none", on a plain body.
_COMPRESSIONS = frozenset({"br", "compress", "deflate", "gzip", "x-gzip", "zstd"})


def read_body(
    raw: BaseHTTPResponse, max_bytes: int, has_enough: Callable[[bytes], bool] | None = None
) -> tuple[bytes, bool]:
    """The decompressed body up to the limit, and whether there was more."""
    codings = (coding.strip() for coding in raw.headers.get("Content-Encoding", "").lower().split(","))
    compressions = [coding for coding in codings if coding in _COMPRESSIONS]
    # Data that does not compress grows a little when compressed.
    limit = max_bytes + max_bytes // 8 if compressions else max_bytes
    if compressions or not is_event_stream(raw.headers):
        has_enough = None
    # `read` waits for a whole piece, and `read1` gives what has come.
    read, body = raw.read1 if has_enough else raw.read, bytearray()
    # urllib3's own decoders accept a compressed stream that stops half way.
    while len(body) <= limit and (piece := read(min(_PIECE_BYTES, limit + 1 - len(body)), decode_content=False)):
        body += piece
        if has_enough and has_enough(piece):
            break
    cut = len(body) > limit
    if body and compressions:
        if compressions not in (["gzip"], ["x-gzip"]):
            raise _unreadable("The endpoint answered with a compression other than gzip")
        body = _gunzip(body, max_bytes, cut=cut)
    return bytes(body[:max_bytes]), cut or len(body) > max_bytes


def _gunzip(compressed: bytearray, max_bytes: int, *, cut: bool) -> bytearray:
    body = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(compressed)) as stream:
            while len(body) <= max_bytes and (piece := stream.read1(_PIECE_BYTES)):
                body += piece
    except (EOFError, gzip.BadGzipFile, zlib.error):
        if not cut:
            raise _unreadable("The endpoint's compressed answer was damaged or incomplete") from None
    return body


def _unreadable(message: str) -> OutboundError:
    return OutboundError(Failure.CONNECTION, message, maybe_delivered=True)
