"""Moving an agent to another workspace. Its tools, conversations and contacts stay behind."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from agents.channels.models import Channel
from agents.checks.models import SavedTest, SavedTestRun
from agents.conversations.models import Conversation
from agents.functions import agent_functions
from agents.links import linked_tools, tool_link
from agents.models import Agent, AgentTool
from agents.services import existing_contact_access
from tools.calls.custom_http import CustomFunction
from tools.integrations.function import NativeFunction
from tools.models import Tool
from tools.services import tool_copy
from workspaces.actors import Actor
from workspaces.deleting import lock_for_deletion, thin_out
from workspaces.history import attribute
from workspaces.members import workspaces_administered_by
from workspaces.models import ApiKey, Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import refusal


@dataclass(frozen=True)
class LostTool:
    function_name: str
    name: str
    is_native: bool


@dataclass(frozen=True)
class Move:
    agent: Agent
    lost: list[LostTool]
    not_recreated: dict[str, str]
    """By function name, why its definition could not be copied."""
    channels: list[Channel]
    tests: int


def tools_lost_by_moving(agent: Agent) -> list[LostTool]:
    with in_workspace(agent.workspace_id):
        staying = agent_functions(agent, (CustomFunction, NativeFunction))
        return [LostTool(each.function_name, each.name, each.tool_id is None) for each in staying]


def channels_answered_by(agent: Agent) -> list[Channel]:
    """They are left without an agent when it is moved or deleted."""
    with in_workspace(agent.workspace_id):
        return list(Channel.objects.filter(agent=agent).order_by("created_at"))


def tests_lost_by_moving(agent: Agent) -> int:
    """They are deleted, since they hold the words and data of this workspace's customers."""
    with in_workspace(agent.workspace_id):
        return SavedTest.objects.filter(agent=agent).count()


def agent_move(
    *, agent: Agent, target: Workspace, recreate_tools: bool = False, target_key: ApiKey | None = None, actor: Actor
) -> Move:
    """A person must administer both workspaces. A program, which has no user, shows a read-write key of the target."""
    _check_right_to_move(agent, target, target_key, actor)
    with in_workspace(agent.workspace_id):
        thin_out(Conversation.objects.filter(agent=agent), lambda batch: batch.update(agent=None))
    with writing_in(agent.workspace_id):
        agent = locked(agent)
        lost, tools = tools_lost_by_moving(agent), list(linked_tools(agent))
        channels, tests = channels_answered_by(agent), tests_lost_by_moving(agent)
        for row in [*SavedTestRun.objects.filter(agent=agent), *SavedTest.objects.filter(agent=agent).only("pk")]:
            lock_for_deletion(row)
            row.delete()
        AgentTool.objects.filter(agent=agent).delete()
        Conversation.objects.filter(agent=agent).update(agent=None)
        Channel.objects.filter(agent=agent).update(agent=None)
        agent.workspace = target
        with in_workspace(target.pk):
            for field, names in existing_contact_access(agent).items():
                setattr(agent, field, names)
        agent.left_behind = [tool.function_name for tool in lost]
        agent.checklist = {}
        agent.version += 1
        attribute(agent, actor)
        agent.save()
        not_recreated = {
            tool.function_name: reason for tool in tools if recreate_tools and (reason := _recreate(tool, agent, actor))
        }
    return Move(agent, lost, not_recreated, channels, tests)


def agent_forget_left_behind(*, agent: Agent, function_name: str, actor: Actor) -> None:
    with writing_in(agent.workspace_id):
        remaining = [name for name in locked(agent).left_behind if name != function_name]
        Agent.objects.filter(pk=agent.pk).update(left_behind=remaining)


def _check_right_to_move(agent: Agent, target: Workspace, target_key: ApiKey | None, actor: Actor) -> None:
    if target.pk == agent.workspace_id:
        raise refusal("target", "same_workspace", _("El agente ya está en ese espacio de trabajo."))
    if actor.user is None:
        allowed = target_key is not None and target_key.workspace_id == target.pk and target_key.can_write
    else:
        administered = workspaces_administered_by(actor.user).filter(pk__in=[agent.workspace_id, target.pk])
        allowed = actor.user.is_superuser or administered.count() == 2
    if not allowed:
        raise refusal("target", "not_admin", _("Para mover un agente hay que administrar los dos espacios de trabajo."))


def _recreate(tool: Tool, agent: Agent, actor: Actor) -> str | None:
    """Copy the definition, disabled and without secrets. Returns the reason if it is refused."""
    try:
        tool_link(agent=agent, tool=tool_copy(tool=tool, workspace=agent.workspace, actor=actor), actor=actor)
    except ValidationError as error:
        return " ".join(error.messages)
    return None
