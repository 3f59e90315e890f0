"""Reading a response body in bounded memory."""

import gzip
import io
import zlib

from urllib3 import BaseHTTPResponse

from tools.outbound.messages import Failure, OutboundError

MAX_RESPONSE_BYTES = 1024 * 1024
ACCEPT_ENCODING = "gzip"

# Data that does not compress grows a little when compressed.
_MAX_COMPRESSED_BYTES = MAX_RESPONSE_BYTES + MAX_RESPONSE_BYTES // 8
_PIECE_BYTES = 64 * 1024
# Any other Content-Encoding is a server's slip, such as "utf-8" or "none", on a plain body.
_COMPRESSIONS = frozenset({"br", "compress", "deflate", "gzip", "x-gzip", "zstd"})


def read_body(raw: BaseHTTPResponse) -> tuple[bytes, bool]:
    """The decompressed body up to the limit, and whether there was more."""
    codings = (coding.strip() for coding in raw.headers.get("Content-Encoding", "").lower().split(","))
    compressions = [coding for coding in codings if coding in _COMPRESSIONS]
    limit = _MAX_COMPRESSED_BYTES if compressions else MAX_RESPONSE_BYTES
    body = bytearray()
    # urllib3's own decoders accept a compressed stream that stops half way.
    while len(body) <= limit and (piece := raw.read(min(_PIECE_BYTES, limit + 1 - len(body)), decode_content=False)):
        body += piece
    cut = len(body) > limit
    if body and compressions:
        if compressions not in (["gzip"], ["x-gzip"]):
            raise _unreadable("The endpoint answered with a compression other than gzip")
        body = _gunzip(body, cut=cut)
    return bytes(body[:MAX_RESPONSE_BYTES]), cut or len(body) > MAX_RESPONSE_BYTES


def _gunzip(compressed: bytearray, *, cut: bool) -> bytearray:
    body = bytearray()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(compressed)) as stream:
            while len(body) <= MAX_RESPONSE_BYTES and (piece := stream.read1(_PIECE_BYTES)):
                body += piece
    except (EOFError, gzip.BadGzipFile, zlib.error):
        if not cut:
            raise _unreadable("The endpoint's compressed answer was damaged or incomplete") from None
    return body


def _unreadable(message: str) -> OutboundError:
    return OutboundError(Failure.CONNECTION, message, maybe_delivered=True)
