from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workspaces.encryption import SecretField
from workspaces.models import WorkspaceOwned
from workspaces.validation import refusal


class CredentialKind(models.TextChoices):
    BEARER = "bearer", _("Token Bearer")
    BASIC = "basic", _("Usuario y contraseña (Basic)")
    HEADER = "header", _("Clave de API en un header")
    QUERY = "query", _("Clave de API en la URL")
    OAUTH2 = "oauth2", _("OAuth2 (client credentials)")
    OAUTH2_REFRESH = "oauth2_refresh", _("OAuth2 (refresh token)")
    GOOGLE_SERVICE_ACCOUNT = "google_service_account", _("Cuenta de servicio de Google")
    PLACEHOLDER = "placeholder", _("Secreto en la ruta o en el cuerpo")


class Credential(WorkspaceOwned):
    """A secret that a workspace's tools share, and the only hosts that it may be sent to."""

    name = models.CharField(_("nombre"), max_length=100)
    kind = models.CharField(_("tipo"), max_length=30, choices=CredentialKind)
    hosts = models.JSONField(_("dominios permitidos"), default=list, blank=True)
    # The user of Basic, the client id of OAuth2, or a service account's address.
    username = models.CharField(_("usuario"), max_length=300, blank=True)
    # The header or query parameter that carries an API key.
    key_name = models.CharField(_("nombre del header o parámetro"), max_length=128, blank=True)
    token_url = models.TextField(_("URL del token"), blank=True)
    scope = models.CharField(_("scope"), max_length=1000, blank=True)
    # Where a fetched token goes, bare, in place of `Authorization: Bearer`.
    token_header = models.CharField(_("header del token"), max_length=128, blank=True, default="")
    secret = SecretField(null=True, blank=True)
    refresh_token = SecretField(null=True, blank=True)
    # Of the refresh token that a person typed, which each renewal may replace.
    typed_refresh_digest = models.CharField(
        _("huella del refresh token"), max_length=64, blank=True, default="", editable=False
    )
    renewing_until = models.DateTimeField(_("renovación en curso hasta"), null=True, blank=True, editable=False)
    access_token = SecretField(null=True, blank=True)
    access_token_expires_at = models.DateTimeField(_("vencimiento del token"), null=True, blank=True, editable=False)
    updated_at = models.DateTimeField(_("último cambio"), auto_now=True)

    class Meta:
        verbose_name = _("credencial")
        verbose_name_plural = _("credenciales")
        constraints = [models.UniqueConstraint(fields=["workspace", "name"], name="unique_credential_name")]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.name and self.has_twin(name=self.name):
            raise refusal("name", "unique", gettext("Ya existe una credencial con este nombre."))

    @property
    def header_name(self) -> str | None:
        if self.kind in (CredentialKind.QUERY, CredentialKind.PLACEHOLDER):
            return None
        return self.key_name if self.kind == CredentialKind.HEADER else self.token_header or "Authorization"
