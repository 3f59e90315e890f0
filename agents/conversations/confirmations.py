"""Asking the customer before a call is sent, and what their next message decides.

A question is stored and decided only under its conversation's lock, so exactly one message decides it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple
from uuid import UUID

from django.utils import timezone

from agents.conversations.models import Confirmation, Conversation, Decision, Turn
from agents.conversations.plain_answers import is_courtesy, plain_answer
from agents.limits import TIME_TO_CONFIRM
from agents.providers import Note
from tools.calls.call import Function
from tools.calls.confirming import CHANGED
from tools.calls.context import Proposal
from tools.calls.log import record_asked
from tools.calls.results import CallRefused
from tools.models import Outcome, ToolCall
from workspaces.actors import Actor
from workspaces.encryption import Secret
from workspaces.text import storable

_NOT_SENT = "Nothing was sent. If they still want it, call the function again and they will be asked anew."
NOTES = {
    Decision.DECLINED: Note("The customer declined the confirmation. Nothing was sent."),
    Decision.DROPPED: Note(f"That message is not a plain yes to the confirmation question. {_NOT_SENT}"),
    Decision.EXPIRED: Note(f"The confirmation question expired. {_NOT_SENT}"),
    # For a turn that ended before it could make the calls.
    Decision.ACCEPTED: Note(f"The customer confirmed, but the reply was interrupted. {_NOT_SENT}"),
}


class Button(NamedTuple):
    confirmation_id: UUID
    accept: bool


@dataclass(frozen=True, repr=False)
class HeldCall:
    name: str
    arguments: str
    """As the model wrote them."""
    version: str
    proposal: Proposal

    @property
    def key(self) -> tuple[str, str]:
        """The same for two calls that would send the same."""
        return self.name, self.proposal.arguments


def question_about(held: Sequence[HeldCall]) -> str:
    return storable("\n\n".join(call.proposal.question for call in _each_once(held)))


def store_question(turn: Turn, held: Sequence[HeldCall], records: Sequence[ToolCall]) -> None:
    """Belongs in the transaction that ends the turn."""
    # A message that is already waiting was written before its author could read the question.
    waiting = Turn.objects.filter(conversation=turn.conversation_id, sequence=turn.sequence + 1).first()
    confirmation = Confirmation.objects.create(
        workspace_id=turn.workspace_id,
        conversation_id=turn.conversation_id,
        turn=turn,
        question=question_about(held),
        calls=Secret.seal([asdict(call) for call in _each_once(held)]),
        expires_at=timezone.now() + TIME_TO_CONFIRM,
        decision=Decision.DROPPED if waiting else Decision.PENDING,
        next_turn=waiting,
    )
    record_asked(records, confirmation.pk)


def decide(conversation: Conversation, turn: Turn, text: str, button: Button | None, actor: Actor) -> None:
    """Settle the open question, if there is one, by the message that has just arrived."""
    for confirmation in Confirmation.objects.filter(conversation=conversation, decision=Decision.PENDING):
        decision = _meaning(confirmation, text, button)
        confirmation.decision = Decision.EXPIRED if confirmation.has_run_out else decision
        confirmation.next_turn, confirmation.answered_at = turn, timezone.now()
        confirmation.by_button, confirmation.door, confirmation.posted_by = bool(button), actor.door, actor.label
        confirmation.save()


def reconsider(turn: Turn, text: str, button: Button | None) -> None:
    """A yes stands only if the rest of its burst agrees: "sí", and then "pero el jueves", sends nothing."""
    for confirmation in Confirmation.objects.filter(next_turn=turn, decision=Decision.ACCEPTED):
        if _meaning(confirmation, text, button) != Decision.ACCEPTED and not (button is None and is_courtesy(text)):
            confirmation.decision = Decision.DROPPED
            confirmation.save()


def _meaning(confirmation: Confirmation, text: str, button: Button | None) -> Decision:
    if button and button.confirmation_id != confirmation.pk:
        return Decision.DROPPED
    accepts = button.accept if button else plain_answer(text)
    return {True: Decision.ACCEPTED, False: Decision.DECLINED, None: Decision.DROPPED}[accepts]


@dataclass(frozen=True)
class Agreement:
    """The calls that a customer said yes to."""

    confirmation: Confirmation
    calls: Sequence[HeldCall]

    @classmethod
    def of(cls, turn: Turn) -> "Agreement | None":
        confirmation = getattr(turn, "decides", None)
        if confirmation is None or confirmation.decision != Decision.ACCEPTED:
            return None
        stored = confirmation.calls.reveal()
        return cls(confirmation, [HeldCall(**call | {"proposal": Proposal(**call["proposal"])}) for call in stored])

    def obstacle(self, functions: Mapping[str, Function]) -> CallRefused | None:
        """The customer agreed to them together, so if one cannot go, none does."""
        if self.confirmation.has_run_out:
            return CallRefused(Outcome.EXPIRED, "Nothing was sent: the confirmation expired before it could be used")
        if any(call.name not in functions or functions[call.name].version != call.version for call in self.calls):
            return CallRefused(Outcome.CHANGED, CHANGED)
        return None


def _each_once(held: Sequence[HeldCall]) -> list[HeldCall]:
    return list({call.key: call for call in held}.values())
