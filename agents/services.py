"""The one write path for agents. `values` and `changes` hold any of the names in `EDITABLE_FIELDS`."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from agents.models import CONTACT_ACCESS_FIELDS, Agent, split_model
from tools.rules.basics import shorten
from workspaces.actors import SYSTEM, Actor
from workspaces.contacts.fields import contact_fields, validate_saveable
from workspaces.deleting import deleting
from workspaces.history import attribute
from workspaces.models import Workspace
from workspaces.scoping import locked, writing_in
from workspaces.validation import Problems, assign, refuse_stale, save_valid, validate

HANDOFF_FIELDS = ("fallback_message", "handoff", "handoff_on_failure", "handoff_message", "return_after_minutes")
EDITABLE_FIELDS = ("name", "prompt", "model", "fallback_model", *HANDOFF_FIELDS, *CONTACT_ACCESS_FIELDS)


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


def agent_draft(*, agent: Agent, changes: Mapping[str, Any]) -> Agent:
    """What `agent_update` would store, so that it can be tried first."""
    draft = copy(agent)
    validate(draft, _apply(draft, changes, SYSTEM))
    return draft


def agent_delete(*, agent: Agent, actor: Actor) -> None:
    """Its tools and conversations stay in the workspace."""
    with deleting(agent) as agent:
        attribute(agent, actor)
        agent.delete()


def existing_contact_access(agent: Any) -> dict[str, list[str]]:
    """What an agent, or an old version of one, reads and writes, less the properties that this workspace lacks."""
    known = contact_fields()
    return {field: [name for name in getattr(agent, field) if name in known] for field in CONTACT_ACCESS_FIELDS}


def _apply(agent: Agent, changes: Mapping[str, Any], actor: Actor) -> Problems:
    problems = Problems()
    assign(agent, changes, EDITABLE_FIELDS, problems)
    agent.model, agent.fallback_model = _spelled(agent.model), _spelled(agent.fallback_model)
    for field in CONTACT_ACCESS_FIELDS:
        if field in changes:
            with problems.at(field):
                setattr(agent, field, _contact_names(changes[field], to_write=field == "writes_contact"))
    attribute(agent, actor)
    return problems


def _contact_names(value: Any, *, to_write: bool) -> list[str]:
    if value in (None, []):
        return []
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise ValidationError(_('Debe ser una lista de nombres, como ["firstName", "dni"].'), code="invalid")
    names, known = list(dict.fromkeys(name.strip() for name in value)), contact_fields()
    for name in names:
        if name not in known:
            message = _("Los contactos no tienen el dato «%(name)s». Corrige el nombre o crea esa propiedad.")
            raise ValidationError(message % {"name": shorten(name)}, code="not_found")
        if to_write:
            validate_saveable(name)
    return names


def _spelled(named: str) -> str:
    provider, model = split_model(named)
    return f"{provider}:{model}" if model else provider
