"""Who belongs to a workspace, and with which role."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import copy

from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from workspaces.actors import Actor
from workspaces.models import ATTENDING_ROLES, Invitation, Membership, Role, User, Workspace
from workspaces.scoping import locked, writing_in
from workspaces.text import fold
from workspaces.validation import Problems, assign, refusal, save_valid

# Sent with `membership`, in the transaction after which that person can no longer answer the workspace's customers.
member_stopped_attending = Signal()


def workspaces_of(user: User) -> QuerySet[Workspace]:
    return Workspace.objects.filter(membership__user=user).order_by("name", "created_at")


def workspaces_administered_by(user: User) -> QuerySet[Workspace]:
    return Workspace.objects.filter(membership__user=user, membership__role=Role.ADMIN).order_by("name")


def namesakes(workspaces: Collection[Workspace]) -> list[Workspace]:
    """Those whose name another of them has too."""
    counts = Counter(fold(workspace.name) for workspace in workspaces)
    return [workspace for workspace in workspaces if counts[fold(workspace.name)] > 1]


def distinct_names(workspaces: Collection[Workspace]) -> dict[Workspace, str]:
    shared = namesakes(workspaces)
    return {each: f"{each.name} {each.short_id}" if each in shared else each.name for each in workspaces}


@contextmanager
def changing_team(workspace: Workspace) -> Iterator[None]:
    """Changes to one team run one at a time, since each is judged by who else is in it."""
    with writing_in(workspace.pk):
        locked(workspace)
        yield


def active_admins() -> QuerySet[Membership]:
    return Membership.objects.filter(role=Role.ADMIN, user__is_active=True)


def is_last_admin(membership: Membership) -> bool:
    return membership.role == Role.ADMIN and not active_admins().exclude(pk=membership.pk).exists()


def member_set_role(*, membership: Membership, role: str, actor: Actor) -> Membership:
    with changing_team(membership.workspace):
        membership = locked(membership)
        before, problems = copy(membership), Problems()
        assign(membership, {"role": role}, ["role"], problems)
        if membership.role != Role.ADMIN and not problems:
            _step_down(before, "role")
        save_valid(membership, problems)
        if membership.role not in ATTENDING_ROLES:
            member_stopped_attending.send(Membership, membership=membership)
    return membership


def member_remove(*, membership: Membership, actor: Actor) -> None:
    with changing_team(membership.workspace):
        membership = locked(membership)
        _step_down(membership, NON_FIELD_ERRORS)
        member_stopped_attending.send(Membership, membership=membership)
        membership.delete()


def _step_down(membership: Membership, field: str) -> None:
    if is_last_admin(membership):
        message = _("El espacio de trabajo necesita al menos un administrador. Nombra a otro primero.")
        raise refusal(field, "last_admin", message)
    # They saw these links, and could come back in through one.
    sent = Invitation.objects.filter(invited_by=membership.user_id, accepted_at=None, revoked_at=None)
    sent.update(revoked_at=timezone.now())
