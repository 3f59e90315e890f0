"""Everything undocumented that the worker and the scheduler take from Celery, kombu and Python.

tests/studio/runtime/test_internals.py fails when any of it moves.
"""

import logging
import threading
from collections.abc import Callable
from queue import Empty
from typing import Any

from celery import beat
from celery.worker import state
from kombu.transport import memory

logger = logging.getLogger(__name__)

_activity = threading.Event()


class Channel(memory.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        super()._put(queue, message, **kwargs)
        _activity.set()

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        # A worker that had reached its prefetch limit has room again.
        super().basic_ack(delivery_tag, multiple)
        _activity.set()


class Transport(memory.Transport):
    """The broker of the embedded worker: kombu's in-memory one, woken by an event in place of polling."""

    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        assert self.cycle is not None
        _activity.clear()
        try:
            self.cycle.get(self._deliver, timeout=timeout)
        except Empty:
            if state.should_stop is None and not _activity.wait(timeout):
                raise TimeoutError from None


class Beat(beat.Scheduler):
    # Publish through the app's pool: beat's own connection would wait for Redis for ever, and could not be stopped.
    producer = None

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        try:
            self.apply_async(entry, advance=False)
        except beat.SchedulingError as error:
            logger.warning("%s", error)


def tasks_in_memory(queue: str) -> int:
    return Channel.queues[queue].qsize() if queue in Channel.queues else 0


def stop_worker(thread: threading.Thread) -> None:
    """Do what Celery's signal handler does, which only a worker on the main thread can install."""
    state.should_stop = 0  # The exit code.
    _activity.set()
    thread.join()
    state.should_stop = None


def run_before_exit(function: Callable[[], None]) -> None:
    """Plain `atexit` comes after Python has closed the thread pools that a running turn needs."""
    threading._register_atexit(function)  # type: ignore[attr-defined]
