from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from tests.support.endpoint import Reply, hang, hang_up
from tests.support.gohighlevel_server import DENTAL, GENERAL, PRIVATE
from tests.tools.integrations import calls
from tests.tools.integrations.calls import BOOK, CANCEL, CHECK, RESCHEDULE, ask, at_once
from tools.integrations.gohighlevel import agenda, client
from tools.integrations.models import Booking
from tools.integrations.natives import native_functions
from tools.integrations.services import connection_update

pytestmark = pytest.mark.usefixtures("clinic")


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(agenda, "SETTLING_TIME", timedelta(0))
    monkeypatch.setattr(client, "_BUSY_PAUSE_SECONDS", 0)


@pytest.mark.parametrize("as_reported", [True, False])
def test_a_customer_books_moves_and_cancels(ghl, ana, as_reported):
    ghl.as_reported = as_reported
    day = ghl.at(3, "")[:10]
    [offered] = ask(CHECK, ana, startDate=day, endDate=day).answer["days"]
    assert (offered["freeSlots"][0], len(offered["freeSlots"])) == (f"{day}T09:00:00-05:00", 16)

    assert ask(BOOK, ana, startTime=offered["freeSlots"][0], notes="Control").answer["status"] == "booked"
    [appointment] = ghl.booked
    assert (appointment["title"], appointment["description"]) == ("Ana Muñoz", "Control")

    moved = ask(RESCHEDULE, ana, newStartTime=f"{day} 15:00").answer
    assert (moved["status"], moved["startTime"]) == ("rescheduled", f"{day}T15:00:00-05:00")
    assert [appointment[key].strftime("%H:%M") for key in ("startTime", "endTime")] == ["20:00", "20:30"]

    assert ask(CANCEL, ana).answer["status"] == "cancelled"
    assert appointment["appointmentStatus"] == "cancelled"
    assert ask(CANCEL, ana).answer["status"] == "no_appointments"
    assert ask(BOOK, ana, startTime=f"{day}T15:00").answer["status"] == "booked"


def test_the_log_row_names_the_write_and_hides_the_token(ghl, ana):
    record = ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    assert (record.method, record.url) == ("POST", f"{ghl.url}/calendars/events/appointments")
    assert (record.sent, record.status_code, record.tool_id) == (True, 201, None)
    assert record.request_headers["Authorization"] == "********"
    assert ghl.TOKEN not in str(vars(record))


def test_an_error_uses_the_common_envelope_with_the_token_masked(ghl):
    ghl.fail("free_slots", Reply(f"Broken for {ghl.TOKEN}", 500), times=2)

    assert ask(CHECK).result == '{"status":"error","error":"Endpoint returned 500: Broken for ********"}'


def test_several_appointments_are_returned_to_choose_from(ghl, ana):
    first, second = (ask(BOOK, ana, startTime=ghl.at(days, "10:00")).answer["appointmentId"] for days in (2, 4))

    for answer in (ask(CANCEL, ana).answer, ask(RESCHEDULE, ana, newStartTime=ghl.at(5, "10:00")).answer):
        assert answer["status"] == "choose"
        assert [each["appointmentId"] for each in answer["appointments"]] == [first, second]
    assert not ghl.received("update_appointment")

    ask(CANCEL, ana, appointmentId=second)
    assert [each["id"] for each in ghl.booked] == [first]


def test_a_taken_slot_returns_nearby_free_ones(ghl, ana, beto):
    ask(BOOK, beto, startTime=ghl.at(3, "12:00"))
    booking = ask(BOOK, ana, startTime=ghl.at(3, "12:00"))
    ask(BOOK, ana, startTime=ghl.at(5, "09:00"))
    moving = ask(RESCHEDULE, ana, newStartTime=ghl.at(3, "12:00"))

    for record in (booking, moving):
        assert (record.outcome, record.status_code, record.answer["status"]) == ("http_error", 400, "error")
        nearby = [slot[11:16] for slot in record.answer["nearbyFreeSlots"]]
        assert nearby == ["10:30", "11:00", "11:30", "12:30", "13:00", "13:30"]
    assert (booking.method, moving.method) == ("POST", "PUT")


@pytest.mark.parametrize("fault", [hang, hang_up, Reply("Bad gateway", 502), Reply("<html>", 200)])
@pytest.mark.parametrize("carried_out", [True, False])
def test_a_booking_with_no_answer_is_unknown_and_checked_before_a_retry(ghl, ana, fault, carried_out):
    ghl.seats = 5
    ghl.fail("create_appointment", fault, carried_out=carried_out)

    lost = ask(BOOK, ana, startTime=ghl.at(2, "10:00"), seconds=5 if fault is hang else 60)
    retry = ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    assert (lost.outcome, lost.method) == ("unknown", "POST")
    assert lost.result.startswith("Request timed out after" if fault is hang else '{"status":"error"')
    assert retry.answer["status"] == ("already_booked" if carried_out else "booked")
    assert len(ghl.booked) == 1


def test_a_retry_at_another_time_first_reports_the_booking_that_went_through(ghl, ana):
    ghl.fail("create_appointment", hang_up, carried_out=True)
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    answer = ask(BOOK, ana, startTime=ghl.at(2, "11:00")).answer

    assert (answer["status"], answer["startTime"][11:16], len(ghl.booked)) == ("earlier_booking_found", "10:00", 1)
    assert ask(BOOK, ana, startTime=ghl.at(2, "11:00")).answer["status"] == "booked"


def test_a_retry_sends_nothing_while_the_first_request_may_still_land(ghl, ana, monkeypatch):
    monkeypatch.setattr(agenda, "SETTLING_TIME", timedelta(minutes=1))
    ghl.fail("create_appointment", hang_up)
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))
    # However long the first one waited for its answer.
    Booking.objects.update(created_at=timezone.now() - timedelta(minutes=2))

    assert ask(BOOK, ana, startTime=ghl.at(2, "10:00"), seconds=0.5).outcome == "timeout"
    assert len(ghl.received("create_appointment")) == 1


def test_a_slot_perhaps_taken_by_the_customers_own_lost_booking_offers_no_other(ghl, ana):
    ghl.list_lags = True
    ghl.fail("create_appointment", hang_up, carried_out=True)
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    answer = ask(BOOK, ana, startTime=ghl.at(2, "10:00")).answer
    ghl.list_lags = False

    assert ("nearbyFreeSlots" in answer, "Do not book another time" in answer["error"]) == (False, True)
    assert ask(BOOK, ana, startTime=ghl.at(2, "10:00")).answer["status"] == "already_booked"


def test_an_appointment_is_not_moved_onto_another_of_the_same_customer(ghl, ana):
    ghl.seats = 5
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))
    second = ask(BOOK, ana, startTime=ghl.at(3, "10:00")).answer["appointmentId"]

    record = ask(RESCHEDULE, ana, appointmentId=second, newStartTime=ghl.at(2, "10:00"))

    assert (record.outcome, ghl.received("update_appointment")) == ("invalid_arguments", [])


def test_switching_booking_off_stops_a_turn_that_has_loaded_the_tools(ghl, ana, clinic, actor, monkeypatch):
    loaded = native_functions()
    monkeypatch.setattr(calls, "native_functions", lambda: loaded)
    connection_update(connection=clinic, changes={"allow_chat_booking": False}, actor=actor)

    record = ask(BOOK, ana, startTime=ghl.at(2, "10:00"))

    assert ("switched off" in record.result, record.sent, ghl.booked) == (True, False, [])


def test_a_timeout_before_the_write_is_not_unknown(ghl, ana):
    ghl.fail("upsert_contact", hang)

    assert ask(BOOK, ana, startTime=ghl.at(2, "10:00"), seconds=0.5).outcome == "timeout"


def test_one_time_limit_covers_all_the_requests_of_a_call(ghl, ana):
    ghl.delays = dict.fromkeys(("list_calendars", "upsert_contact", "list_appointments"), 0.3)

    assert ask(BOOK, ana, startTime=ghl.at(2, "10:00"), seconds=0.8).outcome == "timeout"
    assert not ghl.booked


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("list_lags", [False, True])
def test_parallel_identical_bookings_book_once(ghl, ana, list_lags):
    ghl.seats, ghl.list_lags, ghl.delays = 10, list_lags, {"create_appointment": 0.2}

    records = at_once([partial(ask, BOOK, ana, startTime=ghl.at(2, "10:00"))] * 5)

    assert sorted(record.answer["status"] for record in records) == ["already_booked"] * 4 + ["booked"]
    assert (len(ghl.received("create_appointment")), len(ghl.contacts)) == (1, 1)


def test_only_chosen_calendars_can_be_used(ghl, ana, clinic, actor):
    assert ask(BOOK, ana, startTime=ghl.at(2, "10:00"), calendarId=PRIVATE).outcome == "invalid_arguments"
    connection_update(connection=clinic, changes={"calendar_ids": [GENERAL, DENTAL]}, actor=actor)
    assert "'calendarId' is required" in ask(BOOK, ana, startTime=ghl.at(2, "10:00")).result

    ask(BOOK, ana, startTime=ghl.at(2, "10:00"), calendarId=DENTAL)

    [appointment] = ghl.booked
    assert appointment["endTime"] - appointment["startTime"] == timedelta(hours=1)


def test_a_calendars_rules_and_a_series_are_respected(ghl, ana):
    ask(BOOK, ana, startTime=ghl.at(2, "10:00"))
    ghl.calendars[GENERAL] |= {"allowCancellation": False, "allowReschedule": False}
    refused = [ask(CANCEL, ana), ask(RESCHEDULE, ana, newStartTime=ghl.at(3, "10:00"))]
    ghl.calendars[GENERAL]["allowCancellation"] = ghl.booked[0]["isRecurring"] = True

    assert [record.answer["status"] for record in [*refused, ask(CANCEL, ana)]] == ["not_allowed"] * 3
    assert not ghl.received("update_appointment")


def test_a_busy_service_is_asked_again_only_to_read(ghl, ana):
    ghl.fail("free_slots", Reply({}, 429))
    ghl.fail("create_appointment", Reply({}, 429))

    assert ask(CHECK).outcome == "success"
    assert ask(BOOK, ana, startTime=ghl.at(2, "10:00")).outcome == "rate_limited"
    assert len(ghl.received("create_appointment")) == 1


def test_a_long_list_of_slots_says_where_it_stops(ghl):
    answer = ask(CHECK, startDate=ghl.at(1, "")[:10], endDate=ghl.at(31, "")[:10]).answer

    assert sum(len(day["freeSlots"]) for day in answer["days"]) == 120
    assert ghl.at(8, "13:00") in answer["note"]


@pytest.mark.parametrize(
    ("days", "reason"), [((1, 32), "at most 31 days"), ((5, 2), "before 'startDate'"), ((-9, -2), "in the past")]
)
def test_a_bad_range_sends_nothing(ghl, days, reason):
    record = ask(CHECK, startDate=ghl.at(days[0], "")[:10], endDate=ghl.at(days[1], "")[:10])

    assert (record.outcome, record.sent) == ("invalid_arguments", False)
    assert reason in record.result
