import json
from datetime import timedelta

import pytest

from tests.agents.conversations.helpers import answer
from tests.support.builders import make_agent, start_chat
from tests.tools.integrations.calls import BOOK, CANCEL, RESCHEDULE
from tools.integrations.gohighlevel import agenda
from tools.integrations.services import connection_update
from tools.models import ToolCall


@pytest.fixture
def chat(workspace, clinic, ana, actor, monkeypatch):
    monkeypatch.setattr(agenda, "SETTLING_TIME", timedelta(0))
    connection_update(connection=clinic, changes={"confirm_writes": True}, actor=actor)
    return start_chat(make_agent(workspace, model="simulator"), ana)


def request(chat, name, **arguments):
    return answer(chat, f"/{name} {json.dumps(arguments)}")


def hours(ghl):
    return [
        each["startTime"].astimezone(ghl.zone).hour for each in ghl.booked if each["appointmentStatus"] != "cancelled"
    ]


def test_booking_moving_and_cancelling_each_wait_for_a_yes(ghl, chat):
    steps = [
        (
            BOOK,
            {"startTime": ghl.at(3, "10:00"), "notes": "Control"},
            ["Agendar cita", ", 10:00", "Motivo: Control"],
            [10],
        ),
        (RESCHEDULE, {"newStartTime": ghl.at(3, "15:00")}, ["Reprogramar cita", ", 10:00", ", 15:00"], [15]),
        (CANCEL, {}, ["Cancelar cita", ", 15:00"], []),
    ]
    for name, arguments, shown, after in steps:
        before = hours(ghl)
        question = request(chat, name, **arguments).reply
        assert ([text for text in shown if text not in question], hours(ghl)) == ([], before)
        answer(chat, "sí")
        assert hours(ghl) == after
    assert sorted(ToolCall.objects.values_list("outcome", flat=True)) == ["asked"] * 3 + ["success"] * 3


def test_listing_appointments_asks_nothing(chat):
    assert "no_appointments" in request(chat, RESCHEDULE).reply


def test_an_appointment_that_staff_moved_after_the_question_is_not_cancelled(ghl, chat):
    request(chat, BOOK, startTime=ghl.at(3, "10:00"))
    answer(chat, "sí")
    request(chat, CANCEL)
    ghl.booked[0]["startTime"] += timedelta(hours=1)
    assert "Nothing was sent" in answer(chat, "sí").reply
    assert hours(ghl) == [11]
