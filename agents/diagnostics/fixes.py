"""One-click fixes, each through the usual service."""

import json

from agents.diagnostics.checks import diagnose
from agents.diagnostics.mentions import rename
from agents.diagnostics.placeholders import replace_attempt
from agents.diagnostics.problems import Action, Remedy
from agents.diagnostics.suggestions import suggest
from agents.links import tool_link
from agents.models import Agent
from agents.moving import agent_forget_left_behind
from agents.services import agent_update
from tools.models import Tool
from tools.securing import tool_secure_secret
from tools.services import tool_reapply_dropped, tool_update
from workspaces.actors import Actor
from workspaces.contacts.services import property_definition_create
from workspaces.scoping import locked, writing_in


def apply_fix(*, agent: Agent, key: str, actor: Actor) -> bool:
    """Fix the problem with this key. False if the agent no longer has it."""
    with writing_in(agent.workspace_id):
        agent = locked(agent)
        offered = [*diagnose(agent), *suggest(agent)]
        problem = next((found for found in offered if found.key == key and found.remedy.action), None)
        if problem is None:
            return False
        remedy = problem.remedy
        if remedy.row_id:
            _fix_tool(agent, locked(Tool.objects.get(pk=remedy.row_id)), remedy, actor)
        elif remedy.action is Action.CREATE_PROPERTY:
            values = {"codename": remedy.old_text, "label": remedy.old_text}
            property_definition_create(workspace=agent.workspace, values=values, actor=actor)
        elif remedy.action is Action.STOP_SAVING:
            kept = [name for name in agent.writes_contact if name != remedy.old_text]
            agent_update(agent=agent, changes={"writes_contact": kept}, actor=actor)
        elif remedy.action is Action.DISMISS:
            agent_forget_left_behind(agent=agent, function_name=problem.function_name or "", actor=actor)
        else:
            agent_update(agent=agent, changes={"prompt": _fixed_text(agent.prompt, remedy)}, actor=actor)
        return True


def _fix_tool(agent: Agent, tool: Tool, remedy: Remedy, actor: Actor) -> None:
    if remedy.action is Action.LINK:
        tool_link(agent=agent, tool=tool, actor=actor)
    elif remedy.action is Action.ENABLE:
        tool_update(tool=tool, changes={"enabled": True}, actor=actor)
    elif remedy.action is Action.FOLLOW_REDIRECTS:
        tool_update(tool=tool, changes={"settings": {"followRedirects": True}}, actor=actor)
    elif remedy.action is Action.CONFIRM:
        tool_update(tool=tool, changes={"settings": {"confirm": {}}}, actor=actor)
    elif remedy.action is Action.SECURE_SECRET:
        tool_secure_secret(tool=tool, actor=actor)
    elif remedy.action is Action.REAPPLY_SETTINGS:
        tool_reapply_dropped(tool=tool, actor=actor)
    else:
        settings = json.loads(_fixed_text(json.dumps(tool.settings, ensure_ascii=False), remedy))
        tool_update(
            tool=tool, changes={"description": _fixed_text(tool.description, remedy), "settings": settings}, actor=actor
        )


def _fixed_text(text: str, remedy: Remedy) -> str:
    if remedy.action is Action.ADD_SENTENCE:
        return f"{text}\n\n{remedy.new_text}"
    if remedy.action is Action.RENAME_FUNCTION:
        return rename(text, remedy.old_text, remedy.new_text)
    return replace_attempt(text, remedy.old_text, remedy.new_text)
