"""A turn's changes of state. Each is a conditional update, so a duplicate task or a lost worker does nothing."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Length
from django.dispatch import Signal
from django.utils import timezone

from agents.conversations.models import RESTORED, Author, Conversation, Message, Step, Turn, TurnStatus
from agents.conversations.rounds import block_unsent_calls
from tools.calls.log import end_abandoned
from tools.models import ToolCall
from workspaces.background import wakeups
from workspaces.background.database import retry_write

# Sent once, by whoever ended it, with `turn` as it was loaded and its new `status`, `finished_at` and any `error_code`.
turn_ended = Signal()


class TurnLost(Exception):
    """The turn was failed by the recovery sweep, or deleted, while this worker ran it."""


def lease() -> timedelta:
    """A running turn is lost when its worker has not renewed it for this long."""
    return timedelta(seconds=settings.TURN_LEASE_SECONDS)


def time_to_claim() -> timedelta:
    """A queued turn is queued again when no worker has claimed it for this long."""
    return lease() / 3


def first_in_line(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    earlier = Turn._base_manager.filter(
        conversation=OuterRef("conversation"), sequence__lt=OuterRef("sequence"), finished_at=None
    )
    return turns.filter(~Exists(earlier), status=TurnStatus.QUEUED)


def claim(turn_id: UUID) -> bool:
    """Start the turn, unless it was started already or an earlier one of its conversation has not ended."""
    attempts: list[datetime] = []

    def write() -> bool:
        attempts.append(now := timezone.now())
        claimable = first_in_line(Turn.objects.filter(pk=turn_id))
        if claimable.update(status=TurnStatus.RUNNING, started_at=now, recover_at=now + lease()):
            return True
        # An earlier attempt may have been committed with its acknowledgement lost. Its start time tells.
        return bool(attempts[:-1] and _running(turn_id, started_at__in=attempts[:-1]).update(recover_at=now + lease()))

    return retry_write(write)


def record_step(turn: Turn, step: Step, **changes: Any) -> None:
    """Store one answer of the model, with changes to the turn, if the turn is still ours."""
    retry_write(transaction.atomic(partial(_store_step, turn, step, changes)))


def finish(turn: Turn, step: Step, reply: str, **changes: Any) -> None:
    ended = _ended(TurnStatus.DONE)

    @transaction.atomic
    def write() -> None:
        _store_step(turn, step, {"reply": reply, **changes, **ended})
        conversation = Conversation.objects.filter(pk=turn.conversation_id)
        conversation.update(last_sequence=F("last_sequence") + 1)
        Message.objects.create(
            workspace_id=turn.workspace_id,
            conversation_id=turn.conversation_id,
            sequence=Subquery(conversation.values("last_sequence")),
            turn=turn,
            position=step.position,
            author=Author.AGENT,
            text=reply,
        )

    try:
        retry_write(write)
    except TurnLost:
        # Only its own worker makes a turn done, so then it was our commit that went unacknowledged.
        if not Turn.objects.filter(pk=turn.pk, status=TurnStatus.DONE).exists():
            raise
    wakeups.announce(turn.pk)
    turn_ended.send_robust(Turn, turn=turn, **ended)


def fail(turn: Turn, code: str, error: str, **only_if: Any) -> bool:
    changes = {"error_code": code, "error": error, **_ended(TurnStatus.FAILED)}

    @transaction.atomic
    def write() -> bool:
        if failed := _running(turn.pk, **only_if).update(size=_stored_size(turn), **changes):
            block_unsent_calls(turn, may_have_left=code == RESTORED)
        return bool(failed)

    if not retry_write(write):
        return False
    turn_ended.send_robust(Turn, turn=turn, **changes)
    for record in _calls(turn).filter(duration_ms=None):
        retry_write(partial(end_abandoned, record))
    wakeups.announce(turn.pk)
    return True


def _running(turn_id: UUID, **conditions: Any) -> QuerySet[Turn]:
    return Turn.objects.filter(pk=turn_id, status=TurnStatus.RUNNING, **conditions)


def _store_step(turn: Turn, step: Step, changes: dict[str, Any]) -> None:
    if not _running(turn.pk).update(**changes):
        raise TurnLost
    # It is there already if this repeats a commit whose acknowledgement was lost.
    Step.objects.bulk_create([step], ignore_conflicts=True)


def _stored_size(turn: Turn) -> int:
    """A turn that fails has not always counted its last results."""
    texts = [*turn.messages.values_list("text", flat=True)]
    for step in turn.steps.all():
        texts += [step.text, *(call["arguments"] for call in step.calls)]
    return sum(map(len, texts)) + _calls(turn).aggregate(size=Sum(Length("result"), default=0))["size"]


def _calls(turn: Turn) -> QuerySet[ToolCall]:
    return ToolCall.objects.filter(conversation_id=turn.conversation_id, turn_id=turn.pk)


def _ended(status: TurnStatus) -> dict[str, Any]:
    return {"status": status, "finished_at": timezone.now(), "recover_at": None}
