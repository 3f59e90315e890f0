"""A customer's message: storing it once, and giving it a turn."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.confirmations import Button, decide, reconsider
from agents.conversations.messages import append
from agents.conversations.models import Author, Conversation, Message, Mode, Step, Turn, TurnStatus, count_activity
from agents.conversations.tasks import run_turn
from agents.limits import MAX_BURST_CHARS, MAX_BURST_TIME
from agents.usage.models import Kind
from workspaces.actors import Actor
from workspaces.background.queueing import enqueue
from workspaces.validation import refusal


@dataclass(frozen=True)
class Said:
    """What a customer said, already clean."""

    text: str
    external_id: str = ""
    button: Button | None = None
    at: datetime = field(default_factory=timezone.now)
    saw_question: bool = True
    """False when the channel knows that they wrote it before the open question reached them."""
    id: UUID = field(default_factory=uuid4)


def accept(
    conversation: Conversation, said: Said, actor: Actor, *, merge_seconds: int = 0, answer: bool = True
) -> tuple[Message, bool]:
    """The stored message, and whether it is new. Needs the conversation's lock."""
    if said.external_id and (
        earlier := Message.objects.filter(conversation=conversation, external_id=said.external_id).first()
    ):
        return earlier, False
    turn = None
    if answer and conversation.mode == Mode.AGENT:
        if conversation.agent_id is None:
            raise refusal(NON_FIELD_ERRORS, "agent_gone", _("El agente de esta conversación ya no está aquí."))
        starts_at = timezone.now() + timedelta(seconds=merge_seconds) if merge_seconds else None
        if turn := _join_burst(conversation, said, starts_at):
            reconsider(turn, said.text, said.button)
        else:
            sequence = conversation.last_sequence + 1
            turn = _new_turn(conversation, sequence, sequence, len(said.text), said.external_id, starts_at)
            if turn.sequence > 1:
                decide(conversation, turn, said.text if said.saw_question else "", said.button, actor)
    values = {"pk": said.id, "turn": turn, "external_id": said.external_id, "created_at": said.at}
    return append(conversation, Author.CUSTOMER, said.text, **values), True


def answer_waiting(conversation: Conversation, actor: Actor) -> None:
    """Give a turn to what the customer said last and nobody has answered. Needs the conversation's lock."""
    messages = Message.objects.filter(conversation=conversation)
    answered = messages.exclude(author=Author.CUSTOMER).aggregate(last=Max("sequence", default=0))["last"]
    # A turn that got as far as making calls keeps its messages: they must not be acted on twice.
    acted = Step.objects.filter(turn__conversation=conversation).aggregate(last=Max("turn__answers_to", default=0))
    if waiting := list(messages.filter(sequence__gt=max(answered, acted["last"]))):
        size = sum(len(message.text) for message in waiting)
        turn = _new_turn(conversation, waiting[0].sequence, waiting[-1].sequence, size, waiting[0].external_id, None)
        messages.filter(sequence__range=(turn.answers_from, turn.answers_to)).update(turn=turn)
        decide(conversation, turn, "", None, actor)
        conversation.save()


def _new_turn(
    conversation: Conversation, first: int, last: int, size: int, external_id: str, starts_at: datetime | None
) -> Turn:
    conversation.turn_count += 1
    turn = Turn.objects.create(
        workspace_id=conversation.workspace_id,
        conversation=conversation,
        sequence=conversation.turn_count,
        answers_from=first,
        answers_to=last,
        size=size,
        external_id=external_id,
        starts_at=starts_at,
        recover_at=(starts_at or timezone.now()) + turn_state.time_to_claim(),
    )
    count_activity(conversation, Kind.TURN, turn.created_at)
    enqueue(run_turn, turn.workspace_id, turn.pk, at=starts_at)
    return turn


def _join_burst(conversation: Conversation, said: Said, starts_at: datetime | None) -> Turn | None:
    """The turn that is still waiting for more, now waiting a little longer. Its task finds that out when it runs."""
    if starts_at is None or not conversation.turn_count:
        return None
    now = timezone.now()
    waiting = Turn.objects.filter(
        conversation=conversation,
        sequence=conversation.turn_count,
        answers_to=conversation.last_sequence,
        status=TurnStatus.QUEUED,
        starts_at__gt=now,
        created_at__gt=now - MAX_BURST_TIME,
        size__lte=MAX_BURST_CHARS - len(said.text),
    )
    if turn := waiting.select_for_update(no_key=True).first():
        turn.answers_to, turn.size = turn.answers_to + 1, turn.size + len(said.text)
        turn.starts_at, turn.recover_at = starts_at, starts_at + turn_state.time_to_claim()
        turn.save(update_fields=["answers_to", "size", "starts_at", "recover_at"])
    return turn
