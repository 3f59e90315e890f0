"""Sending notices, one at a time to each destination, with the signature and the retries of property actions."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import shared_task
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from studio.operations.alerts.wording import body_for, email_for, with_status
from studio.operations.mail import Mailed, has_mail_server, mail_once
from tools.actions.limits import ATTEMPT_LEASE, MAX_ATTEMPTS
from tools.actions.models import AttemptOutcome
from tools.actions.outbox import NOT_WORTH_RETRYING, retry_time
from tools.actions.posting import Webhook, post_signed
from workspaces.alerts.models import AlertDestination, AlertNotice, Event, NoticeStatus
from workspaces.background.database import retry_write
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.scoping import across_workspaces

# A mail server is waited for at each step of the exchange.
_LEASE = 2 * ATTEMPT_LEASE
_IN_FLIGHT = (NoticeStatus.SENDING, NoticeStatus.UNKNOWN)
_DELIVERED = {"status": NoticeStatus.DELIVERED, "error": ""}

_Changes = dict[str, Any]


@workspace_task(name="alerts.deliver", queue="background")
def deliver(destination_id: UUID) -> None:
    while notice := _claim_next(destination_id):
        _settle(notice, _mail(notice) if notice.destination.email else _post(notice))


@shared_task(name="alerts.deliver_due", queue="background")
def deliver_due() -> None:
    """Wake every destination with a retry that is due, a task that the queue lost, or a notice whose worker died."""
    with across_workspaces():
        due = set(AlertNotice.objects.filter(due_at__lte=timezone.now()).values_list("workspace", "destination"))
    for workspace_id, destination_id in due:
        enqueue(deliver, workspace_id, destination_id)


def give_up_restored_emails() -> int:
    """What waited in a backup has probably gone out since. A webhook's receiver can tell a repeat by its id."""
    with across_workspaces():
        waiting = AlertNotice.objects.filter(due_at__isnull=False, destination__url="")
        return waiting.update(status=NoticeStatus.UNKNOWN, due_at=None)


@transaction.atomic
def _claim_next(destination_id: UUID) -> AlertNotice | None:
    """The oldest that is due. It waits behind an earlier one about the same cause, so an end follows its start."""
    destination = AlertDestination.objects.select_for_update(no_key=True).filter(pk=destination_id).first()
    if destination is None:
        return None
    now, unsent = timezone.now(), destination.notices.filter(due_at__isnull=False)
    for lost in unsent.filter(status__in=_IN_FLIGHT, due_at__lte=now):
        changes = _failure(lost, str(AttemptOutcome.INTERRUPTED.label)) if lost.status == NoticeStatus.SENDING else {}
        _held(lost).filter(status=lost.status).update(**{"due_at": None, **changes})
    if unsent.filter(status__in=_IN_FLIGHT).exists():
        return None
    held_up = set()
    for notice in unsent.select_related("alert", "workspace").order_by("created_at"):
        cause = notice.alert and (notice.alert.kind, notice.alert.subject)
        if notice.due_at and notice.due_at <= now and cause not in held_up:
            notice.status, notice.due_at, notice.tried_at = NoticeStatus.SENDING, now + _LEASE, now
            notice.attempts += 1
            notice.save(update_fields=["status", "due_at", "tried_at", "attempts"])
            return notice
        held_up.add(cause)
    return None


def _post(notice: AlertNotice) -> _Changes:
    destination = notice.destination
    posted = post_signed(Webhook(destination.url, notice.webhook_id, body_for(notice), destination))
    if posted.outcome == AttemptOutcome.SUCCESS:
        return _DELIVERED
    error = with_status(posted.outcome.label, posted.status_code)
    return _failure(notice, error, retry=posted.outcome not in NOT_WORTH_RETRYING, asked_wait=posted.asked_wait)


def _mail(notice: AlertNotice) -> _Changes:
    if not has_mail_server():
        return _failure(notice, _("Esta instalación no tiene un servidor de correo"), retry=False)
    unsure = {"status": NoticeStatus.UNKNOWN, "error": ""}
    mailed = mail_once(email_for(notice), settle=lambda: _held(notice).update(**unsure), what=f"Notice {notice.pk}")
    if mailed is Mailed.REFUSED:
        return _failure(notice, _("El servidor de correo rechazó el mensaje"))
    if mailed is Mailed.NOT_OFFERED:
        return _failure(notice, _("No se pudo usar el servidor de correo"))
    return _DELIVERED if mailed is Mailed.TAKEN else unsure


def _failure(notice: AlertNotice, error: str, *, retry: bool = True, asked_wait: timedelta = timedelta(0)) -> _Changes:
    # Whoever sends a trial is waiting to see how it went.
    if retry and notice.event != Event.TRIAL and notice.attempts < MAX_ATTEMPTS:
        return {"status": NoticeStatus.PENDING, "error": error, "due_at": retry_time(notice.attempts, asked_wait)}
    return {"status": NoticeStatus.FAILED, "error": error}


def _settle(notice: AlertNotice, changes: _Changes) -> None:
    # A worker that outlived its lease no longer steers the notice, unless it knows that it arrived.
    row = AlertNotice.objects.filter(pk=notice.pk) if changes is _DELIVERED else _held(notice)
    retry_write(lambda: row.update(**{"due_at": None, **changes}))


def _held(notice: AlertNotice) -> QuerySet[AlertNotice]:
    return AlertNotice.objects.filter(pk=notice.pk, status__in=_IN_FLIGHT, attempts=notice.attempts)
