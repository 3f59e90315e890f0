"""A Celery worker in a thread. Celery keeps a worker's state in a module, so a process runs one at a time."""

import os
import socket
import threading
from collections.abc import Sequence

from django.conf import settings

from studio.celery import QUEUES, app
from studio.runtime.internals import stop_worker
from studio.runtime.presence import Heartbeat
from studio.runtime.supervisor import allow_open_files

_OPEN_FILES_PER_TASK = 16


class Worker(threading.Thread):
    def __init__(self, queues: Sequence[str] = QUEUES) -> None:
        super().__init__(name="worker", daemon=True)
        self.ready = threading.Event()
        self._heartbeat = Heartbeat(queues, self.is_alive)
        self._controller = app.WorkController(
            hostname=f"{os.getpid()}@{socket.gethostname()}",
            concurrency=settings.WORKER_CONCURRENCY,
            queues=list(queues),
            ready_callback=self._on_ready,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )

    def run(self) -> None:
        allow_open_files(settings.WORKER_CONCURRENCY * _OPEN_FILES_PER_TASK)
        self._controller.start()

    def stop(self) -> None:
        """Take no more tasks, and wait for the running ones."""
        self._heartbeat.end()
        stop_worker(self)

    def _on_ready(self, consumer: object) -> None:
        self._heartbeat.begin()
        self.ready.set()
