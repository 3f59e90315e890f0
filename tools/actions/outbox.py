"""How a delivery moves from pending to its end.

Every step first locks the delivery's action. That makes the count of attempts in flight exact across workers,
starts no attempt after the action is switched off, and keeps deletions from deadlocking with each other.
A contact's save adds deliveries without that lock, so it never waits for them.
"""

import random
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tools.actions.limits import ATTEMPT_LEASE, MAX_ATTEMPTS, MAX_SENDING_PER_ACTION, RETRY_WAITS
from tools.actions.models import Attempt, AttemptOutcome, Delivery, DeliveryStatus, PropertyAction
from tools.rules.urls import origin_of

NOT_WORTH_RETRYING = (AttemptOutcome.BLOCKED, AttemptOutcome.GONE)
# Deliveries that failed together should not all come back together.
_JITTER = 0.1
_BATCH = 500


@transaction.atomic
def claim_next(action_id: UUID) -> tuple[PropertyAction, Attempt] | None:
    """Start an attempt at the action's longest-due delivery, if one may be sent now."""
    action = _lock_action(action_id)
    if action is None:
        return None
    _give_up_lost_attempts(action)
    if not action.enabled:
        cancel_pending(action)
        return None
    delivery = next_due(action.pk)
    if delivery is None:
        return None
    number = delivery.attempt_count + 1
    unclaimed = Delivery.objects.filter(pk=delivery.pk, status=DeliveryStatus.PENDING, attempt_count=number - 1)
    if not unclaimed.update(status=DeliveryStatus.SENDING, due_at=timezone.now() + ATTEMPT_LEASE, attempt_count=number):
        return None
    attempt = Attempt.objects.create(
        workspace_id=action.workspace_id, delivery=delivery, number=number, host=origin_of(action.url)
    )
    return action, attempt


def next_due(action_id: UUID) -> Delivery | None:
    busy_contacts = list(_unfinished(action_id, DeliveryStatus.SENDING).values_list("contact_id", flat=True))
    if len(busy_contacts) >= MAX_SENDING_PER_ACTION:
        return None
    due = _unfinished(action_id, DeliveryStatus.PENDING).filter(due_at__lte=timezone.now())
    # One at a time for each contact, so that two quick changes arrive in order.
    return due.exclude(contact_id__in=busy_contacts).order_by("due_at").first()


@transaction.atomic
def finish(attempt: Attempt, asked_wait: timedelta = timedelta(0)) -> None:
    """Save the attempt's result and decide what follows. The action or the contact may have gone meanwhile."""
    if action := _lock_action(attempt.delivery.action_id):
        _settle(action, attempt, asked_wait)


def cancel_pending(action: PropertyAction) -> bool:
    """Cancel a batch of a locked action's pending deliveries. Returns whether more may be left."""
    pending = _unfinished(action.pk, DeliveryStatus.PENDING)
    ids = list(pending.order_by("due_at").values_list("pk", flat=True)[:_BATCH])
    Delivery.objects.filter(pk__in=ids).update(status=DeliveryStatus.CANCELLED, due_at=None)
    return len(ids) == _BATCH


def finish_cancelling(action_id: UUID) -> None:
    """If the action is switched off, cancel all that is pending, a transaction for each batch."""
    more_are_left = True
    while more_are_left:
        with transaction.atomic():
            action = _lock_action(action_id)
            more_are_left = action is not None and not action.enabled and cancel_pending(action)


def delete_deliveries_before(cutoff: datetime) -> int:
    """Delete the current workspace's ended deliveries made before `cutoff`, and return how many."""
    old = Delivery.objects.filter(created_at__lt=cutoff, due_at=None)
    count = 0
    while action_id := old.values_list("action_id", flat=True).order_by("created_at").first():
        with transaction.atomic():
            _lock_action(action_id)
            ids = list(old.filter(action=action_id).values_list("pk", flat=True)[:_BATCH])
            Delivery.objects.filter(pk__in=ids).only("pk").delete()
        count += len(ids)
    return count


def retry_time(tries: int, asked_wait: timedelta) -> datetime:
    return timezone.now() + max(RETRY_WAITS[tries - 1], asked_wait) * random.uniform(1, 1 + _JITTER)


def _lock_action(action_id: UUID) -> PropertyAction | None:
    return PropertyAction.objects.select_for_update(no_key=True).filter(pk=action_id).first()


def _unfinished(action_id: UUID, status: DeliveryStatus) -> QuerySet[Delivery]:
    return Delivery.objects.filter(action=action_id, status=status, due_at__isnull=False)


def _give_up_lost_attempts(action: PropertyAction) -> None:
    lost = _unfinished(action.pk, DeliveryStatus.SENDING).filter(due_at__lte=timezone.now())
    for attempt in Attempt.objects.filter(delivery__in=lost, outcome=AttemptOutcome.SENDING).select_related("delivery"):
        attempt.outcome = AttemptOutcome.INTERRUPTED
        _settle(action, attempt, timedelta(0))


def _settle(action: PropertyAction, attempt: Attempt, asked_wait: timedelta) -> None:
    status, due_at = _what_follows(action, attempt, asked_wait)
    # A worker that outlived its lease still tells how its attempt went, but no longer steers the delivery.
    held = Delivery.objects.filter(pk=attempt.delivery_id, status=DeliveryStatus.SENDING, attempt_count=attempt.number)
    held.update(status=status, due_at=due_at)
    Attempt.objects.filter(pk=attempt.pk).update(
        outcome=attempt.outcome,
        status_code=attempt.status_code,
        location=attempt.location,
        response=attempt.response,
        duration_ms=attempt.duration_ms,
    )


def _what_follows(
    action: PropertyAction, attempt: Attempt, asked_wait: timedelta
) -> tuple[DeliveryStatus, datetime | None]:
    tries = attempt.number - attempt.delivery.attempts_before_resend
    if attempt.outcome == AttemptOutcome.SUCCESS:
        return DeliveryStatus.DELIVERED, None
    if attempt.outcome in NOT_WORTH_RETRYING or tries >= MAX_ATTEMPTS:
        return DeliveryStatus.FAILED, None
    if not action.enabled:
        return DeliveryStatus.CANCELLED, None
    return DeliveryStatus.PENDING, retry_time(tries, asked_wait)
