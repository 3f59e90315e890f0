"""Finding the reply to a JSON-RPC request in a JSON body or an event stream, and reading a tool's result."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from tools.bounded_json import compact, parse
from tools.outbound import Response
from tools.outbound.messages import is_event_stream

Json = dict[str, Any]

_LINE_END = re.compile(rb"\r\n|\r|\n")
_RESULT_START = re.compile(r'\s*\{[^{]*"result"\s*:')
_FIRST_TEXT = re.compile(r'"text"\s*:\s*"((?:[^"\\]++|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*+)')


class EventReader:
    """Reads a stream piece by piece, up to the reply. Comments, notifications and the server's requests are skipped."""

    def __init__(self, request_id: int) -> None:
        self.message: Json | None = None
        self._request_id = request_id
        self._line, self._data, self._after_cr = bytearray(), list[bytes](), False

    def feed(self, piece: bytes) -> bool:
        """Whether the reply has come."""
        first, *others = _LINE_END.split(piece.removeprefix(b"\n") if self._after_cr else piece)
        self._after_cr = piece.endswith(b"\r")
        self._line += first
        for start in others:
            if self.message is None:
                self._end_line()
            self._line = bytearray(start)
        return self.message is not None

    def unfinished(self) -> bytes:
        """The data of the event in which the stream ended."""
        if self._line:
            self._end_line()
        return b"\n".join(self._data)

    def _end_line(self) -> None:
        line, self._line = bytes(self._line).removeprefix(b"\xef\xbb\xbf"), bytearray()
        if line.startswith(b"data:"):
            self._data.append(line[len(b"data:") :])
        elif not line and self._data:
            self.message, self._data = _reply_in(b"\n".join(self._data), self._request_id), []


@dataclass(frozen=True)
class Reply:
    response: Response
    message: Json | None = field(repr=False)
    """None if the response holds no whole reply to the request."""
    cut_message: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, response: Response, request_id: int) -> "Reply":
        message, last = None, response.body
        if is_event_stream(response.headers):
            reader = EventReader(request_id)
            reader.feed(response.body)
            message, last = reader.message, reader.unfinished()
        return cls(response, message or _reply_in(last, request_id), last if response.truncated else b"")

    @property
    def is_2xx(self) -> bool:
        return 200 <= self.response.status < 300

    @property
    def result(self) -> Json | None:
        result = self.message.get("result") if self.message and self.is_2xx else None
        return result if isinstance(result, dict) else None

    @property
    def error(self) -> str:
        """A JSON-RPC error in words, or empty."""
        error = self.message.get("error") if self.message else None
        if not isinstance(error, dict):
            return ""
        return f"{error.get('message') or 'Error'} (MCP error {error.get('code')})"

    def start_of_cut_result(self) -> str | None:
        """The first text of a result that was cut at the size limit."""
        message = self.cut_message.decode(errors="ignore")
        if not _RESULT_START.match(message):
            return None
        found = _FIRST_TEXT.search(message)
        return json.loads(f'"{found[1]}"', strict=False) if found else ""


def text_of(result: Json) -> str:
    """One copy of a tool's result: the structured one, since rules can read it, or else its content as text."""
    content, structured = result.get("content"), result.get("structuredContent")
    parts = content if isinstance(content, list) else []
    text = "\n".join(_text_of_part(part) for part in parts if isinstance(part, dict))
    # Python's SDK wraps a plain text this way, which would hide any JSON in it from the rules.
    if structured is None or structured == {"result": text} or (text and result.get("isError")):
        return text
    try:
        return compact(structured)
    except (ValueError, RecursionError):
        return text


def _text_of_part(part: Json) -> str:
    inner = part["resource"] if isinstance(part.get("resource"), dict) else part
    if isinstance(inner.get("text"), str):
        return inner["text"]
    if part.get("type") == "resource_link":
        return f"[Link, not opened: {part.get('name', '')} {part.get('uri', '')}]"
    return f"[A file ({inner.get('mimeType') or part.get('type')}), which cannot be shown as text]"


def _reply_in(data: bytes, request_id: int) -> Json | None:
    try:
        message = parse(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(message, dict) or "method" in message or not message.keys() & {"result", "error"}:
        return None
    # A server that could not read the request does not know its id.
    is_ours = message.get("id") == request_id or (message.get("id") is None and "error" in message)
    return message if is_ours else None
