"""Keeping one workspace from taking every thread of a worker."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Job = TypeVar("Job", bound=Hashable)


class FairShare(Generic[Job]):
    """A workspace may hold twice as many threads as are still free.

    One busy workspace gets two thirds of the worker, a second two thirds of the rest, and so on.
    """

    def __init__(self, capacity: Callable[[], int]) -> None:
        self._capacity = capacity
        self._lock = threading.Lock()
        self._running: Counter[str] = Counter()
        self._total = 0
        self._held_back: dict[str, dict[Job, None]] = {}

    def enter(self, workspace: str, job: Job) -> bool:
        """Take a thread, or hold the job back until one of the workspace's own jobs leaves."""
        with self._lock:
            mine, free = self._running[workspace], self._capacity() - self._total
            if mine and mine >= 2 * free:
                self._held_back.setdefault(workspace, {})[job] = None
                return False
            self._running[workspace] += 1
            self._total += 1
            return True

    def leave(self, workspace: str) -> list[Job]:
        """Give the thread back, and return the held-back jobs to queue again."""
        with self._lock:
            self._total -= 1
            self._running[workspace] -= 1
            if not self._running[workspace]:
                del self._running[workspace]
            waiting = self._held_back.get(workspace, {})
            # Two, so that a workspace's share grows back once the worker has room.
            jobs = [job for job, _ in zip(waiting, range(2), strict=False)]
            for job in jobs:
                del waiting[job]
            if not waiting:
                self._held_back.pop(workspace, None)
            return jobs
