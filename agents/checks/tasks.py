"""Taking a run to its end on the background queue. A task is one turn of one replay, so none holds a thread for long.

A replay sends nothing, so a turn whose worker was lost is simply done again.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from uuid import UUID, uuid4

from celery import shared_task
from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.checks.limits import REPLAYS_AT_ONCE
from agents.checks.models import Replay, RunStatus, SavedTestRun
from agents.checks.replaying import ReplayedTurn, failed_turn, replay_turn
from agents.conversations.turn_state import lease
from agents.limits import MAX_RESUMES
from tools.cpu_budget import one_cpu_budget
from workspaces.background import wakeups
from workspaces.background.database import release_connection
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces, in_workspace

logger = logging.getLogger(__name__)


class _Unwanted(Exception):
    """The replay was stopped, deleted or given to another worker."""


@shared_task(name="checks.resume_runs", queue="background")
def resume_runs() -> None:
    """Makes up for a dead worker, an emptied broker, or a test that was deleted while its run waited for it."""
    with across_workspaces():
        open_runs = list(SavedTestRun.objects.filter(finished_at=None).values_list("pk", "workspace"))
    for run_id, workspace_id in open_runs:
        with in_workspace(workspace_id):
            advance(run_id)


@transaction.atomic
def advance(run_id: UUID) -> None:
    """Queue those of the run's next replays that nobody is working on, or end it if none is left."""
    run = (
        SavedTestRun.objects.select_for_update(no_key=True).filter(pk=run_id, finished_at=None).defer("prompt").first()
    )
    if run is None:
        return
    waiting = run.replays.filter(passed=None).order_by("position").defer("turns")
    first = list(waiting.select_for_update(no_key=True)[:REPLAYS_AT_ONCE])
    if not first:
        end(run, RunStatus.DONE)
    for replay in first:
        if replay.recover_at is None or replay.recover_at < timezone.now():
            replay.resumes += replay.claim_id is not None
            replay.claim_id, replay.recover_at = None, _lease_end()
            replay.save(update_fields=["resumes", "claim_id", "recover_at"])
            enqueue(replay_next_turn, run.workspace_id, replay.pk)


def end(run: SavedTestRun, status: RunStatus) -> None:
    """Needs the run's lock."""
    run.status, run.finished_at = status, timezone.now()
    run.save(update_fields=["status", "finished_at"])
    transaction.on_commit(partial(wakeups.announce, run.pk))


@workspace_task(name="checks.replay_next_turn", queue="background")
def replay_next_turn(replay_id: UUID) -> None:
    claim_id = uuid4()
    free = Replay.objects.filter(pk=replay_id, claim_id=None, passed=None)
    free.update(claim_id=claim_id, recover_at=_lease_end())
    ours = Replay._base_manager.filter(pk=replay_id, claim_id=claim_id)
    for replay in ours.filter(run__finished_at=None).select_related("run", "test", "workspace"):
        SavedTestRun.objects.filter(pk=replay.run_id, status=RunStatus.QUEUED).update(status=RunStatus.RUNNING)
        with suppress(_Unwanted):
            _do_next_turn(replay, ours)
        advance(replay.run_id)


def _do_next_turn(replay: Replay, ours: QuerySet[Replay]) -> None:
    last = replay.turns[-1]["number"] if replay.turns else 0
    left = [number for number in replay.test.checked_turns if number > last]
    if left:
        with _renewed(ours):
            replay.turns.append(_replayed(replay, left[0], ours))
    has_ended = len(left) <= 1 or replay.turns[-1]["ending"] == "failure"
    passed = not any(turn["differences"] for turn in replay.turns) if has_ended else None
    ours.update(turns=replay.turns, passed=passed, claim_id=None, recover_at=None)


def _replayed(replay: Replay, number: int, ours: QuerySet[Replay]) -> ReplayedTurn:
    def still_wanted() -> None:
        if not ours.filter(run__finished_at=None).exists():
            raise _Unwanted

    # A replay that keeps losing its worker may be what kills them.
    if replay.resumes > MAX_RESUMES:
        return failed_turn(number, "worker_lost", _("El servidor se detuvo varias veces durante esta prueba."))
    try:
        with one_cpu_budget():
            return replay_turn(replay, number, still_wanted=still_wanted)
    except (_Unwanted, OperationalError, InterfaceError):
        raise
    except Exception:
        logger.exception("Replay %s failed unexpectedly.", replay.pk)
        return failed_turn(number, "internal_error", _("Un error interno interrumpió esta prueba."))


@contextmanager
def _renewed(ours: QuerySet[Replay]) -> Iterator[None]:
    """One request to a model may take longer than the lease."""
    has_ended = threading.Event()

    def renew() -> None:
        while not has_ended.wait(lease().total_seconds() / 3):
            with suppress(DatabaseError):
                ours.update(recover_at=_lease_end())
            release_connection()

    threading.Thread(target=renew, name="replay-lease", daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()


def _lease_end() -> datetime:
    return timezone.now() + lease()
