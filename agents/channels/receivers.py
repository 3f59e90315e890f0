from functools import partial
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.db import transaction
from django.dispatch import receiver
from django.utils.translation import gettext as _

from agents.channels import media, outbox
from agents.channels.kinds import service_of
from agents.channels.models import Address
from agents.channels.protocol import window_closed
from agents.conversations.messages import customer_reachable, message_erased, message_for_customer
from agents.conversations.models import Author, Confirmation, Conversation, Decision, Message
from workspaces.background import wakeups
from workspaces.contacts.identities import phone_identity
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_changed
from workspaces.validation import refusal


@receiver(message_for_customer)
def queue_for_its_channel(conversation: Conversation, message: Message, **kwargs: Any) -> None:
    if conversation.channel_id is None:
        return
    address = Address.objects.filter(conversation=conversation).select_related("channel").first()
    if message.author == Author.STAFF:
        if address is None:
            raise refusal(NON_FIELD_ERRORS, "channel_gone", _("Esta conversación ya no está conectada a su canal."))
        if not outbox.window_is_open(address):
            closed = window_closed(service_of(address.channel).staff_window(address.channel))
            raise refusal(NON_FIELD_ERRORS, closed.code, closed.reason)
    if address:
        asked = Confirmation.objects.filter(turn__in=[message.turn_id], decision=Decision.PENDING)
        parts = service_of(address.channel).parts(message.text, asked.values_list("pk", flat=True).first())
        outbox.queue(address, message, parts)
        transaction.on_commit(partial(wakeups.announce, conversation.pk))


@receiver(customer_reachable)
def can_deliver(conversation: Conversation, **kwargs: Any) -> bool:
    address = Address.objects.filter(conversation=conversation).select_related("channel").first()
    return address is not None and outbox.window_is_open(address, Author.AGENT)


@receiver(message_erased)
def erase_its_media(message: Message, **kwargs: Any) -> None:
    media.detach(message)


@receiver(contact_changed)
def forget_old_number(contact: Contact, changes: dict[str, tuple[Any, Any]], **kwargs: Any) -> None:
    """Whoever writes from a number that is no longer this contact's must not be taken for them."""
    old, new = changes.get("whatsappNumber", (None, None))
    if old and phone_identity(old) != phone_identity(new or ""):
        Address.objects.filter(contact=contact, phone_identity=phone_identity(old)).delete()
