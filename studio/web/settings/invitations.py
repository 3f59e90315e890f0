"""An invitation's link: sending it, and the public page that it opens."""

from typing import Any

from allauth.account.signals import password_reset
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from studio.web.shared.forms import Form, add_service_errors, submitted
from studio.web.shared.mail import try_to_send
from workspaces.actors import Actor, Door
from workspaces.invitations import INVITATION_DAYS, invitation_accept, invitation_find, invitation_sign_up
from workspaces.models import Invitation, User
from workspaces.users import user_prove_email


class SignUpForm(Form):
    password = forms.CharField(
        label=_("Contraseña"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Usa 8 caracteres o más. Evita las contraseñas comunes y las que solo llevan números."),
    )
    repeated = forms.CharField(
        label=_("Repite la contraseña"), strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_repeated(self) -> str:
        repeated = self.cleaned_data["repeated"]
        if self.cleaned_data.get("password", repeated) != repeated:
            raise ValidationError(_("Las dos contraseñas no coinciden."), code="mismatch")
        return repeated


def email_invitation(invitation: Invitation, link: str) -> bool:
    """Whether the message left."""
    if settings.EMAIL_BACKEND == "django.core.mail.backends.console.EmailBackend":
        # No mail server is configured, and this backend would print the link in the server's log.
        return False
    subject = _("Te invitaron a %(name)s") % {"name": " ".join(invitation.workspace.name.split())}
    context = {"invitation": invitation, "link": link, "days": INVITATION_DAYS}
    body = render_to_string("team/invitation_email.txt", context)
    message = EmailMessage(settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + subject, body, to=[invitation.email])
    return try_to_send(message, f"Invitation {invitation.pk}")


@receiver(password_reset)
def _prove_email(user: User, **kwargs: Any) -> None:
    """A reset link goes only to the mailbox, and using it ends every session of whoever made the account."""
    user_prove_email(user=user)


@never_cache
@sensitive_post_parameters()
def invitation_page(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitation_find(token)
    if invitation is None:
        return render(request, "team/invitation_gone.html", status=404)
    user = request.user if isinstance(request.user, User) else None
    if user:
        step = "accept" if user.email == invitation.email else "sign_out"
    else:
        step = "sign_in" if User.objects.filter(email=invitation.email).exists() else "sign_up"
    form = (SignUpForm if step == "sign_up" else forms.Form)(submitted(request))
    if step in ("accept", "sign_up") and form.is_valid():
        try:
            return _join(request, invitation, Actor(Door.STUDIO, user), form)
        except ValidationError as error:
            add_service_errors(form, error)
    return render(request, "team/invitation.html", {"invitation": invitation, "step": step, "form": form})


def _join(request: HttpRequest, invitation: Invitation, actor: Actor, form: forms.Form) -> HttpResponse:
    if actor.user:
        invitation_accept(invitation=invitation, actor=actor)
    else:
        membership = invitation_sign_up(invitation=invitation, password=form.cleaned_data["password"], actor=actor)
        login(request, membership.user)
    messages.success(request, _("Ya eres parte de %(name)s.") % {"name": invitation.workspace.name})
    return redirect("workspace-home", invitation.workspace_id)


urlpatterns = [path("invitacion/<str:token>/", invitation_page, name="invitation")]
