"""The calls of one step: run all at once, with exactly one result each."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.dispatch import receiver
from django.utils import timezone

from agents.conversations.confirmations import Agreement, HeldCall
from agents.conversations.models import Step, Turn, note_failure
from agents.limits import MAX_CALLS_PER_ROUND
from agents.providers import Entry, FunctionCall, FunctionResult, Note
from tools.calls.call import Function, call
from tools.calls.context import CallContext, Proposal
from tools.calls.custom_http import CustomFunction
from tools.calls.log import call_joining_turn, end_abandoned, new_record, record_result
from tools.calls.results import ASKED, MAY_HAVE_ARRIVED, CallRefused, result_of_interruption
from tools.models import Outcome, Source, ToolCall
from tools.models.call import PENDING_OUTCOMES, SavedValue, SaveStatus
from workspaces.background.database import release_connection
from workspaces.contacts.clearing import hide_deleted_values
from workspaces.contacts.models import Contact
from workspaces.text import storable


class Logged(NamedTuple):
    outcome: str
    text: str
    unsaved: Sequence[str] = ()
    """The contact's fields that the call should have saved, and did not."""


class Round(NamedTuple):
    results: dict[str, Logged]
    """By log id."""
    held: dict[ToolCall, HeldCall]
    """The calls that the customer must confirm, by their log rows, which have not been ended."""


class _Job(NamedTuple):
    function: Function
    arguments: str
    record: ToolCall
    context: CallContext


_ASKED = Logged(Outcome.ASKED, ASKED)
REPEATED = "Not sent again: the customer confirmed this same call a moment ago, and its result is above"
TOO_MANY = f"Nothing was sent: at most {MAX_CALLS_PER_ROUND} calls run in one round"
# The row is written before sending, so a call without one never left.
NEVER_SENT = Logged(Outcome.INTERNAL_ERROR, result_of_interruption(sent=False, writes=False).text)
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
    step: Step,
    functions: Mapping[str, Function],
    context: CallContext,
    *,
    skip: Collection[str] = (),
    agreement: Agreement | None = None,
    already_sent: Collection[tuple[str, str]] = (),
) -> Round:
    """Run the step's calls, but for those whose log ids are in `skip`. With `agreement`, they are its calls, in order.

    The customer is not asked again about a call whose key is in `already_sent`.
    """
    records, jobs = [], []
    obstacle = agreement.obstacle(functions) if agreement else None
    for index, asked in enumerate(step.calls):
        if asked["logId"] in skip:
            continue
        function = functions.get(asked["name"])
        records.append(record := _record(asked, context, function.tool_id if function else None))
        if obstacle:
            record_result(record, obstacle.result, duration_ms=0)
        elif function is None:
            _refuse(record, Outcome.UNKNOWN_FUNCTION, f"Unknown function '{record.function_name}': nothing was sent")
        elif index >= MAX_CALLS_PER_ROUND:
            _refuse(record, Outcome.RATE_LIMITED, TOO_MANY)
        else:
            agreed = agreement.calls[index].proposal if agreement else None
            jobs.append(_Job(function, asked["arguments"], record, replace(context, agreed=agreed)))

    held, proposals = {}, _run_in_groups(jobs)
    for job in jobs:
        if proposal := proposals[job.record]:
            waiting = HeldCall(job.function.function_name, job.arguments, job.function.version, proposal)
            if waiting.key in already_sent:
                _refuse(job.record, Outcome.REPEATED, REPEATED)
            else:
                held[job.record] = waiting
    results = {
        str(each.pk): _ASKED if each in held else _logged(each.outcome, each.result, each.saved_to_contact)
        for each in records
    }
    return Round(results, held)


def logged_results(steps: Iterable[Step]) -> dict[str, Logged]:
    log_ids = [asked["logId"] for step in steps for asked in step.calls]
    rows = ToolCall.objects.filter(pk__in=log_ids).values_list("pk", "outcome", "result", "saved_to_contact")
    return {str(pk): _logged(outcome, text, saved) for pk, outcome, text, saved in rows}


def results_of(step: Step, logged: Mapping[str, Logged]) -> list[Entry]:
    """What the model is told of the step's calls, in its own turn and in later ones."""
    results: list[Entry] = []
    notes = []
    for asked in step.calls:
        outcome, text, unsaved = logged.get(asked["logId"], NEVER_SENT)
        results.append(FunctionResult(asked["id"], text, is_error=outcome not in (Outcome.SUCCESS, Outcome.ASKED)))
        # A timeout's text is fixed, so the warning stands beside it.
        if outcome == Outcome.UNKNOWN and MAY_HAVE_ARRIVED not in text:
            notes.append(Note(f"The call to {asked['name']} got no answer. {MAY_HAVE_ARRIVED}."))
        # Or the model would go on to book with the id of the patient who was looked up before.
        if unsaved and asked["toolId"]:
            names = ", ".join(unsaved)
            notes.append(
                Note(f"{asked['name']} did not update {names} on the contact record. Any earlier value stays.")
            )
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
    note_failure(turn.conversation_id)


@receiver(call_joining_turn)
def _hold_turn(record: ToolCall, **kwargs: Any) -> None:
    """The log has no foreign key to turns. Without this, a call could be logged and sent after its turn is deleted."""
    Turn.objects.select_for_update(no_key=True).values("pk").get(pk__in=[record.turn_id])


def _record(asked: Mapping[str, Any], context: CallContext, tool_id: UUID | None) -> ToolCall:
    pk, name, arguments = UUID(asked["logId"]), asked["name"], asked["arguments"]
    record = new_record(context, pk=pk, function_name=name, arguments=arguments, tool_id=tool_id)
    record.confirmation_id = asked.get("confirmationId")
    return record


def _logged(outcome: str, text: str, saved: Sequence[SavedValue]) -> Logged:
    return _STILL_UNKNOWN if outcome in PENDING_OUTCOMES else Logged(outcome, text, _unsaved(saved))


def _unsaved(saved: Sequence[SavedValue]) -> list[str]:
    return [each["field"] for each in saved if each["status"] == SaveStatus.NOT_SAVED]


def _refuse(record: ToolCall, outcome: Outcome, sentence: str) -> None:
    record_result(record, CallRefused(outcome, sentence).result, duration_ms=0)


def _run_in_groups(jobs: Sequence[_Job]) -> dict[ToolCall, Proposal | None]:
    """All at once, except that the calls after one that saves to the contact wait for it, and get what it saved."""
    ended: dict[ToolCall, Proposal | None] = {}
    for end, job in enumerate(jobs, 1):
        contact = job.context.contact if job.function.saves_to_contact else None
        if contact is None and end < len(jobs):
            continue
        group = [each for each in jobs[:end] if each.record not in ended]
        ended |= zip((each.record for each in group), _run_all(group), strict=True)
        if contact and job in group:
            # The whole turn shares this object, and no call is running now.
            with suppress(Contact.DoesNotExist):
                contact.refresh_from_db()
            hide_deleted_values(contact)
            ended |= dict.fromkeys(_refuse_writes_after(job, jobs[end:], ended))
    return ended


def _refuse_writes_after(
    saving: _Job, later: Sequence[_Job], ended: Mapping[ToolCall, Proposal | None]
) -> list[ToolCall]:
    """If `saving` failed to save, they could book for the patient who was looked up before. Returns those refused."""
    record, name = saving.record, saving.function.function_name
    if ended[record]:
        # It waits for the customer's yes. Calls that need nothing from it go on, and may join its question.
        later = [job for job in later if _builds_on(job, saving)]
    elif saving.context.agreed or not (record.failed or _unsaved(record.saved_to_contact)):
        return []
    writes = [job.record for job in later if job.function.writes and job.function.function_name != name]
    refused = [each for each in writes if each not in ended]
    for each in refused:
        sentence = f"Nothing was sent: {name} came first and did not update the contact record. Read its result first"
        _refuse(each, Outcome.MISSING_CONTACT_DATA, sentence)
    return refused


def _builds_on(job: _Job, saving: _Job) -> bool:
    later, first = job.function, saving.function
    if isinstance(later, CustomFunction) and isinstance(first, CustomFunction):
        return later.builds_on(first, job.arguments)
    return False


def _run_all(jobs: Sequence[_Job]) -> list[Proposal | None]:
    if len(jobs) <= 1:
        return [call(*job) for job in jobs]
    release_connection()
    with ThreadPoolExecutor(len(jobs), thread_name_prefix="call") as pool:
        # Each thread needs its own copy of the context, which holds the workspace's scope.
        futures = [pool.submit(copy_context().run, partial(_call_in_thread, job)) for job in jobs]
        return [future.result() for future in futures]


def _call_in_thread(job: _Job) -> Proposal | None:
    try:
        return call(*job)
    finally:
        release_connection()
