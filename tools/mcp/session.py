"""One visit to an MCP server over Streamable HTTP: the handshake, some requests and the goodbye, under one deadline.

No session outlives its visit, so none is shared between customers, and none expires while it waits.
"""

import base64
import hashlib
import re
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.core.cache import cache

from tools.bounded_json import compact
from tools.http_client import send
from tools.mcp.replies import EventReader, Json, Reply
from tools.outbound import MAX_RESPONSE_BYTES, OutboundError, Request
from tools.outbound.messages import EVENT_STREAM
from tools.rules.mcp import VERSION_HEADER

SESSION_HEADER = "Mcp-Session-Id"
# It has no sessions: each request says all that the server needs.
CURRENT_VERSION = "2026-07-28"
OLDER_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")

_CLIENT = {"name": "puente-studio", "version": "1"}
_HEADERS = {"Content-Type": "application/json", "Accept": f"application/json, {EVENT_STREAM}"}
_META = {
    "io.modelcontextprotocol/protocolVersion": CURRENT_VERSION,
    "io.modelcontextprotocol/clientInfo": _CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}
_SESSION_ID = re.compile(r"[!-~]{1,4096}")
_PLAIN_VALUE = re.compile(r"(?!=\?base64\?)([!-~]([ -~]*[!-~])?)?")
_GOODBYE_SECONDS = 1.0
_REMEMBERED_SECONDS = 3600


class HandshakeFailed(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


@dataclass(frozen=True)
class Message:
    id: int
    headers: dict[str, str] = field(repr=False)
    body: str = field(repr=False)


def new_id() -> int:
    """Random, since a stateless server may keep every client's requests in one table."""
    return 1 + secrets.randbelow(2**31 - 1)


class Session:
    """`url` and `headers` hold the secrets. Every method but `close` may raise OutboundError."""

    def __init__(self, url: str, headers: Mapping[str, str], deadline: float) -> None:
        self._url, self._deadline = url, deadline
        self._headers = {name: value for name, value in headers.items() if name.title() not in _HEADERS}
        self._version = self.id = ""

    def open(self) -> None:
        """Runs no tool, so a failure has changed nothing. Raises HandshakeFailed."""
        # Only the order of the two tries is remembered, so a server that is upgraded loses no call.
        key = f"mcp-older:{hashlib.sha256(self._url.encode()).hexdigest()}"
        is_older = cache.get(key)
        if not is_older and self._discover():
            return
        try:
            self._initialize()
        except HandshakeFailed:
            if not (is_older and self._discover()):
                raise
            cache.delete(key)
        else:
            if not is_older:
                cache.set(key, True, _REMEMBERED_SECONDS)

    def close(self) -> None:
        if self.id:
            request = Request("DELETE", self._url, self._headers | self._own_headers(), read_only=True)
            with suppress(OutboundError):
                send(request, min(self._deadline, time.monotonic() + _GOODBYE_SECONDS))
        self._version = self.id = ""

    def message(self, request_id: int, method: str, params: Json, mirrored: Mapping[str, Any] | None = None) -> Message:
        """`mirrored` holds the arguments that the server also wants as headers, by the name that it gave each."""
        headers = self._own_headers()
        if self._version == CURRENT_VERSION:
            params = params | {"_meta": _META}
            routing = {"Mcp-Method": method} | ({"Mcp-Name": params["name"]} if "name" in params else {})
            routing |= {f"Mcp-Param-{name}": value for name, value in (mirrored or {}).items()}
            headers |= {name: _header_value(value) for name, value in routing.items()}
        body = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        return Message(request_id, headers, compact(body))

    def send(self, message: Message, *, read_only: bool, max_bytes: int = MAX_RESPONSE_BYTES) -> Reply:
        headers, reader = self._headers | message.headers, EventReader(message.id)
        request = Request("POST", self._url, headers, message.body.encode(), read_only, max_bytes, reader.feed)
        return Reply.of(send(request, self._deadline), message.id)

    def read(self, method: str, params: Json, max_bytes: int = MAX_RESPONSE_BYTES) -> Reply:
        return self.send(self.message(new_id(), method, params), read_only=True, max_bytes=max_bytes)

    def _discover(self) -> bool:
        self.close()
        self._version = CURRENT_VERSION
        versions = (self.read("server/discover", {}).result or {}).get("supportedVersions")
        return isinstance(versions, list) and CURRENT_VERSION in versions

    def _initialize(self) -> None:
        self._version = ""
        # With no capabilities, the server may not ask us for anything.
        reply = self.read(
            "initialize", {"protocolVersion": OLDER_VERSIONS[0], "capabilities": {}, "clientInfo": _CLIENT}
        )
        version, session_id = (
            (reply.result or {}).get("protocolVersion"),
            reply.response.headers.get(SESSION_HEADER, ""),
        )
        if version not in OLDER_VERSIONS or (session_id and not _SESSION_ID.fullmatch(session_id)):
            raise HandshakeFailed(reply)
        self._version, self.id = version, session_id
        ready = compact({"jsonrpc": "2.0", "method": "notifications/initialized"})
        if not (reply := self.send(Message(0, self._own_headers(), ready), read_only=True)).is_2xx:
            raise HandshakeFailed(reply)

    def _own_headers(self) -> dict[str, str]:
        agreed = {VERSION_HEADER: self._version, SESSION_HEADER: self.id}
        return _HEADERS | {name: value for name, value in agreed.items() if value}


def _header_value(value: Any) -> str:
    text = value if isinstance(value, str) else compact(value)
    return text if _PLAIN_VALUE.fullmatch(text) else f"=?base64?{base64.b64encode(text.encode()).decode()}?="
