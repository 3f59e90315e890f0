"""Signing in and out, and passwords: allauth's views under our addresses and in our words."""

import threading
from typing import Any
from urllib.parse import urlsplit

from allauth.account import forms as account_forms
from allauth.account import views
from allauth.account.adapter import DefaultAccountAdapter
from django import forms
from django.http import HttpRequest
from django.urls import path, re_path, reverse_lazy
from django.utils.translation import gettext_lazy as _

from studio.public_urls import public_url
from studio.web.shared.mail import try_to_send

# A slower mail server gets the rest of its time after the page has answered.
_MAIL_WAIT_SECONDS = 1

_LABELS = {
    "login": _("Correo electrónico"),
    "email": _("Correo electrónico"),
    "password": _("Contraseña"),
    "remember": _("Mantener la sesión iniciada"),
    "oldpassword": _("Contraseña actual"),
    "password1": _("Contraseña nueva"),
    "password2": _("Repite la contraseña nueva"),
}
_HELP = {"password1": _("Usa 8 caracteres o más. Evita las contraseñas comunes y las que solo llevan números.")}


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Only accounts get mail, so an error page or a long wait would tell a stranger which addresses have one."""
        message = self.render_mail(template_prefix, email, {"request": self.request, "email": email, **context})
        sending = threading.Thread(target=try_to_send, args=(message, "A password reset link"), name="mail")
        sending.start()
        sending.join(_MAIL_WAIT_SECONDS)

    def get_reset_password_from_key_url(self, key: str) -> str:
        return public_url(self.request, urlsplit(super().get_reset_password_from_key_url(key)).path)


class _Reworded(forms.Form):
    """Our labels and help, without the placeholders in which allauth repeats each label."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            field.label = _LABELS[name]
            field.help_text = _HELP.get(name, "")
            field.widget.attrs.pop("placeholder", None)


class SignInForm(_Reworded, account_forms.LoginForm):
    pass


class ChangePasswordForm(_Reworded, account_forms.ChangePasswordForm):
    pass


class ResetRequestForm(_Reworded, account_forms.ResetPasswordForm):
    pass


class NewPasswordForm(_Reworded, account_forms.ResetPasswordKeyForm):
    pass


urlpatterns = [
    path("cuenta/entrar/", views.LoginView.as_view(form_class=SignInForm), name="account_login"),
    path("cuenta/salir/", views.logout, name="account_logout"),
    path("cuenta/inactiva/", views.account_inactive, name="account_inactive"),
    path(
        "cuenta/contrasena/",
        views.PasswordChangeView.as_view(form_class=ChangePasswordForm, success_url=reverse_lazy("home")),
        name="account_change_password",
    ),
    path(
        "cuenta/recuperar/", views.PasswordResetView.as_view(form_class=ResetRequestForm), name="account_reset_password"
    ),
    path("cuenta/recuperar/enviado/", views.password_reset_done, name="account_reset_password_done"),
    re_path(
        r"^cuenta/recuperar/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        views.PasswordResetFromKeyView.as_view(form_class=NewPasswordForm, success_url=reverse_lazy("account_login")),
        name="account_reset_password_from_key",
    ),
]
