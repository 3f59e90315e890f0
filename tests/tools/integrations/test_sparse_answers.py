"""A service that sends no more than its documents promise."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.endpoint import Reply, hang_up
from tests.support.gohighlevel_server import GENERAL
from tests.tools.integrations.calls import BOOK, CANCEL, CHECK, RESCHEDULE, ask, authorize
from tools.integrations.gohighlevel import agenda
from tools.integrations.models import Connection
from tools.integrations.services import connection_create, connection_update


@pytest.mark.parametrize(
    "names", [{"calendarId"}, {"startTime", "endTime"}, {"contactId"}, {"appointmentStatus"}, {"events"}]
)
def test_a_contacts_list_may_lack_any_optional_field(clinic, ghl, ana, names):
    ghl.as_reported, ghl.seats = False, 5
    ghl.left_out = {
        "list_appointments": names,
        "list_calendars": {"isActive", "slotDuration"},
        "upsert_contact": {"new"},
    }

    answers = [
        ask(BOOK, ana, startTime=ghl.at(2, "10:00")),
        ask(BOOK, ana, startTime=ghl.at(2, "10:00")),
        ask(RESCHEDULE, ana, newStartTime=ghl.at(3, "10:00")),
        ask(CANCEL, ana),
        ask(BOOK, ana, startTime=ghl.at(3, "10:00")),
    ]

    expected = ["booked", "already_booked", "rescheduled", "cancelled", "booked"]
    assert [record.answer["status"] for record in answers] == expected


def test_an_unanswered_booking_is_found_without_its_date_added(clinic, ghl, ana, monkeypatch):
    monkeypatch.setattr(agenda, "SETTLING_TIME", timedelta(0))
    ghl.left_out = {"get_appointment": {"dateAdded"}}
    ghl.fail("create_appointment", hang_up, carried_out=True)
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    assert ask(BOOK, ana, startTime=ghl.at(2, "11:00")).answer["status"] == "earlier_booking_found"


def test_a_location_with_no_zone_uses_the_workspaces_and_trusts_no_bare_time(workspace, ghl, ana, actor):
    ghl.time_zone, ghl.left_out = "Asia/Tokyo", {"get_location": {"timezone", "name"}}
    appointment = ghl.add_appointment(ghl.add_contact(phone=ana.whatsapp_number), ghl.at(4, "10:00"))
    connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor)

    answer = ask(RESCHEDULE, ana).answer

    assert answer["timeZone"] == workspace.time_zone
    assert answer["appointments"][0]["startTime"] == appointment["startTime"].astimezone(workspace.zone).isoformat()


@pytest.mark.django_db(transaction=True)
def test_a_token_answer_may_lack_its_lifetime_scope_or_a_new_refresh_token(workspace, ghl, settings, actor):
    ghl.install(settings, oauth=True)
    ghl.left_out = {"token": {"expires_in", "scope"}}
    changes = {"calendar_ids": [GENERAL], "allow_chat_booking": True}
    before = connection_update(connection=authorize(workspace, ghl), changes=changes, actor=actor)
    ghl.left_out = {"token": {"refresh_token"}}
    Connection.objects.update(token_expires_at=timezone.now())

    assert ask(CHECK).outcome == "success"
    assert Connection.objects.get().refresh_token.reveal() == before.refresh_token.reveal()


@pytest.mark.parametrize(("clock", "is_taken"), [("10:00", True), ("11:00", False)])
def test_a_refusal_in_other_words_is_a_taken_slot_if_the_calendar_says_so(clinic, ghl, ana, beto, clock, is_taken):
    ask(BOOK, beto, startTime=ghl.at(2, "10:00"))
    ghl.fail("create_appointment", Reply({"statusCode": 400, "message": "Bad Request"}, 400))

    answer = ask(BOOK, ana, startTime=ghl.at(2, clock)).answer

    assert ("nearbyFreeSlots" in answer, "Bad Request" in answer["error"]) == (is_taken, not is_taken)
