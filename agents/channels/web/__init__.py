"""The web chat. A visitor's browser reads the conversation itself, so there is nothing to send but a wake-up."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from agents.channels.models import Address, Channel, Send
from agents.channels.protocol import Event, Json, NoFile, Sender
from agents.channels.web import options
from workspaces.validation import Problems

FIELDS: tuple[str, ...] = options.NAMES
WINDOW: timedelta | None = None


def configure(channel: Channel, changes: Mapping[str, Any], problems: Problems) -> None:
    options.change_options(channel, changes, problems)


def parse(channel: Channel, payload: Any) -> list[Event]:
    return []


def parts(text: str, confirmation_id: UUID | None) -> list[Json]:
    return []


def send(send: Send) -> str:
    return ""


def staff_window(channel: Channel) -> timedelta | None:
    return None


def identify(channel: Channel, sender: Sender) -> Sender:
    return sender


def acknowledge(address: Address, remote_id: str) -> None:
    """The browser sees the open turn."""


def fetch_media(channel: Channel, reference: str, max_bytes: int) -> bytes:
    raise NoFile("unavailable", "")
