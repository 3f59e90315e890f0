"""Making up for a dead worker, an emptied broker or a restored backup."""

import logging
import threading
import time
from datetime import datetime
from uuid import UUID

from celery import Task
from django.conf import settings
from django.db import InterfaceError, OperationalError, connections, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.handover import fail_and_apologise
from agents.conversations.models import RESTORED, Confirmation, Decision, Turn, TurnStatus
from agents.conversations.tasks import queue_next, run_turn
from agents.limits import MAX_RESUMES
from tools.calls.log import end_overdue_calls
from tools.models import Outcome, ToolCall
from tools.tasks import run_tool
from workspaces.background.queueing import enqueue
from workspaces.scoping import across_workspaces

logger = logging.getLogger(__name__)

_TURN_BATCH = 500
_RUN_BATCH = 50
# Most of what is queued again was only held back in a flood. In one burst, it would delay everyone else's turns.
_PACE_SECONDS = 0.005


class Sweeper(threading.Thread):
    """A thread and not a task, which would need the broker and the workers that it covers for."""

    def __init__(self, stopping: threading.Event) -> None:
        super().__init__(name="sweeper", daemon=True)
        self._stopping = stopping
        self._last_contact = self._in_contact_since = float("-inf")

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._sweep()
            except (OperationalError, InterfaceError):
                logger.warning("The recovery sweep could not reach the database.")
            except Exception:
                logger.exception("The recovery sweep failed.")
            finally:
                connections.close_all()
            self._stopping.wait(settings.TURN_LEASE_SECONDS / 6)

    def _sweep(self) -> None:
        now = timezone.now()
        queue_unclaimed(now)
        # Leases run out while the database is away. After a silence, workers get as long again to renew them.
        contact, silence = time.monotonic(), settings.TURN_LEASE_SECONDS / 2
        if contact - self._last_contact > silence:
            self._in_contact_since = contact
        self._last_contact = contact
        if contact - self._in_contact_since >= silence:
            resume_lost(now)


def queue_unclaimed(now: datetime) -> None:
    """Queue again the turns and runs whose message the broker may have lost."""
    with across_workspaces():
        due = Turn.objects.filter(finished_at=None, recover_at__lt=now).order_by("recover_at")
        turns = dict(turn_state.first_in_line(due).values_list("pk", "workspace")[:_TURN_BATCH])
        due.filter(pk__in=turns, status=TurnStatus.QUEUED).update(recover_at=now + turn_state.time_to_claim())
        waiting = ToolCall.objects.filter(
            duration_ms=None, outcome=Outcome.QUEUED, deadline__gt=now, created_at__lt=now - turn_state.lease() / 6
        )
        runs = dict(waiting.order_by("deadline").values_list("pk", "workspace")[:_RUN_BATCH])
    _queue(run_turn, turns)
    _queue(run_tool, runs)


def resume_lost(now: datetime) -> None:
    """Give other workers the turns that a worker started and left."""
    lost = Q(finished_at=None, recover_at__lt=now, status=TurnStatus.RUNNING)
    with across_workspaces():
        for turn_id in Turn.objects.filter(lost).order_by("recover_at").values_list("pk", flat=True)[:_TURN_BATCH]:
            with transaction.atomic():
                # A locked turn is left for the next sweep, and does not hold up the others.
                found = Turn.objects.filter(lost, pk=turn_id).select_related("conversation")
                for turn in found.select_for_update(skip_locked=True, no_key=True):
                    _resume(turn)
    end_overdue_calls()


def _resume(turn: Turn) -> None:
    # A turn that keeps losing its worker may be what kills them.
    if turn.resumes < MAX_RESUMES:
        logger.warning("Turn %s lost its worker, and is queued for another.", turn.pk)
        turn_state.take_back(turn)
    else:
        error = _("El servidor se detuvo varias veces mientras respondía. Revisa las llamadas antes de repetirlo.")
        fail_and_apologise(turn, "worker_lost", error)
    queue_next(turn)


def fail_restored_turns() -> int:
    """A turn that was waiting in the backup has probably run since, and must not book or charge again."""
    error = _("Se restauró una copia de seguridad. Este mensaje pudo haberse atendido: revísalo antes de repetirlo.")
    with across_workspaces(), transaction.atomic():
        # So may the yes to a question that was open.
        now = timezone.now()
        Confirmation.objects.filter(decision=Decision.PENDING, expires_at__gt=now).update(expires_at=now)
        open_turns = list(Turn.objects.filter(finished_at=None))
        for turn in open_turns:
            turn_state.fail(turn, RESTORED, error)
    return len(open_turns)


def _queue(task: Task, workspace_of_row: dict[UUID, UUID]) -> None:
    for row_id, workspace_id in workspace_of_row.items():
        enqueue(task, workspace_id, row_id)
        time.sleep(_PACE_SECONDS)
