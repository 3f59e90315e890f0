"""Adding each call to its hourly rows exactly once: the rows and the mark move in one transaction."""

from collections import defaultdict
from datetime import datetime, timedelta
from itertools import product
from uuid import UUID

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from tools.models import ToolCall
from tools.stats.models import EVERY, NO_TOOL, HourlyCalls, RollupMark
from tools.stats.periods import hour_start
from tools.stats.tally import Tally, tally_calls
from workspaces.models import Workspace
from workspaces.scoping import across_workspaces

KEPT_FOR = timedelta(days=32)
# A call's row can be written, and ended, as late as the end of its turn.
SETTLES_IN = timedelta(minutes=10)
# Every zone's hours begin on a quarter hour, so a batch inside one never straddles them.
_BATCH_MINUTES = 15


def roll_up_batch() -> bool:
    """Count the next quarter hour that has calls. False when there is no more to do, or another worker is at it."""
    now = timezone.now()
    RollupMark.objects.get_or_create(pk=1, defaults={"until": now - KEPT_FOR})
    with across_workspaces(), transaction.atomic():
        mark = RollupMark.objects.select_for_update(skip_locked=True).first()
        if mark is None:
            return False
        # Not `Min`: the database would walk the whole log in order, in search of the first pending call.
        pending = ToolCall.objects.filter(duration_ms=None, created_at__gte=mark.until)
        settled = min([now - SETTLES_IN, *pending.values_list("created_at", flat=True)])
        if settled <= mark.until:
            return False
        waiting = ToolCall.objects.filter(created_at__gte=mark.until, created_at__lt=settled)
        start = waiting.aggregate(first=Min("created_at"))["first"]
        mark.until = min(_next_quarter(start), settled) if start else settled
        if start:
            _count(start, mark.until)
        mark.save()
        HourlyCalls.objects.filter(hour__lt=now - KEPT_FOR).delete()
        return mark.until < settled


def _next_quarter(moment: datetime) -> datetime:
    return moment.replace(second=0, microsecond=0) + timedelta(minutes=_BATCH_MINUTES - moment.minute % _BATCH_MINUTES)


def _count(start: datetime, end: datetime) -> None:
    calls = ToolCall.objects.filter(created_at__gte=start, created_at__lt=end)
    tallies: dict[tuple[UUID, UUID, UUID], Tally] = defaultdict(Tally)
    for (workspace_id, agent_id, tool_id), tally in tally_calls(calls, "workspace_id", "agent_id", "tool_id"):
        for agent, tool in product({EVERY, agent_id or EVERY}, (EVERY, tool_id or NO_TOOL)):
            tallies[workspace_id, agent, tool].add(tally)

    workspaces = Workspace.objects.only("time_zone").in_bulk({key[0] for key in tallies})
    hours = {pk: hour_start(start, workspace.zone) for pk, workspace in workspaces.items()}
    for row in HourlyCalls.objects.filter(hour__in=set(hours.values())):
        key = (row.workspace_id, row.agent_id, row.tool_id)
        if key in tallies and row.hour == hours.get(row.workspace_id):
            tallies[key].add(Tally(row.calls, row.failures, row.durations))
    HourlyCalls.objects.bulk_create(
        [
            HourlyCalls(workspace_id=workspace, agent_id=agent, tool_id=tool, hour=hours[workspace], **vars(tally))
            for (workspace, agent, tool), tally in tallies.items()
            if workspace in hours
        ],
        batch_size=500,
        update_conflicts=True,
        unique_fields=["workspace", "agent_id", "tool_id", "hour"],
        update_fields=["calls", "failures", "durations"],
    )
