"""Which agents have which tools."""

from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.limits import MAX_LOADED_TOOLS
from agents.models import Agent, AgentTool
from tools.models import Tool
from tools.services import tool_create
from workspaces.actors import Actor
from workspaces.models import Workspace
from workspaces.scoping import locked, writing_in
from workspaces.validation import refusal


def linked_tools(agent: Agent) -> QuerySet[Tool]:
    """Enabled or not. A tool never follows its agent into another workspace."""
    return Tool.objects.filter(workspace=agent.workspace_id, links__agent=agent).order_by("function_name")


def tool_create_linked(
    *, workspace: Workspace, values: Mapping[str, Any], agent_ids: Collection[UUID], actor: Actor
) -> Tool:
    with writing_in(workspace.pk):
        tool = tool_create(workspace=workspace, values=values, actor=actor)
        tool_set_agents(tool=tool, agent_ids=agent_ids, actor=actor)
    return tool


def tool_set_agents(*, tool: Tool, agent_ids: Collection[UUID], actor: Actor) -> None:
    with writing_in(tool.workspace_id):
        # In key order, so that two writers lock the agents the same way round.
        agents = list(Agent.objects.filter(pk__in=agent_ids).order_by("pk"))
        if len(agents) != len(set(agent_ids)):
            raise refusal("agent_ids", "not_found", _("No existe ese agente."))
        AgentTool.objects.filter(tool=tool).exclude(agent__in=agents).delete()
        for agent in agents:
            tool_link(agent=agent, tool=tool, actor=actor)


def tool_link(*, agent: Agent, tool: Tool, actor: Actor) -> None:
    if agent.workspace_id != tool.workspace_id:
        raise refusal("agent_ids", "not_found", _("El agente y la herramienta están en espacios de trabajo distintos."))
    with writing_in(agent.workspace_id):
        agent = locked(agent)
        if AgentTool.objects.filter(agent=agent).exclude(tool=tool).count() >= MAX_LOADED_TOOLS:
            message = _("Un agente admite hasta %(limit)s herramientas.") % {"limit": MAX_LOADED_TOOLS}
            raise refusal("agent_ids", "too_many", message)
        AgentTool.objects.get_or_create(workspace_id=agent.workspace_id, agent=agent, tool=tool)


def tool_unlink(*, agent: Agent, tool: Tool, actor: Actor) -> None:
    with writing_in(agent.workspace_id):
        AgentTool.objects.filter(agent=agent, tool=tool).delete()
