from collections.abc import Mapping
from functools import partial
from typing import Any
from uuid import UUID

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import OperationalError, connection
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.conversations import turn_state
from agents.conversations.confirmations import Button
from agents.conversations.handover import hand_to_agent, hand_to_people
from agents.conversations.intake import Said, accept, answer_waiting
from agents.conversations.messages import customer_reachable, tell_customer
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
        refuse_if_held(conversation, actor)
        _take(conversation, actor)
        conversation.waiting_since, conversation.is_unread = None, False
        return tell_customer(conversation, Author.STAFF, text, external_id=external_id, written_by=actor.label)


def conversation_update(
    *, conversation: Conversation, changes: Mapping[str, Any], actor: Actor, take_from: UUID | None = None
) -> Conversation:
    """Change its `mode`. A person who chooses `human` becomes its assignee.

    A person is refused while another has it, unless `take_from` is that user's id.
    """
    problems = Problems()
    with problems.at("mode"):
        mode = clean_choice(changes["mode"], Mode.values) if "mode" in changes else None
    problems.raise_if_any()
    with writing_in(conversation.workspace_id):
        conversation = locked(conversation)
        if mode and conversation.assignee_id != take_from:
            refuse_if_held(conversation, actor)
        if mode == Mode.HUMAN:
            _take(conversation, actor)
            conversation.save()
        elif mode == Mode.AGENT and conversation.mode == Mode.HUMAN:
            if conversation.agent_id is None:
                raise refusal(NON_FIELD_ERRORS, "agent_gone", _("El agente de esta conversación ya no está aquí."))
            hand_to_agent(conversation)
            if _would_read_a_reply(conversation):
                answer_waiting(conversation, actor)
        return conversation


def conversation_mark_read(*, conversation: Conversation, up_to: int, actor: Actor) -> None:
    """`up_to` is the sequence of the last message shown. If the customer has written since, it stays unread."""
    with writing_in(conversation.workspace_id):
        conversation = locked(conversation)
        if not conversation.messages.filter(author=Author.CUSTOMER, sequence__gt=up_to).exists():
            Conversation.objects.filter(pk=conversation.pk).update(is_unread=False)


def refuse_if_held(conversation: Conversation, actor: Actor) -> None:
    if actor.user and not conversation.is_test and conversation.assignee_id not in (None, actor.user.pk):
        message = _("Ahora la atiende %(name)s. Para continuar tú, tómala primero.")
        raise refusal(NON_FIELD_ERRORS, "held", message % {"name": conversation.assignee})


def _take(conversation: Conversation, actor: Actor) -> None:
    hand_to_people(conversation)
    if actor.user and conversation.assignee_id != actor.user.pk:
        conversation.assignee, conversation.taken_at = actor.user, timezone.now()


def _would_read_a_reply(conversation: Conversation) -> bool:
    """Otherwise the agent could book something for a customer who is never told."""
    if conversation.channel_id is None:
        # A program delivers only the replies to messages that it has just posted.
        return conversation.is_test
    return all(answer for _receiver, answer in customer_reachable.send(Conversation, conversation=conversation))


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
