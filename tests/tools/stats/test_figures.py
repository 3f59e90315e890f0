import math
import random
import threading
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.call_rows import ago, log_call
from tools.models import ToolCall
from tools.stats.figures import calls_by_period, calls_by_tool
from tools.stats.models import HourlyCalls, RollupMark
from tools.stats.periods import day_edges, hour_edges
from tools.stats.rollup import roll_up_batch
from tools.stats.tasks import roll_up

pytestmark = pytest.mark.both_databases


@pytest.fixture
def clock(monkeypatch):
    return lambda moment: monkeypatch.setattr(timezone, "now", lambda: moment)


def total(workspace, **scope):
    return sum(period.tally.calls for period in calls_by_period(day_edges(30, timezone.now(), workspace.zone), **scope))


@pytest.mark.parametrize(
    ("zone", "now"),
    [
        ("Asia/Kathmandu", "2026-06-10T12:07Z"),
        ("America/St_Johns", "2026-11-01T20:00Z"),
        ("America/Santiago", "2026-09-06T20:00Z"),
        ("Europe/Madrid", "2026-10-25T12:00Z"),
    ],
)
def test_figures_match_the_calls_before_during_and_after_rolling_up(workspace, other_workspace, clock, zone, now):
    now, draw = datetime.fromisoformat(now), random.Random(1)
    clock(now)
    workspace.time_zone = zone
    workspace.save()
    agent, tool = uuid4(), uuid4()
    log_call(other_workspace, at=now - timedelta(hours=1), agent_id=agent, tool_id=tool)
    calls = [
        log_call(
            workspace,
            draw.choice(["success", "success", "timeout"]),
            now - timedelta(hours=50 * draw.random() ** 2),
            agent_id=draw.choice([agent, None]),
            tool_id=draw.choice([tool, None]),
            sent=draw.random() < 0.9,
            duration_ms=int(draw.lognormvariate(5, 2)),
        )
        for _ in range(250)
    ]

    def check():
        for scope in ({}, {"agent_id": agent}, {"tool_id": tool}, {"agent_id": agent, "tool_id": tool}):
            mine = [call for call in calls if all(getattr(call, name) == pk for name, pk in scope.items())]
            for edges in (hour_edges(24, now, workspace.zone), day_edges(7, now, workspace.zone)):
                for period in calls_by_period(edges, **scope):
                    within = [call for call in mine if period.start <= call.created_at < period.end]
                    tally, times = period.tally, sorted(call.duration_ms for call in within if call.sent)
                    assert (tally.calls, tally.failures) == (len(within), sum(call.failed for call in within))
                    for estimate, share in ((tally.p50, 50), (tally.p95, 95)):
                        exact = times[math.ceil(len(times) * share / 100) - 1] if times else None
                        assert estimate == exact or abs(estimate - exact) <= 0.05 * exact + 1
        by_tool = calls_by_tool(day_edges(7, now, workspace.zone), agent_id=agent)
        for tool_id in (tool, None):
            mine = [call for call in calls if (call.agent_id, call.tool_id) == (agent, tool_id)]
            assert (by_tool[tool_id].calls, by_tool[tool_id].failures) == (len(mine), sum(call.failed for call in mine))

    check()
    for _ in range(30):
        assert roll_up_batch()
    check()
    roll_up()
    roll_up()
    assert RollupMark.objects.get().until == now - timedelta(minutes=10)
    ToolCall.objects.filter(created_at__lt=RollupMark.objects.get().until).delete()
    check()


@pytest.mark.parametrize(
    ("zone", "day", "starts", "hours"),
    [
        ("Asia/Kolkata", "2026-06-10", "2026-06-09T18:30Z", 24),
        ("Europe/Madrid", "2026-10-25", "2026-10-24T22:00Z", 25),
        ("America/Santiago", "2026-09-06", "2026-09-06T04:00Z", 23),
    ],
)
def test_a_day_is_the_workspaces_own(zone, day, starts, hours):
    noon = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC)

    start, end = day_edges(1, noon, ZoneInfo(zone))

    assert (start, end - start) == (datetime.fromisoformat(starts), timedelta(hours=hours))
    edges = hour_edges(24, noon, ZoneInfo(zone))
    assert {later - earlier for earlier, later in pairwise(edges)} == {timedelta(hours=1)}
    assert start in edges


def test_a_call_that_ends_or_is_written_late_is_counted_once(workspace):
    slow = log_call(workspace, "sending", ago(minutes=40))
    log_call(workspace, at=ago(minutes=30))
    roll_up()
    assert total(workspace) == 1

    ToolCall.objects.filter(pk=slow.pk).update(outcome="unknown", duration_ms=9000)
    roll_up()
    log_call(workspace, at=ago(minutes=5))
    roll_up()

    assert total(workspace) == 3


def test_old_hours_are_dropped(workspace, clock):
    log_call(workspace, at=ago(hours=2))
    roll_up()
    assert HourlyCalls.objects.exists()

    clock(ago(days=-33))
    roll_up()

    assert not HourlyCalls.objects.exists()


def test_the_total_holds_while_several_workers_roll_up(transactional_db, workspace):
    for age in range(120):
        log_call(workspace, at=ago(minutes=7 * age))

    def work():
        roll_up()
        connection.close()

    workers = [threading.Thread(target=work) for _ in range(3)]
    for worker in workers:
        worker.start()
    seen = set()
    while any(worker.is_alive() for worker in workers):
        seen.add(total(workspace))

    assert RollupMark.objects.get().until > ago(minutes=12)
    assert seen | {total(workspace)} == {120}
