"""Reading a request from the ASGI server: no further than its limit, and noticing when its client leaves.

Django stores a whole body before any middleware sees it, and cannot interrupt a view whose client has left.
"""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from studio.access.body_limits import BODY_WAS_CUT, declared_size, is_too_large
from workspaces.background.wakeups import Client, serving


def watched(application: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        with serving(Client()) as client:
            incoming = _Incoming(scope, receive, client)
            try:
                await application(scope, incoming.receive, send)
            finally:
                incoming.close()

    return serve


class _Incoming:
    def __init__(self, scope: Scope, receive: Receive, client: Client) -> None:
        self._scope, self._receive, self._client = scope, receive, client
        self._path = scope["path"].removeprefix(scope.get("root_path", ""))
        self._declared, self._received = declared_size(Headers(scope=scope).get("content-length", "")), 0
        self._departure: asyncio.Task[Message] | None = None

    async def receive(self) -> Message:
        if self._departure:
            return await asyncio.shield(self._departure)
        message = await self._next_part()
        if message["type"] == "http.request" and not message.get("more_body"):
            self._departure = asyncio.create_task(self._wait_for_departure())
        return message

    def close(self) -> None:
        if self._departure:
            self._departure.cancel()

    async def _next_part(self) -> Message:
        unread = is_too_large(self._path, self._declared)
        message = {"type": "http.request", "body": b""} if unread else await self._receive()
        self._received += len(message.get("body", b""))
        if unread or is_too_large(self._path, self._received):
            self._scope[BODY_WAS_CUT] = True
            return {**message, "more_body": False}
        return message

    async def _wait_for_departure(self) -> Message:
        if BODY_WAS_CUT in self._scope:
            # Asking for more would invite the rest of the body. The refusal ends the request.
            await asyncio.Event().wait()
        message = await self._receive()
        self._client.leave()
        return message
