from collections import Counter
from datetime import timedelta

from django.utils import timezone

from tests.support.builders import make_contact, make_tool
from tests.tools.helpers import at_once, call_now, error_of
from tools.models import ToolCall


def test_the_limit_is_per_contact_tool_and_hour_and_counts_what_was_sent(workspace, endpoint):
    tool, other = (make_tool(workspace, endpoint.url(), function_name=n, maxCallsPerContactPerHour=2) for n in "ab")
    ana, luis = make_contact(workspace), make_contact(workspace)
    endpoint.respond(status=500)
    outcomes = [call_now(tool, arguments, ana).outcome for arguments in ("[]", "{}", "{}", "{}")]
    assert outcomes == ["invalid_arguments", "http_error", "http_error", "rate_limited"]
    assert error_of(call_now(tool, {}, ana)).endswith("limit of 2 calls per hour")
    assert call_now(tool, {}, luis).sent
    assert call_now(other, {}, ana).sent
    assert [call_now(tool).sent for _ in range(3)] == [True, True, False]
    ToolCall.objects.update(created_at=timezone.now() - timedelta(minutes=61))
    assert call_now(tool, {}, ana).sent


def test_the_limit_is_exact_for_calls_at_the_same_time(transactional_db, workspace, endpoint):
    tool, contact = make_tool(workspace, endpoint.url(), maxCallsPerContactPerHour=3), make_contact(workspace)
    assert Counter(at_once(24, lambda: call_now(tool, {}, contact).outcome)) == {"success": 3, "rate_limited": 21}
    assert len(endpoint.requests) == 3
