"""The one way in for every channel. What arrives is stored before it is acknowledged, and only once."""

import logging
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from celery import shared_task
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.channels import outbox
from agents.channels.addresses import address_of, conversation_at
from agents.channels.kinds import service_of
from agents.channels.limits import MAX_EVENTS_AT_ONCE
from agents.channels.models import Address, Batch, Channel, Progress
from agents.channels.protocol import Echo, Event, Incoming, Report
from agents.conversations.handover import call_for_person, hand_to_people
from agents.conversations.intake import Said, accept
from agents.conversations.messages import append
from agents.conversations.models import Author, Decision, Message
from agents.limits import MAX_MESSAGE_CHARS
from workspaces.actors import Actor, Door
from workspaces.background import wakeups
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces
from workspaces.text import storable, tidy

logger = logging.getLogger(__name__)

_BATCH_LEASE = timedelta(seconds=30)
_EVENTS_PER_TASK = 100
_NOT_RECEIVED = (Progress.PENDING, Progress.FAILED)


def receive_webhook(channel: Channel, payload: Any) -> None:
    """For a payload whose signature has been checked. Needs the channel's scope."""
    events = service_of(channel).parse(channel, payload)
    if len(events) <= MAX_EVENTS_AT_ONCE:
        for event in events:
            _take_in(channel, event)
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
    said = Said(_fitted(incoming.text), incoming.remote_id, incoming.button, at, _saw_question(address, incoming))
    actor = Actor(Door.CHANNEL, key_name=str(channel))
    # A message that comes days late cannot be answered any more.
    in_time = outbox.window_is_open(address)
    message, _is_new = accept(conversation, said, actor, merge_seconds=channel.merge_seconds, answer=in_time)
    transaction.on_commit(partial(wakeups.announce, conversation.pk))
    return message


@workspace_task(name="channels.take_in_batch", queue="background")
def take_in_batch(batch_id: UUID) -> None:
    """Some events at a time. Doing one twice is harmless, so a worker's death needs no more than another try."""
    rows = Batch.objects.filter(pk=batch_id)
    for batch in rows.select_related("channel__agent", "channel__workspace"):
        events = service_of(batch.channel).parse(batch.channel, batch.payload)
        done = batch.events_done + _EVENTS_PER_TASK
        for event in events[batch.events_done : done]:
            _take_in(batch.channel, event)
        if done >= len(events):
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


def _take_in(channel: Channel, event: Event) -> None:
    try:
        match event:
            case Incoming():
                receive_message(channel, event)
            case Echo():
                _receive_echo(channel, event)
            case Report():
                outbox.note_report(channel, event)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        # Refusing the webhook would bring the same event back for days, and hold up the others in it.
        logger.exception("Channel %s could not take in an event.", channel.pk)


@transaction.atomic
def _receive_echo(channel: Channel, echo: Echo) -> None:
    address = address_of(channel, echo.customer)
    conversation = conversation_at(address)
    address.save()
    is_known = Message.objects.filter(conversation=conversation, external_id=echo.remote_id).exists()
    if not (is_known or address.sends.filter(remote_id=echo.remote_id).exists()):
        hand_to_people(conversation, _("Alguien del equipo respondió desde la aplicación del canal."))
        conversation.waiting_since, conversation.is_unread = None, False
        append(conversation, Author.STAFF, _fitted(echo.text), external_id=echo.remote_id, created_at=echo.at)


def _saw_question(address: Address, incoming: Incoming) -> bool:
    """A channel's times are in whole seconds."""
    question = address.sends.filter(message__turn__asks__decision=Decision.PENDING)
    later = Q(sent_at__gte=incoming.at + timedelta(seconds=1))
    return not question.filter(Q(progress__in=_NOT_RECEIVED) | later).exists()


def _fitted(text: str) -> str:
    return tidy(storable(text))[:MAX_MESSAGE_CHARS]
