"""Waiting for news with no thread and no database connection.

Django gives every request a thread until it ends, so the wait happens outside it. A request names in `?espera=` the
row that it watches. If its view has nothing new it returns `no_news`, and that answer is held back until the row is
announced. The browser then asks again. Under WSGI nothing is held, and the browser pauses by itself.
"""

import asyncio
from weakref import WeakKeyDictionary

from django.http import HttpResponse
from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from workspaces.background import wakeups

WATCH_PARAMETER = "espera"

_HOLD_HEADER = "x-hold-seconds"
_HELD_HEADER = "x-held"
# After a restart every open page asks at once, and each would otherwise get a thread.
_VIEWS_AT_ONCE = 8
_places: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


def no_news(seconds: float) -> HttpResponse:
    """Only once the view has checked that the caller may watch the row."""
    return HttpResponse(status=204, headers={_HOLD_HEADER: f"{seconds:.1f}"})


def held_open(application: ASGIApp, path_prefix: str) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if not (row_id := _watched_row(scope, path_prefix)):
            return await application(scope, receive, send)
        # From before the view looks, so that nothing can happen unnoticed in between.
        with wakeups.listening(row_id) as woken:
            answer = await _whole_answer(application, scope, receive)
            if answer and (seconds := Headers(scope=answer[0]).get(_HOLD_HEADER)):
                MutableHeaders(scope=answer[0])[_HELD_HEADER] = "1"
                await _wait(woken, receive, float(seconds))
        for message in answer:
            await send(message)
        return None

    return serve


def _watched_row(scope: Scope, path_prefix: str) -> str | None:
    if scope["method"] != "GET" or not scope["path"].removeprefix(scope.get("root_path", "")).startswith(path_prefix):
        return None
    headers = Headers(scope=scope)
    # A body that never ends would keep one of the few places.
    if headers.get("content-length", "0") != "0" or "transfer-encoding" in headers:
        return None
    return QueryParams(scope["query_string"]).get(WATCH_PARAMETER)


async def _whole_answer(application: ASGIApp, scope: Scope, receive: Receive) -> list[Message]:
    answer: list[Message] = []

    async def keep(message: Message) -> None:
        answer.append(message)

    async with _places.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(_VIEWS_AT_ONCE)):
        await application(scope, receive, keep)
    return answer


async def _wait(woken: asyncio.Event, receive: Receive, seconds: float) -> None:
    """The request has been read, so all that can still be received is the client's leaving."""
    endings = [asyncio.ensure_future(woken.wait()), asyncio.ensure_future(receive())]
    try:
        await asyncio.wait(endings, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for ending in endings:
            ending.cancel()
