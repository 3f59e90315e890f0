"""Counting conversations, turns, handovers and calls as they happen, so that deleting them changes no figure."""

from collections import Counter
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.usage.models import Activity, Kind
from agents.usage.sums import add_to
from tools.models import Outcome, ToolCall
from tools.models.call import UNCOUNTED_OUTCOMES
from workspaces.background.database import retry_write
from workspaces.models import Workspace
from workspaces.scoping import across_workspaces, in_workspace

BATCH_ROWS = 500
# Longer than an insert is tried again, which would count twice if its first copy had been folded.
_SETTLES_IN = timedelta(minutes=1)
_KEY = ("agent_id", "is_test", "kind", "function_name")


def count(kind: Kind, *, workspace_id: UUID, agent_id: UUID | None, is_test: bool, at: datetime) -> None:
    """Belongs in the transaction of what it counts."""
    Activity(workspace_id=workspace_id, agent_id=agent_id, is_test=is_test, created_at=at, kind=kind, times=1).save()


def count_call(record: ToolCall) -> None:
    if record.outcome in UNCOUNTED_OUTCOMES:
        return
    succeeded = record.outcome == Outcome.SUCCESS
    is_confirmed = succeeded and record.confirmation_id is not None
    wrote = is_confirmed or (succeeded and record.sent and record.writes)
    shared: dict[str, Any] = {"workspace_id": record.workspace_id, "agent_id": record.agent_id, "times": 1}
    row = partial(Activity, is_test=record.is_test, created_at=record.created_at, **shared)
    rows = [row(kind=Kind.CALL)]
    if not succeeded:
        rows.append(row(kind=Kind.FAILED_CALL))
    if wrote:
        rows.append(row(kind=Kind.WRITE, function_name=record.function_name))
    if is_confirmed:
        rows.append(row(kind=Kind.CONFIRMED_WRITE, function_name=record.function_name))
    with in_workspace(record.workspace_id):
        retry_write(partial(Activity.objects.bulk_create, rows, ignore_conflicts=True))


def fold_batch() -> bool:
    """Replace the oldest events by their days' sums. Whether more may be left."""
    with across_workspaces(), transaction.atomic():
        settled = Activity.objects.filter(day=None, created_at__lt=timezone.now() - _SETTLES_IN)
        events = list(settled.order_by("created_at").select_for_update(skip_locked=True)[:BATCH_ROWS])
        workspaces = Workspace.objects.in_bulk({event.workspace_id for event in events})
        sums: Counter[tuple[Any, ...]] = Counter()
        for event in events:
            day = event.created_at.astimezone(workspaces[event.workspace_id].zone).date()
            sums[event.workspace_id, day, *(getattr(event, name) for name in _KEY)] += event.times
        # In one order, so that two workers cannot wait for each other.
        for (workspace_id, *key), times in sorted(sums.items(), key=str):
            add_to(Activity, workspace_id, dict(zip(("day", *_KEY), key, strict=True)), {"times": times})
        Activity.objects.filter(pk__in=[event.pk for event in events]).delete()
    return len(events) == BATCH_ROWS
