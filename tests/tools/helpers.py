import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.utils import timezone

from tools.calls.call import call
from tools.calls.context import CallContext
from tools.calls.log import new_record
from tools.credentials.services import credential_create
from tools.mcp.function import function_of
from tools.models import Source, ToolCall
from tools.services import tool_update
from workspaces.actors import SYSTEM

URL = "https://api.example.com/pedidos"
ANY_ARGUMENTS = {"type": "object"}


def call_now(tool, arguments=None, contact=None, source=Source.API, **ids):
    """The stored row of a call made in this thread, without a worker."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    context = CallContext(tool.workspace, source, timezone.now() + timedelta(minutes=5), contact, **ids)
    record = new_record(context, function_name=tool.function_name, arguments=text, tool_id=tool.pk)
    call(function_of(tool), text, record, context)
    return ToolCall.objects.get(pk=record.pk)


def at_once(count, work):
    """Needs `transactional_db`."""
    barrier = threading.Barrier(count)

    def job():
        barrier.wait()
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(count) as pool:
        return [future.result() for future in [pool.submit(copy_context().run, job) for _ in range(count)]]


def rows(**types):
    return [{"name": name, "type": kind} for name, kind in types.items()]


def schema_of(**properties):
    return {"type": "object", "properties": properties}


def change(tool, actor=SYSTEM, **settings):
    return tool_update(tool=tool, changes={"settings": settings}, actor=actor)


def make_credential(workspace, endpoint, kind, **values):
    values = {"name": "ERP", "kind": kind, "hosts": [endpoint.host_port], **values}
    return credential_create(workspace=workspace, values=values, actor=SYSTEM)


def refused(function, *args, **kwargs):
    with pytest.raises(ValidationError) as caught:
        function(*args, **kwargs)
    return caught.value


def codes(function, *args, **kwargs):
    return {field: errors[0].code for field, errors in refused(function, *args, **kwargs).error_dict.items()}


def error_of(record):
    envelope = json.loads(record.result)
    assert list(envelope) == ["status", "error"]
    assert envelope["status"] == "error"
    return envelope["error"]


def metadata_of(tool, conversation=None):
    return {
        "agentId": conversation and str(conversation.agent_id),
        "conversationId": conversation and str(conversation.pk),
        "influencerId": str(tool.workspace_id),
        "toolId": str(tool.pk),
        "toolName": tool.name,
        "functionName": tool.function_name,
    }


def arguments_in(request):
    return {name: value for name, value in request.json.items() if name != "_metadata"}


def added_headers(request):
    """Those beyond what any HTTP request has."""
    usual = ("Host", "User-Agent", "Accept", "Accept-Encoding", "Content-Length")
    return {name: value for name, value in request.headers.items() if name not in usual}
