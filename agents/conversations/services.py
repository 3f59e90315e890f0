import uuid
from functools import partial

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import OperationalError, connection
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.confirmations import Button, decide
from agents.conversations.models import CANCELLED, Author, Confirmation, Conversation, Message, Turn
from agents.conversations.tasks import queue_next, run_turn
from agents.limits import MAX_MESSAGE_CHARS
from agents.models import Agent
from tools.models import ToolCall
from tools.rules.basics import clean_text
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
    """
    problems = Problems()
    if button:
        text = text or (_("Sí") if button.accept else _("No"))
        with in_workspace(conversation.workspace_id):
            if not Confirmation.objects.filter(pk=button.confirmation_id, conversation=conversation).exists():
                problems.add("confirmation.id", "not_found", _("Esta conversación no tiene esa confirmación."))
    with problems.at("text"):
        text = clean_message(text)
    with problems.at("external_id"):
        external_id = clean_text(external_id, 255)
    problems.raise_if_any()

    turn_id = uuid.uuid4()
    accept = partial(_accept, conversation, turn_id, text, external_id, button, actor)
    try:
        return accept()
    except OperationalError:
        if connection.in_atomic_block:
            raise
        connection.close()
    # The commit may have gone through, and a caller told otherwise would post the message twice.
    with writing_in(conversation.workspace_id):
        locked(conversation)
        if turn := Turn.objects.filter(pk=turn_id).first():
            enqueue(run_turn, turn.workspace_id, turn.pk)
        return turn or accept()


def _accept(
    conversation: Conversation, turn_id: uuid.UUID, text: str, external_id: str, button: Button | None, actor: Actor
) -> Turn:
    workspace_id, now = conversation.workspace_id, timezone.now()
    with writing_in(workspace_id):
        conversation = locked(conversation)
        said_before = Message.objects.filter(conversation=conversation, external_id=external_id) if external_id else []
        for message in said_before:
            if message.turn:
                return message.turn
        if conversation.agent_id is None:
            raise refusal(NON_FIELD_ERRORS, "agent_gone", _("El agente de esta conversación ya no está aquí."))
        conversation.turn_count += 1
        conversation.last_sequence += 1
        conversation.last_message_at = now
        conversation.save(update_fields=["turn_count", "last_sequence", "last_message_at"])
        shared = {"workspace_id": workspace_id, "conversation": conversation, "external_id": external_id}
        turn = Turn.objects.create(
            pk=turn_id,
            sequence=conversation.turn_count,
            answers_from=conversation.last_sequence,
            answers_to=conversation.last_sequence,
            size=len(text),
            recover_at=now + turn_state.time_to_claim(),
            **shared,
        )
        Message.objects.create(sequence=turn.answers_to, turn=turn, author=Author.CUSTOMER, text=text, **shared)
        if turn.sequence > 1:
            decide(conversation, turn, text, button, actor)
        enqueue(run_turn, workspace_id, turn.pk)
    return turn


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
    with in_workspace(turn.workspace_id):
        load = partial(Turn.objects.select_related("asks").get, pk=turn.pk)
        try:
            return wakeups.wait(turn.pk, load=load, is_done=lambda current: current.has_ended, seconds=seconds)
        except OperationalError:
            # An error would tell whoever has just posted the message that it was not accepted.
            return turn
