"""Invitations to a workspace, by a link that expires and works once.

The inviter sees the link, so holding it proves nothing about the address, and neither does an account made with it.
Joining therefore always takes that workspace's own link, and a link never changes an account that already exists.
"""

import secrets
from datetime import timedelta

from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from workspaces.actors import Actor
from workspaces.encryption import token_digest
from workspaces.members import active_admins, changing_team
from workspaces.models import Invitation, Membership, User, Workspace
from workspaces.scoping import across_workspaces
from workspaces.users import user_create
from workspaces.validation import Problems, assign, refusal, save_valid

INVITATION_DAYS = 7
MAX_INVITATIONS_PER_DAY = 100


def pending_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(
        accepted_at=None, revoked_at=None, expires_at__gt=timezone.now(), invited_by__is_active=True
    )


def invitation_find(token: str) -> Invitation | None:
    with across_workspaces():
        return (
            pending_invitations().select_related("workspace", "invited_by").filter(digest=token_digest(token)).first()
        )


def invitation_create(*, workspace: Workspace, email: str, role: str, actor: Actor) -> tuple[Invitation, str]:
    """Return the row and the link's token, which cannot be read again. It replaces any link for the address."""
    token, now = secrets.token_urlsafe(32), timezone.now()
    invitation = Invitation(
        workspace=workspace, digest=token_digest(token), expires_at=now + timedelta(days=INVITATION_DAYS)
    )
    problems = Problems()
    assign(invitation, {"email": email, "role": role}, ("email", "role"), problems)
    invitation.email = invitation.email.lower()
    with changing_team(workspace):
        # Checked under the lock, or an admin who is being removed could leave a working link behind.
        if actor.user is None or not active_admins().filter(user=actor.user).exists():
            raise refusal(NON_FIELD_ERRORS, "not_admin", _("Solo un administrador puede invitar."))
        invitation.invited_by = actor.user
        if Invitation.objects.filter(created_at__gt=now - timedelta(days=1)).count() >= MAX_INVITATIONS_PER_DAY:
            message = _("Un espacio de trabajo puede crear hasta %(limit)s invitaciones al día.")
            raise refusal(NON_FIELD_ERRORS, "too_many", message % {"limit": MAX_INVITATIONS_PER_DAY})
        if Membership.objects.filter(user__email=invitation.email).exists():
            problems.add("email", "already_member", _("Esta persona ya es parte del equipo."))
        Invitation.objects.filter(email=invitation.email, accepted_at=None, revoked_at=None).update(revoked_at=now)
        save_valid(invitation, problems)
    return invitation, token


def invitation_revoke(*, invitation: Invitation, actor: Actor) -> None:
    with changing_team(invitation.workspace):
        row = Invitation.objects.filter(pk=invitation.pk)
        if row.exclude(accepted_at=None).exists():
            message = _("La invitación ya se aceptó. Para retirar el acceso, quita a la persona del equipo.")
            raise refusal(NON_FIELD_ERRORS, "accepted", message)
        row.filter(revoked_at=None).update(revoked_at=timezone.now())


def invitation_accept(*, invitation: Invitation, actor: Actor) -> Membership:
    """Join as the account that is signed in."""
    if actor.user is None or actor.user.email != invitation.email:
        raise refusal(NON_FIELD_ERRORS, "wrong_account", _("Esta invitación es para otro correo."))
    with changing_team(invitation.workspace):
        _use_up(invitation)
        return _join(invitation, actor.user)


def invitation_sign_up(*, invitation: Invitation, password: str, actor: Actor) -> Membership:
    """Join with a new account. Refused, with the link still unused, if the address already has one."""
    with changing_team(invitation.workspace):
        _use_up(invitation)
        user = user_create(email=invitation.email, password=password, email_unproven=True, actor=actor)
        return _join(invitation, user)


def _use_up(invitation: Invitation) -> None:
    if not pending_invitations().filter(pk=invitation.pk).update(accepted_at=timezone.now()):
        raise refusal(NON_FIELD_ERRORS, "not_pending", _("Esta invitación ya se usó, venció o fue revocada."))


def _join(invitation: Invitation, user: User) -> Membership:
    membership, _created = Membership.objects.get_or_create(
        workspace=invitation.workspace, user=user, defaults={"role": invitation.role}
    )
    return membership
