"""The one write path for channels."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from agents.channels.kinds import SERVICES, service_of
from agents.channels.models import Channel
from agents.models import Agent
from tools.rules.basics import clean_choice
from workspaces.actors import Actor
from workspaces.deleting import deleting
from workspaces.models import Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, assign, save_valid

_EDITABLE = ("name", "agent_id", "merge_seconds", "account_id", "settings", "secrets", "problem")


def channel_create(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> Channel:
    """`values` has `kind`, `agent_id`, and any of `name`, `merge_seconds` and the kind's own `FIELDS`."""
    problems = Problems()
    with problems.at("kind"):
        channel = Channel(workspace=workspace, kind=clean_choice(values.get("kind"), list(SERVICES)))
    problems.raise_if_any()
    _apply(channel, {"agent_id": None} | {name: value for name, value in values.items() if name != "kind"})
    with writing_in(workspace.pk):
        _save(channel)
    return channel


def channel_update(*, channel: Channel, changes: Mapping[str, Any], actor: Actor) -> Channel:
    # The service is asked outside the transaction, so only what this change touched is then written.
    draft = deepcopy(channel)
    _apply(draft, changes)
    with writing_in(channel.workspace_id):
        current = locked(channel)
        for name in _EDITABLE:
            if getattr(draft, name) != getattr(channel, name):
                setattr(current, name, getattr(draft, name))
        _save(current)
    return current


def channel_delete(*, channel: Channel, actor: Actor) -> None:
    """Its conversations and contacts stay."""
    with deleting(channel) as channel:
        channel.delete()


def _apply(channel: Channel, changes: Mapping[str, Any]) -> None:
    problems, service = Problems(), service_of(channel)
    own = {name: value for name, value in changes.items() if name in service.FIELDS}
    shared = {name: value for name, value in changes.items() if name not in own and name != "agent_id"}
    assign(channel, shared, ("name", "merge_seconds"), problems)
    with in_workspace(channel.workspace_id):
        if "agent_id" in changes:
            with problems.at("agent_id"):
                channel.agent = _agent(changes["agent_id"])
        service.configure(channel, own, problems)
    problems.raise_if_any()


def _agent(agent_id: Any) -> Agent:
    if agent_id is None:
        raise ValidationError(_("Elige el agente que responderá."), code="required")
    if agent := Agent.objects.filter(pk=agent_id).first():
        return agent
    raise ValidationError(_("No existe en este espacio de trabajo."), code="not_found")


def _save(channel: Channel) -> None:
    problems = Problems()
    # Locked, so that the agent does not leave the workspace meanwhile.
    if channel.agent_id and not Agent.objects.filter(pk=channel.agent_id).select_for_update(no_key=True):
        problems.add("agent_id", "not_found", _("No existe en este espacio de trabajo."))
    if channel.account_id and channel.has_twin(kind=channel.kind, account_id=channel.account_id):
        problems.add(NON_FIELD_ERRORS, "unique", _("Esa cuenta ya está conectada en otro canal."))
    problems.raise_if_any()
    save_valid(channel, problems)
