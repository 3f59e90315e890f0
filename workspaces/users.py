"""Accounts, apart from the workspaces they belong to."""

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import transaction
from django.utils.translation import gettext as _

from workspaces.actors import Actor
from workspaces.models import User
from workspaces.scoping import locked
from workspaces.validation import Problems, assign, refusal, save_valid


def user_create(*, email: str, password: str | None = None, email_unproven: bool = False, actor: Actor) -> User:
    """Without a password, the person chooses one through the link that a password reset e-mails."""
    user = User(email_unproven=email_unproven)
    problems = Problems()
    assign(user, {"email": email}, ["email"], problems)
    if password is not None:
        with problems.at("password"):
            validate_password(password, user)
    user.set_password(password)
    save_valid(user, problems)
    return user


def user_prove_email(*, user: User) -> None:
    User.objects.filter(pk=user.pk).update(email_unproven=False)


def refuse_unproven(user: User) -> None:
    """Guards whatever is granted by naming an address alone."""
    if user.email_unproven:
        message = _(
            "La cuenta de %(email)s se creó con una invitación y nadie ha comprobado el correo. "
            "Pide a esa persona que elija una contraseña nueva desde «¿Olvidaste tu contraseña?»."
        )
        raise refusal(NON_FIELD_ERRORS, "email_unproven", message % {"email": user.email})


def user_set_active(*, user: User, active: bool, actor: Actor) -> None:
    if not active and user == actor.user:
        raise refusal(NON_FIELD_ERRORS, "own_account", _("No puedes desactivar tu propia cuenta."))
    User.objects.filter(pk=user.pk).update(is_active=active)


@transaction.atomic
def user_set_staff(*, user: User, group: Group, staff: bool, actor: Actor) -> None:
    user = locked(user)
    if staff:
        refuse_unproven(user)
        user.groups.add(group)
    else:
        user.groups.remove(group)
    user.is_staff = staff or user.is_superuser
    user.save(update_fields=["is_staff"])
