"""Writing first on WhatsApp, or after the window has closed: only an approved template can."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from agents.channels import outbox
from agents.channels.addresses import address_of, conversation_at
from agents.channels.models import Address, Channel, Kind
from agents.channels.protocol import Sender
from agents.channels.whatsapp.templates import Template, approved_templates, find_template
from agents.conversations.messages import append
from agents.conversations.models import Author, Conversation, Message
from agents.conversations.services import refuse_if_held
from tools.rules.basics import clean_text
from workspaces.actors import Actor
from workspaces.background import wakeups
from workspaces.contacts.identities import phone_identity
from workspaces.contacts.models import Contact
from workspaces.scoping import in_workspace, writing_in
from workspaces.validation import Problems, refusal

MAX_EXTERNAL_ID_CHARS = 240


def template_list(*, channel: Channel) -> list[Template]:
    """The approved templates that can be sent. It asks Meta."""
    _require_whatsapp(channel)
    return approved_templates(channel)


def reminder_send(
    *,
    channel: Channel,
    contact: Contact,
    template: Mapping[str, Any],
    external_id: str = "",
    conversation: Conversation | None = None,
    actor: Actor,
) -> Message:
    """`template` has `name`, `language` and `parameters`. The conversation's mode stays.

    A repeated `external_id` returns that contact's first reminder. `conversation` chooses among a contact's numbers.
    """
    _require_whatsapp(channel)
    name, language, external_id = _clean(template, external_id)
    with in_workspace(channel.workspace_id):
        earlier = Message.objects.filter(conversation__channel_id=channel.pk, external_id=external_id)
        # Before Meta is asked, so that a repeat is answered whatever has become of the template.
        if external_id and (message := earlier.filter(conversation__contact=contact).first()):
            return message
    found = find_template(channel, name, language)
    values = found.values_of(template.get("parameters") or [])
    with writing_in(channel.workspace_id):
        address = _address(channel, contact, conversation)
        conversation = conversation_at(address)
        address.save()
        if external_id and (message := earlier.filter(conversation=conversation).first()):
            return message
        refuse_if_held(conversation, actor)
        if actor.user:
            conversation.waiting_since, conversation.is_unread = None, False
        author = Author.STAFF if actor.user else Author.AGENT
        message = append(conversation, author, found.filled(values), external_id=external_id, written_by=actor.label)
        outbox.queue(address, message, [found.content(values)], is_template=True)
        transaction.on_commit(partial(wakeups.announce, conversation.pk))
        return message


def _require_whatsapp(channel: Channel) -> None:
    if channel.kind != Kind.WHATSAPP:
        raise refusal(NON_FIELD_ERRORS, "no_templates", _("Solo los canales de WhatsApp tienen plantillas."))


def _clean(template: Mapping[str, Any], external_id: str) -> tuple[str, str, str]:
    problems, texts = Problems(), {}
    for key in ("name", "language"):
        with problems.at(f"template.{key}"):
            texts[key] = clean_text(template.get(key) or "", 512)
            if not texts[key]:
                raise ValidationError(_("Este campo es obligatorio."), code="required")
    with problems.at("external_id"):
        external_id = clean_text(external_id, MAX_EXTERNAL_ID_CHARS)
    problems.raise_if_any()
    # Apart from the ids of replies, which a program may number in the same way.
    return texts["name"], texts["language"], external_id and f"reminder:{external_id}"


def _address(channel: Channel, contact: Contact, conversation: Conversation | None) -> Address:
    """Locked. Their WhatsApp number decides, and without one, wherever they last wrote from."""
    contact = Contact.objects.get(pk=contact.pk)
    theirs = Address.objects.filter(channel=channel, contact=contact).select_for_update(no_key=True)
    identity = phone_identity(contact.whatsapp_number)
    if conversation:
        theirs = theirs.filter(conversation=conversation)
    elif identity:
        theirs = theirs.filter(phone_identity__in=[identity, ""])
    if address := theirs.order_by("-phone_identity", F("last_wrote_at").desc(nulls_last=True)).first():
        return address
    if conversation or not identity:
        raise refusal("contact_id", "no_whatsapp_number", _("Ese contacto no tiene un número de WhatsApp."))
    # A number that has already written keeps the spelling that Meta gave it.
    known = Address.objects.filter(channel=channel, phone_identity=identity).values_list("phone", flat=True).first()
    return address_of(channel, Sender(phone=known or identity, contact_id=contact.pk))
