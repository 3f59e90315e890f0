import json

import pytest
from django.utils import timezone

from tests.support.builders import make_contact, make_tool
from tests.support.endpoint import Reply, hang_up
from tests.tools.helpers import call_now, change, error_of
from tools.calls.log import end_abandoned
from tools.models import Source, ToolCall
from tools.stats.health import health_by_tool

ANA = "ana@example.com"
NOT_FOUND = '{"status":"error","error":"Endpoint returned 404: not found"}'
HERS = {"email": ANA, "total": 1}
HIS = {"email": "beto@example.com", "total": 2}


@pytest.fixture
def ana(workspace):
    return make_contact(workspace, email=ANA, whatsapp_number="+5491123456789")


@pytest.fixture
def checked(workspace, endpoint):
    check = {"path": "orders[*].email", "equals": "{{contact.email}}"}
    return make_tool(workspace, endpoint.url(), readOnly=True, ownerCheck=check, errorWhen="errors")


@pytest.mark.parametrize(
    ("rule", "body", "error"),
    [
        ("errors", {"errors": [{"message": "THROTTLED"}], "data": None}, '[{"message":"THROTTLED"}]'),
        ("error", {"ok": False, "error": "not_in_channel"}, "not_in_channel"),
        ("ok == `false`", {"ok": False}, '{"ok":false}'),
        ("error", "<html>TypeError</html>", "<html>TypeError</html>"),
        ("error", '{"error":"\\u0063lave-secreta"}', "********"),
        ("[errors, data.*.userErrors]", {"data": {"crear": {"userErrors": []}}}, None),
        ("[a, b, c, d]", {"a": 0, "b": "", "c": {}, "d": False}, None),
        ("error", "", None),
    ],
)
def test_an_error_inside_a_2xx_is_a_failure(workspace, endpoint, rule, body, error):
    endpoint.respond(body)
    record = call_now(make_tool(workspace, endpoint.url(), errorWhen=rule, headers={"X-Key": "clave-secreta"}))
    if error is None:
        assert record.outcome == "success"
    else:
        assert (record.outcome, error_of(record)) == ("api_error", f"Endpoint returned 200: {error}")


def test_an_error_rule_that_cannot_be_applied_is_no_success(workspace, endpoint):
    assert call_now(make_tool(workspace, endpoint.url(), errorWhen="length(errors)")).outcome == "filter_error"


def test_the_customers_own_records_pass_and_are_filtered_afterwards(checked, endpoint, ana):
    endpoint.respond({"orders": [HERS, {"email": " Ana@Example.com", "total": 3}]})
    assert call_now(change(checked, responseFilter="orders[*].total"), contact=ana).result == "[1,3]"


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply({"orders": [HIS]}), "not_owner"),
        (Reply({"orders": [HERS, HIS]}), "not_owner"),
        (Reply({"orders": [HERS, {"total": 2}]}), "not_owner"),
        (Reply({"orders": [HERS, {"email": ""}, None]}), "not_owner"),
        (Reply({"orders": [{"email": {"is": ANA}}]}), "not_owner"),
        (Reply({"orders": [{"email": "mari" + ANA}]}), "not_owner"),
        (Reply({"orders": []}), "not_owner"),
        (Reply(HIS), "not_owner"),
        (Reply(status=204), "not_owner"),
        (Reply(json.dumps({"orders": [HERS]}) + " " * 1024 * 1024 + "beto"), "not_owner"),
        (Reply("<html>beto</html>"), "api_error"),
        (Reply({"errors": ["beto's order"], "orders": [HIS]}), "api_error"),
        (Reply({"orders": [HERS]}, 404), "http_error"),
        (Reply(HIS, 403), "http_error"),
        (Reply(HIS, 422), "http_error"),
        (Reply(HIS, 302, {"Location": "/beto"}), "http_error"),
    ],
)
def test_anything_else_is_the_same_not_found(checked, endpoint, ana, reply, outcome):
    endpoint.handler = lambda request: reply
    for tool in (checked, change(checked, responseFilter="length(orders[0].total)")):
        record = call_now(tool, contact=ana)
        assert (record.result, record.outcome) == (NOT_FOUND, outcome)


@pytest.mark.parametrize(
    "path", ["orders[].people[].email", "orders[*].people[0].email", "orders[?total].people[*].email"]
)
def test_a_record_without_an_owner_is_not_skipped_at_any_depth(checked, endpoint, ana, path):
    tool = change(checked, ownerCheck={"path": path, "equals": "{{contact.email}}"})
    hers = {"total": 1, "people": [HERS]}
    for others, outcome in [([], "success"), ([{"total": 2}], "not_owner"), ([hers | {"people": []}], "not_owner")]:
        endpoint.respond({"orders": [hers, *others]})
        assert call_now(tool, contact=ana).outcome == outcome


def test_a_redirect_is_checked_at_its_end_and_one_that_fails_tells_nothing(checked, endpoint, ana):
    tool = change(checked, followRedirects=True)
    for ending in (lambda request: Reply({"orders": [HIS]}), hang_up):
        moved = Reply(status=303, headers={"Location": "/final"})
        endpoint.handler = lambda request, end=ending, moved=moved: end(request) if request.path == "/final" else moved
        assert call_now(tool, contact=ana).result == NOT_FOUND


def test_an_outage_is_told_without_its_body(checked, endpoint, ana):
    endpoint.respond(HIS, 503)
    assert error_of(call_now(checked, contact=ana)) == "Endpoint returned 503: the service is not available"


def test_only_a_test_keeps_the_other_customers_record(checked, endpoint, ana):
    endpoint.respond({"orders": [HIS]})
    assert call_now(checked, contact=ana, source=Source.CHAT).response_text == ""
    assert "beto" in call_now(checked, contact=ana, source=Source.TEST).response_text


def test_without_the_contacts_value_nothing_is_sent(checked, endpoint, workspace):
    assert call_now(checked, contact=make_contact(workspace)).outcome == "missing_contact_data"
    assert not endpoint.requests


def test_a_phone_matches_as_an_identity(checked, endpoint, ana):
    tool = change(checked, ownerCheck={"path": "phone", "equals": "{{contact.whatsappNumber}}"})
    for phone, outcome in [("+54 11 2345-6789", "success"), (5491123456789, "success"), ("2345-6789", "not_owner")]:
        endpoint.respond({"phone": phone})
        assert call_now(tool, contact=ana).outcome == outcome


def test_expected_statuses_reach_the_model_but_not_the_tools_health(checked, endpoint, ana):
    for reply in (Reply("no", 404), Reply({"orders": []}), Reply({"errors": [1]}), Reply("no", 500)):
        endpoint.handler = lambda request, reply=reply: reply
        call_now(checked, contact=ana)
    assert health_by_tool([checked.pk])[checked.pk].failures == 4

    tool = change(checked, expectedStatuses=[404], ownerCheck=None)
    endpoint.respond("no", 404)
    assert error_of(call_now(tool)) == "Endpoint returned 404: no"
    assert health_by_tool([tool.pk])[tool.pk].failures == 2


@pytest.mark.parametrize(
    ("read_only", "lost", "interrupted"), [(True, "connection_error", "internal_error"), (False, "unknown", "unknown")]
)
def test_a_post_that_only_reads_is_lost_as_a_get_is(workspace, endpoint, read_only, lost, interrupted):
    endpoint.handler = hang_up
    record = call_now(make_tool(workspace, endpoint.url(), readOnly=read_only))
    assert record.outcome == lost
    assert ("Idempotency-Key" in endpoint.requests[0].headers) is not read_only

    ToolCall.objects.update(outcome="sending", duration_ms=None, deadline=timezone.now())
    end_abandoned(ToolCall.objects.get())
    assert ToolCall.objects.get().outcome == interrupted


def test_a_post_that_only_reads_is_sent_again_when_a_reused_connection_was_dead(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), readOnly=True)
    call_now(tool)
    endpoint.handler = lambda request: hang_up(request) if len(endpoint.requests) == 2 else Reply("ok")
    assert (call_now(tool).result, len(endpoint.requests)) == ("ok", 3)
