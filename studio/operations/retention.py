"""Deleting what is older than a workspace's retention period."""

import time
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from celery import shared_task
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agents.checks.models import SavedTestRun
from agents.conversations.models import Conversation, Message, Turn
from agents.usage.models import ModelRequest
from tools.actions.outbox import delete_deliveries_before
from tools.integrations.retention import expired_bookings_and_customers
from tools.models import ToolCall
from workspaces.alerts.services import KEPT_FOR, expired_alerts
from workspaces.models import Workspace
from workspaces.scoping import across_workspaces, in_workspace

BATCH_ROWS = 500
_SECONDS_PER_RUN = 45


@shared_task(name="conversations.enforce_retention", queue="background")
def enforce_retention() -> None:
    """Workspaces take turns, a batch each, so that one's backlog does not keep another's data alive."""
    stop_at = time.monotonic() + _SECONDS_PER_RUN
    with across_workspaces():
        for rows in expired_alerts(timezone.now() - KEPT_FOR):
            _delete_batch(rows)
    unfinished = list(Workspace.objects.exclude(retention_days=None).values_list("pk", flat=True))
    while unfinished and time.monotonic() < stop_at:
        unfinished = [workspace_id for workspace_id in unfinished if _delete_some(workspace_id)]


def _delete_some(workspace_id: UUID) -> bool:
    """Whether more may be left. The period is read anew, so lengthening it stops a deletion under way."""
    days = Workspace.objects.filter(pk=workspace_id).values_list("retention_days", flat=True).first()
    if days is None:
        return False
    cutoff = timezone.now() - timedelta(days=days)
    with in_workspace(workspace_id):
        if any(_delete_batch(rows) == BATCH_ROWS for rows in _expired(cutoff)):
            return True
        delete_deliveries_before(cutoff)
    return False


def _expired(cutoff: datetime) -> list[QuerySet[Any]]:
    # A call stays as long as its turn: the model would be told that a call without a row was never sent.
    in_a_turn = Exists(Turn.objects.filter(pk=OuterRef("turn_id")))
    has_turns = Exists(Turn.objects.filter(conversation=OuterRef("pk")))
    has_messages = Exists(Message.objects.filter(conversation=OuterRef("pk")))
    return [
        Turn.objects.filter(finished_at__lt=cutoff),
        Message.objects.filter(turn=None, created_at__lt=cutoff),
        ToolCall.objects.filter(~in_a_turn, created_at__lt=cutoff).exclude(duration_ms=None),
        ModelRequest.objects.filter(~in_a_turn, created_at__lt=cutoff),
        Conversation.objects.filter(~has_turns, ~has_messages, last_message_at__lt=cutoff),
        # A saved test stays until someone deletes it, as a contact does.
        SavedTestRun.objects.filter(finished_at__lt=cutoff),
        *expired_bookings_and_customers(cutoff),
        *expired_alerts(cutoff),
    ]


@transaction.atomic
def _delete_batch(rows: QuerySet[Any]) -> int:
    # Locked, so that a conversation is not deleted just as it receives a message.
    ids = list(rows.select_for_update(skip_locked=True).values_list("pk", flat=True)[:BATCH_ROWS])
    rows.model.objects.filter(pk__in=ids).only("pk").delete()
    return len(ids)
