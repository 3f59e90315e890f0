"""A turn's changes of state. Each is a conditional update, so a duplicate task or a lost worker does nothing."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Length
from django.dispatch import Signal
from django.utils import timezone

from agents.conversations.messages import message_for_customer
from agents.conversations.models import (
    CANCELLED,
    RESTORED,
    TAKEN_OVER,
    Attachment,
    Author,
    Conversation,
    Message,
    Step,
    Turn,
    TurnStatus,
    count_activity,
)
from agents.conversations.rounds import end_open_calls
from agents.limits import MAX_MEDIA_WAIT
from agents.usage.models import Kind
from tools.models import ToolCall
from workspaces.background import wakeups
from workspaces.background.database import retry_write

# Sent once, by whoever ended it, with `turn` as it was loaded and its new `status`, `finished_at` and any `error_code`.
turn_ended = Signal()


class TurnLost(Exception):
    """The turn was given to another worker, cancelled or deleted while this worker ran it."""


def lease() -> timedelta:
    """A running turn is lost when its worker has not renewed it for this long."""
    return timedelta(seconds=settings.TURN_LEASE_SECONDS)


def time_to_claim() -> timedelta:
    """A queued turn is queued again when no worker has claimed it for this long."""
    return lease() / 3


def first_in_line(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    """Queued turns that wait neither for an earlier one nor for a voice note or photo."""
    earlier = Turn._base_manager.filter(
        conversation=OuterRef("conversation"), sequence__lt=OuterRef("sequence"), finished_at=None
    )
    being_read = Attachment._base_manager.filter(
        message__turn=OuterRef("pk"), due_at__isnull=False, created_at__gt=timezone.now() - MAX_MEDIA_WAIT
    )
    return turns.filter(~Exists(earlier), ~Exists(being_read), status=TurnStatus.QUEUED)


def claim(turn_id: UUID) -> UUID | None:
    """Start the turn, unless it is running, waits for more of a burst, or is not first in line.

    Returns the claim's id. Every later write names it, so a worker that lost the turn can change nothing.
    """
    claim_id, turn, is_repeat = uuid4(), Turn.objects.filter(pk=turn_id), False

    def write() -> bool:
        nonlocal is_repeat
        # The attempt before may have been committed with its acknowledgement lost.
        if is_repeat and turn.filter(claim_id=claim_id).exists():
            return True
        is_repeat, now = True, timezone.now()
        started = {"started_at": Coalesce("started_at", now), "recover_at": now + lease()}
        return bool(
            first_in_line(turn)
            .exclude(starts_at__gt=now)
            .update(status=TurnStatus.RUNNING, claim_id=claim_id, **started)
        )

    return claim_id if retry_write(write) else None


def update(turn: Turn, **changes: Any) -> None:
    """Raises TurnLost unless the turn is still this worker's."""
    if not retry_write(partial(_as_claimed(turn).update, **changes)):
        raise TurnLost


def record_step(turn: Turn, step: Step, **changes: Any) -> None:
    """Store one answer of the model, or new log ids for its calls, with changes to the turn."""
    retry_write(transaction.atomic(partial(_store_step, turn, step, changes)))


def finish(turn: Turn, step: Step, reply: str, also: Callable[[], None] = lambda: None, **changes: Any) -> None:
    """`also` writes what must be committed with the reply. It runs with the conversation locked."""
    ended = _ended(TurnStatus.DONE)

    @transaction.atomic
    def write() -> None:
        conversation = Conversation.objects.filter(pk=turn.conversation_id)
        conversation.update(last_sequence=F("last_sequence") + 1)
        _store_step(turn, step, {"reply": reply, **changes, **ended})
        message = Message.objects.create(
            workspace_id=turn.workspace_id,
            conversation_id=turn.conversation_id,
            sequence=Subquery(conversation.values("last_sequence")),
            turn=turn,
            position=step.position,
            author=Author.AGENT,
            text=reply,
        )
        also()
        message_for_customer.send(Message, conversation=turn.conversation, message=message)

    try:
        retry_write(write)
    except TurnLost:
        # Done under our claim means that it was our commit that went unacknowledged.
        if not Turn.objects.filter(pk=turn.pk, status=TurnStatus.DONE, claim_id=turn.claim_id).exists():
            raise
    _announce(turn, ended)


def fail(turn: Turn, code: str, error: str) -> bool:
    """Does nothing, and returns False, if the turn has ended or changed hands since it was loaded."""
    changes = {"error_code": code, "error": error, **_ended(TurnStatus.FAILED)}

    @transaction.atomic
    def write() -> bool:
        if has_failed := bool(_as_claimed(turn).update(**changes)):
            end_open_calls(turn, may_have_left=code == RESTORED)
            Turn.objects.filter(pk=turn.pk).update(size=stored_size(turn))
            if code not in (CANCELLED, TAKEN_OVER):
                count_activity(turn.conversation, Kind.FAILED_TURN, turn.created_at)
            transaction.on_commit(partial(_announce, turn, changes))
        return has_failed

    return retry_write(write)


def take_back(turn: Turn) -> None:
    """Queue a lost turn for another worker. Its old worker, if it wakes, can neither store nor send any more."""
    with transaction.atomic():
        waiting = {"claim_id": None, "is_retrying": False, "recover_at": timezone.now() + time_to_claim()}
        if _as_claimed(turn).update(status=TurnStatus.QUEUED, resumes=F("resumes") + 1, **waiting):
            end_open_calls(turn)


def stored_size(turn: Turn) -> int:
    """For a turn that was cut short, and so has not counted its last results."""
    words = sum(map(len, turn.messages.values_list("text", flat=True)))
    calls = ToolCall.objects.filter(conversation_id=turn.conversation_id, turn_id=turn.pk)
    results = calls.aggregate(size=Sum(Length("result"), default=0))["size"]
    return words + sum(step.size for step in turn.steps.all()) + results


def _as_claimed(turn: Turn) -> QuerySet[Turn]:
    return Turn.objects.filter(pk=turn.pk, finished_at=None, claim_id=turn.claim_id)


def _store_step(turn: Turn, step: Step, changes: dict[str, Any]) -> None:
    update(turn, is_retrying=False, **changes)
    Step.objects.bulk_create([step], update_conflicts=True, unique_fields=["id"], update_fields=["calls"])


def _ended(status: TurnStatus) -> dict[str, Any]:
    return {"status": status, "finished_at": timezone.now(), "recover_at": None}


def _announce(turn: Turn, changes: dict[str, Any]) -> None:
    wakeups.announce(turn.pk)
    turn_ended.send_robust(Turn, turn=turn, **changes)
