"""The one write path for agents. `values` and `changes` hold any of the names in `EDITABLE_FIELDS`."""

from collections.abc import Mapping
from typing import Any

from agents.models import Agent, split_model
from workspaces.actors import Actor
from workspaces.deleting import deleting
from workspaces.history import attribute
from workspaces.models import Workspace
from workspaces.scoping import locked, writing_in
from workspaces.validation import Problems, assign, refuse_stale, save_valid

HANDOFF_FIELDS = ("fallback_message", "handoff", "handoff_on_failure", "handoff_message", "return_after_minutes")
EDITABLE_FIELDS = ("name", "prompt", "model", "fallback_model", *HANDOFF_FIELDS)


def agent_create(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> Agent:
    agent = Agent(workspace=workspace)
    with writing_in(workspace.pk):
        save_valid(agent, _apply(agent, values, actor))
    return agent


def agent_update(
    *, agent: Agent, changes: Mapping[str, Any], actor: Actor, expected_version: int | None = None
) -> Agent:
    with writing_in(agent.workspace_id):
        agent = locked(agent)
        refuse_stale(agent.version, expected_version)
        before = [getattr(agent, name) for name in EDITABLE_FIELDS]
        problems = _apply(agent, changes, actor)
        if problems or before != [getattr(agent, name) for name in EDITABLE_FIELDS]:
            agent.version += 1
            save_valid(agent, problems)
    return agent


def agent_delete(*, agent: Agent, actor: Actor) -> None:
    """Its tools and conversations stay in the workspace."""
    with deleting(agent) as agent:
        attribute(agent, actor)
        agent.delete()


def _apply(agent: Agent, changes: Mapping[str, Any], actor: Actor) -> Problems:
    problems = Problems()
    assign(agent, changes, EDITABLE_FIELDS, problems)
    agent.model, agent.fallback_model = _spelled(agent.model), _spelled(agent.fallback_model)
    attribute(agent, actor)
    return problems


def _spelled(named: str) -> str:
    provider, model = split_model(named)
    return f"{provider}:{model}" if model else provider
