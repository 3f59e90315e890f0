"""In 2040, New York's clocks go forward on 11 March and back on 4 November."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.builders import make_agent, send_message, start_chat
from tests.support.model_server import say
from tests.tools.integrations.calls import BOOK, CHECK, RESCHEDULE, ask
from tools.calls.results import CallRefused
from tools.integrations.gohighlevel.times import parse_start
from tools.integrations.services import connection_create

NEW_YORK = ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ("2040-03-10T10:00", "2040-03-10T15:00"),
        ("2040-03-11 10:00:00", "2040-03-11T14:00"),
        ("2040-03-11T10:00:00-04:00", "2040-03-11T14:00"),
        ("2040-11-04T01:30:00-04:00", "2040-11-04T05:30"),
        ("2040-11-04T01:30:00-05:00", "2040-11-04T06:30"),
    ],
)
def test_a_time_is_read_in_the_locations_zone(written, utc):
    assert parse_start("startTime", written, NEW_YORK).isoformat() == f"{utc}:00+00:00"


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        ("2040-03-11T02:30", "does not exist"),
        ("2040-11-04T01:30", "happens twice"),
        ("2040-03-11T10:00:00-05:00", "has an offset"),
        ("2040-03-11T10:00:00Z", "has an offset"),
        ("2040-03-11", "a date and a time"),
        ("2040-02-30T10:00", "a date and a time"),
        ("9999-12-31T23:59", "a date and a time"),
        ("mañana a las 10", "a date and a time"),
        ("2020-03-11T10:00", "in the past"),
    ],
)
def test_an_unclear_time_is_refused_with_its_cause(written, reason):
    with pytest.raises(CallRefused, match=reason):
        parse_start("startTime", written, NEW_YORK)


@pytest.fixture
def new_york(workspace, ghl, actor):
    ghl.time_zone, ghl.hours = NEW_YORK.key, range(24)
    connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor)


def test_the_repeated_hour_is_told_apart_in_a_list_without_offsets(new_york, ghl, ana):
    ask(BOOK, ana, startTime="2040-11-04T01:30:00-05:00")

    assert ask(RESCHEDULE, ana).answer["appointments"][0]["startTime"] == "2040-11-04T01:30:00-05:00"
    assert ask(RESCHEDULE, ana, newStartTime="2040-11-04T01:30:00-04:00").answer["status"] == "rescheduled"
    assert ghl.received("update_appointment")[0].json["endTime"] == "2040-11-04T01:00:00-05:00"


def test_31_days_with_a_clock_change_are_covered_to_their_last_hour(new_york, ghl):
    ghl.hours = [23]

    days = ask(CHECK, startDate="2040-10-10", endDate="2040-11-09").answer["days"]

    assert (len(days), days[-1]["weekday"], days[-1]["freeSlots"][-1]) == (31, "Friday", "2040-11-09T23:30:00-05:00")


# At any hour, the date in one of the two differs from the date in UTC.
@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_the_model_is_told_todays_date_in_the_workspaces_zone(workspace, worker, model_server, zone):
    workspace.time_zone = zone
    workspace.save()
    model_server.script(say("Hola"))

    before = datetime.now(ZoneInfo(zone))
    send_message(start_chat(make_agent(workspace)))
    after = datetime.now(ZoneInfo(zone))

    told = model_server.requests[0].system.splitlines()[-1]
    assert told in {f"Today is {day:%A, %Y-%m-%d} (time zone {zone})." for day in (before, after)}
