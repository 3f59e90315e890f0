"""A Celery worker in a thread. Celery keeps a worker's state in a module, so a process runs one at a time."""

import os
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from celery.worker import state
from django.conf import settings

from studio.celery import QUEUES, app
from studio.runtime import broker

_OPEN_FILES_PER_TASK = 16


class Worker(threading.Thread):
    def __init__(self, queues: Sequence[str] = QUEUES) -> None:
        super().__init__(name="worker", daemon=True)
        self.ready = threading.Event()
        self._controller = app.WorkController(
            hostname=f"{os.getpid()}@{socket.gethostname()}",
            concurrency=settings.WORKER_CONCURRENCY,
            queues=list(queues),
            ready_callback=lambda consumer: self.ready.set(),
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )

    def run(self) -> None:
        _allow_open_files(settings.WORKER_CONCURRENCY * _OPEN_FILES_PER_TASK)
        self._controller.start()

    def stop(self) -> None:
        """Take no more tasks, and wait for the running ones."""
        state.should_stop = 0  # The exit code.
        broker.activity.set()
        self.join()
        state.should_stop = None


def _allow_open_files(count: int) -> None:
    """Every waiting call holds a socket, and most systems start a process with room for 1,024 or fewer."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with suppress(ValueError, OSError):
                limit = count if hard == resource.RLIM_INFINITY else min(count, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
