"""A call's log row: committed before anything is sent, completed afterwards."""

import logging
import uuid
from collections.abc import Mapping, Sequence
from copy import copy
from datetime import timedelta
from functools import partial
from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.db import IntegrityError, transaction
from django.dispatch import Signal
from django.utils import timezone

from tools.calls.context import CallContext
from tools.calls.results import ASKED, CallRefused, Result, cut, result_of_interruption
from tools.limits import MAX_JSON_BYTES
from tools.models import Outcome, Source, ToolCall
from workspaces.background import wakeups
from workspaces.background.database import retry_write
from workspaces.scoping import across_workspaces
from workspaces.text import storable

logger = logging.getLogger(__name__)

# Sent once, by whoever ended it, with the ended `record`.
call_ended = Signal()
# Sent with `record` in the transaction that inserts a turn's call. A receiver raises ObjectDoesNotExist to stop it.
call_joining_turn = Signal()

# Time for a live worker to write a call's result after its deadline.
_TIME_TO_RECORD = timedelta(seconds=10)
_ABANDONED_BATCH = 500


class AlreadyHandled(Exception):
    """Another delivery of the task took this call, or its caller gave up on it."""


def new_record(
    context: CallContext, *, function_name: str, arguments: str, tool_id: uuid.UUID | None, pk: uuid.UUID | None = None
) -> ToolCall:
    """An unsaved row."""
    return ToolCall(
        pk=pk or uuid.uuid4(),
        workspace=context.workspace,
        contact=context.contact,
        tool_id=tool_id,
        agent_id=context.agent_id,
        conversation_id=context.conversation_id,
        turn_id=context.turn_id,
        source=context.source,
        function_name=storable(function_name[:128]),
        arguments=storable(arguments[: 2 * MAX_JSON_BYTES]),
        deadline=context.deadline,
    )


def too_late() -> CallRefused:
    return CallRefused(Outcome.EXPIRED, "Nothing was sent: the time for this call ran out before it could start")


def start_timeout(record: ToolCall, timeout_ms: int) -> int:
    """Bring the call's deadline forward to its timeout. Returns the milliseconds that it really has."""
    now = timezone.now()
    timeout_ms = min(timeout_ms, (record.deadline - now) // timedelta(milliseconds=1))
    if timeout_ms <= 0:
        raise too_late()
    record.deadline = now + timedelta(milliseconds=timeout_ms)
    return timeout_ms


def record_sending(
    record: ToolCall,
    *,
    method: str,
    url: str,
    headers: Mapping[str, str],
    body: str = "",
    read_only: bool = False,
    dropped_arguments: Sequence[str] = (),
) -> None:
    """Store the masked request just before it is sent. Only one caller gets past this for a given call."""
    if timezone.now() >= record.deadline:
        raise too_late()
    request: dict[str, Any] = {
        "method": method,
        "url": url,
        "request_headers": dict(headers),
        "request_body": storable(body),
    }
    request |= {"dropped_arguments": list(dropped_arguments)}
    if not _write(
        record,
        {**request, "read_only": read_only, "outcome": Outcome.SENDING, "sent": True, "deadline": record.deadline},
        only_if=record.outcome,
    ):
        raise AlreadyHandled


def record_result(record: ToolCall, result: Result, duration_ms: int) -> None:
    # A test keeps the whole body, so that a filter can be tried on it.
    body = result.response_body
    if record.source != Source.TEST:
        # Another customer's data is not filed under this contact, where erasing that customer would miss it.
        body = "" if result.outcome == Outcome.NOT_OWNER else cut(body)
    values = {
        "outcome": result.outcome,
        "result": result.text,
        "sent": result.sent,
        "status_code": result.status_code,
        "response_body": "" if body == result.text else body,
        "location": result.location,
        "saved_to_contact": list(result.saved),
        "duration_ms": duration_ms,
        "draft": None,
    }
    # An insert of ours whose answer was lost may have left the row in either of the last two states.
    expected = (record.outcome, Outcome.SENDING, result.outcome) if record._state.adding else (record.outcome,)
    if retry_write(lambda: any(_write(record, values, only_if=outcome) for outcome in expected)):
        call_ended.send_robust(ToolCall, record=record)
    # The sender's answer replaces anything, even the "unknown" written when it was given up for lost.
    elif record.outcome == Outcome.SENDING and retry_write(lambda: _write(record, values)):
        logger.warning("Call %s was given up for lost, and then ended as %s.", record.pk, record.outcome)


def record_applied(record: ToolCall, result: Result) -> None:
    """End a call that only changes our own data, in the transaction that changes it. Only one caller gets past this."""
    values = {
        "outcome": result.outcome,
        "result": result.text,
        "saved_to_contact": list(result.saved),
        "duration_ms": 0,
    }
    written = copy(record)
    if not _write(written, values, only_if=record.outcome):
        raise AlreadyHandled
    transaction.on_commit(lambda: vars(record).update(vars(written)))


def record_asked(records: Sequence[ToolCall], confirmation_id: uuid.UUID) -> None:
    """End the rows of calls that wait for a confirmation, in the transaction that stores it."""
    values = {"outcome": Outcome.ASKED, "result": ASKED, "confirmation_id": confirmation_id, "duration_ms": 0}
    for record in records:
        for name, value in values.items():
            setattr(record, name, value)
        transaction.on_commit(partial(call_ended.send_robust, ToolCall, record=record))
    # A native call that had to read first has a row already.
    ToolCall.objects.bulk_create(records, update_conflicts=True, unique_fields=["id"], update_fields=list(values))


def end_abandoned(record: ToolCall) -> None:
    """End a pending call whose worker is gone, without ever sending it again."""
    sending = record.outcome == Outcome.SENDING
    result = result_of_interruption(sent=True, writes=record.writes) if sending else too_late().result
    elapsed = min(timezone.now(), record.deadline) - record.created_at
    values = {"outcome": result.outcome, "result": result.text, "draft": None}
    if _write(record, {**values, "duration_ms": max(0, elapsed // timedelta(milliseconds=1))}, only_if=record.outcome):
        transaction.on_commit(lambda: call_ended.send_robust(ToolCall, record=record))
        transaction.on_commit(lambda: wakeups.announce(record.pk))


def end_overdue_calls() -> None:
    with across_workspaces():
        overdue = ToolCall.objects.filter(duration_ms=None, deadline__lt=timezone.now() - _TIME_TO_RECORD)
        for record in overdue[:_ABANDONED_BATCH]:
            end_abandoned(record)


def _write(record: ToolCall, values: dict[str, Any], *, only_if: str | None = None) -> bool:
    """Insert or update in one statement. `record` changes only if the row did."""
    if record._state.adding:
        written = _insert(record, values)
        record._state.adding = False
    else:
        expected = {"outcome": only_if} if only_if else {}
        written = bool(ToolCall.objects.filter(pk=record.pk, **expected).update(**values))
    if written:
        for name, value in values.items():
            setattr(record, name, value)
    return written


def _insert(record: ToolCall, values: dict[str, Any]) -> bool:
    """False if the row exists, since whoever inserts it first owns the call, or if its turn or contact is gone."""
    row = copy(record)
    for name, value in values.items():
        setattr(row, name, value)
    try:
        with transaction.atomic():
            if row.turn_id:
                call_joining_turn.send(ToolCall, record=row)
            row.save(force_insert=True)
    except (IntegrityError, ObjectDoesNotExist):
        return False
    return True
