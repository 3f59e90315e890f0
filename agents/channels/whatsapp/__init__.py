"""WhatsApp's Cloud API."""

from datetime import timedelta

from agents.channels.models import Channel
from agents.channels.protocol import Sender
from agents.channels.whatsapp.account import FIELDS, configure
from agents.channels.whatsapp.events import parse
from agents.channels.whatsapp.media import fetch_media
from agents.channels.whatsapp.sending import acknowledge, parts, send

__all__ = [
    "FIELDS",
    "WINDOW",
    "acknowledge",
    "configure",
    "fetch_media",
    "identify",
    "parse",
    "parts",
    "send",
    "staff_window",
]

WINDOW: timedelta | None = timedelta(hours=24)


def staff_window(channel: Channel) -> timedelta | None:
    return WINDOW


def identify(channel: Channel, sender: Sender) -> Sender:
    """A webhook already says all that WhatsApp tells."""
    return sender
