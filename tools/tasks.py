from uuid import UUID

from django.core import serializers

from tools.calls.call import call
from tools.calls.context import CallContext
from tools.calls.log import end_abandoned
from tools.cpu_budget import one_cpu_budget
from tools.mcp.function import function_of
from tools.models import Outcome, Source, Tool, ToolCall
from workspaces.background import wakeups
from workspaces.background.queueing import workspace_task
from workspaces.background.tracing import traced
from workspaces.contacts.clearing import hide_deleted_values


@workspace_task(name="tools.run", queue="chat")
def run_tool(call_id: UUID) -> None:
    record = ToolCall.objects.select_related("workspace", "contact").filter(pk=call_id, outcome=Outcome.QUEUED).first()
    if record is None:
        return
    tool = _tool_of(record)
    if tool is None:
        end_abandoned(record)
        return
    hide_deleted_values(record.contact)
    context = CallContext(record.workspace, Source(record.source), record.deadline, record.contact)
    with traced(record.request_id), one_cpu_budget():
        call(function_of(tool), record.arguments, record, context)
    wakeups.announce(record.pk)


def _tool_of(record: ToolCall) -> Tool | None:
    if record.draft is None:
        return Tool.objects.filter(pk=record.tool_id).first() if record.tool_id else None
    [draft] = serializers.deserialize("json", record.draft.reveal())
    return draft.object if isinstance(draft.object, Tool) else None
