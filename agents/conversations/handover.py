"""Passing a conversation between the agent and a person. Each function needs the conversation's lock."""

from functools import partial

from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.messages import tell_customer, withdraw_question
from agents.conversations.models import TAKEN_OVER, Author, Conversation, Mode, Turn, count_activity
from agents.models import STANDARD_FALLBACK, STANDARD_HANDOFF
from agents.usage.budgets import LIMIT_CODES
from agents.usage.models import Kind
from workspaces.background import wakeups
from workspaces.background.database import retry_write

# Sent with `conversation`, in the transaction that leaves it waiting for a person whom nobody has told.
person_wanted = Signal()


def hand_to_people(conversation: Conversation, reason: str = "") -> None:
    """Turns under way send no further call or reply."""
    if conversation.mode == Mode.HUMAN:
        return
    conversation.mode, conversation.handover_reason, conversation.waiting_since = Mode.HUMAN, reason, timezone.now()
    _save(conversation)
    count_activity(conversation, Kind.HANDOVER, timezone.now())
    withdraw_question(conversation)
    for turn in Turn.objects.filter(conversation=conversation, finished_at=None).select_for_update(no_key=True):
        turn_state.fail(turn, TAKEN_OVER, _("La conversación pasó a una persona antes de que el agente respondiera."))


def call_for_person(conversation: Conversation, reason: str) -> None:
    if conversation.mode != Mode.HUMAN:
        hand_to_people(conversation, reason)
        person_wanted.send(Conversation, conversation=conversation)


def hand_to_agent(conversation: Conversation) -> None:
    conversation.mode, conversation.handover_reason = Mode.AGENT, ""
    conversation.assignee = conversation.taken_at = conversation.waiting_since = conversation.email_due_at = None
    _save(conversation)


def fail_and_apologise(turn: Turn, code: str, error: str) -> None:
    """End a turn that could not answer. A channel's customer is told so, and never why. Takes the lock itself."""

    @transaction.atomic
    def write() -> None:
        for conversation in Conversation.objects.filter(pk=turn.conversation_id).select_for_update(no_key=True):
            if turn_state.fail(turn, code, error) and conversation.channel_id:
                _apologise(conversation, turn, code)

    retry_write(write)


def _apologise(conversation: Conversation, turn: Turn, code: str) -> None:
    agent = conversation.agent
    # Past a spending limit, writing again would not help the customer.
    calls_person = agent is None or agent.handoff_on_failure or code in LIMIT_CODES
    words = [agent.fallback_message] if agent and agent.fallback_message else []
    if calls_person:
        words.append((agent and agent.handoff_message) or str(STANDARD_HANDOFF))
    tell_customer(conversation, Author.AGENT, "\n\n".join(words) or str(STANDARD_FALLBACK), turn=turn)
    if calls_person:
        # Without the error, which may speak of models and keys: operators read this.
        call_for_person(conversation, _("Un fallo le impidió responder al agente."))


def _save(conversation: Conversation) -> None:
    conversation.save()
    transaction.on_commit(partial(wakeups.announce, conversation.pk))
