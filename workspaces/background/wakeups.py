"""Waking whoever waits for news of a row: within the process, and over Redis when there is one."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import chain, repeat
from typing import TypeVar
from uuid import UUID

from django.conf import settings

from workspaces.background.database import release_connection
from workspaces.background.shared_redis import REDIS_FAILURES, redis_client

Row = TypeVar("Row")

_CHANNEL = "puente:ended"
# An announcement can be lost, so a waiter also looks at the database: less often as time passes, since a hanging
# endpoint keeps hundreds waiting.
_RECHECK_SECONDS = (2, 2, 4, 8)
_RECONNECT_SECONDS = 1.0

_lock = threading.Lock()
_waiters: dict[str, list[Callable[[], None]]] = {}
_in_event_loops: set[Callable[[], None]] = set()
_listening: set[str] = set()


class Client:
    """Whoever sent the request being served. Once they have left, nothing waits on their behalf."""

    def __init__(self) -> None:
        self.has_left = False
        self.wakeup = threading.Event()

    def leave(self) -> None:
        self.has_left = True
        self.wakeup.set()


_client: ContextVar[Client | None] = ContextVar("client", default=None)


@contextlib.contextmanager
def serving(client: Client) -> Iterator[Client]:
    token = _client.set(client)
    try:
        yield client
    finally:
        _client.reset(token)


def client_has_left() -> bool:
    return bool((client := _client.get()) and client.has_left)


def announce(row_id: UUID) -> None:
    """Call after the ending is committed."""
    _wake(str(row_id))
    if settings.REDIS_URL:
        with contextlib.suppress(*REDIS_FAILURES):
            redis_client().publish(_CHANNEL, str(row_id))


def wait(row_id: UUID, *, load: Callable[[], Row], is_done: Callable[[Row], bool], seconds: float) -> Row:
    """The row once it is done, or as it stands after `seconds` or when the client leaves.

    No database connection is held in between.
    """
    client = _client.get() or Client()
    event, deadline = client.wakeup, time.monotonic() + seconds
    pauses = chain(_RECHECK_SECONDS, repeat(_RECHECK_SECONDS[-1]))
    with _calling(event.set, str(row_id)):
        while not (is_done(row := load()) or client.has_left) and (left := deadline - time.monotonic()) > 0:
            release_connection()
            event.wait(min(left, next(pauses)))
            event.clear()
        return row


@contextlib.contextmanager
def listening(row_id: UUID | str) -> Iterator[asyncio.Event]:
    """For a coroutine: an event that is set when the row is announced. Wait with a timeout, since that can be lost."""
    loop, event = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        # The loop may have closed.
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(event.set)

    _in_event_loops.add(wake)
    try:
        with _calling(wake, str(row_id)):
            yield event
    finally:
        _in_event_loops.discard(wake)


def wake_listeners() -> None:
    """So that a server which is stopping need not wait for them."""
    for wake in _in_event_loops.copy():
        wake()


@contextlib.contextmanager
def _calling(wake: Callable[[], None], key: str) -> Iterator[None]:
    with _lock:
        _waiters.setdefault(key, []).append(wake)
        if settings.REDIS_URL and settings.REDIS_URL not in _listening:
            _listening.add(settings.REDIS_URL)
            threading.Thread(target=_listen, args=[settings.REDIS_URL], name="completion", daemon=True).start()
    try:
        yield
    finally:
        with _lock:
            _waiters[key].remove(wake)
            if not _waiters[key]:
                del _waiters[key]


def _wake(*keys: str) -> None:
    with _lock:
        for key in keys:
            for wake in _waiters.get(key, []):
                wake()


def _listen(url: str) -> None:
    while True:
        with contextlib.suppress(*REDIS_FAILURES), redis_client(url).pubsub() as subscription:
            subscription.subscribe(_CHANNEL)
            while True:
                message = subscription.get_message(timeout=30)
                if message and message["type"] == "message":
                    _wake(message["data"].decode())
                elif message and message["type"] == "subscribe":
                    # Whatever ended while nobody listened was missed.
                    _wake(*list(_waiters))
        time.sleep(_RECONNECT_SECONDS)
