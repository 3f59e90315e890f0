"""What Studio says of a connection when the service times out, or its token is revoked or lacks a scope."""

from urllib.parse import parse_qsl, urlsplit

import pytest
from django.urls import reverse

from agents.diagnostics.checks import diagnose
from tests.support.builders import make_agent
from tests.support.endpoint import Reply
from tests.support.gohighlevel_server import GENERAL, LOCATION, OTHER_LOCATION, SCOPES
from tests.support.pages import url
from tests.tools.integrations.calls import BOOK, CHECK, SEARCH, ask
from tools.integrations.gohighlevel import client
from tools.integrations.models import Connection
from tools.integrations.services import connection_create

GHL = "gohighlevel_booking"
TIMED_OUT = Reply({"statusCode": 401, "message": "Command timed out"}, 401)


def problem():
    return Connection.objects.get().problem


@pytest.mark.parametrize(("times", "outcome"), [(1, "success"), (2, "http_error")])
def test_a_read_that_gohighlevel_timed_out_is_tried_again(clinic, ghl, monkeypatch, times, outcome):
    monkeypatch.setattr(client, "_BUSY_PAUSE_SECONDS", 0)
    ghl.fail("free_slots", TIMED_OUT, times=times)

    assert (ask(CHECK).outcome, len(ghl.received("free_slots")), problem()) == (outcome, 2, "")


def test_a_write_that_gohighlevel_timed_out_is_unknown(clinic, ghl, ana):
    ghl.fail("create_appointment", TIMED_OUT, carried_out=True)

    record = ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    assert (record.outcome, len(ghl.received("create_appointment")), problem()) == ("unknown", 1, "")


def test_a_missing_write_scope_stays_until_the_token_changes(workspace, clinic, ghl, ana, studio, actor):
    ghl.tokens[ghl.TOKEN] = (LOCATION, SCOPES - {"calendars/events.write"})
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    page = studio.post(url(workspace, "integration-test", GHL), follow=True).text

    assert ("Hay que reconectar" in page, "no comprueba el permiso" in page) == (True, True)
    connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor)
    assert problem() == "scope_missing"
    connection_create(workspace=workspace, values=ghl.connection_values(access_token=ghl.issue_token()), actor=actor)
    assert problem() == ""


def test_a_search_that_works_clears_a_stores_missing_scope(shop):
    Connection.objects.update(problem="scope_missing")
    assert (ask(SEARCH, query="luna").outcome, problem()) == ("success", "")


def test_every_page_says_to_reconnect_after_a_revocation(workspace, clinic, ghl, studio):
    agent = make_agent(workspace)
    ghl.uninstall()

    choices = {"calendar_ids": GENERAL, "allow_chat_booking": "on"}
    saved = studio.post(url(workspace, "integration-booking"), choices, follow=True)

    [notice] = saved.context["messages"]
    [found] = [each for each in diagnose(agent) if each.code == "integration_problem"]
    assert "Vuelve a conectar" in notice.message
    assert "Vuelve a conectar" in found.message
    assert studio.get(url(workspace, "agent-tools", agent.pk)).text.count("Hay que reconectar") == 4


@pytest.mark.parametrize(
    ("typed", "said"), [("", "escribe el ID"), ("locAjena", "no dio acceso"), (OTHER_LOCATION, "Clínica Sur")]
)
def test_an_agency_with_several_locations_names_the_one_to_connect(workspace, ghl, studio, settings, typed, said):
    ghl.install(settings, oauth=True)
    ghl.agency_install, ghl.approved_locations = True, [LOCATION, OTHER_LOCATION]
    leaving = studio.post(url(workspace, "integration-authorize", GHL), {"agency_location": typed})
    query = dict(parse_qsl(urlsplit(leaving.url).query))

    answer = {"code": ghl.issue_code(query["redirect_uri"]), "state": query["state"]}

    assert said in studio.get(reverse("connect-callback"), answer, follow=True).text
    assert Connection.objects.count() == (typed == OTHER_LOCATION)
