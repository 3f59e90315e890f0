from uuid import uuid4

import pytest
from django.template.loader import render_to_string

from tests.support.call_rows import ago, log_call
from tools.stats.health import health_by_tool

pytestmark = pytest.mark.both_databases


def history(workspace, newest_first):
    tool_id = uuid4()
    rows = [
        log_call(workspace, "success" if mark == "." else "timeout", ago(minutes=age), tool_id=tool_id)
        for age, mark in enumerate(newest_first)
    ]
    return tool_id, rows


@pytest.mark.parametrize(
    ("newest_first", "calls", "failures", "mostly_fails", "badge"),
    [
        ("..", 2, 0, False, "Sin fallos recientes"),
        ("xx", 2, 2, False, "2 fallos de 2"),
        ("xxx", 3, 3, True, "Falla: 3 de las últimas 3"),
        ("xxx...", 6, 3, False, "3 fallos de 6"),
        ("..xxxxx", 7, 5, True, "Falla: 5"),
        ("...xxxxx", 8, 5, False, "5 fallos de 8"),
        ("x" + "." * 19 + "x" * 30, 20, 1, False, "1 fallo de 20"),
    ],
)
def test_health_judges_the_latest_calls(workspace, newest_first, calls, failures, mostly_fails, badge):
    tool_id, rows = history(workspace, newest_first)

    health = health_by_tool([tool_id])[tool_id]

    assert (health.calls, health.failures, health.mostly_fails) == (calls, failures, mostly_fails)
    assert health.last_failure_id == next((row.pk for row in rows if row.failed), None)
    assert badge in render_to_string("log/health.html", {"health": health})


def test_probar_pending_old_and_foreign_calls_do_not_count(workspace, other_workspace):
    tool_id = uuid4()
    log_call(workspace, "timeout", tool_id=tool_id, source="test")
    log_call(workspace, "sending", tool_id=tool_id)
    log_call(workspace, "timeout", ago(days=8), tool_id=tool_id)
    log_call(other_workspace, "timeout", tool_id=tool_id)

    assert health_by_tool([tool_id]) == health_by_tool([]) == {}


def test_hundreds_of_tools_take_three_queries(workspace, django_assert_num_queries):
    (good, _), (bad, _) = history(workspace, "."), history(workspace, "xxx")

    with django_assert_num_queries(3):
        found = health_by_tool([good, bad, *(uuid4() for _ in range(600))])

    assert {tool_id: health.mostly_fails for tool_id, health in found.items()} == {good: False, bad: True}
