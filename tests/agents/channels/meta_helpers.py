from django.test import Client
from django.urls import reverse

from agents.channels import outbox
from agents.channels.models import Address, Send
from agents.conversations.models import Conversation, Message
from agents.conversations.services import reply_post
from tests.agents.channels.helpers import make_channel, run_turns
from tests.support.meta_server import APP_SECRET, signed
from workspaces.actors import SYSTEM


def connect(agent, server, **changes):
    return make_channel(agent, **server.channel_values(**changes))


def address_of(channel):
    return reverse(f"{channel.kind}-webhook", args=[channel.workspace_id])


def post(channel, payload, secret=APP_SECRET):
    """The webhook's status."""
    body, headers = signed(payload, secret)
    return (
        Client(enforce_csrf_checks=True)
        .post(address_of(channel), body, "application/json", headers=headers)
        .status_code
    )


def send_due():
    """Run the outbox in this thread."""
    for address in Address.objects.all():
        outbox.deliver(str(address.workspace_id), str(address.pk))


def answer_all():
    run_turns()
    send_due()


def staff_says(text):
    return reply_post(conversation=Conversation.objects.get(), text=text, actor=SYSTEM)


def texts():
    return list(Message.objects.values_list("text", flat=True))


def progress():
    return list(Send.objects.order_by("message__sequence", "part").values_list("progress", flat=True))
