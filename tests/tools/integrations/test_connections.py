import pytest
from django.core.exceptions import ValidationError
from django.db import connection as database

from agents.functions import load_functions
from tests.support.builders import make_agent
from tests.support.endpoint import Reply, hang_up
from tests.support.gohighlevel_server import DENTAL, GENERAL, LOCATION, OTHER_LOCATION, PRIVATE, SCOPES
from tests.support.tiendanube_server import STORE
from tests.tools.integrations.calls import BOOK, CANCEL, CHECK, RESCHEDULE, SEARCH, authorize, codes
from tools.integrations.models import Connection
from tools.integrations.natives import PROVIDER_OF_FUNCTION, native_functions
from tools.integrations.services import (
    connection_authorize,
    connection_create,
    connection_delete,
    connection_test,
    connection_update,
)
from tools.integrations.status import connection_status
from tools.rules.names import NATIVE_FUNCTION_NAMES
from workspaces.actors import SYSTEM
from workspaces.scoping import in_workspace

GHL = "gohighlevel_booking"


def connect(workspace, **values):
    return connection_create(workspace=workspace, values=values, actor=SYSTEM)


def step(workspace):
    return connection_status(workspace=workspace, provider=GHL).pending_step


def test_agents_get_the_tools_only_once_booking_is_allowed(workspace, ghl, actor):
    agent = make_agent(workspace)
    assert step(workspace) == "connect"
    connection = connect(workspace, provider=GHL, location_id=LOCATION, access_token=ghl.TOKEN)
    assert (step(workspace), load_functions(agent)) == ("choose_calendars", {})
    connection_update(connection=connection, changes={"calendar_ids": [GENERAL]}, actor=actor)
    assert (step(workspace), load_functions(agent)) == ("allow_chat_booking", {})

    connection_update(connection=connection, changes={"allow_chat_booking": True}, actor=actor)

    assert step(workspace) is None
    for each in (agent, make_agent(workspace, name="Nuevo")):
        assert list(load_functions(each)) == [CHECK, BOOK, CANCEL, RESCHEDULE]
    connection_delete(connection=connection, actor=actor)
    assert load_functions(agent) == {}


def test_native_functions_take_one_query_and_stay_in_their_workspace(
    clinic, shop, other_workspace, django_assert_num_queries
):
    with django_assert_num_queries(1):
        providers = {function.function_name: function.provider for function in native_functions()}

    assert providers == PROVIDER_OF_FUNCTION
    assert (set(providers), providers[SEARCH]) == (NATIVE_FUNCTION_NAMES, "tiendanube")
    with in_workspace(other_workspace.pk):
        assert native_functions() == []


def test_tokens_are_stored_encrypted(clinic, ghl):
    with database.cursor() as cursor:
        cursor.execute("SELECT * FROM integrations_connection")
        assert ghl.TOKEN not in str(cursor.fetchall())
    assert Connection.objects.get().access_token.reveal() == ghl.TOKEN


def test_values_are_taken_as_people_paste_them(workspace, ghl, store):
    address = f" https://app.example.com/v2/location/{LOCATION}/dashboard?tab=1\n"

    clinic = connect(workspace, provider=GHL, location_id=address, access_token=f' "Bearer {ghl.TOKEN}"\r\n')

    assert (clinic.account_id, clinic.account_name) == (LOCATION, "Clínica Norte")
    assert connect(workspace, **store.connection_values(store_id=STORE)).account_name == "Aurora"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"access_token": "pit-wrong"}, {"access_token": "token_rejected"}),
        ({"access_token": "********"}, {"access_token": "invalid"}),
        ({"access_token": "two\nlines"}, {"access_token": "invalid"}),
        ({"access_token": None, "location_id": "../x"}, {"access_token": "required", "location_id": "invalid"}),
        ({"location_id": OTHER_LOCATION}, {"location_id": "account_not_found"}),
        ({"calendar_ids": ["calBorrador"]}, {"calendar_ids": "not_found"}),
        ({"calendar_ids": []}, {"calendar_ids": "required"}),
        ({"allow_chat_booking": "yes"}, {"allow_chat_booking": "invalid"}),
        ({"store_id": "1"}, {"store_id": "unknown"}),
        ({"provider": ["shopify"]}, {"provider": "invalid_choice"}),
    ],
)
def test_a_refused_connection_leaves_the_working_one(workspace, clinic, ghl, changes, expected):
    with pytest.raises(ValidationError) as caught:
        connect(workspace, **ghl.connection_values(**changes))

    assert codes(caught) == expected
    kept = Connection.objects.get()
    assert (kept.access_token, kept.calendar_ids) == (clinic.access_token, [GENERAL])


@pytest.mark.parametrize(
    ("fault", "code"), [(Reply("", 503), "unavailable"), (Reply("<html>"), "unavailable"), (hang_up, "unreachable")]
)
def test_a_token_that_could_not_be_checked_is_not_kept(workspace, store, fault, code):
    store.fail("get_store", fault, times=2)

    with pytest.raises(ValidationError) as caught:
        connect(workspace, **store.connection_values())

    assert (codes(caught), Connection.objects.count()) == ({"__all__": code}, 0)


def test_the_same_location_keeps_its_choices_and_another_does_not(workspace, clinic, ghl):
    same = connect(workspace, provider=GHL, location_id=LOCATION, access_token=ghl.issue_token())
    other = connect(workspace, provider=GHL, location_id=OTHER_LOCATION, access_token=ghl.issue_token(OTHER_LOCATION))

    assert (same.pk, same.calendar_ids, same.allow_chat_booking) == (clinic.pk, [GENERAL], True)
    assert (other.calendar_ids, other.allow_chat_booking, Connection.objects.get()) == ([], False, other)


def test_an_only_calendar_needs_no_choosing(workspace, ghl):
    del ghl.calendars[DENTAL], ghl.calendars[PRIVATE]

    connect(workspace, provider=GHL, location_id=LOCATION, access_token=ghl.TOKEN, allow_chat_booking=True)

    assert step(workspace) is None


@pytest.mark.parametrize(
    ("choices", "calendars", "pending"),
    [
        ({}, [], "choose_calendars"),
        ({"allow_chat_booking": False}, [], "choose_calendars"),
        ({"calendar_ids": [DENTAL]}, [DENTAL], "allow_chat_booking"),
        ({"allow_chat_booking": True}, [GENERAL, DENTAL, PRIVATE], None),
    ],
)
def test_each_booking_choice_is_optional_when_connecting(workspace, ghl, choices, calendars, pending):
    connection = connect(workspace, provider=GHL, location_id=LOCATION, access_token=ghl.TOKEN, **choices)

    assert (connection.calendar_ids, step(workspace)) == (calendars, pending)


def test_testing_reads_the_account_again_and_records_a_failure(workspace, clinic, ghl, actor):
    ghl.time_zone, ghl.calendars[GENERAL]["isActive"] = "America/Lima", False
    assert connection_test(connection=clinic, actor=actor).details["timeZone"] == "America/Lima"
    assert (step(workspace), native_functions()) == ("choose_calendars", [])

    ghl.uninstall()
    with pytest.raises(ValidationError, match="rechazó el token"):
        connection_test(connection=clinic, actor=actor)
    assert step(workspace) == "reconnect"


def test_a_grant_with_too_few_scopes_is_refused(workspace, ghl, settings):
    ghl.install(settings, oauth=True)
    with pytest.raises(ValidationError, match="permisos"):
        authorize(workspace, ghl, scopes=SCOPES - {"contacts.write"})


def test_tienda_nubes_refusal_inside_a_200_is_a_refusal(workspace, store, settings):
    store.install(settings, oauth=True)

    with pytest.raises(ValidationError) as caught:
        connection_authorize(workspace=workspace, provider="tiendanube", code="old", redirect_uri="", actor=SYSTEM)

    assert codes(caught) == {"__all__": "code_rejected"}
