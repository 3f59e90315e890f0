"""The one way in for every channel. What arrives is stored before it is acknowledged, and only once."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from celery import shared_task
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.channels import media, outbox
from agents.channels.addresses import address_of, conversation_at, learn_profile, renumber
from agents.channels.kinds import service_of
from agents.channels.limits import MAX_EVENTS_AT_ONCE
from agents.channels.models import Address, Batch, Channel, Kind, Progress
from agents.channels.protocol import (
    Deletion,
    Echo,
    Edit,
    Event,
    Incoming,
    MaybeSent,
    NotSent,
    Reaction,
    Renumbering,
    Report,
    Sender,
)
from agents.channels.revisions import fitted, known_as, revise
from agents.conversations.handover import call_for_person, hand_to_people
from agents.conversations.intake import Said, accept
from agents.conversations.messages import append
from agents.conversations.models import Author, Conversation, Decision, Message
from workspaces.actors import Actor, Door
from workspaces.background import wakeups
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces

logger = logging.getLogger(__name__)

_BATCH_LEASE = timedelta(seconds=30)
_EVENTS_PER_TASK = 100
_NOT_RECEIVED = (Progress.PENDING, Progress.FAILED)
_UNANSWERED = (Progress.SENDING, Progress.UNKNOWN)
_ECHO_WAIT = timedelta(seconds=1)
_CLOCK_SKEW = timedelta(seconds=5)
_QUOTED_CHARS = 200


class _TooSoon(Exception):
    """An echo came while a send that it may be of is still out."""


def receive_webhook(channel: Channel, payload: Any) -> None:
    """For a payload whose signature has been checked. Needs the channel's scope."""
    events = service_of(channel).parse(channel, payload)
    if len(events) <= MAX_EVENTS_AT_ONCE and _take_in_all(channel, events):
        return
    due_at = timezone.now() + _BATCH_LEASE
    batch = Batch.objects.create(workspace_id=channel.workspace_id, channel=channel, payload=payload, due_at=due_at)
    enqueue(take_in_batch, channel.workspace_id, batch.pk)


@transaction.atomic
def receive_message(channel: Channel, incoming: Incoming) -> Message:
    address = address_of(channel, incoming.sender)
    conversation, at = conversation_at(address), min(incoming.at, timezone.now())
    address.last_wrote_at = max(at, address.last_wrote_at or at)
    address.save()
    if channel.agent_id is None:
        call_for_person(conversation, _("El canal no tiene ningún agente."))
    text = fitted(_quotation(conversation, incoming) + incoming.text)
    said = Said(text, incoming.remote_id, incoming.button, at, _saw_question(address, incoming))
    actor = Actor(Door.CHANNEL, key_name=str(channel))
    # A message that comes days late cannot be answered any more.
    in_time = outbox.window_is_open(address, Author.AGENT)
    message, is_new = accept(conversation, said, actor, merge_seconds=channel.merge_seconds, answer=in_time)
    transaction.on_commit(partial(wakeups.announce, conversation.pk))
    if is_new and channel.kind != Kind.WEB:
        media.attach(message, incoming.media)
        enqueue(acknowledge, channel.workspace_id, message.pk)
    return message


@workspace_task(name="channels.acknowledge", queue="chat")
def acknowledge(message_id: UUID) -> None:
    """The courtesies that follow a message. None is worth a second try."""
    addresses = Address.objects.filter(conversation__messages=message_id).select_related("channel", "contact")
    for address in addresses:
        service = service_of(address.channel)
        # "Typing" would be a lie unless the agent is about to reply.
        unanswered = Message.objects.filter(pk=message_id, turn__isnull=False, turn__finished_at=None)
        for remote_id in unanswered.values_list("external_id", flat=True):
            with suppress(NotSent, MaybeSent):
                service.acknowledge(address, remote_id)
        if not address.contact.instagram_username:
            learn_profile(address, service.identify(address.channel, Sender(address.key)))


@workspace_task(name="channels.take_in_batch", queue="background")
def take_in_batch(batch_id: UUID) -> None:
    """Some events at a time. Doing one twice is harmless, so a worker's death needs no more than another try."""
    rows = Batch.objects.filter(pk=batch_id)
    for batch in rows.select_related("channel__agent", "channel__workspace"):
        events = service_of(batch.channel).parse(batch.channel, batch.payload)
        done = batch.events_done + _EVENTS_PER_TASK
        if not _take_in_all(batch.channel, events[batch.events_done : done]):
            rows.update(due_at=timezone.now() + _BATCH_LEASE)
            enqueue(take_in_batch, batch.workspace_id, batch.pk, at=timezone.now() + _ECHO_WAIT)
        elif done >= len(events):
            rows.delete()
        elif rows.filter(events_done=batch.events_done).update(events_done=done, due_at=timezone.now() + _BATCH_LEASE):
            enqueue(take_in_batch, batch.workspace_id, batch.pk)


@shared_task(name="channels.take_in_due", queue="background")
def take_in_due() -> None:
    with across_workspaces():
        due = dict(Batch.objects.filter(due_at__lte=timezone.now()).values_list("pk", "workspace"))
        Batch.objects.filter(pk__in=due).update(due_at=timezone.now() + _BATCH_LEASE)
    for batch_id, workspace_id in due.items():
        enqueue(take_in_batch, workspace_id, batch_id)


def _take_in_all(channel: Channel, events: list[Event]) -> bool:
    """False if one of them must wait a moment."""
    taken = [_take_in(channel, event) for event in events]
    return all(taken)


def _take_in(channel: Channel, event: Event) -> bool:
    try:
        match event:
            case Incoming():
                receive_message(channel, replace(event, sender=_identified(channel, event.sender)))
            case Echo():
                _receive_echo(channel, replace(event, customer=_identified(channel, event.customer)))
            case Report():
                outbox.note_report(channel, event)
            case Edit() | Deletion() | Reaction():
                revise(channel, event)
            case Renumbering():
                renumber(channel, event)
    except _TooSoon:
        return False
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        # Refusing the webhook would bring the same event back for days, and hold up the others in it.
        logger.exception("Channel %s could not take in an event.", channel.pk)
    return True


def _identified(channel: Channel, sender: Sender) -> Sender:
    """Asked before their first message is stored, so that they are matched with the contact that they already are."""
    if sender.phone or Address.objects.filter(channel=channel, key=sender.key).exists():
        return sender
    return service_of(channel).identify(channel, sender)


@transaction.atomic
def _receive_echo(channel: Channel, echo: Echo) -> None:
    address = address_of(channel, echo.customer)
    conversation = conversation_at(address)
    address.save()
    # Read first: a send that is answered between these two queries is then found by one of them.
    unanswered = list(address.sends.filter(progress__in=_UNANSWERED, sent_at__range=_around(echo)).order_by("sent_at"))
    if known_as(conversation, echo.remote_id).exists():
        return
    # Instagram echoes our own sends too. Its echo is all that can settle one whose answer was lost.
    if ours := next((send for send in unanswered if send.content.get("text") == echo.text), None):
        outbox.note_report(channel, Report(Progress.SENT, echo.remote_id, ours.pk))
    elif channel.kind == Kind.INSTAGRAM and any(send.due_at and send.due_at > timezone.now() for send in unanswered):
        raise _TooSoon
    else:
        hand_to_people(conversation, _("Alguien del equipo respondió desde la aplicación del canal."))
        conversation.waiting_since, conversation.is_unread = None, False
        append(conversation, Author.STAFF, fitted(echo.text), external_id=echo.remote_id, created_at=echo.at)
        transaction.on_commit(partial(wakeups.announce, conversation.pk))


def _around(echo: Echo) -> tuple[datetime, datetime]:
    return echo.at - timedelta(minutes=5), echo.at + _CLOCK_SKEW


def _quotation(conversation: Conversation, incoming: Incoming) -> str:
    """What they reply to, unless it is the last thing that they were told. So a yes to another confirms nothing."""
    quoted = known_as(conversation, incoming.quotes).first() if incoming.quotes and not incoming.button else None
    if quoted is None or quoted == conversation.messages.exclude(author=Author.CUSTOMER).last():
        return ""
    return _("[En respuesta a «%(text)s»]") % {"text": Truncator(quoted.text).chars(_QUOTED_CHARS)} + " "


def _saw_question(address: Address, incoming: Incoming) -> bool:
    """A channel's times are in whole seconds."""
    if incoming.seen is not None:
        unseen = Message.objects.filter(conversation=address.conversation, sequence__gt=incoming.seen)
        return not unseen.filter(author=Author.AGENT, turn__asks__decision=Decision.PENDING).exists()
    question = address.sends.filter(message__turn__asks__decision=Decision.PENDING)
    later = Q(sent_at__gte=incoming.at + timedelta(seconds=1))
    return not question.filter(Q(progress__in=_NOT_RECEIVED) | later).exists()
