"""The worker and scheduler that run inside the server process when there is no Redis."""

import threading

from django.conf import settings

from studio.runtime.internals import run_before_exit
from studio.runtime.scheduler import Scheduler
from studio.runtime.worker import Worker

_lock = threading.Lock()
_running: list[Scheduler | Worker] = []


def is_due() -> bool:
    return not settings.REDIS_URL and not _running


def start(*, scheduler: bool = True) -> None:
    with _lock:
        if _running:
            return
        _running.extend([Scheduler(), Worker()] if scheduler else [Worker()])
        for thread in _running:
            thread.start()
        # A WSGI server gives no notice of its end.
        run_before_exit(stop)


def stop() -> None:
    with _lock:
        for thread in _running:
            thread.stop()
        _running.clear()
