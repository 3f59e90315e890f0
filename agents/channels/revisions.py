"""What happens to a message after it was said: an edit, a deletion, a reaction. None of them starts a turn."""

from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agents.channels.addresses import find_address
from agents.channels.models import Channel, Send
from agents.channels.protocol import Deletion, Edit, Reaction
from agents.conversations.confirmations import reconsider
from agents.conversations.messages import message_erased
from agents.conversations.models import Author, Conversation, Message, Turn, TurnStatus
from agents.limits import MAX_MESSAGE_CHARS
from workspaces.background import wakeups
from workspaces.text import storable, tidy

_MAX_EMOJI_CHARS = 32


def fitted(text: str) -> str:
    return tidy(storable(text))[:MAX_MESSAGE_CHARS]


def known_as(conversation: Conversation, remote_id: str) -> QuerySet[Message]:
    """The message that the channel calls so, whoever wrote it."""
    ours = Send.objects.filter(remote_id=remote_id).values("message")
    return Message.objects.filter(Q(external_id=remote_id) | Q(pk__in=ours), conversation=conversation)


@transaction.atomic
def revise(channel: Channel, event: Edit | Deletion | Reaction) -> None:
    address = find_address(channel, event.customer) if event.remote_id else None
    conversations = Conversation.objects.filter(pk__in=[address.conversation_id] if address else [])
    for conversation in conversations.select_for_update(no_key=True):
        message = known_as(conversation, event.remote_id).first()
        match event:
            case Deletion():
                _erase(conversation, message, event)
            case Edit() if message and message.text != _erased() and event.at >= (message.edited_at or event.at):
                message.edited_at = event.at
                _rewrite(message, fitted(event.text))
            case Reaction() if message:
                message.reaction = event.emoji[:_MAX_EMOJI_CHARS]
                message.save(update_fields=["reaction"])
        transaction.on_commit(partial(wakeups.announce, conversation.pk))


def _erase(conversation: Conversation, message: Message | None, deletion: Deletion) -> None:
    if message:
        message.edited_at = None
        _rewrite(message, _erased())
        message_erased.send(Message, message=message)
        return
    # It overtook its message, which will now be taken for a duplicate.
    conversation.last_sequence += 1
    conversation.save(update_fields=["last_sequence"])
    Message.objects.create(
        workspace_id=conversation.workspace_id,
        conversation=conversation,
        sequence=conversation.last_sequence,
        author=Author.STAFF if deletion.by_staff else Author.CUSTOMER,
        text=_erased(),
        external_id=deletion.remote_id,
        created_at=deletion.at,
    )


def _rewrite(message: Message, text: str) -> None:
    message.text = text
    message.save(update_fields=["text", "edited_at"])
    # A yes that is taken back before its turn starts sends nothing.
    for turn in Turn.objects.filter(pk__in=[message.turn_id], status=TurnStatus.QUEUED).select_for_update(no_key=True):
        reconsider(turn, text, None)


def _erased() -> str:
    return _("[Mensaje eliminado]")
