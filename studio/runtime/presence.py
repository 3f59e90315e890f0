"""Which workers are taking tasks. Each says so from a thread of its own, so a full worker still counts."""

import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress

from django.conf import settings

from workspaces.background.shared_redis import REDIS_FAILURES, redis_client

BEAT_SECONDS = 2
SILENCE_SECONDS = 15

# The workers of this process, which are all there are without Redis.
_local: set["Heartbeat"] = set()


class Heartbeat(threading.Thread):
    def __init__(self, queues: Sequence[str], is_working: Callable[[], bool]) -> None:
        super().__init__(name="heartbeat", daemon=True)
        self.queues = queues
        self.is_working = is_working
        self._id = uuid.uuid4().hex
        self._stopping = threading.Event()

    def run(self) -> None:
        while self.is_working():
            with suppress(*REDIS_FAILURES):
                self._beat()
            if self._stopping.wait(BEAT_SECONDS):
                break
        with suppress(*REDIS_FAILURES):
            for queue in self.queues:
                redis_client().zrem(_key(queue), self._id)

    def begin(self) -> None:
        """Celery calls this again after each reconnection."""
        if not settings.REDIS_URL:
            _local.add(self)
        elif self.ident is None:
            self.start()

    def end(self) -> None:
        _local.discard(self)
        self._stopping.set()
        if self.is_alive():
            self.join()

    def _beat(self) -> None:
        now = _redis_clock()
        with redis_client().pipeline() as commands:
            for queue in self.queues:
                commands.zadd(_key(queue), {self._id: now})
                commands.zremrangebyscore(_key(queue), 0, now - SILENCE_SECONDS)
            commands.execute()


def live_workers(queue: str) -> int:
    if not settings.REDIS_URL:
        return sum(queue in each.queues and each.is_working() for each in list(_local))
    return redis_client().zcount(_key(queue), _redis_clock() - SILENCE_SECONDS, "+inf")


def _redis_clock() -> int:
    """One clock for every machine."""
    return redis_client().time()[0]


def _key(queue: str) -> str:
    return f"puente:workers:{queue}"
