"""The calls of one step: run all at once, with exactly one result each."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.dispatch import receiver
from django.utils import timezone

from agents.conversations.models import Step, Turn
from agents.limits import MAX_CALLS_PER_ROUND
from agents.providers import Entry, FunctionCall, FunctionResult, Note
from tools.calls.call import Function, call
from tools.calls.context import CallContext
from tools.calls.log import call_joining_turn, end_abandoned, new_record, record_result
from tools.calls.results import MAY_HAVE_ARRIVED, CallRefused, result_of_interruption
from tools.models import Outcome, Source, ToolCall
from tools.models.call import PENDING_OUTCOMES
from workspaces.background.database import release_connection
from workspaces.text import storable


class Logged(NamedTuple):
    outcome: str
    text: str


# The row is written before sending, so a call without one never left.
_NEVER_SENT = Logged(Outcome.INTERNAL_ERROR, result_of_interruption(sent=False, writes=False).text)
_STILL_UNKNOWN = Logged(Outcome.UNKNOWN, result_of_interruption(sent=True, writes=True).text)


def call_context(turn: Turn, *, deadline: datetime) -> CallContext:
    conversation = turn.conversation
    return CallContext(
        workspace=turn.workspace,
        source=Source.TEST_CHAT if conversation.is_test else Source.CHAT,
        deadline=deadline,
        contact=conversation.contact,
        agent_id=conversation.agent_id,
        conversation_id=conversation.pk,
        turn_id=turn.pk,
    )


def new_calls(calls: Sequence[FunctionCall], functions: Mapping[str, Function]) -> list[dict[str, Any]]:
    """A step's calls as they are stored. Each names its log row before there is one, so only one is ever made."""
    tool_ids = {name: str(function.tool_id) for name, function in functions.items() if function.tool_id}
    return [
        {
            "id": storable(each.id),
            "name": storable(each.name),
            "arguments": storable(each.arguments),
            "toolId": tool_ids.get(each.name),
            "logId": str(uuid4()),
        }
        for each in calls
    ]


def run_round(
    step: Step, functions: Mapping[str, Function], context: CallContext, *, skip: Collection[str] = ()
) -> dict[str, Logged]:
    """Run the step's calls, but for those whose log ids are in `skip`. Returns their results by log id."""
    records, runnable = [], []
    for index, asked in enumerate(step.calls):
        if asked["logId"] in skip:
            continue
        function = functions.get(asked["name"])
        records.append(record := _record(asked, context, function.tool_id if function else None))
        if function is None:
            _refuse(record, Outcome.UNKNOWN_FUNCTION, f"Unknown function '{record.function_name}': nothing was sent")
        elif index >= MAX_CALLS_PER_ROUND:
            _refuse(
                record, Outcome.RATE_LIMITED, f"Nothing was sent: at most {MAX_CALLS_PER_ROUND} calls run in one round"
            )
        else:
            runnable.append((function, asked["arguments"], record, context))

    if len(runnable) == 1:
        call(*runnable[0])
    elif runnable:
        release_connection()
        with ThreadPoolExecutor(len(runnable), thread_name_prefix="call") as pool:
            # Each thread needs its own copy of the context, which holds the workspace's scope.
            for future in [pool.submit(copy_context().run, partial(_call_in_thread, *job)) for job in runnable]:
                future.result()
    return {str(record.pk): _logged(record.outcome, record.result) for record in records}


def logged_results(steps: Iterable[Step]) -> dict[str, Logged]:
    log_ids = [asked["logId"] for step in steps for asked in step.calls]
    rows = ToolCall.objects.filter(pk__in=log_ids).values_list("pk", "outcome", "result") if log_ids else []
    return {str(pk): _logged(outcome, text) for pk, outcome, text in rows}


def results_of(step: Step, logged: Mapping[str, Logged]) -> list[Entry]:
    """What the model is told of the step's calls, in its own turn and in later ones."""
    results: list[Entry] = []
    notes = []
    for asked in step.calls:
        outcome, text = logged.get(asked["logId"], _NEVER_SENT)
        results.append(FunctionResult(asked["id"], text, is_error=outcome != Outcome.SUCCESS))
        # A timeout's text is fixed, so the warning stands beside it.
        if outcome == Outcome.UNKNOWN and MAY_HAVE_ARRIVED not in text:
            notes.append(Note(f"The call to {asked['name']} got no answer. {MAY_HAVE_ARRIVED}."))
    return [*results, *dict.fromkeys(notes)]


def end_open_calls(turn: Turn, *, may_have_left: bool = False) -> None:
    """End the calls of a turn that is taken from its worker. Needs a transaction.

    A call with no log row yet is given one, so that the worker, if it goes on, finds the row taken and sends nothing.
    """
    context = call_context(turn, deadline=timezone.now())
    for step in turn.steps.all():
        for asked in step.calls:
            record = _record(asked, context, asked["toolId"])
            record.request_id = turn.request_id
            if may_have_left:
                record.outcome, record.sent = Outcome.SENDING, True
            end_abandoned(record)
    pending = ToolCall.objects.filter(conversation_id=turn.conversation_id, turn_id=turn.pk, duration_ms=None)
    # Locked, since a native call that is only reading may be about to write.
    for record in pending.select_for_update():
        end_abandoned(record)


@receiver(call_joining_turn)
def _hold_turn(record: ToolCall, **kwargs: Any) -> None:
    """The log has no foreign key to turns. Without this, a call could be logged and sent after its turn is deleted."""
    Turn.objects.select_for_update(no_key=True).values("pk").get(pk=record.turn_id)


def _record(asked: Mapping[str, Any], context: CallContext, tool_id: UUID | None) -> ToolCall:
    pk, name, arguments = UUID(asked["logId"]), asked["name"], asked["arguments"]
    return new_record(context, pk=pk, function_name=name, arguments=arguments, tool_id=tool_id)


def _logged(outcome: str, text: str) -> Logged:
    return _STILL_UNKNOWN if outcome in PENDING_OUTCOMES else Logged(outcome, text)


def _refuse(record: ToolCall, outcome: Outcome, sentence: str) -> None:
    record_result(record, CallRefused(outcome, sentence).result, duration_ms=0)


def _call_in_thread(function: Function, arguments: str, record: ToolCall, context: CallContext) -> None:
    try:
        call(function, arguments, record, context)
    finally:
        release_connection()
