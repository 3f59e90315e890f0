"""Meta's webhook. An app has one address for all its numbers, so a workspace has one for each kind of channel."""

import hmac
from datetime import timedelta
from uuid import UUID

from django.db.models import F, Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.channels.meta.credentials import secrets_of
from agents.channels.models import Channel

_NOTE_EVERY = timedelta(minutes=1)


def verify_token(workspace_id: UUID, kind: str) -> str:
    """It only lets Meta's dashboard save the address. The signature is what lets a message in."""
    return salted_hmac("channels.verify_token", f"{workspace_id}:{kind}", algorithm="sha256").hexdigest()[:32]


def channels_signed_for(kind: str, body: bytes, signature: str) -> list[Channel]:
    """The open workspace's channels whose app signed this body. It notes on each that a webhook came or was refused."""
    channels = list(Channel.objects.filter(kind=kind).select_related("agent", "workspace"))
    signed = [channel for channel in channels if _is_signed(channel, body, signature)]
    refused = [each for each in channels if each not in signed and f'"{each.account_id}"'.encode() in body]
    if signature and not (signed or refused):
        # The dashboard's test names no real number.
        refused = channels
    _note(signed, "last_webhook_at", "last_refusal_at")
    _note(refused, "last_refusal_at", "last_webhook_at")
    return signed


def _is_signed(channel: Channel, body: bytes, signature: str) -> bool:
    secrets = secrets_of(channel)
    keys = filter(None, (secrets.get("app_secret"), secrets.get("meta_app_secret")))
    expected = (f"sha256={hmac.new(key.encode(), body, 'sha256').hexdigest()}" for key in keys)
    return any(hmac.compare_digest(each.encode(), signature.encode(errors="replace")) for each in expected)


def _note(channels: list[Channel], field: str, opposite: str) -> None:
    """Seldom, so that a busy channel's webhooks do not queue for its row."""
    now = timezone.now()
    outdated = Q(**{field: None}) | Q(**{f"{field}__lt": now - _NOTE_EVERY}) | Q(**{f"{field}__lt": F(opposite)})
    Channel.objects.filter(outdated, pk__in=[channel.pk for channel in channels]).update(**{field: now})
