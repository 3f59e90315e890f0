from uuid import UUID

from celery import shared_task

from workspaces.background.queueing import enqueue, workspace_task
from workspaces.contacts.clearing import clear_batch
from workspaces.contacts.models import DeletedProperty
from workspaces.scoping import across_workspaces


@workspace_task(name="contacts.clear_property", queue="background")
def clear_property(deleted_id: UUID) -> None:
    if deleted := clear_batch(deleted_id, skip_locked=True):
        enqueue(clear_property, deleted.workspace_id, deleted.pk)


@shared_task(name="contacts.resume_clearing", queue="background")
def resume_clearing() -> None:
    """For a task that the queue lost. One that finds another at work does nothing."""
    with across_workspaces():
        unfinished = list(DeletedProperty.objects.values_list("workspace", "pk"))
    for workspace_id, deleted_id in unfinished:
        enqueue(clear_property, workspace_id, deleted_id)
