from uuid import UUID

from celery import shared_task
from django.utils import timezone

from tools.actions import outbox
from tools.actions.models import Delivery, PropertyAction
from tools.actions.posting import post
from workspaces.background.database import retry_write
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces


@workspace_task(name="actions.deliver", queue="background")
def deliver(action_id: UUID) -> None:
    """Make one attempt for the action. The task names no delivery, so a backlog costs the queue nothing."""
    claimed = outbox.claim_next(action_id)
    if claimed is None:
        return
    action, attempt = claimed
    _call_for_more(action)
    asked_wait = post(action, attempt)
    retry_write(lambda: outbox.finish(attempt, asked_wait))
    _call_for_more(action)


@shared_task(name="actions.deliver_due", queue="background")
def deliver_due() -> None:
    """Wake every action with a retry that is due, a message that the queue lost, or an attempt whose worker died."""
    with across_workspaces():
        due = list(
            Delivery.objects.filter(due_at__lte=timezone.now()).values_list("workspace_id", "action_id").distinct()
        )
    for workspace_id, action_id in due:
        enqueue(deliver, workspace_id, action_id)


def _call_for_more(action: PropertyAction) -> None:
    if outbox.next_due(action):
        enqueue(deliver, action.workspace_id, action.pk)
