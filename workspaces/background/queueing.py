"""Queueing tasks that work on one row of one workspace. The row is the record; a queued message is only a nudge.

While the broker does not answer, messages wait in this process, so that nobody else has to wait for it.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from celery import Task, shared_task
from django.conf import settings
from django.db import transaction
from kombu.exceptions import OperationalError

from workspaces.background.database import release_connection
from workspaces.background.fair_share import FairShare
from workspaces.scoping import in_workspace

_share: FairShare[tuple[Any, str]] = FairShare(lambda: settings.WORKER_CONCURRENCY)


logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1
# What does not fit, or ends with the process, is left to the recovery sweep.
_MAX_BACKLOG = 10_000

# Fewer than Celery has producers, so that no caller queues for one only to time out in its turn.
_publishers = threading.Semaphore(8)
_lock = threading.Lock()
_backlog: dict[tuple[Task, tuple[str, ...]], None] = {}


def workspace_task(*, name: str, queue: str) -> Callable[[Callable[[UUID], None]], Task]:
    """Make `work(row_id)` a task that runs in its workspace's scope and within its share of the worker."""

    def decorate(work: Callable[[UUID], None]) -> Task:
        @shared_task(name=name, queue=queue, bind=True)
        def run(task: Task, workspace_id: str, row_id: str) -> None:
            if not _share.enter(workspace_id, (task, row_id)):
                return
            try:
                with in_workspace(UUID(workspace_id)):
                    work(UUID(row_id))
            finally:
                held_back = _share.leave(workspace_id)
                release_connection()
                for held_task, held_id in held_back:
                    _publish(held_task, workspace_id, held_id)

        return run

    return decorate


def enqueue(task: Task, workspace_id: UUID, row_id: UUID, *, at: datetime | None = None) -> None:
    """Queue a workspace task once the current transaction commits. After a broker outage it may run before `at`."""
    transaction.on_commit(lambda: _publish(task, str(workspace_id), str(row_id), at=at))


def _publish(task: Task, *args: str, at: datetime | None = None) -> None:
    with _publishers:
        if not _backlog:
            # The row is committed, so no failure here may reach the caller. kombu has odd ones as it reconnects.
            with suppress(Exception):
                if _was_taken(task, args, at):
                    return
            logger.warning("The broker does not answer. Tasks wait in this process until it does.")
        with _lock:
            if not _backlog:
                threading.Thread(target=_clear_backlog, name="backlog", daemon=True).start()
            if len(_backlog) < _MAX_BACKLOG:
                _backlog[task, args] = None


def _was_taken(task: Task, args: tuple[str, ...], at: datetime | None = None) -> bool:
    try:
        task.apply_async(args, eta=at)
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
