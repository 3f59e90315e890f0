"""An agent's Herramientas page."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.contact_data import save_functions
from agents.diagnostics import diagnose
from agents.links import linked_tools, tool_link, tool_unlink
from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to
from studio.web.tools.pages import tool_list_context
from tools.integrations.natives import native_functions
from tools.models import Tool


@member_view
def agent_tools(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent = Agent.objects.get(pk=agent_id)
    context = {
        "agent": agent,
        "tab": "tools",
        "problems": diagnose(agent),
        "natives": native_functions(),
        "save_functions": save_functions(agent),
        "linkable": Tool.objects.exclude(links__agent=agent).order_by("name").only("name", "function_name"),
        **tool_list_context(request, linked_tools(agent)),
    }
    return render(request, "agents/tools.html", context)


@admin_view
@require_POST
def link(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent = Agent.objects.get(pk=agent_id)
    try:
        tool = Tool.objects.get(pk=request.POST.get("tool", ""))
        tool_link(agent=agent, tool=tool, actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, _("Vinculaste «%(name)s».") % {"name": tool.name})
    return redirect_to(request, "agent-tools", agent.pk)


@admin_view
@require_POST
def unlink(request: WorkspaceRequest, agent_id: UUID, tool_id: UUID) -> HttpResponse:
    agent, tool = Agent.objects.get(pk=agent_id), Tool.objects.get(pk=tool_id)
    tool_unlink(agent=agent, tool=tool, actor=request.actor)
    messages.success(request, _("Desvinculaste «%(name)s». Sigue en la biblioteca.") % {"name": tool.name})
    return redirect_to(request, "agent-tools", agent.pk)


urlpatterns = [
    path("agentes/<uuid:agent_id>/herramientas/", agent_tools, name="agent-tools"),
    path("agentes/<uuid:agent_id>/herramientas/vincular/", link, name="agent-tool-link"),
    path("agentes/<uuid:agent_id>/herramientas/<uuid:tool_id>/desvincular/", unlink, name="agent-tool-unlink"),
]
