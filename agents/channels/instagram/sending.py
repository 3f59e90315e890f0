"""Shaping and sending Instagram messages."""

from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from agents.channels.instagram.client import client
from agents.channels.meta.buttons import buttons_for
from agents.channels.meta.text import converted, split
from agents.channels.models import Address, Channel, Send
from agents.channels.protocol import Json, MaybeSent
from agents.conversations.models import Author

_DAY = timedelta(hours=24)
_MAX_BYTES = 1000

WINDOW: timedelta | None = _DAY


def staff_window(channel: Channel) -> timedelta | None:
    return timedelta(days=7) if channel.settings.get("humanAgent") else WINDOW


def parts(text: str, confirmation_id: UUID | None) -> list[Json]:
    # A question is no Markdown: its values must reach the customer as they will be sent.
    plain = text.strip() if confirmation_id else converted(text, {})
    messages: list[Json] = [{"text": part} for part in split(plain, _MAX_BYTES, lambda each: len(each.encode()))]
    if confirmation_id:
        messages[-1]["quick_replies"] = [
            {"content_type": "text", "title": title, "payload": key} for key, title in buttons_for(confirmation_id)
        ]
    return messages


def send(send: Send) -> str:
    address, body = send.address, {"message": send.content}
    is_late = address.last_wrote_at and address.last_wrote_at + _DAY <= timezone.now()
    tag = {"messaging_type": "MESSAGE_TAG", "tag": "HUMAN_AGENT"}
    if remote_id := _post(address, body | tag if is_late and send.message.author == Author.STAFF else body):
        return remote_id
    raise MaybeSent


def acknowledge(address: Address, remote_id: str) -> None:
    for action in ("mark_seen", "typing_on"):
        _post(address, {"sender_action": action})


def _post(address: Address, body: Json) -> str:
    body = {"recipient": {"id": address.key}, **body}
    return client(address.channel).post(address.channel.account_id, "messages", body=body)["message_id"].id
