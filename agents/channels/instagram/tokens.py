"""Renewing the token, which lasts 60 days and can be renewed from its second day until it expires."""

from datetime import datetime, timedelta
from uuid import UUID

from celery import shared_task
from django.db import transaction
from django.utils import timezone

from agents.channels.instagram.client import client
from agents.channels.meta.credentials import secrets_of
from agents.channels.models import Channel, Kind
from agents.channels.protocol import NOT_RENEWED, Json, MaybeSent, NotSent
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.encryption import Secret
from workspaces.scoping import across_workspaces

_FIRST_AFTER = timedelta(hours=25)
_EVERY = timedelta(days=7)
_AGAIN_AFTER = timedelta(hours=6)
_WARN_AFTER = timedelta(days=30)


def first_renewal() -> Json:
    """The settings for a token that was just pasted, whose age is unknown."""
    return _schedule(_FIRST_AFTER)


@shared_task(name="channels.renew_due_tokens", queue="background")
def renew_due_tokens() -> None:
    with across_workspaces():
        due = list(filter(_is_due, Channel.objects.filter(kind=Kind.INSTAGRAM)))
    for channel in due:
        enqueue(renew_token, channel.workspace_id, channel.pk)


@workspace_task(name="channels.renew_token", queue="background")
def renew_token(channel_id: UUID) -> None:
    if (channel := _claim(channel_id)) is None:
        return
    # An admin may paste another token meanwhile.
    unchanged = Channel.objects.filter(pk=channel_id, secrets=channel.secrets)
    try:
        graph = client(channel)
        query = {"grant_type": "ig_refresh_token", "access_token": graph.token}
        token = graph.request("GET", ("refresh_access_token",), query)["access_token"].text
    except (NotSent, MaybeSent) as failure:
        if isinstance(failure, NotSent) and failure.needs_admin:
            unchanged.update(problem=failure.reason)
            return
        token = ""
    if token:
        with transaction.atomic():
            for current in unchanged.select_for_update(no_key=True):
                secrets = Secret.seal(secrets_of(current) | {"access_token": token})
                unchanged.update(secrets=secrets, settings=current.settings | _schedule(_EVERY), problem="")
    elif datetime.fromisoformat(channel.settings["tokenSince"]) < timezone.now() - _WARN_AFTER:
        unchanged.update(problem=NOT_RENEWED)


@transaction.atomic
def _claim(channel_id: UUID) -> Channel | None:
    """Sets the next try first, so that two schedulers renew once."""
    channel = Channel.objects.filter(pk=channel_id).select_for_update(no_key=True).first()
    if channel is None or not _is_due(channel):
        return None
    channel.settings["renewTokenAt"] = (timezone.now() + _AGAIN_AFTER).isoformat()
    channel.save(update_fields=["settings"])
    return channel


def _is_due(channel: Channel) -> bool:
    due_at = channel.settings.get("renewTokenAt")
    return bool(due_at) and datetime.fromisoformat(due_at) <= timezone.now()


def _schedule(wait: timedelta) -> Json:
    now = timezone.now()
    return {"tokenSince": now.isoformat(), "renewTokenAt": (now + wait).isoformat()}
