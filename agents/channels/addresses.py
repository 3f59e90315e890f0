"""Finding who a sender is, and their conversation. Each function needs a transaction."""

from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from agents.channels.models import Address, Channel
from agents.channels.protocol import Renumbering, Sender
from agents.conversations.models import Conversation
from workspaces.actors import SYSTEM
from workspaces.contacts.identities import phone_identity
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_create, contact_find_or_create, contact_update
from workspaces.contacts.sources import Source, SourceKind
from workspaces.scoping import locked
from workspaces.text import storable


def find_address(channel: Channel, sender: Sender) -> Address | None:
    """Locked. The key decides, since a number can pass to someone else."""
    addresses = Address.objects.filter(channel=channel).select_for_update(no_key=True)
    found = addresses.filter(key=sender.key).first() if sender.key else None
    if found is None and sender.phone:
        found = addresses.filter(phone_identity=phone_identity(sender.phone)).first()
    if found:
        found.channel = channel
    return found


def address_of(channel: Channel, sender: Sender) -> Address:
    """Locked, and made if need be. The caller saves what this brings up to date."""
    if (address := find_address(channel, sender)) is None:
        # The photos of an album arrive at once, and must not each find nobody.
        locked(channel)
        address = find_address(channel, sender) or Address(
            workspace_id=channel.workspace_id, channel=channel, contact=_contact(channel, sender)
        )
    address.key = sender.key or address.key
    if sender.phone and sender.phone != address.phone:
        _learn_phone(address, sender.phone)
    return address


def conversation_at(address: Address) -> Conversation:
    """Locked, and begun if need be. It follows the channel to another agent."""
    channel, agent = address.channel, address.channel.agent
    current = Conversation.objects.filter(pk__in=[address.conversation_id]).select_for_update(no_key=True)
    conversation = current.first() or Conversation.objects.create(
        workspace_id=channel.workspace_id,
        contact_id=address.contact_id,
        channel_id=channel.pk,
        channel_kind=channel.kind,
        agent=agent,
        agent_name=agent.name if agent else "",
    )
    if agent and conversation.agent_id != agent.pk:
        conversation.agent, conversation.agent_name = agent, agent.name
    address.conversation = conversation
    return conversation


@transaction.atomic
def renumber(channel: Channel, change: Renumbering) -> None:
    """The old number may pass to someone else, so it must stop speaking for this contact."""
    if (address := find_address(channel, change.old)) is None:
        return
    old_identity, taken = address.phone_identity, find_address(channel, change.new)
    if taken and taken != address:
        # They have already written from the new one. Both conversations stay.
        address.delete()
    else:
        # A new key alone is a new number that they hide. Replies must not go to the old one.
        address.key, address.phone = change.new.key, change.new.phone
        address.phone_identity = phone_identity(address.phone)
        address.save()
    if old_identity and address.contact.whatsapp_identity == old_identity:
        # The new one may be another contact's.
        for number in (change.new.phone, ""):
            if _tell_contact(address, whatsapp_number=number):
                break
    elif change.new.phone and not address.contact.whatsapp_number:
        _tell_contact(address, whatsapp_number=change.new.phone)


def learn_profile(address: Address, sender: Sender) -> None:
    """Fill in what the contact lacks."""
    if sender.username:
        _tell_contact(address, instagram_username=sender.username)
    if sender.name and not address.contact.first_name:
        _tell_contact(address, first_name=sender.name[:150])


def _contact(channel: Channel, sender: Sender) -> Contact:
    if sender.contact_id:
        return Contact.objects.get(pk=sender.contact_id)
    values = {"first_name": storable(sender.name)[:150]}
    origin: dict[str, Any] = {"workspace": channel.workspace, "actor": SYSTEM, "source": _source(channel)}
    if sender.phone:
        # A number that we cannot read is still answered.
        with suppress(ValidationError):
            return contact_find_or_create(values=values | {"whatsapp_number": sender.phone}, **origin)[0]
    # A name that someone else has written under has changed hands.
    if sender.username and not _has_written(sender.username, channel):
        with suppress(ValidationError):
            return contact_find_or_create(values=values | {"instagram_username": sender.username}, **origin)[0]
    return contact_create(values=values, **origin)


def _has_written(username: str, channel: Channel) -> bool:
    return Address.objects.filter(channel=channel, contact__instagram_username=username.lower()).exists()


def _learn_phone(address: Address, phone: str) -> None:
    identity = phone_identity(phone)
    if not address._state.adding:
        if Address.objects.filter(channel=address.channel, phone_identity=identity).exclude(pk=address.pk).exists():
            return
        if not address.contact.whatsapp_number:
            _tell_contact(address, whatsapp_number=phone)
    address.phone, address.phone_identity = phone, identity


def _tell_contact(address: Address, **changes: str) -> bool:
    """False if it is refused. If another contact has the value, staff can merge the two."""
    try:
        contact_update(contact=address.contact, changes=changes, actor=SYSTEM, source=_source(address.channel))
    except ValidationError:
        return False
    return True


def _source(channel: Channel) -> Source:
    return Source(SourceKind.CHANNEL, str(channel))
