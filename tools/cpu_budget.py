"""The processor time that users' schemas and filters may take: one budget for a whole turn, or for a lone call."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MAX_CPU_SECONDS = 3.0


class TooCostly(Exception):
    """A short schema or filter can ask for exponential work."""


class _Budget:
    def __init__(self) -> None:
        self._left, self._lock = MAX_CPU_SECONDS, threading.Lock()

    def spend(self, seconds: float) -> None:
        with self._lock:
            self._left -= seconds
            if self._left < 0:
                raise TooCostly


_shared: ContextVar[_Budget | None] = ContextVar("cpu_budget", default=None)


@contextmanager
def one_cpu_budget() -> Iterator[None]:
    """Every meter started in the block draws on it, in any thread that has a copy of the context."""
    token = _shared.set(_Budget())
    try:
        yield
    finally:
        _shared.reset(token)


class CpuMeter:
    """Measures one piece of work in one thread. Outside `one_cpu_budget` it has a budget to itself."""

    def __init__(self) -> None:
        self._budget, self._read_at = _shared.get() or _Budget(), time.thread_time()

    def check(self) -> None:
        """Raises TooCostly once the budget is spent."""
        before, self._read_at = self._read_at, time.thread_time()
        self._budget.spend(self._read_at - before)
