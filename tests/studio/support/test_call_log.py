import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from studio.support import calls
from tests.studio.support.pages import log_call, url
from tools.models import ToolCall
from workspaces.scoping import across_workspaces

pytestmark = pytest.mark.both_databases


def listed(client, **query):
    return list(client.get(url(ToolCall), query).context["cl"].result_list)


def test_a_workspace_shows_its_latest_failures(support, workspace, other_workspace):
    failures = [log_call(workspace, outcome=outcome) for outcome in ("timeout", "http_error", "blocked") * 4]
    log_call(workspace), log_call(workspace, outcome="queued"), log_call(other_workspace, outcome="timeout")
    page = support.get(url(workspace))
    assert page.context["failures"] == failures[::-1][:10]
    assert list(support.get(page.context["failures_url"]).context["cl"].result_list) == failures[::-1]


def test_only_filters_without_an_index_stop_at_the_latest_calls(support, workspace, tool, monkeypatch):
    monkeypatch.setattr(calls, "MAX_SCANNED_CALLS", 2)
    old = log_call(workspace, outcome="timeout", function_name="vieja", tool_id=tool.pk)
    recent = [log_call(workspace), log_call(workspace)]
    assert listed(support, outcome="timeout") == listed(support, q="vieja") == []
    assert listed(support, outcome="success") == recent[::-1]
    assert listed(support, workspace=workspace.pk, outcome="timeout") == [old]
    assert listed(support, workspace=workspace.pk, q="vieja") == [old]
    assert listed(support, q=tool.pk, outcome="failed") == listed(support, q=old.pk) == [old]
    assert listed(support, outcome="\x00") == []


def test_the_list_names_no_other_workspace_and_its_queries_do_not_grow(support, workspace, other_workspace):
    def count_queries():
        with CaptureQueriesContext(connection) as queries, across_workspaces():
            assert other_workspace.name not in support.get(url(ToolCall)).text
        assert not any("response_body" in query["sql"] for query in queries)
        return len(queries)

    log_call(workspace)
    few = count_queries()
    for _ in range(10):
        log_call(workspace)
    assert count_queries() == few
