"""Calling native functions as a turn does."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from tools.calls.call import call
from tools.calls.context import CallContext
from tools.calls.log import new_record
from tools.integrations.natives import native_functions
from tools.integrations.services import connection_authorize
from tools.models import Source, ToolCall
from workspaces.actors import SYSTEM
from workspaces.models import Workspace

CHECK, BOOK = "ghl_check_availability", "ghl_book_appointment"
CANCEL, RESCHEDULE = "ghl_cancel_appointment", "ghl_reschedule_appointment"
SEARCH = "search_tiendanube_products"


def ask(name, contact=None, *, seconds=60, **arguments):
    """The stored log row, with the parsed result as `answer`."""
    [function] = [each for each in native_functions() if each.function_name == name]
    workspace = Workspace.objects.get(pk=function.connection.workspace_id)
    context = CallContext(workspace, Source.CHAT, timezone.now() + timedelta(seconds=seconds), contact)
    record = new_record(context, function_name=name, arguments=json.dumps(arguments), tool_id=None)
    call(function, record.arguments, record, context)
    record = ToolCall.objects.get(pk=record.pk)
    record.answer = json.loads(record.result) if record.result.startswith("{") else None
    return record


def at_once(jobs):
    def run(job):
        try:
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(copy_context().run, run, job) for job in jobs]]


def authorize(workspace, ghl, **options):
    back = "https://studio.example.com/conectar/retorno/"
    code = ghl.issue_code(back, **options)
    return connection_authorize(
        workspace=workspace, provider="gohighlevel_booking", code=code, redirect_uri=back, actor=SYSTEM
    )


def codes(caught):
    return {field: errors[0].code for field, errors in caught.value.error_dict.items()}
