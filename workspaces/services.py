from collections.abc import Mapping
from typing import Any

from django.db import transaction

from workspaces.actors import Actor
from workspaces.models import Membership, Role, User, Workspace
from workspaces.scoping import locked
from workspaces.users import refuse_unproven
from workspaces.validation import Problems, assign, save_valid

_EDITABLE = ("name", "time_zone", "country", "retention_days")


@transaction.atomic
def workspace_create(*, values: Mapping[str, Any], admin: User, actor: Actor) -> Workspace:
    if admin != actor.user:
        refuse_unproven(admin)
    workspace = _save(Workspace(), values)
    Membership.objects.create(workspace=workspace, user=admin, role=Role.ADMIN)
    return workspace


@transaction.atomic
def workspace_update(*, workspace: Workspace, changes: Mapping[str, Any], actor: Actor) -> Workspace:
    return _save(locked(workspace), changes)


def _save(workspace: Workspace, changes: Mapping[str, Any]) -> Workspace:
    problems = Problems()
    assign(workspace, changes, _EDITABLE, problems)
    save_valid(workspace, problems)
    return workspace
