"""One log line and one count for each turn and call that ends. Ids and codes only, never what anyone wrote."""

import logging
from datetime import datetime, timedelta
from typing import Any

from django.dispatch import receiver

from agents.conversations.models import Turn
from agents.conversations.turn_state import turn_ended
from studio.operations.series import CALL_DURATIONS, CALLS, TURN_DURATIONS, TURN_WAITS, TURNS
from studio.operations.totals import totals
from tools.calls.log import call_ended
from tools.models import Outcome, ToolCall

logger = logging.getLogger(__name__)


@receiver(turn_ended)
def _report_turn(turn: Turn, status: str, finished_at: datetime, error_code: str = "", **kwargs: Any) -> None:
    started_at = turn.started_at or finished_at
    waited, took = _milliseconds(started_at - turn.created_at), _milliseconds(finished_at - started_at)
    totals.add(TURNS.count(status) | TURN_WAITS.count(waited) | TURN_DURATIONS.count(took))
    fields = {
        "event": "turn",
        "requestId": turn.request_id,
        "workspaceId": turn.workspace_id,
        "conversationId": turn.conversation_id,
        "turnId": turn.pk,
        "outcome": status,
        "errorCode": error_code,
        "waitMs": waited,
        "durationMs": took,
    }
    logger.info("Turn ended: %s", status, extra={"fields": fields})


@receiver(call_ended)
def _report_call(record: ToolCall, **kwargs: Any) -> None:
    totals.add(CALLS.count(record.outcome) | (CALL_DURATIONS.count(record.duration_ms or 0) if record.sent else {}))
    fields = {
        "event": "call",
        "requestId": record.request_id,
        "workspaceId": record.workspace_id,
        "turnId": record.turn_id,
        "callId": record.pk,
        "toolId": record.tool_id,
        # The name of a function that is not loaded is whatever the model wrote.
        "function": None if record.outcome == Outcome.UNKNOWN_FUNCTION else record.function_name,
        "source": record.source,
        "outcome": record.outcome,
        "sent": record.sent,
        "status": record.status_code,
        "durationMs": record.duration_ms,
    }
    logger.info("Call ended: %s", record.outcome, extra={"fields": fields})


def _milliseconds(span: timedelta) -> int:
    # Its two ends may come from different machines' clocks.
    return max(0, span // timedelta(milliseconds=1))
