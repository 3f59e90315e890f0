"""The workspace's tools: listing, switching and deleting them."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.models import AgentTool
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_back, workspace_url
from studio.web.shared.forms import page_of, query_id
from studio.web.tools.editor import dropped_notice, origin_agent, tools_url, unencrypted_notice
from tools.models import Tool
from tools.securing import tool_secure_secret
from tools.services import tool_delete, tool_reapply_dropped, tool_update
from tools.stats.health import health_by_tool
from workspaces.text import storable


def tool_list_context(request: WorkspaceRequest, tools: Iterable[Tool]) -> dict[str, Any]:
    """For tools/items.html, and for the notices that follow a save."""
    tools = list(tools)
    health = health_by_tool([tool.pk for tool in tools])
    saved_id = query_id(request, "guardada")
    saved = Tool.objects.filter(pk=saved_id).first() if saved_id else None
    return {
        "items": [(tool, health.get(tool.pk)) for tool in tools],
        "dropped": dropped_notice(saved),
        "unencrypted": unencrypted_notice(saved),
    }


@member_view
def tool_list(request: WorkspaceRequest) -> HttpResponse:
    query = storable(request.GET.get("q", "")).strip()
    links = Prefetch("links", AgentTool.objects.select_related("agent").defer("agent__prompt").order_by("agent__name"))
    tools = Tool.objects.filter(Q(name__icontains=query) | Q(function_name__icontains=query))
    page = page_of(request, tools.order_by("function_name").prefetch_related(links))
    return render(request, "tools/list.html", {"page": page, "query": query, **tool_list_context(request, page)})


@admin_view
@require_POST
def tool_switch(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    # The wanted state and not a toggle, so that a page left open cannot undo somebody else's change.
    agent, enabled = origin_agent(request), request.POST.get("enabled") == "true"
    try:
        tool = tool_update(tool=Tool.objects.get(pk=tool_id), changes={"enabled": enabled}, actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect(tool_form_url(request, tool_id))
    message = _("Activaste «%(name)s».") if enabled else _("Desactivaste «%(name)s»: ningún agente podrá llamarla.")
    messages.success(request, message % {"name": tool.name})
    return redirect_back(request, tools_url(request, agent))


@admin_view
@require_POST
def tool_reapply(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    back_url = tools_url(request, origin_agent(request))
    try:
        tool = tool_reapply_dropped(tool=Tool.objects.get(pk=tool_id), actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, _("«%(name)s» ya no tiene ajustes descartados.") % {"name": tool.name})
    return redirect(back_url)


@admin_view
@require_POST
def tool_secure(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    form_url = tool_form_url(request, tool_id)
    try:
        tool = tool_secure_secret(tool=Tool.objects.get(pk=tool_id), actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, _("La clave quedó cifrada en la credencial «%(name)s».") % {"name": tool.credential})
    return redirect(form_url)


@admin_view
def tool_remove(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    tool, back_url = Tool.objects.get(pk=tool_id), tools_url(request, origin_agent(request))
    if request.method == "POST":
        tool_delete(tool=tool, actor=request.actor)
        messages.success(request, _("Eliminaste «%(name)s».") % {"name": tool.name})
        return redirect(back_url)
    agents = ", ".join(tool.links.order_by("agent__name").values_list("agent__name", flat=True))
    context = {
        "title": _("¿Eliminar «%(name)s»?") % {"name": tool.name},
        "message": _("Se borra con sus headers y no se puede deshacer. Sus llamadas quedan en el registro."),
        "consequences": [_("Estos agentes dejarán de tenerla: %(agents)s.") % {"agents": agents}] if agents else [],
        "confirm_label": _("Eliminar herramienta"),
        "cancel_url": back_url,
    }
    return render(request, "confirm.html", context)


def tool_form_url(request: WorkspaceRequest, tool_id: UUID) -> str:
    agent = origin_agent(request)
    return workspace_url(request, "tool-edit", tool_id) + (f"?agente={agent.pk}" if agent else "")


urlpatterns = [
    path("herramientas/", tool_list, name="tool-list"),
    path("herramientas/<uuid:tool_id>/estado/", tool_switch, name="tool-switch"),
    path("herramientas/<uuid:tool_id>/volver-a-aplicar/", tool_reapply, name="tool-reapply"),
    path("herramientas/<uuid:tool_id>/cifrar-clave/", tool_secure, name="tool-secure-secret"),
    path("herramientas/<uuid:tool_id>/eliminar/", tool_remove, name="tool-delete"),
]
