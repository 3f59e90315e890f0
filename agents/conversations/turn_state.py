"""A turn's changes of state. Each is a conditional update, so a duplicate task or a lost worker does nothing."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.db.models.functions import Length
from django.dispatch import Signal
from django.utils import timezone

from agents.conversations.models import RESTORED, Author, Message, Turn, TurnStatus
from agents.conversations.rounds import block_unsent_calls
from tools.calls.log import end_abandoned
from tools.models import ToolCall
from workspaces.background import wakeups
from workspaces.background.database import retry_write
from workspaces.prepared import Prepared, insert_once

# Sent once, by whoever ended it, with `turn` as it was loaded and its new `status`, `finished_at` and any `error_code`.
turn_ended = Signal()

_CLAIMABLE = Prepared(lambda: first_in_line(Turn.objects.all()))
_RUNNING = Prepared(lambda: Turn.objects.filter(status=TurnStatus.RUNNING))
_OPEN_IDS = Prepared(lambda: Turn.objects.filter(finished_at=None).order_by("sequence").values_list("pk", flat=True))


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
        if _CLAIMABLE.update({"pk": turn_id}, status=TurnStatus.RUNNING, started_at=now, recover_at=now + lease()):
            return True
        # An earlier attempt may have been committed with its acknowledgement lost. Its start time tells.
        return any(_RUNNING.update({"pk": turn_id, "started_at": at}, recover_at=now + lease()) for at in attempts[:-1])

    return retry_write(write)


def record_answer(turn: Turn, *, position: int, text: str, calls: list[dict[str, Any]], **changes: Any) -> None:
    """Store one answer of the model, with changes to the turn, if the turn is still ours."""

    def write() -> None:
        with transaction.atomic():
            if not _RUNNING.update({"pk": turn.pk}, **changes):
                raise TurnLost
            message = Message(
                workspace_id=turn.workspace_id,
                turn=turn,
                position=position,
                author=Author.AGENT,
                text=text,
                calls=calls,
            )
            # A commit whose acknowledgement was lost is repeated by `retry_write`.
            insert_once(message)

    retry_write(write)


def finish(turn: Turn, *, position: int, reply: str, size: int, model: str) -> None:
    ended = _ended(TurnStatus.DONE)
    try:
        record_answer(turn, position=position, text=reply, calls=[], reply=reply, size=size, model=model, **ended)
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
        if failed := _RUNNING.update({"pk": turn.pk, **only_if}, size=_stored_size(turn), **changes):
            block_unsent_calls(turn, may_have_left=code == RESTORED)
        return bool(failed)

    if not retry_write(write):
        return False
    turn_ended.send_robust(Turn, turn=turn, **changes)
    for record in _calls(turn).filter(duration_ms=None):
        retry_write(partial(end_abandoned, record))
    wakeups.announce(turn.pk)
    return True


def next_turn_id(turn: Turn) -> UUID | None:
    return _OPEN_IDS.first(conversation=turn.conversation_id)


def _stored_size(turn: Turn) -> int:
    """A turn that fails has not always counted its last results."""
    messages = Message.objects.filter(turn=turn).values_list("text", "calls")
    said = sum(len(text) + sum(len(call["arguments"]) for call in calls) for text, calls in messages)
    return said + _calls(turn).aggregate(size=Sum(Length("result"), default=0))["size"]


def _calls(turn: Turn) -> QuerySet[ToolCall]:
    return ToolCall.objects.filter(conversation_id=turn.conversation_id, turn_id=turn.pk)


def _ended(status: TurnStatus) -> dict[str, Any]:
    return {"status": status, "finished_at": timezone.now(), "recover_at": None}
