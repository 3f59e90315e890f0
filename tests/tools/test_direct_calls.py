from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from tests.support.builders import make_contact, make_tool, run
from tests.support.endpoint import Reply, drip_body
from tests.tools.helpers import at_once, call_now, codes, error_of, make_credential, metadata_of
from tools.calls.log import end_overdue_calls
from tools.direct_calls import run_start, run_wait
from tools.models import Source, Tool, ToolCall
from tools.services import tool_draft
from tools.tasks import run_tool
from workspaces.actors import SYSTEM
from workspaces.scoping import across_workspaces


def start(tool, **values):
    values = {"workspace": tool.workspace, "arguments": "{}", "contact": None, "source": Source.TEST, **values}
    return run_start(tool=tool, **values)


def deliver(record):
    run_tool(str(record.workspace_id), str(record.pk))


def test_the_row_is_committed_before_the_request_leaves(workspace, worker, endpoint):
    def read_the_log(request):
        with across_workspaces():
            outcomes = list(ToolCall.objects.values_list("outcome", flat=True))
        connection.close()
        return Reply(outcomes)

    endpoint.handler = read_the_log
    tool = make_tool(workspace, endpoint.url(), maxCallsPerContactPerHour=5)
    assert run(tool).result == '["sending"]'


def test_a_task_delivered_again_and_at_once_sends_one_post(transactional_db, workspace, endpoint):
    endpoint.respond(status=503)
    record = start(make_tool(workspace, endpoint.url()))
    at_once(6, lambda: deliver(record))
    deliver(record)
    assert (ToolCall.objects.get().status_code, len(endpoint.requests)) == (503, 1)


def test_a_dripping_answer_times_out_through_the_worker(workspace, worker, endpoint):
    endpoint.handler = drip_body
    assert run(make_tool(workspace, endpoint.url(), timeoutMs=500)).result == "Request timed out after 500ms"


def test_a_run_that_waited_too_long_is_never_sent(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url())
    given_up, late = start(tool), start(tool)
    given_up.deadline = timezone.now() - timedelta(minutes=1)
    assert run_wait(given_up).outcome == "expired"
    ToolCall.objects.filter(pk=late.pk).update(deadline=timezone.now())
    deliver(given_up)
    deliver(late)
    assert (run_wait(late).outcome, endpoint.requests) == ("expired", [])


@pytest.mark.parametrize(("method", "outcome"), [("POST", "unknown"), ("GET", "internal_error")])
def test_a_call_whose_worker_died_is_ended_and_not_sent_again(workspace, endpoint, method, outcome):
    record = start(make_tool(workspace, endpoint.url(), method=method))
    ToolCall.objects.update(outcome="sending", sent=True, method=method)
    deliver(record)
    end_overdue_calls()
    assert ToolCall.objects.get().outcome == "sending"
    ToolCall.objects.update(deadline=timezone.now() - timedelta(minutes=1))
    end_overdue_calls()
    assert (ToolCall.objects.get().outcome, endpoint.requests) == (outcome, [])


def test_a_fault_of_ours_after_sending_is_an_unknown_outcome(workspace, endpoint, monkeypatch):
    monkeypatch.setattr("tools.calls.custom_http.result_of_response", lambda *args: 1 / 0)
    record = call_now(make_tool(workspace, endpoint.url()))
    assert (record.outcome, len(endpoint.requests)) == ("unknown", 1)
    assert error_of(record).startswith("The call was interrupted")


def test_an_unsaved_draft_runs_with_its_secrets_and_leaves_nothing(workspace, worker, endpoint):
    credential = make_credential(workspace, endpoint, "bearer", secret="clave")
    settings = {"endpointUrl": endpoint.url(), "headers": {"X-Key": "k"}, "credentialId": str(credential.pk)}
    values = {"name": "Ñ", "function_name": "f", "description": "Un borrador.", "settings": settings | {"sign": True}}
    draft = tool_draft(workspace=workspace, values=values, actor=SYSTEM)
    record = run_wait(start(draft, draft=True))
    [request] = endpoint.requests
    assert request.json == {"_metadata": metadata_of(draft)}
    assert (request.headers["X-Key"], request.headers["Authorization"]) == ("k", "Bearer clave")
    assert (record.outcome, record.draft, Tool.objects.count()) == ("success", None, 0)


def test_a_draft_of_a_saved_tool_uses_its_stored_token_and_does_not_change_it(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url("/v1"), headers={"X-Key": "clave"})
    values = {"settings": {"endpointUrl": endpoint.url("/v2"), "headers": {"X-Key": "********"}}}
    deliver(start(tool_draft(workspace=workspace, values=values, base=tool, actor=SYSTEM), draft=True))
    assert (endpoint.requests[0].target, endpoint.requests[0].headers["X-Key"]) == ("/v2", "clave")
    assert Tool.objects.get().settings["endpointUrl"] == tool.settings["endpointUrl"] == endpoint.url("/v1")


def test_a_run_stays_in_one_workspace(workspace, other_workspace, endpoint):
    tool = make_tool(workspace, endpoint.url())
    assert codes(start, tool, contact=make_contact(other_workspace)) == {"contact_id": "not_found"}
    assert codes(start, tool, workspace=other_workspace, draft=True) == {"tool_id": "not_found"}
