import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from tests.support.endpoint import Reply
from tests.support.gohighlevel_server import GENERAL, LOCATION, SCOPES
from tests.support.stack import ROOT, Stack
from tests.tools.integrations.calls import BOOK, CHECK, ask, at_once, authorize
from tools.integrations.models import Connection
from tools.integrations.services import connection_update
from tools.integrations.status import connection_status

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def authorized(workspace, ghl, settings, actor):
    ghl.install(settings, oauth=True)
    changes = {"calendar_ids": [GENERAL], "allow_chat_booking": True}
    connection = connection_update(connection=authorize(workspace, ghl), changes=changes, actor=actor)
    ghl.endpoint.requests.clear()
    return connection


def expire(ghl, *, known=True):
    ghl.tokens.clear()
    if known:
        Connection.objects.update(token_expires_at=timezone.now())


def state(workspace):
    return connection_status(workspace=workspace, provider="gohighlevel_booking").state


@pytest.mark.parametrize("known", [True, False])
def test_twenty_calls_on_an_expired_token_refresh_once(authorized, ghl, known):
    expire(ghl, known=known)
    ghl.delays = {"token": 0.3}

    records = at_once([partial(ask, CHECK)] * 20)

    assert [record.outcome for record in records] == ["success"] * 20
    assert len(ghl.received("token")) == 1
    expire(ghl)
    assert ask(CHECK).outcome == "success"


def test_a_new_pair_is_kept_even_if_the_call_runs_out_of_time(authorized, ghl):
    expire(ghl)
    ghl.delays = {"token": 3}

    assert ask(CHECK, seconds=2).outcome == "timeout"
    assert ask(CHECK).outcome == "success"
    assert len(ghl.received("token")) == 1


def test_a_dead_workers_lease_runs_out(authorized, ghl):
    expire(ghl)
    Connection.objects.update(refreshing_until=timezone.now() + timedelta(seconds=0.3))

    assert ask(CHECK).outcome == "success"


def test_a_refresh_does_not_overwrite_a_reconnection(authorized, workspace, ghl):
    expire(ghl)
    reconnected = threading.Event()
    late = {"access_token": "late-token", "refresh_token": "late-refresh", "expires_in": 86399}
    ghl.fail("token", lambda request: reconnected.wait(10) and Reply(late))

    def reconnect():
        ghl.endpoint.wait_for(1)
        authorize(workspace, ghl)
        reconnected.set()

    record, _nothing = at_once([partial(ask, CHECK), reconnect])

    assert record.outcome == "success"
    assert Connection.objects.get().access_token.reveal() in ghl.tokens


def test_an_outage_while_refreshing_is_not_a_revocation(authorized, workspace, ghl):
    expire(ghl)
    ghl.fail("token", lambda request: Reply(request.body, 503))

    record = ask(CHECK)

    assert (record.outcome, state(workspace)) == ("http_error", "connected")
    assert ghl.CLIENT_SECRET not in str(vars(record))
    assert ask(CHECK).outcome == "success"


def test_a_revoked_grant_asks_for_reconnecting(authorized, workspace, ghl):
    ghl.uninstall()

    assert (ask(CHECK).outcome, state(workspace)) == ("credential_error", "needs_reconnect")
    authorize(workspace, ghl)
    assert (ask(CHECK).outcome, state(workspace)) == ("success", "connected")


def test_a_write_refused_for_an_expired_token_is_not_sent_again(authorized, ghl, ana):
    ghl.fail("create_appointment", Reply({"statusCode": 401, "message": "Invalid JWT"}, status=401))

    record = ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    assert (record.outcome, len(ghl.received("create_appointment")), len(ghl.received("token"))) == (
        "credential_error",
        1,
        1,
    )
    assert "make the same call again" in record.result
    assert json.loads(ask(BOOK, ana, startTime=ghl.at(2, "10:00")).result)["status"] == "booked"


def test_a_missing_scope_is_not_answered_with_a_refresh(authorized, workspace, ghl, ana):
    token = authorized.access_token.reveal()
    ghl.tokens[token] = (LOCATION, SCOPES - {"calendars/events.write"})

    record = ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    assert (record.outcome, ghl.received("token")) == ("credential_error", [])
    assert "lacks a permission" in record.result
    assert (ask(CHECK).outcome, state(workspace)) == ("success", "needs_reconnect")
    ghl.tokens[token] = (LOCATION, SCOPES)
    assert (ask(BOOK, ana, startTime=ghl.at(2, "10:00")).outcome, state(workspace)) == ("success", "connected")


def test_renewing_a_token_does_not_hide_its_missing_scope(authorized, workspace, ghl):
    Connection.objects.update(problem="scope_missing")
    expire(ghl)

    assert (ask(CHECK).outcome, state(workspace)) == ("success", "needs_reconnect")


def test_a_timeout_while_refreshing_is_not_a_revocation(authorized, workspace, ghl):
    expire(ghl)
    ghl.fail("token", Reply({"statusCode": 401, "message": "Command timed out"}, 401))

    assert (ask(CHECK).outcome, state(workspace)) == ("http_error", "connected")


def test_an_agencys_token_is_exchanged_for_the_locations_at_each_renewal(authorized, workspace, ghl):
    ghl.agency_install = True
    authorize(workspace, ghl)
    assert ask(CHECK).outcome == "success"
    expire(ghl)
    ghl.fail("location_token", Reply("", 503))

    assert [ask(CHECK).outcome for _each in range(2)] == ["http_error", "success"]
    assert (Connection.objects.get().account_id, state(workspace)) == (LOCATION, "connected")


_SCRIPT = """
import json, sys, time
from functools import partial
sys.path.insert(0, {root!r})
from django.utils import timezone
from tests.tools.integrations.calls import *
from tools.integrations.models import Connection
from tools.integrations.services import connection_update
from workspaces.scoping import in_workspace
workspace = Workspace.objects.get()
with in_workspace(workspace.pk):
    {code}
"""
_CONNECT = (
    "row = connection_authorize(workspace=workspace, provider='gohighlevel_booking', code={code!r}, redirect_uri='x', "
    "actor=SYSTEM); connection_update(connection=row, changes={changes!r}, actor=SYSTEM); "
    "Connection.objects.update(token_expires_at=timezone.now())"
)
# The first request is held until both processes have started.
_CALL = (
    "from tools.http_client import send; from tools.outbound import Request; "
    "send(Request('GET', {url!r}, {{}}), time.monotonic() + 120); "
    "print(json.dumps([record.outcome for record in at_once([partial(ask, CHECK)] * 10)]))"
)


@pytest.mark.stack
def test_twenty_calls_in_two_processes_refresh_once(ghl):
    with Stack(serve=False, workers=0, env=ghl.env(oauth=True)) as stack:

        def run(code):
            return stack.python(_SCRIPT.format(root=str(ROOT), code=code))

        stack.create_workspace()
        run(_CONNECT.format(code=ghl.issue_code("x"), changes={"calendar_ids": [GENERAL], "allow_chat_booking": True}))
        ghl.tokens.clear()
        ghl.endpoint.requests.clear()
        ghl.delays, both_started = {"token": 2}, threading.Barrier(2)
        ghl.fail("choose_location", lambda request: Reply(str(both_started.wait(120))), times=2)
        with ThreadPoolExecutor(2) as pool:
            printed = list(pool.map(run, [_CALL.format(url=f"{ghl.url}/v2/oauth/chooselocation")] * 2))

    assert [json.loads(text) for text in printed] == [["success"] * 10] * 2
    assert len(ghl.received("token")) == 1
