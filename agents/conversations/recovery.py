"""The sweep that makes up for a dead worker or an emptied broker."""

import time
from datetime import datetime, timedelta
from uuid import UUID

from celery import Task
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.models import Turn, TurnStatus
from agents.conversations.tasks import queue_next, run_turn
from tools.calls.log import end_overdue_calls
from tools.models import Outcome, ToolCall
from tools.tasks import run_tool
from workspaces.background.queueing import enqueue
from workspaces.scoping import across_workspaces

_TURN_BATCH = 500
_RUN_BATCH = 50
_REQUEUE_RUN_AFTER = timedelta(seconds=5)
# Most of what is queued again was only held back in a flood. In one burst, it would delay everyone else's turns.
_PACE_SECONDS = 0.005


def queue_unclaimed(now: datetime) -> None:
    """Queue again the turns and runs whose message the broker may have lost."""
    with across_workspaces():
        due = Turn.objects.filter(finished_at=None, recover_at__lt=now).order_by("recover_at")
        turns = dict(turn_state.first_in_line(due).values_list("pk", "workspace")[:_TURN_BATCH])
        due.filter(pk__in=turns, status=TurnStatus.QUEUED).update(recover_at=now + turn_state.REQUEUE_AFTER)
        waiting = ToolCall.objects.filter(
            duration_ms=None, outcome=Outcome.QUEUED, deadline__gt=now, created_at__lt=now - _REQUEUE_RUN_AFTER
        )
        runs = dict(waiting.order_by("deadline").values_list("pk", "workspace")[:_RUN_BATCH])
    _queue(run_turn, turns)
    _queue(run_tool, runs)


def end_lost(now: datetime) -> None:
    """Fail what a worker started and left. It is never run again: it may already have booked or charged something."""
    error = _("El servidor se detuvo mientras respondía. Revisa las llamadas de este turno antes de repetirlo.")
    with across_workspaces():
        lost = Turn.objects.filter(finished_at=None, recover_at__lt=now, status=TurnStatus.RUNNING)
        for turn in lost.order_by("recover_at")[:_TURN_BATCH]:
            if turn_state.fail(turn, "worker_lost", error, recover_at=turn.recover_at):
                queue_next(turn)
    end_overdue_calls()


def _queue(task: Task, workspace_of_row: dict[UUID, UUID]) -> None:
    for row_id, workspace_id in workspace_of_row.items():
        enqueue(task, workspace_id, row_id)
        time.sleep(_PACE_SECONDS)
