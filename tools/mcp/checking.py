"""Noticing that a server changed a tool or dropped it: every hour, and when someone asks."""

from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from celery import shared_task
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from tools.limits import MAX_MCP_LIST_SECONDS
from tools.mcp.listing import Listing, list_tools
from tools.models import Tool, ToolType
from workspaces.background import wakeups
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.encryption import UnreadableSecret
from workspaces.scoping import across_workspaces, in_workspace
from workspaces.validation import refusal

CHECK_EVERY = timedelta(hours=1)
QUEUE_SECONDS = 10


def tool_check_server(*, tool: Tool) -> Tool:
    """Has a worker ask the server now, and waits for it."""
    if not tool.is_mcp:
        raise refusal(NON_FIELD_ERRORS, "not_mcp", _("Esta herramienta no es de un servidor MCP."))
    with in_workspace(tool.workspace_id):
        load = partial(Tool.objects.get, pk=tool.pk)
        before = load().server_checked_at

        def is_done(row: Tool) -> bool:
            return row.server_checked_at not in (None, before)

        enqueue(check_now, tool.workspace_id, tool.pk)
        tool = wakeups.wait(tool.pk, load=load, is_done=is_done, seconds=MAX_MCP_LIST_SECONDS + QUEUE_SECONDS)
    if not is_done(tool):
        raise refusal(NON_FIELD_ERRORS, "unavailable", _("No pudimos consultar el servidor ahora. Inténtalo de nuevo."))
    return tool


@shared_task(name="mcp.check_due", queue="background")
def check_due() -> None:
    with across_workspaces():
        one_for_each_server = {_server_of(tool): tool for tool in _due().defer("server_report").iterator()}
    for tool in one_for_each_server.values():
        enqueue(check_if_due, tool.workspace_id, tool.pk)


@workspace_task(name="mcp.check_if_due", queue="background")
def check_if_due(tool_id: UUID) -> None:
    if tool := _due().filter(pk=tool_id).first():
        _check(tool)


@workspace_task(name="mcp.check_now", queue="chat")
def check_now(tool_id: UUID) -> None:
    if tool := Tool.objects.filter(pk=tool_id).first():
        _check(tool)


def _due() -> QuerySet[Tool]:
    is_due = Q(server_checked_at=None) | Q(server_checked_at__lte=timezone.now() - CHECK_EVERY)
    return Tool.objects.filter(is_due, type=ToolType.MCP, enabled=True)


def _server_of(tool: Tool) -> tuple[Any, ...]:
    """Tools that are shown the same list. What a server lists may depend on who asks."""
    asker = tool.pk if tool.header_values or tool.left_out else tool.credential_id
    return tool.workspace_id, tool.settings["endpointUrl"], asker


def _check(asked: Tool) -> None:
    """One listing serves every tool of the same server."""
    others = Tool.objects.filter(type=ToolType.MCP, credential=asked.credential_id).exclude(pk=asked.pk)
    tools = [*(tool for tool in others if _server_of(tool) == _server_of(asked)), asked]
    try:
        listing = _listing_for(asked)
        reports = [_report(tool, listing) for tool in tools]
    except ValidationError as error:
        reports = [(tool.server_report or {}) | {"problem": error.messages[0]} for tool in tools]
    for tool, report in zip(tools, reports, strict=True):
        # A tool that was edited meanwhile may point elsewhere now.
        unchanged = Tool.objects.filter(pk=tool.pk, version=tool.version)
        unchanged.update(server_report=report, server_checked_at=timezone.now())
        wakeups.announce(tool.pk)


def _listing_for(tool: Tool) -> Listing:
    if missing := tool.missing_secrets:
        raise ValidationError(_("Falta completar %(missing)s.") % {"missing": ", ".join(missing)})
    try:
        headers = tool.header_values.reveal() if tool.header_values else {}
    except UnreadableSecret:
        raise ValidationError(_("No se pueden leer los headers guardados. Vuelve a escribirlos.")) from None
    return list_tools(tool.settings["endpointUrl"], tool.credential, headers)


def _report(tool: Tool, listing: Listing) -> dict[str, Any]:
    if tool.settings["toolName"] not in listing.tools:
        return {"offer": None}
    try:
        offer = listing.offer(tool.settings["toolName"])
    except ValidationError as error:
        return {"problem": f"{_('El servidor la ofrece de una forma que no se puede usar.')} {error.messages[0]}"}
    return {"offer": {"description": offer.description, "jsonSchema": offer.schema}}
