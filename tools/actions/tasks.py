import threading
from uuid import UUID

from celery import shared_task
from django.utils import timezone

from tools.actions import outbox
from tools.actions.models import Delivery
from tools.actions.posting import post
from workspaces.background.database import retry_write
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces

_lock = threading.Lock()
_claiming: set[UUID] = set()


@workspace_task(name="actions.deliver", queue="background")
def deliver(action_id: UUID) -> None:
    """Make one attempt for the action. The task names no delivery, so a backlog costs the queue nothing."""
    # Where attempts fail at once, tasks multiply, and would all queue for the action's lock with a connection each.
    with _lock:
        if action_id in _claiming:
            return
        _claiming.add(action_id)
    try:
        claimed = outbox.claim_next(action_id)
    finally:
        _claiming.remove(action_id)
    # Also for the tasks that were turned away meanwhile.
    _call_for_more(action_id)
    if claimed:
        action, attempt = claimed
        asked_wait = post(action, attempt)
        retry_write(lambda: outbox.finish(attempt, asked_wait))
        _call_for_more(action_id)


@workspace_task(name="actions.cancel_rest", queue="background")
def cancel_rest(action_id: UUID) -> None:
    """If this task is lost, `deliver` cancels the deliveries as they fall due."""
    outbox.finish_cancelling(action_id)


@shared_task(name="actions.deliver_due", queue="background")
def deliver_due() -> None:
    """Wake every action with a retry that is due, a message that the queue lost, or an attempt whose worker died."""
    with across_workspaces():
        due = list(
            Delivery.objects.filter(due_at__lte=timezone.now()).values_list("workspace_id", "action_id").distinct()
        )
    for workspace_id, action_id in due:
        enqueue(deliver, workspace_id, action_id)


def _call_for_more(action_id: UUID) -> None:
    if delivery := outbox.next_due(action_id):
        enqueue(deliver, delivery.workspace_id, action_id)
