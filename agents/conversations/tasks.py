from uuid import UUID

from celery import shared_task
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.leases import leased
from agents.conversations.models import Turn, TurnStatus
from agents.conversations.turn_loop import answer_turn
from tools.calls.log import end_abandoned, end_overdue_calls
from tools.models import ToolCall
from tools.runtime.queueing import enqueue, workspace_task
from tools.runtime.tracing import traced
from workspaces.scoping import across_workspaces

_RECOVERY_BATCH = 500


@workspace_task(name="conversations.run_turn", queue="chat")
def run_turn(turn_id: UUID) -> None:
    if not turn_state.claim(turn_id):
        return
    with leased(turn_id):
        related = ("workspace", "conversation__agent", "conversation__contact")
        for turn in Turn.objects.select_related(*related).filter(pk=turn_id):
            with traced(turn.request_id):
                answer_turn(turn)
            _queue_next(turn)


@shared_task(name="conversations.recover", queue="background")
def recover() -> None:
    """Fail the turns whose worker is gone, and queue again those whose message the broker lost.

    A started turn is never run again: it may already have booked or charged something.
    """
    now = timezone.now()
    with across_workspaces():
        due = Turn.objects.filter(finished_at=None, recover_at__lt=now).order_by("recover_at")
        for turn in due.filter(status=TurnStatus.RUNNING)[:_RECOVERY_BATCH]:
            _fail_lost(turn)
        waiting = dict(turn_state.first_in_line(due).values_list("pk", "workspace")[:_RECOVERY_BATCH])
        due.filter(pk__in=waiting, status=TurnStatus.QUEUED).update(recover_at=now + turn_state.REQUEUE_AFTER)
    for turn_id, workspace_id in waiting.items():
        enqueue(run_turn, workspace_id, turn_id)
    end_overdue_calls()


def _fail_lost(turn: Turn) -> None:
    error = _("El servidor se detuvo mientras respondía. Revisa las llamadas de este turno antes de repetirlo.")
    if turn_state.fail(turn, "worker_lost", error, recover_at=turn.recover_at):
        for record in ToolCall.objects.filter(conversation_id=turn.conversation_id, turn_id=turn.pk, duration_ms=None):
            end_abandoned(record)
        _queue_next(turn)


def _queue_next(turn: Turn) -> None:
    if next_id := turn_state.next_turn_id(turn):
        enqueue(run_turn, turn.workspace_id, next_id)
