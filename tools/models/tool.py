from django.core.validators import MaxLengthValidator, MinLengthValidator
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from tools.limits import DEFAULT_TIMEOUT_MS, MAX_DESCRIPTION_CHARS, MIN_DESCRIPTION_CHARS
from tools.models.credential import Credential
from tools.rules.names import validate_function_name
from tools.rules.parameter_schema import writes
from tools.rules.written_secrets import masks_in
from tools.templating.placeholders import uses_secret
from workspaces.encryption import SecretField
from workspaces.fields import VerbatimJSONField
from workspaces.history import attributed_history
from workspaces.models import WorkspaceOwned
from workspaces.validation import refusal


class ToolType(models.TextChoices):
    CUSTOM_HTTP = "CUSTOM_HTTP", "HTTP"
    MCP = "MCP", "MCP"


class Tool(WorkspaceOwned):
    type = models.CharField(
        _("tipo"),
        max_length=20,
        choices=ToolType,
        default=ToolType.CUSTOM_HTTP,
        db_default="CUSTOM_HTTP",
        editable=False,
    )
    name = models.CharField(_("nombre de la herramienta"), max_length=100)
    function_name = models.CharField(_("nombre de la función"), max_length=64, validators=[validate_function_name])
    description = models.TextField(
        _("descripción"),
        validators=[
            MinLengthValidator(
                MIN_DESCRIPTION_CHARS, _("Describe la herramienta con al menos %(limit_value)s caracteres.")
            ),
            MaxLengthValidator(MAX_DESCRIPTION_CHARS, _("Admite hasta %(limit_value)s caracteres.")),
        ],
    )
    enabled = models.BooleanField(_("activa"), default=True)
    # Exactly what the doors read, so header values are masked here and kept in `header_values`.
    settings = VerbatimJSONField(_("configuración"), default=dict, blank=True)
    header_values = SecretField(null=True, blank=True)
    # Mirrors `settings.credentialId`, so that a credential in use cannot be deleted.
    credential = models.ForeignKey(
        Credential,
        null=True,
        blank=True,
        on_delete=models.RESTRICT,
        related_name="tools",
        editable=False,
        verbose_name=_("credencial"),
    )
    signing_secret = SecretField(null=True, blank=True)
    previous_signing_secret = SecretField(null=True, blank=True)
    # These two let history say that a secret changed without holding it.
    signing_secret_changed_at = models.DateTimeField(
        _("último cambio del secreto de firma"), null=True, blank=True, editable=False
    )
    header_values_changed_at = models.DateTimeField(
        _("último cambio de los headers"), null=True, blank=True, editable=False
    )
    # By lower-case name, so that a restore can tell which of today's values an old version had too.
    header_changes = VerbatimJSONField(_("último cambio de cada header"), default=dict, blank=True, editable=False)
    # What a copy still waits for: `headers`, a list of names; `credential`, the name of one, with `credentialOutline`;
    # `signingSecret`, until somebody has been shown one; and `switchOn`, if it is off only for lack of a secret.
    left_out = VerbatimJSONField(_("secretos sin copiar"), default=dict, blank=True, editable=False)
    dropped_settings = VerbatimJSONField(_("opciones descartadas"), default=dict, blank=True, editable=False)
    # What an MCP tool's server last said of it. tools/mcp/review.py reads it.
    server_report = VerbatimJSONField(_("informe del servidor MCP"), null=True, blank=True, editable=False)
    server_checked_at = models.DateTimeField(
        _("última consulta al servidor MCP"), null=True, blank=True, editable=False
    )
    version = models.PositiveIntegerField(_("versión"), default=1, editable=False)
    updated_at = models.DateTimeField(_("último cambio"), auto_now=True)

    history = attributed_history(
        _("historial de herramientas"),
        exclude=["header_values", "signing_secret", "previous_signing_secret", "server_report", "server_checked_at"],
    )

    class Meta:
        verbose_name = _("herramienta")
        constraints = [models.UniqueConstraint(fields=["workspace", "function_name"], name="unique_function_name")]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.function_name and self.has_twin(function_name=self.function_name):
            message = gettext("Otra herramienta de este espacio de trabajo ya usa este nombre de función.")
            raise refusal("function_name", "unique", message)

    @property
    def is_mcp(self) -> bool:
        return self.type == ToolType.MCP

    @property
    def timeout_ms(self) -> int:
        return self.settings.get("timeoutMs", DEFAULT_TIMEOUT_MS)

    @property
    def writes(self) -> bool:
        return writes(self.settings)

    @property
    def missing_secrets(self) -> list[str]:
        """What has to be typed before the tool can work, in words for an admin."""
        missing = [gettext("el header %(name)s") % {"name": name} for name in self.left_out.get("headers", [])]
        if name := self.left_out.get("credential"):
            missing.append(gettext("una credencial como «%(name)s»") % {"name": name})
        elif self.credential_id is None and uses_secret(self.settings):
            missing.append(gettext("la credencial de {{secret}}"))
        return list(dict.fromkeys([*missing, *(mask.label for mask in masks_in(self.settings))]))
