"""The key by which an endpoint can tell a repeated write from a new one."""

import json
import uuid
from datetime import timedelta

from django.utils import timezone

from tools.calls.arguments import Arguments
from tools.calls.context import CallContext
from tools.models import Outcome, Tool, ToolCall

_REPEATS_WITHIN = timedelta(days=1)


def key_for(tool: Tool, arguments: Arguments, occasion: uuid.UUID) -> str:
    return str(uuid.uuid5(occasion, json.dumps([str(tool.pk), arguments], sort_keys=True)))


def idempotency_key(tool: Tool, arguments: Arguments, record: ToolCall, context: CallContext) -> str:
    """The same within a turn, and in later turns while it is unknown whether the first one was carried out."""
    if not (tool.writes and context.turn_id and context.conversation_id):
        return key_for(tool, arguments, context.turn_id or record.pk)
    unanswered = ToolCall.objects.filter(
        conversation_id=context.conversation_id, tool_id=tool.pk, outcome=Outcome.UNKNOWN
    ).values_list("turn_id", "created_at", "request_headers", "request_body", "url")
    since = timezone.now() - _REPEATS_WITHIN
    recent = str([request for _turn_id, at, *request in unanswered if at > since])
    # The log has each key as it was sent, and only the same arguments give that key again.
    earlier_keys = (key_for(tool, arguments, turn_id) for turn_id, *_rest in unanswered if turn_id)
    return next((key for key in earlier_keys if key in recent), key_for(tool, arguments, context.turn_id))
