"""A visitor's side of a web chat: what they may see of their conversation, and adding to it."""

from dataclasses import dataclass
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Subquery
from django.utils import timezone

from agents.channels.inbound import receive_message
from agents.channels.models import Address, Channel
from agents.channels.protocol import Incoming, Sender
from agents.channels.web.allowance import count_message
from agents.channels.web.visitors import Visitor, contact_id_for
from agents.conversations.confirmations import Button
from agents.conversations.models import Confirmation, Conversation, Decision, Message, Mode, Turn
from workspaces.scoping import locked

PAGE_MESSAGES = 50
# Keeps the ids that a browser makes apart from those of staff's replies.
ID_PREFIX = "web:"


@dataclass(frozen=True)
class Standing:
    """How a visitor's conversation stands. Until they write, they have none."""

    conversation_id: UUID | None = None
    last_sequence: int = 0
    is_typing: bool = False
    with_person: bool = False
    question_id: UUID | None = None


def standing_of(channel: Channel, visitor: Visitor) -> Standing:
    questions = Confirmation.objects.filter(
        conversation=OuterRef("pk"), decision=Decision.PENDING, expires_at__gt=timezone.now()
    )
    rows = Conversation.objects.filter(address__channel=channel, address__key=visitor.key).values_list(
        "pk",
        "last_sequence",
        Exists(Turn.objects.filter(conversation=OuterRef("pk"), finished_at=None)),
        "mode",
        Subquery(questions.values("pk")[:1]),
    )
    for conversation_id, last_sequence, is_typing, mode, question_id in rows:
        return Standing(conversation_id, last_sequence, is_typing, mode == Mode.HUMAN, question_id)
    return Standing()


def latest_messages(standing: Standing, *, after: int, up_to: int) -> tuple[list[Message], bool]:
    """A page of them, oldest first, and whether there are more before it."""
    messages = Message.objects.filter(conversation__in=[standing.conversation_id], sequence__gt=after)
    messages = messages.filter(sequence__lte=min(up_to, standing.last_sequence)).exclude(text="")
    newest = list(messages.order_by("-sequence")[: PAGE_MESSAGES + 1])
    return newest[:PAGE_MESSAGES][::-1], len(newest) > PAGE_MESSAGES


def visitor_message_post(
    *, channel: Channel, visitor: Visitor, message_id: str, text: str, button: Button | None, seen: int, address: str
) -> None:
    """A repeated `message_id` is neither stored nor counted again. Raises TooMany past a limit."""
    remote_id, known = ID_PREFIX + message_id, Address.objects.filter(channel=channel, key=visitor.key)
    if known.filter(conversation__messages__external_id=remote_id).exists():
        return
    count_message(channel, visitor.key, address)
    with transaction.atomic():
        contact_id = None
        if not known.exists():
            # Two first messages at once must not make two contacts.
            locked(channel)
            contact_id = None if known.exists() else contact_id_for(channel, visitor)
        sender = Sender(visitor.key, contact_id=contact_id)
        receive_message(channel, Incoming(sender, remote_id, text, timezone.now(), button, seen=seen))
