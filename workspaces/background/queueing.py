"""Tasks that work on one row of one workspace. The row is the record; a queued message is only a nudge."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from celery import Task, shared_task
from django.conf import settings
from django.db import transaction

from workspaces.background.database import release_connection
from workspaces.background.fair_share import FairShare
from workspaces.background.publishing import publish
from workspaces.scoping import in_workspace

_share: FairShare[tuple[Any, str]] = FairShare(lambda: settings.WORKER_CONCURRENCY)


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
                    publish(held_task, workspace_id, held_id)

        return run

    return decorate


def enqueue(task: Task, workspace_id: UUID, row_id: UUID) -> None:
    """Queue a workspace task once the current transaction commits."""
    transaction.on_commit(lambda: publish(task, str(workspace_id), str(row_id)))
