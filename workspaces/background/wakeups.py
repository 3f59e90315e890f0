"""Waking whoever waits for a turn or a call to end: within the process, and over Redis when there is one."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import chain, repeat
from typing import TypeVar
from uuid import UUID

import redis
from django.conf import settings

from workspaces.background.database import release_connection
from workspaces.background.shared_redis import redis_client

Row = TypeVar("Row")

_CHANNEL = "puente:ended"
# An announcement can be lost, so a waiter also looks at the database: less often as time passes, since a hanging
# endpoint keeps hundreds waiting.
_RECHECK_SECONDS = (2, 2, 4, 8)
_RECONNECT_SECONDS = 1.0

_lock = threading.Lock()
_waiters: dict[str, list[threading.Event]] = {}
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
        with contextlib.suppress(redis.RedisError):
            redis_client().publish(_CHANNEL, str(row_id))


def wait(row_id: UUID, *, load: Callable[[], Row], is_done: Callable[[Row], bool], seconds: float) -> Row:
    """The row once it is done, or as it stands after `seconds` or when the client leaves.

    No database connection is held in between.
    """
    client = _client.get() or Client()
    key, event, deadline = str(row_id), client.wakeup, time.monotonic() + seconds
    with _lock:
        _waiters.setdefault(key, []).append(event)
        if settings.REDIS_URL and settings.REDIS_URL not in _listening:
            _listening.add(settings.REDIS_URL)
            threading.Thread(target=_listen, args=[settings.REDIS_URL], name="completion", daemon=True).start()
    pauses = chain(_RECHECK_SECONDS, repeat(_RECHECK_SECONDS[-1]))
    try:
        while not (is_done(row := load()) or client.has_left) and (left := deadline - time.monotonic()) > 0:
            release_connection()
            event.wait(min(left, next(pauses)))
            event.clear()
        return row
    finally:
        with _lock:
            _waiters[key].remove(event)
            if not _waiters[key]:
                del _waiters[key]


def _wake(*keys: str) -> None:
    with _lock:
        for key in keys:
            for event in _waiters.get(key, []):
                event.set()


def _listen(url: str) -> None:
    while True:
        with contextlib.suppress(redis.RedisError), redis_client(url).pubsub() as subscription:
            subscription.subscribe(_CHANNEL)
            while True:
                message = subscription.get_message(timeout=30)
                if message and message["type"] == "message":
                    _wake(message["data"].decode())
                elif message and message["type"] == "subscribe":
                    # Whatever ended while nobody listened was missed.
                    _wake(*list(_waiters))
        time.sleep(_RECONNECT_SECONDS)
