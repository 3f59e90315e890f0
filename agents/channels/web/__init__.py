"""The web chat. A visitor's browser reads the conversation itself, so there is nothing to send but a wake-up."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from uuid import UUID

from agents.channels.models import Channel, Send
from agents.channels.protocol import Event, Json
from workspaces.validation import Problems

FIELDS: tuple[str, ...] = ()
WINDOW: timedelta | None = None


def configure(channel: Channel, changes: Mapping[str, Any], problems: Problems) -> None:
    """It has no settings of its own."""


def parse(channel: Channel, payload: Any) -> list[Event]:
    return []


def parts(text: str, confirmation_id: UUID | None) -> list[Json]:
    return []


def send(send: Send) -> str:
    return ""
