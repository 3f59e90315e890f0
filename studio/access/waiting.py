"""How many requests may wait at once for a turn or a call. Each holds a thread, so the count is this process's."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from agents.checks.models import SavedTestRun
from agents.checks.services import run_wait
from agents.conversations.models import Turn
from agents.conversations.services import turn_wait
from studio.errors import Refusal

# For all of a workspace's keys together, since it can make as many keys as it likes.
MAX_WAITING_REQUESTS = 500

_lock = threading.Lock()
_waiting: Counter[UUID] = Counter()


class TooManyWaiting(Refusal):
    def __init__(self) -> None:
        message = f"This workspace already has {MAX_WAITING_REQUESTS} requests waiting. Nothing was sent."
        super().__init__(429, "too_many_waiting", message, headers={"Retry-After": "1"})


@contextmanager
def place_to_wait(workspace_id: UUID) -> Iterator[None]:
    with _lock:
        if _waiting[workspace_id] >= MAX_WAITING_REQUESTS:
            raise TooManyWaiting
        _waiting[workspace_id] += 1
    try:
        yield
    finally:
        with _lock:
            _waiting[workspace_id] -= 1
            if not _waiting[workspace_id]:
                del _waiting[workspace_id]


def wait_if_room(turn: Turn, seconds: float) -> Turn:
    """Without a place, the turn as it stands. A refusal would say that its message was not accepted."""
    try:
        with place_to_wait(turn.workspace_id):
            return turn_wait(turn, seconds)
    except TooManyWaiting:
        return turn


def wait_for_run(run: SavedTestRun, seconds: float) -> SavedTestRun:
    """Likewise for a run of saved tests."""
    try:
        with place_to_wait(run.workspace_id):
            return run_wait(run, seconds)
    except TooManyWaiting:
        return run
