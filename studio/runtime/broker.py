"""The broker of the embedded worker: kombu's in-memory one, woken by an event in place of polling."""

import threading
from queue import Empty
from typing import Any

from celery.worker import state
from kombu.transport import memory

activity = threading.Event()


class Channel(memory.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        super()._put(queue, message, **kwargs)
        activity.set()

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        # A worker that had reached its prefetch limit has room again.
        super().basic_ack(delivery_tag, multiple)
        activity.set()


class Transport(memory.Transport):
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        assert self.cycle is not None
        activity.clear()
        try:
            self.cycle.get(self._deliver, timeout=timeout)
        except Empty:
            if state.should_stop is None and not activity.wait(timeout):
                raise TimeoutError from None
