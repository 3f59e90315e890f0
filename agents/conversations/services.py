from collections.abc import Mapping
from functools import partial
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import OperationalError, connection
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.confirmations import Button
from agents.conversations.handover import hand_to_agent, hand_to_people
from agents.conversations.intake import Said, accept, answer_waiting
from agents.conversations.messages import tell_customer
from agents.conversations.models import CANCELLED, Author, Confirmation, Conversation, Message, Mode, Turn, TurnStatus
from agents.conversations.tasks import queue_next, run_turn
from agents.limits import MAX_MESSAGE_CHARS
from agents.models import Agent
from tools.models import ToolCall
from tools.rules.basics import clean_choice, clean_text
from workspaces.actors import Actor
from workspaces.background import wakeups
from workspaces.background.queueing import enqueue
from workspaces.contacts.models import Contact
from workspaces.deleting import deleting, insert_unless_orphaned
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, refusal


def conversation_start(*, agent: Agent, contact: Contact | None, is_test: bool = False, actor: Actor) -> Conversation:
    if contact and contact.workspace_id != agent.workspace_id:
        raise refusal("contact_id", "not_found", _("No existe ese contacto."))
    conversation = Conversation(
        workspace_id=agent.workspace_id, agent=agent, agent_name=agent.name, contact=contact, is_test=is_test
    )
    insert_unless_orphaned(conversation)
    return conversation


def conversation_delete(*, conversation: Conversation, actor: Actor) -> None:
    with deleting(conversation) as conversation:
        ToolCall.objects.filter(conversation_id=conversation.pk).delete()
        conversation.delete()


def message_post(
    *, conversation: Conversation, text: str, external_id: str = "", button: Button | None = None, actor: Actor
) -> Turn:
    """Accept a customer's message and queue its turn. A repeated `external_id` returns the first turn.

    `button` is their answer to a confirmation. It counts in place of the text, which may then be empty.
    In human mode no turn runs: what is returned has no id, is `done`, and has an empty reply.
    """
    problems = Problems()
    if button:
        text = text or (_("Sí") if button.accept else _("No"))
        with in_workspace(conversation.workspace_id):
            if not Confirmation.objects.filter(pk=button.confirmation_id, conversation=conversation).exists():
                problems.add("confirmation.id", "not_found", _("Esta conversación no tiene esa confirmación."))
    said = Said(*_clean(text, external_id, problems), button)
    try:
        with writing_in(conversation.workspace_id):
            return _turn_of(accept(locked(conversation), said, actor)[0])
    except OperationalError:
        if connection.in_atomic_block:
            raise
        connection.close()
    # The commit may have gone through, and a caller told otherwise would post the message twice.
    with writing_in(conversation.workspace_id):
        conversation = locked(conversation)
        message = Message.objects.filter(pk=said.id).first() or accept(conversation, said, actor)[0]
        if message.turn_id:
            enqueue(run_turn, message.workspace_id, message.turn_id)
        return _turn_of(message)


def reply_post(*, conversation: Conversation, text: str, external_id: str = "", actor: Actor) -> Message:
    """A person's reply, which takes the conversation from the agent. A repeated `external_id` returns the first."""
    text, external_id = _clean(text, external_id, Problems())
    with writing_in(conversation.workspace_id):
        conversation = locked(conversation)
        same = Message.objects.filter(conversation=conversation, external_id=external_id)
        if external_id and (earlier := same.first()):
            return earlier
        hand_to_people(conversation)
        conversation.assignee = conversation.assignee or actor.user
        conversation.waiting_since, conversation.is_unread = None, False
        return tell_customer(conversation, Author.STAFF, text, external_id=external_id, written_by=actor.label)


def conversation_update(*, conversation: Conversation, changes: Mapping[str, Any], actor: Actor) -> Conversation:
    """Change its `mode`. A person who chooses `human` becomes its assignee."""
    problems = Problems()
    with problems.at("mode"):
        mode = clean_choice(changes["mode"], Mode.values) if "mode" in changes else None
    problems.raise_if_any()
    with writing_in(conversation.workspace_id):
        conversation = locked(conversation)
        if mode == Mode.HUMAN:
            hand_to_people(conversation)
            conversation.assignee = actor.user or conversation.assignee
            conversation.save()
        elif mode == Mode.AGENT and conversation.mode == Mode.HUMAN:
            if conversation.agent_id is None:
                raise refusal(NON_FIELD_ERRORS, "agent_gone", _("El agente de esta conversación ya no está aquí."))
            hand_to_agent(conversation)
            # A program delivers only the replies to messages that it has just posted.
            if conversation.channel_id or conversation.is_test:
                answer_waiting(conversation, actor)
        return conversation


def _clean(text: str, external_id: str, problems: Problems) -> tuple[str, str]:
    with problems.at("text"):
        text = clean_message(text)
    with problems.at("external_id"):
        external_id = clean_text(external_id, 255)
    problems.raise_if_any()
    return text, external_id


def _turn_of(message: Message) -> Turn:
    if message.turn:
        return message.turn
    ended = {"status": TurnStatus.DONE, "created_at": message.created_at, "finished_at": message.created_at}
    place = {"workspace_id": message.workspace_id, "conversation": message.conversation, "sequence": 0}
    return Turn(id=None, external_id=message.external_id, **place, **ended)


def clean_message(text: str) -> str:
    if not (text := clean_text(text, MAX_MESSAGE_CHARS)):
        raise ValidationError(_("Escribe un mensaje."), code="required")
    return text


def turn_cancel(*, turn: Turn, actor: Actor) -> Turn:
    """Stop a turn that has not ended. A call that has left is not undone."""
    with writing_in(turn.workspace_id):
        turn = locked(turn)
        turn_state.fail(turn, CANCELLED, _("Se canceló antes de que el agente respondiera."))
        queue_next(turn)
        return Turn.objects.get(pk=turn.pk)


def turn_wait(turn: Turn, seconds: float) -> Turn:
    """The turn as soon as it ends, or as it stands after `seconds`."""
    if turn.pk is None:
        return turn
    with in_workspace(turn.workspace_id):
        load = partial(Turn.objects.select_related("asks").get, pk=turn.pk)
        try:
            return wakeups.wait(turn.pk, load=load, is_done=lambda current: current.has_ended, seconds=seconds)
        except OperationalError:
            # An error would tell whoever has just posted the message that it was not accepted.
            return turn
