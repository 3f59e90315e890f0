"""Who changed a tool or an agent, and going back to an earlier version."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.models import Agent
from agents.services import EDITABLE_FIELDS, agent_update, existing_contact_access
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to
from studio.web.shared.changes import changes_between, is_stale, versions_of
from studio.web.shared.forms import page_of
from studio.web.tools.editor import render_prefilled
from studio.web.tools.form import values_of, with_blank_headers
from tools.models import Tool
from tools.rules.headers import header_value
from tools.rules.settings import SETTING_NAMES
from tools.rules.written_secrets import masks_in
from tools.services import headers_lost_since, tool_update
from workspaces.encryption import MASK
from workspaces.validation import refuse_stale

VERSIONS_PER_PAGE = 10


@member_view
def agent_history(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent = Agent.objects.get(pk=agent_id)
    return render(request, "history/agent.html", {"agent": agent, **_listing(request, agent)})


@member_view
def tool_history(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    tool = Tool.objects.get(pk=tool_id)
    return render(request, "history/tool.html", {"tool": tool, **_listing(request, tool)})


@admin_view
@require_POST
def agent_restore(request: WorkspaceRequest, agent_id: UUID, history_id: int) -> HttpResponse:
    agent = Agent.objects.get(pk=agent_id)
    old = versions_of(agent).get(history_id=history_id)
    wanted = {name: getattr(old, name) for name in EDITABLE_FIELDS}
    changes = wanted | existing_contact_access(old)
    try:
        agent_update(agent=agent, changes=changes, actor=request.actor, expected_version=_version_seen(request))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, _("Restauraste esa versión."))
        if changes != wanted:
            messages.warning(request, _("Leía o guardaba propiedades que ya se eliminaron, y quedaron fuera."))
    return redirect_to(request, "agent-history", agent.pk)


@admin_view
@require_POST
def tool_restore(request: WorkspaceRequest, tool_id: UUID, history_id: int) -> HttpResponse:
    tool = Tool.objects.get(pk=tool_id)
    old, seen = versions_of(tool).get(history_id=history_id), _version_seen(request)
    values, lost = values_of(old), headers_lost_since(tool, old)
    changes = values | {"settings": dict.fromkeys(SETTING_NAMES) | old.settings}
    try:
        refuse_stale(tool.version, seen)
        if notes := _what_to_type(tool, old, lost):
            return render_prefilled(request, with_blank_headers(values, lost), None, notes, tool)
        tool_update(tool=tool, changes=changes, actor=request.actor, expected_version=tool.version)
    except ValidationError as error:
        if not is_stale(error):
            notes = [_("Esa versión necesita un ajuste antes de guardarla."), *error.messages]
            return render_prefilled(request, with_blank_headers(values, lost), None, notes, tool)
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, _("Restauraste esa versión. El interruptor quedó como estaba."))
    return redirect_to(request, "tool-history", tool.pk)


def _what_to_type(tool: Tool, old: Any, lost_headers: list[str]) -> list[str]:
    """History holds no secret, so one that has changed or gone since that version has to be asked for."""
    missing = [_("el header %(name)s") % {"name": name} for name in lost_headers]
    missing += [mask.label for mask in masks_in(old.settings)]
    missing += [_("la credencial")] if "credential" in old.left_out else []
    if not missing:
        return []
    message = _("Aún no se restauró, porque el historial no guarda secretos. Completa %(missing)s y guarda.")
    notes = [message % {"missing": ", ".join(missing)}]
    if any(header_value(tool.settings["headers"], name) for name in lost_headers):
        notes.append(_("Para que un header conserve su valor de hoy, escribe %(mask)s.") % {"mask": MASK})
    return notes


def _headers_added_since(row: Tool | Agent, old: Any) -> list[str]:
    today = row.settings["headers"] if isinstance(row, Tool) else {}
    return [name for name in today if not header_value(old.settings["headers"], name)]


def _listing(request: WorkspaceRequest, row: Tool | Agent) -> dict[str, Any]:
    page = page_of(request, versions_of(row), VERSIONS_PER_PAGE)
    shown = list(page)
    older = [*shown[1:], versions_of(row).filter(history_id__lt=shown[-1].history_id).first()] if shown else []
    entries = [
        {
            "version": version,
            "is_first": previous is None,
            "changes": changes_between(previous, version),
            "removes_headers": _headers_added_since(row, version),
        }
        for version, previous in zip(shown, older, strict=True)
    ]
    return {"tab": "history", "page": page, "entries": entries, "current_version": row.version, "row_id": row.pk}


def _version_seen(request: WorkspaceRequest) -> int | None:
    typed = request.POST.get("version", "")
    return int(typed[:12]) if typed.isdecimal() else None


urlpatterns = [
    path("agentes/<uuid:agent_id>/historial/", agent_history, name="agent-history"),
    path("agentes/<uuid:agent_id>/historial/<int:history_id>/restaurar/", agent_restore, name="agent-restore"),
    path("herramientas/<uuid:tool_id>/historial/", tool_history, name="tool-history"),
    path("herramientas/<uuid:tool_id>/historial/<int:history_id>/restaurar/", tool_restore, name="tool-restore"),
]
