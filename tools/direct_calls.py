"""Running one tool outside a chat, for Probar and the API. A worker makes the call, and the caller waits for it."""

from datetime import timedelta
from functools import partial

from django.core import serializers
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from tools.calls.context import CallContext
from tools.calls.log import end_abandoned, new_record
from tools.limits import MAX_JSON_BYTES
from tools.models import Source, Tool, ToolCall
from tools.tasks import run_tool
from workspaces.background import wakeups
from workspaces.background.queueing import enqueue
from workspaces.contacts.models import Contact
from workspaces.deleting import insert_unless_orphaned
from workspaces.encryption import Secret
from workspaces.models import Workspace
from workspaces.scoping import in_workspace
from workspaces.text import validate_storable
from workspaces.validation import Problems

# On top of the tool's own timeout: how long a run may wait for a free worker.
QUEUE_ALLOWANCE = timedelta(seconds=10)
_ENDING_SECONDS = 2.0


def run_start(
    *, workspace: Workspace, tool: Tool, arguments: str, contact: Contact | None, source: Source, draft: bool = False
) -> ToolCall:
    """Queue the call. `arguments` is JSON text, as a model would write it; with `draft`, `tool` need not be saved."""
    problems = Problems()
    with problems.at("arguments"):
        validate_storable(arguments)
        if len(arguments) > 2 * MAX_JSON_BYTES:
            raise ValidationError(_("Admite hasta %(limit)s KB.") % {"limit": MAX_JSON_BYTES // 1024}, code="too_large")
    if tool.workspace_id != workspace.pk:
        problems.add("tool_id", "not_found", _("No existe esa herramienta."))
    if contact and contact.workspace_id != workspace.pk:
        problems.add("contact_id", "not_found", _("No existe ese contacto."))
    problems.raise_if_any()

    deadline = timezone.now() + timedelta(milliseconds=tool.timeout_ms) + QUEUE_ALLOWANCE
    context = CallContext(workspace, source, deadline, contact)
    record = new_record(context, function_name=tool.function_name, arguments=arguments, tool_id=tool.pk)
    if draft:
        # In the row, encrypted, since a task's arguments sit in the broker as plain text.
        record.draft = Secret.seal(serializers.serialize("json", [tool]))
    insert_unless_orphaned(record)
    enqueue(run_tool, workspace.pk, record.pk)
    return record


def run_wait(record: ToolCall) -> ToolCall:
    """The ended call. One that no worker ended by its deadline is ended here, and will never be sent later.

    If the request's client leaves first, the call goes on, and is returned as it stands.
    """
    with in_workspace(record.workspace_id):
        seconds = (record.deadline - timezone.now()).total_seconds() + _ENDING_SECONDS
        load = partial(ToolCall.objects.get, pk=record.pk)
        record = wakeups.wait(record.pk, load=load, is_done=lambda call: not call.is_pending, seconds=seconds)
        while record.is_pending and not wakeups.client_has_left():
            end_abandoned(record)
            record = load()
        return record
