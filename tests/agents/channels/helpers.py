from uuid import uuid4

from django.utils import timezone

from agents.channels.inbound import receive_message
from agents.channels.protocol import Incoming, Sender
from agents.channels.services import channel_create
from agents.conversations.models import Turn
from tests.agents.conversations.helpers import deliver
from workspaces.actors import SYSTEM

ANA = Sender(key="ana", name="Ana")


def make_channel(agent, kind="web", **values):
    return channel_create(
        workspace=agent.workspace, values={"kind": kind, "agent_id": agent.pk, **values}, actor=SYSTEM
    )


def write(channel, text="Hola", sender=ANA, remote_id=None, **values):
    """The stored message."""
    return receive_message(channel, Incoming(sender, remote_id or uuid4().hex, text, timezone.now(), **values))


def run_turns():
    """Run every open turn in this thread, without waiting for its burst to end."""
    Turn.objects.update(starts_at=None)
    return [deliver(turn) for turn in Turn.objects.filter(finished_at=None).order_by("sequence")]


def said(conversation):
    return list(conversation.messages.values_list("author", "text"))
