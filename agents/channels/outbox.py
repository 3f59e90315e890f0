"""What is to be sent to customers: in order for each of them, and at most once."""

import logging
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from celery import shared_task
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.channels.kinds import service_of
from agents.channels.limits import RETRY_WAITS, SEND_TIMEOUT
from agents.channels.models import Address, Channel, Progress, Send
from agents.channels.protocol import NOT_RENEWED, Json, MaybeSent, NotSent, Report, window_closed
from agents.conversations.models import Author, Message
from workspaces.background import wakeups
from workspaces.background.database import release_connection, retry_write
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces

logger = logging.getLogger(__name__)

_LEASE = 3 * SEND_TIMEOUT


def window_ends_at(address: Address, author: str = Author.STAFF) -> datetime | None:
    """Until when `author` may write freely. None for a channel that has no such window."""
    service = service_of(address.channel)
    window = service.staff_window(address.channel) if author == Author.STAFF else service.WINDOW
    if window is None:
        return None
    return address.last_wrote_at + window if address.last_wrote_at else address.created_at


def window_is_open(address: Address, author: str = Author.STAFF) -> bool:
    return (ends_at := window_ends_at(address, author)) is None or timezone.now() < ends_at


def queue(address: Address, message: Message, parts: Sequence[Json], *, is_template: bool = False) -> None:
    """Belongs in the transaction that stores the message."""
    shared = {"address": address, "message": message, "is_template": is_template, "due_at": timezone.now()}
    Send.objects.bulk_create(
        Send(workspace_id=address.workspace_id, part=index, content=content, **shared)
        for index, content in enumerate(parts)
    )
    if parts:
        enqueue(deliver, address.workspace_id, address.pk)


@workspace_task(name="channels.deliver", queue="chat")
def deliver(address_id: UUID) -> None:
    while send := _claim_next(address_id):
        release_connection()
        _settle(send, _attempt(send))


@shared_task(name="channels.deliver_due", queue="background")
def deliver_due() -> None:
    """Wake every address with a retry that is due, a task that the queue lost, or a send whose worker died."""
    with across_workspaces():
        due = set(Send.objects.filter(due_at__lte=timezone.now()).values_list("workspace", "address"))
    for workspace_id, address_id in due:
        enqueue(deliver, workspace_id, address_id)


def note_report(channel: Channel, report: Report) -> None:
    """Reports come late, twice and out of order, and may beat the answer to the send itself."""
    named = Q(pk__in=[report.send_id]) | Q(remote_id__in=[report.remote_id] if report.remote_id else [])
    earlier = Progress.values[: Progress.values.index(report.progress)]
    changes = {"progress": report.progress, "error_code": report.error_code, "error": report.error, "due_at": None}
    sends = Send.objects.filter(named, address__channel=channel, progress__in=earlier)
    for send in sends.select_related("address", "message"):
        sends.update(**changes, **({"remote_id": report.remote_id} if report.remote_id else {}))
        if report.progress == Progress.FAILED:
            _rest_of(send).update(**changes)
        if report.covers_earlier and send.sent_at:
            send.address.sends.filter(progress=Progress.SENT, sent_at__lt=send.sent_at).update(**changes)
        transaction.on_commit(partial(wakeups.announce, send.message.conversation_id))
        if report.needs_admin:
            Channel.objects.filter(pk=channel.pk).update(problem=report.error)


def give_up_restored_sends() -> int:
    """What waited in a backup has probably gone out since."""
    with across_workspaces():
        return Send.objects.filter(due_at__isnull=False).update(progress=Progress.UNKNOWN, due_at=None)


def _claim_next(address_id: UUID) -> Send | None:
    claimed: Send | None = None

    @transaction.atomic
    def write() -> Send | None:
        nonlocal claimed
        # The attempt before may have been committed with its acknowledgement lost. Nobody else would ever send it.
        if not (claimed and _as_claimed(claimed).update(due_at=timezone.now() + _LEASE)):
            claimed = _claim_first(address_id)
        return claimed

    return retry_write(write)


def _as_claimed(send: Send) -> QuerySet[Send]:
    return Send.objects.filter(pk=send.pk, progress=Progress.SENDING, sent_at=send.sent_at)


def _claim_first(address_id: UUID) -> Send | None:
    """The address's first send, if it is due. While one is out, or waits to be retried, the rest wait behind it."""
    addresses = Address.objects.filter(pk=address_id).select_related("channel")
    if (address := addresses.select_for_update(no_key=True, of=["self"]).first()) is None:
        return None
    now, open_sends = timezone.now(), address.sends.filter(due_at__isnull=False)
    open_sends.filter(progress=Progress.SENDING, due_at__lte=now).update(progress=Progress.UNKNOWN, due_at=None)
    in_order = open_sends.select_related("message").order_by("message__sequence", "part")
    send = in_order.select_for_update(no_key=True, of=["self"]).first()
    if send is None or send.due_at is None or send.due_at > now:
        return None
    send.progress, send.due_at, send.sent_at, send.attempts = Progress.SENDING, now + _LEASE, now, send.attempts + 1
    send.save(update_fields=["progress", "due_at", "sent_at", "attempts"])
    return send


def _attempt(send: Send) -> dict[str, Any]:
    """The changes to the send."""
    channel = send.address.channel
    try:
        if not (send.is_template or window_is_open(send.address, send.message.author)):
            raise window_closed()
        return {"progress": Progress.SENT, "remote_id": service_of(channel).send(send), "error_code": "", "error": ""}
    except NotSent as refusal:
        changes = {"progress": Progress.FAILED, "error_code": refusal.code, "error": refusal.reason}
        if refusal.needs_admin:
            Channel.objects.filter(pk=channel.pk, secrets=channel.secrets).update(problem=refusal.reason)
        if refusal.retry and send.attempts <= len(RETRY_WAITS):
            return changes | {"progress": Progress.PENDING, "due_at": timezone.now() + RETRY_WAITS[send.attempts - 1]}
        return changes
    except MaybeSent:
        return {"progress": Progress.UNKNOWN}
    except Exception:
        logger.exception("Send %s failed unexpectedly.", send.pk)
        return {"progress": Progress.UNKNOWN}


def _rest_of(send: Send) -> QuerySet[Send]:
    """These fail with it: the end of a message misleads without its start, and a question's buttons are at its end."""
    return Send.objects.filter(message=send.message_id, part__gt=send.part, progress=Progress.PENDING)


def _settle(send: Send, changes: dict[str, Any]) -> None:
    # A report may have got here first, and it knows better.
    unsettled = Send.objects.filter(pk=send.pk, progress__in=[Progress.SENDING, Progress.UNKNOWN])

    @transaction.atomic
    def write() -> None:
        if unsettled.update(**{"due_at": None, **changes}) and changes["progress"] == Progress.FAILED:
            _rest_of(send).update(due_at=None, **changes)

    retry_write(write)
    wakeups.announce(send.message.conversation_id)
    if changes["progress"] == Progress.PENDING:
        enqueue(deliver, send.workspace_id, send.address_id, at=changes["due_at"])
    elif changes["progress"] == Progress.SENT and send.address.channel.problem not in ("", NOT_RENEWED):
        Channel.objects.filter(pk=send.address.channel_id).update(problem="")
