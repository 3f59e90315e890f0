"""The engine on parts held in memory. pytest-django fails any of these tests that touches the database."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from agents.conversations import engine
from agents.providers import Answer, CustomerText, FunctionCall, FunctionResult, FunctionSpec

NOON = datetime(2027, 3, 1, 12, tzinfo=ZoneInfo("America/Lima"))
BOOK = Answer("", (FunctionCall("c1", "reservar", "{}"),))


class Parts:
    may_be_called, end_turn = True, False
    specs = (FunctionSpec("reservar", "Reserva una cita.", {"type": "object"}),)

    def __init__(self, *answers):
        self.answers, self.prompts, self.events = list(answers), [], []

    def ask(self, prompt):
        self.prompts.append(prompt)
        return self.answers.pop(0)

    def run(self, position, calls):
        self.events.append(("run", position))
        return [FunctionResult(call.id, "hecho", is_error=False) for call in calls]

    def record_step(self, position, answer):
        self.events.append(("step", position))

    def record_reply(self, position, answer):
        self.events.append((answer.text, position))

    def converse(self, **changes):
        parts = {"model": self.ask, "functions": self, "recorder": self, "history": [CustomerText("Hola")]}
        times = {"clock": lambda: NOON, "calls_until": NOON + timedelta(minutes=1)}
        engine.run(prompt="Atiendes la clínica.", **parts | times | changes)


def test_a_step_is_recorded_before_its_calls_run_and_the_model_sees_their_results():
    parts = Parts(BOOK, Answer("Listo"))
    parts.converse()
    assert parts.events == [("step", 1), ("run", 1), ("Listo", 2)]
    assert parts.prompts[1].entries == [CustomerText("Hola"), BOOK, FunctionResult("c1", "hecho", is_error=False)]


def test_the_date_comes_from_the_clock_that_it_is_given():
    parts = Parts(Answer("Hola"))
    parts.converse()
    assert parts.prompts[0].system == "Atiendes la clínica.\n\nToday is Monday, 2027-03-01 (time zone America/Lima)."


def test_no_call_runs_when_its_step_could_not_be_recorded():
    parts = Parts(BOOK)
    parts.record_step = lambda position, answer: 1 / 0
    with pytest.raises(ZeroDivisionError):
        parts.converse()
    assert parts.events == []


def test_no_call_runs_once_the_time_for_calls_is_over():
    parts = Parts(Answer("Un momento", BOOK.calls))
    parts.converse(calls_until=NOON)
    assert (parts.prompts[0].allow_calls, parts.events) == (False, [("Un momento", 1)])
