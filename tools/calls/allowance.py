"""`maxCallsPerContactPerHour`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from tools.calls.results import CallRefused
from tools.models import Outcome, Tool, ToolCall


@contextmanager
def within_allowance(tool: Tool, record: ToolCall) -> Iterator[None]:
    """Wraps the write that marks a call as sent. The tool's row lock makes count and write one step across workers.

    Calls with no contact share one allowance.
    """
    if "maxCallsPerContactPerHour" not in tool.settings:
        yield
        return
    with transaction.atomic():
        Tool.objects.select_for_update(no_key=True).filter(pk=tool.pk).values_list("pk").first()
        require_allowance(tool, record)
        yield


def require_allowance(tool: Tool, record: ToolCall) -> None:
    limit, since = tool.settings.get("maxCallsPerContactPerHour"), timezone.now() - timedelta(hours=1)
    sent = ToolCall.objects.filter(tool_id=tool.pk, contact=record.contact_id, sent=True, created_at__gt=since)
    if limit is not None and sent.count() >= limit:
        sentence = f"Nothing was sent: this customer has reached this tool's limit of {limit} calls per hour"
        raise CallRefused(Outcome.RATE_LIMITED, sentence)
