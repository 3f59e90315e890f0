"""Adding to what was said. Whoever calls these holds the conversation's lock, which is always taken before a turn's."""

from typing import Any

from django.dispatch import Signal
from django.utils import timezone

from agents.conversations.models import Author, Confirmation, Conversation, Decision, Message, Mode, count_activity
from agents.usage.models import Kind
from agents.usage.months import Month

# Sent with `conversation` and `message`, in the transaction that stores something for the customer to read. A channel
# queues it there, so that no crash can come between the two. A receiver may refuse a person's with a ValidationError.
message_for_customer = Signal()
# Sent with `conversation`. Its channel answers False if a reply could not be delivered now.
customer_reachable = Signal()
# Sent with `message`, in the transaction that erases its text. Whatever else is kept of it must go too.
message_erased = Signal()


def append(conversation: Conversation, author: Author, text: str, **values: Any) -> Message:
    conversation.last_sequence += 1
    if author == Author.CUSTOMER:
        now, zone = timezone.now(), conversation.workspace.zone
        if Month.of(conversation.last_message_at, zone) < Month.of(now, zone):
            count_activity(conversation, Kind.RESUMED_CONVERSATION, now)
        conversation.last_message_at, conversation.is_unread = now, True
        if conversation.mode == Mode.HUMAN:
            conversation.waiting_since = conversation.waiting_since or timezone.now()
    else:
        # A yes that follows this would be an answer to it, and not to the earlier question.
        withdraw_question(conversation)
    conversation.save()
    values |= {"sequence": conversation.last_sequence, "author": author, "text": text}
    return Message.objects.create(workspace_id=conversation.workspace_id, conversation=conversation, **values)


def tell_customer(conversation: Conversation, author: Author, text: str, **values: Any) -> Message:
    message = append(conversation, author, text, **values)
    message_for_customer.send(Message, conversation=conversation, message=message)
    return message


def withdraw_question(conversation: Conversation) -> None:
    now = timezone.now()
    open_question = Confirmation.objects.filter(conversation=conversation, decision=Decision.PENDING)
    open_question.filter(expires_at__gt=now).update(expires_at=now)
