"""Handing tasks to the broker. While it does not answer, they wait in this process and nobody else waits for it."""

import logging
import threading
import time

from celery import Task
from kombu.exceptions import OperationalError

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1
# What does not fit, or ends with the process, is left to the recovery sweep.
_MAX_BACKLOG = 10_000

# Fewer than Celery has producers, so that no caller queues for one only to time out in its turn.
_publishers = threading.Semaphore(8)
_lock = threading.Lock()
_backlog: dict[tuple[Task, tuple[str, ...]], None] = {}


def publish(task: Task, *args: str) -> None:
    with _publishers:
        if not _backlog:
            if _was_taken(task, args):
                return
            logger.warning("The broker does not answer. Tasks wait in this process until it does.")
        with _lock:
            if not _backlog:
                threading.Thread(target=_clear_backlog, name="backlog", daemon=True).start()
            if len(_backlog) < _MAX_BACKLOG:
                _backlog[task, args] = None


def _was_taken(task: Task, args: tuple[str, ...]) -> bool:
    try:
        task.apply_async(args)
    except OperationalError:
        return False
    return True


def _clear_backlog() -> None:
    while True:
        with _lock:
            oldest = next(iter(_backlog))
        try:
            while not _was_taken(*oldest):
                time.sleep(_RETRY_SECONDS)
        except Exception:
            logger.exception("The broker refused %s.", oldest[0].name)
        with _lock:
            del _backlog[oldest]
            if not _backlog:
                return
