"""Running the engine for one turn of a test. The model is real. No function is ever executed.

The turn starts from the original's history, whatever the model made of the earlier turns: the customer's next message
was written in answer to the original reply, and might make no sense after another.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypedDict
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from agents.checks.comparing import Comparison, Difference, Expected, MadeCall, difference
from agents.checks.expectations import Swap, given_arguments
from agents.checks.models import Replay, SavedTest
from agents.checks.recording import Ending, history_of, recorded_result, step_entries
from agents.contact_data import SaveFunction, shown_contact_data
from agents.conversations import engine
from agents.conversations.live_turn import MAY_BE_DONE, functions_for_turn, prompt_for
from agents.conversations.rounds import REPEATED, TOO_MANY, Logged
from agents.functions import spec_of
from agents.limits import MAX_CALLS_PER_ROUND, MAX_TURN_TIME
from agents.model_access import choose_model
from agents.models import STANDARD_HANDOFF, Agent
from agents.providers import Answer, Entry, FunctionCall, Prompt, ProviderError, ask
from agents.transfer import TransferFunction
from agents.usage.budgets import refuse_past_limit
from agents.usage.services import CheckRecorder
from tools.bounded_json import compact
from tools.calls.call import Function
from tools.calls.context import CallContext
from tools.calls.results import ASKED, NOT_FOUND, CallRefused, error_text
from tools.limits import DEFAULT_TIMEOUT_MS
from tools.models import Outcome, Source
from workspaces.background.database import release_connection
from workspaces.contacts.fields import as_changes
from workspaces.contacts.models import Contact
from workspaces.contacts.placeholders import placeholder_values
from workspaces.text import storable

_NOT_RECORDED = Logged(Outcome.HTTP_ERROR, error_text("Nothing was sent: there is no result for this call"))


class ReplayedCall(TypedDict):
    function_name: str
    arguments: str
    outcome: str
    result: str
    confirmed: bool
    is_swapped: bool


class ReplayedTurn(TypedDict):
    number: int
    calls: list[ReplayedCall]
    reply: str
    ending: Ending
    differences: list[Difference]


def failed_turn(number: int, code: str, message: str) -> ReplayedTurn:
    return ReplayedTurn(
        number=number, calls=[], reply="", ending="failure", differences=[difference(number, code, message)]
    )


def replay_turn(replay: Replay, number: int, *, still_wanted: Callable[[], None]) -> ReplayedTurn:
    """`still_wanted` is called each time before the model is asked, and may raise to stop the turn."""
    run, test = replay.run, replay.test
    # A copy that is never saved, so that an edit made during the run does not change what it tries.
    agent = Agent(pk=run.agent_id, workspace_id=run.workspace_id, prompt=run.prompt, model=run.model, **run.options)
    turn, zone, began = test.turns[number - 1], ZoneInfo(test.time_zone), time.monotonic()
    started_at = datetime.fromisoformat(turn["started_at"]).astimezone(zone)
    try:
        replayed = _ReplayedTurn(replay, number, agent, still_wanted)
        engine.run(
            model=replayed.ask,
            prompt=prompt_for(agent, test.channel_kind),
            contact_data=shown_contact_data(agent, _contact(test, without=turn["unknown_fields"])),
            functions=replayed,
            history=history_of(test.turns[:number], zone),
            done=replayed.confirmed_step(),
            clock=lambda: started_at + timedelta(seconds=time.monotonic() - began),
            calls_until=started_at + MAX_TURN_TIME,
            recorder=replayed,
        )
    except ProviderError as error:
        return failed_turn(number, "model_error", _("El modelo no pudo responder. %s") % error.message)
    return replayed.result()


def _contact(test: SavedTest, without: Sequence[str] = ()) -> Contact | None:
    """A copy that is never saved."""
    values = {name: value for name, value in test.contact_values.items() if name not in without}
    return (
        Contact(pk=test.contact_id, workspace_id=test.workspace_id, **as_changes(values)) if test.contact_id else None
    )


class _ReplayedTurn:
    """The engine's model, functions and recorder."""

    may_be_called = True

    def __init__(self, replay: Replay, number: int, agent: Agent, still_wanted: Callable[[], None]) -> None:
        self._test, self._agent, self._still_wanted = replay.test, agent, still_wanted
        test, contact = replay.test, _contact(replay.test)
        self._deadline = time.monotonic() + MAX_TURN_TIME.total_seconds()
        # Without the second model, which would pass a test in the name of the first.
        self._choice, self._watcher = choose_model(agent.model), CheckRecorder(replay.workspace_id, agent.pk)
        refuse_past_limit(replay.workspace, self._choice)
        self._functions = functions_for_turn(agent)
        self.specs = [spec_of(function) for function in self._functions.values()]
        self._context = CallContext(replay.workspace, Source.TEST_CHAT, replay.created_at, contact, turn_id=replay.pk)
        self._comparison = Comparison(
            test.turns[number - 1],
            test.expectations[number - 1],
            test.forbidden_functions,
            test.allow_other_calls,
            placeholder_values(contact),
            self._functions,
        )
        self._made: list[MadeCall] = []
        self._shown: list[ReplayedCall] = []
        self._answered: list[Expected] = []
        self._confirmed: dict[tuple[str, str], Logged] = {}
        self._ending: Ending = "reply"
        self._reply = ""

    def result(self) -> ReplayedTurn:
        differences = self._comparison.differences(self._made, self._reply)
        number = self._comparison.turn["number"]
        return ReplayedTurn(
            number=number, calls=self._shown, reply=self._reply, ending=self._ending, differences=differences
        )

    def confirmed_step(self) -> list[Entry]:
        """The calls that the customer's yes sent come first, and the model has no say in them."""
        confirmed = [each for each in self._comparison.expected_calls if each.recorded["confirmed"]]
        results = list(map(self._recorded, confirmed))
        for (call, rules), result in zip(confirmed, results, strict=True):
            name, arguments = call["function_name"], call["arguments"]
            self._confirmed[_key(name, arguments)] = result
            self._show(name, arguments, result, confirmed=True, is_swapped=rules["error"] != Swap.NONE)
        return step_entries([each.recorded for each in confirmed], results) if confirmed else []

    def ask(self, prompt: Prompt) -> Answer:
        self._still_wanted()
        release_connection()
        prompt = replace(prompt, cache_key=str(self._test.pk))
        return ask(self._choice, prompt, deadline=self._deadline, watcher=self._watcher)

    @property
    def end_turn(self) -> bool:
        return self._ending != "reply"

    def run(self, position: int, calls: Sequence[FunctionCall]) -> list[Entry]:
        results = [self._call(index, call) for index, call in enumerate(calls)]
        tools = {name for name, function in self._functions.items() if function.tool_id}
        asked = [
            {"id": c.id, "function_name": c.name, "arguments": c.arguments, "is_tool": c.name in tools} for c in calls
        ]
        return step_entries(asked, results)[1:]

    def record_step(self, position: int, answer: Answer) -> None:
        """Its calls are noted as they get their results."""

    def record_reply(self, position: int, answer: Answer) -> None:
        self._reply = storable(answer.text)

    def record_ending(self, position: int) -> None:
        # A question has no words here: an integration asks its service before it writes them.
        if self._ending == "handover":
            self._reply = self._agent.handoff_message or str(STANDARD_HANDOFF)

    def _call(self, index: int, call: FunctionCall) -> Logged:
        name, function = storable(call.name), self._functions.get(call.name)
        declared = function.schema().get("properties", {}) if function else {}
        made = MadeCall(name, given_arguments(call.arguments), declared, outcome="")
        fitting, refusal = self._fitting(made), self._refusal(index, function, call)
        result = refusal or self._result(self._functions[call.name], call, fitting)
        is_slip = refusal is not None and refusal.outcome in (Outcome.INVALID_ARGUMENTS, Outcome.UNKNOWN_FUNCTION)
        self._made.append(replace(made, outcome=result.outcome, is_refused=is_slip))
        is_swapped = not refusal and fitting is not None and fitting.rules["error"] != Swap.NONE
        self._show(name, storable(call.arguments), result, is_swapped=is_swapped and result.outcome != Outcome.ASKED)
        return result

    def _refusal(self, index: int, function: Function | None, call: FunctionCall) -> Logged | None:
        """What a live turn would answer before sending anything."""
        if function is None:
            return Logged(Outcome.UNKNOWN_FUNCTION, error_text(f"Unknown function '{call.name}': nothing was sent"))
        if index >= MAX_CALLS_PER_ROUND:
            return Logged(Outcome.RATE_LIMITED, error_text(TOO_MANY))
        try:
            # That one would check the fields against the stored agent, and not against the one being tried.
            if not isinstance(function, SaveFunction):
                function.prepare(call.arguments, self._context)
        except CallRefused as refusal:
            return Logged(refusal.result.outcome, refusal.result.text)
        return None

    def _fitting(self, made: MadeCall) -> Expected | None:
        """The recorded call that this one stands for. Two alike get their results in the original's order."""
        candidates = [each for each in self._comparison.expected_calls if not each.recorded["confirmed"]]
        fitting = [each for each in candidates if self._comparison.fits(made, each) and not _was_refused(each)]
        # Two calls that a loosened argument makes alike still get each its own result.
        fitting.sort(key=lambda each: given_arguments(each.recorded["arguments"]) != made.arguments)
        found = next((each for each in fitting if each not in self._answered), fitting[0] if fitting else None)
        self._answered += [found] if found else []
        return found

    def _result(self, function: Function, call: FunctionCall, fitting: Expected | None) -> Logged:
        if isinstance(function, TransferFunction):
            self._ending = "handover"
            return Logged(Outcome.SUCCESS, compact({"status": "transferred"}))
        confirmed = self._confirmed.get(_key(call.name, call.arguments))
        if function.asks_first and confirmed and confirmed.outcome in MAY_BE_DONE:
            return Logged(Outcome.REPEATED, error_text(REPEATED))
        # An integration may find, before it asks, that the call cannot be made.
        if function.asks_first and (fitting is None or fitting.recorded["outcome"] in (Outcome.ASKED, Outcome.SUCCESS)):
            self._ending = "question" if self._ending == "reply" else self._ending
            return Logged(Outcome.ASKED, ASKED)
        if fitting and fitting.recorded["outcome"] != Outcome.ASKED:
            return self._recorded(fitting)
        if isinstance(function, SaveFunction):
            return Logged(
                Outcome.SUCCESS, compact({"status": "saved", "fields": list(given_arguments(call.arguments))})
            )
        return self._from_another_turn(call)

    def _recorded(self, expected: Expected) -> Logged:
        match expected.rules["error"]:
            case Swap.SERVER_ERROR:
                return Logged(Outcome.HTTP_ERROR, error_text("Endpoint returned 500: Internal Server Error"))
            case Swap.NOT_FOUND:
                return Logged(Outcome.HTTP_ERROR, error_text(NOT_FOUND))
            case Swap.TIMEOUT:
                function = self._functions.get(expected.recorded["function_name"])
                outcome = Outcome.UNKNOWN if function and function.writes else Outcome.TIMEOUT
                return Logged(outcome, f"Request timed out after {DEFAULT_TIMEOUT_MS}ms")
        return recorded_result(expected.recorded)

    def _from_another_turn(self, call: FunctionCall) -> Logged:
        """Only for the very same arguments: the result of another order would put false words in the reply."""
        for recorded in (each for turn in self._test.turns for each in turn["calls"]):
            is_same = _key(recorded["function_name"], recorded["arguments"]) == _key(call.name, call.arguments)
            if is_same and recorded["outcome"] == Outcome.SUCCESS:
                return recorded_result(recorded)
        return _NOT_RECORDED

    def _show(self, name: str, arguments: str, result: Logged, *, confirmed: bool = False, is_swapped: bool) -> None:
        self._shown.append(
            ReplayedCall(
                function_name=name,
                arguments=arguments,
                outcome=result.outcome,
                result=result.text,
                confirmed=confirmed,
                is_swapped=is_swapped,
            )
        )


def _key(name: str, arguments: str) -> tuple[str, str]:
    return name, compact(dict(sorted(given_arguments(arguments).items())))


def _was_refused(expected: Expected) -> bool:
    """Its result says nothing of a call that passes the checks."""
    return expected.recorded["outcome"] in (Outcome.UNKNOWN_FUNCTION, Outcome.REPEATED)
