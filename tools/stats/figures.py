"""The overview's figures: the hourly rows, plus the calls that they do not hold yet. Needs the workspace's scope."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.db.models import Count, Q, QuerySet, Subquery, Sum

from tools.models import Outcome, ToolCall
from tools.models.call import UNCOUNTED_OUTCOMES
from tools.stats.models import EVERY, NO_TOOL, HourlyCalls, RollupMark
from tools.stats.tally import Tally, tally_calls


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    tally: Tally


def calls_by_period(
    edges: Sequence[datetime], *, agent_id: UUID | None = None, tool_id: UUID | None = None
) -> list[Period]:
    periods = [Period(start, end, Tally()) for start, end in pairwise(edges)]
    hourly = _hourly(edges, agent_id).filter(tool_id=tool_id or EVERY)
    rows, live_from = _with_mark(hourly.values("hour", "calls", "failures", "durations"), edges[0])
    for row in rows:
        periods[bisect_right(edges, row["hour"]) - 1].tally.add(Tally(row["calls"], row["failures"], row["durations"]))
    for period in periods:
        if period.end > live_from:
            live = _live(max(period.start, live_from), period.end, agent_id)
            for _key, tally in tally_calls(live.filter(tool_id=tool_id) if tool_id else live):
                period.tally.add(tally)
    return periods


def calls_by_tool(edges: Sequence[datetime], *, agent_id: UUID | None = None) -> dict[UUID | None, Tally]:
    """Counts without durations. Native and unknown functions are together under None."""
    hourly = _hourly(edges, agent_id).exclude(tool_id=EVERY).values("tool_id")
    rows, live_from = _with_mark(hourly.annotate(total=Sum("calls"), failing=Sum("failures")), edges[0])
    live = _live(live_from, edges[-1], agent_id).exclude(outcome__in=UNCOUNTED_OUTCOMES).values("tool_id")
    rows += live.annotate(total=Count("*"), failing=Count("outcome", filter=~Q(outcome=Outcome.SUCCESS)))
    tallies: dict[UUID | None, Tally] = defaultdict(Tally)
    for row in rows:
        tallies[None if row["tool_id"] == NO_TOOL else row["tool_id"]].add(Tally(row["total"], row["failing"]))
    return dict(tallies)


def _hourly(edges: Sequence[datetime], agent_id: UUID | None) -> QuerySet[HourlyCalls]:
    return HourlyCalls.objects.filter(agent_id=agent_id or EVERY, hour__gte=edges[0], hour__lt=edges[-1])


def _live(start: datetime, end: datetime, agent_id: UUID | None) -> QuerySet[ToolCall]:
    calls = ToolCall.objects.filter(created_at__gte=start, created_at__lt=end)
    return calls.filter(agent_id=agent_id) if agent_id else calls


def _with_mark(hourly: QuerySet[Any, Any], start: datetime) -> tuple[list[Any], datetime]:
    """The rows, and the moment from which calls are missing from them.

    Both come from one statement, or a batch committed between two would be counted twice or not at all.
    """
    marks = RollupMark.objects.values_list("until", flat=True)
    earlier_mark = marks.first() or start
    rows = list(hourly.annotate(mark=Subquery(marks)))
    return rows, max(start, rows[0]["mark"] if rows else earlier_mark)
