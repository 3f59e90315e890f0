"""Giving every request an id, and returning it. This wraps the whole application, so MCP has one too."""

import re
import uuid
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workspaces.background.tracing import MAX_REQUEST_ID_CHARS, traced

_SANE = re.compile(rf"[A-Za-z0-9._:=-]{{1,{MAX_REQUEST_ID_CHARS}}}")


async def trace_asgi(application: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    request_id = _accepted(Headers(scope=scope).get("x-request-id", ""))

    async def send_with_id(message: Message) -> None:
        if message["type"] == "http.response.start":
            message = {**message, "headers": [*message.get("headers", ()), (b"x-request-id", request_id.encode())]}
        await send(message)

    with traced(request_id):
        await application(scope, receive, send_with_id)


def trace_wsgi(application: WSGIApplication, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
    request_id = _accepted(environ.get("HTTP_X_REQUEST_ID", ""))

    def start_with_id(status: str, headers: list[tuple[str, str]], exc_info: Any = None, /) -> Any:
        return start(status, [*headers, ("X-Request-Id", request_id)], exc_info)

    with traced(request_id):
        return application(environ, start_with_id)


def _accepted(offered: str) -> str:
    return offered if _SANE.fullmatch(offered) else uuid.uuid4().hex
