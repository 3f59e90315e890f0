"""One round of tool calls: all at once, and exactly one result each."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone

from agents.conversations.models import Step, Turn
from agents.limits import MAX_CALLS_PER_ROUND
from agents.providers import FunctionCall, FunctionResult
from tools.calls.call import Function, call
from tools.calls.context import CallContext
from tools.calls.log import end_abandoned, new_record, record_result
from tools.calls.results import CallRefused
from tools.models import Outcome, Source, ToolCall
from workspaces.background.database import release_connection
from workspaces.text import storable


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
    calls: Sequence[FunctionCall], step: Step, functions: Mapping[str, Function], context: CallContext
) -> list[FunctionResult]:
    records, runnable = [], []
    for index, (requested, stored) in enumerate(zip(calls, step.calls, strict=True)):
        function = functions.get(requested.name)
        log_id, tool_id = UUID(stored["logId"]), function.tool_id if function else None
        record = new_record(
            context, pk=log_id, function_name=requested.name, arguments=requested.arguments, tool_id=tool_id
        )
        records.append(record)
        if function is None:
            _refuse(record, Outcome.UNKNOWN_FUNCTION, f"Unknown function '{record.function_name}': nothing was sent")
        elif index >= MAX_CALLS_PER_ROUND:
            _refuse(
                record, Outcome.RATE_LIMITED, f"Nothing was sent: at most {MAX_CALLS_PER_ROUND} calls run in one round"
            )
        else:
            runnable.append((function, requested.arguments, record, context))

    if len(runnable) == 1:
        call(*runnable[0])
    elif runnable:
        release_connection()
        with ThreadPoolExecutor(len(runnable), thread_name_prefix="call") as pool:
            # Each thread needs its own copy of the context, which holds the workspace's scope.
            for future in [pool.submit(copy_context().run, partial(_call_in_thread, *job)) for job in runnable]:
                future.result()
    return [_result(requested, record) for requested, record in zip(calls, records, strict=True)]


def block_unsent_calls(turn: Turn, *, may_have_left: bool) -> None:
    """Take the log rows that a failed turn's calls still lack, so that a worker that wakes late sends nothing."""
    context = call_context(turn, deadline=timezone.now())
    for calls in Step.objects.filter(turn=turn).values_list("calls", flat=True):
        for asked in calls:
            pk, name, arguments = UUID(asked["logId"]), asked["name"], asked["arguments"]
            record = new_record(context, pk=pk, function_name=name, arguments=arguments, tool_id=asked["toolId"])
            record.request_id = turn.request_id
            if may_have_left:
                record.outcome, record.sent = Outcome.SENDING, True
            end_abandoned(record)


def _refuse(record: ToolCall, outcome: Outcome, sentence: str) -> None:
    record_result(record, CallRefused(outcome, sentence).result, duration_ms=0)


def _call_in_thread(function: Function, arguments: str, record: ToolCall, context: CallContext) -> None:
    try:
        call(function, arguments, record, context)
    finally:
        release_connection()


def _result(requested: FunctionCall, record: ToolCall) -> FunctionResult:
    return FunctionResult(requested.id, record.result, is_error=record.outcome != Outcome.SUCCESS)
