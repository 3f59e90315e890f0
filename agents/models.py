from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.limits import MAX_NOTICE_CHARS, MAX_PROMPT_CHARS, MAX_RETURN_MINUTES
from agents.providers import PROVIDER_LABELS
from tools.models import Tool
from workspaces.encryption import SecretField
from workspaces.history import attributed_history
from workspaces.models import WorkspaceOwned

SIMULATOR = "simulator"
OWN_SERVER = "own"
KEYED_PROVIDERS = tuple(name for name in PROVIDER_LABELS if name not in (SIMULATOR, OWN_SERVER))
MAX_MODEL_CHARS = 200
STANDARD_FALLBACK = _("Lo siento, no pude responder ahora. ¿Puedes escribirme de nuevo en unos minutos?")
STANDARD_HANDOFF = _("Te paso con una persona del equipo. Te responderá por aquí.")
CONTACT_ACCESS_FIELDS = ("reads_contact", "writes_contact")


def split_model(text: str) -> tuple[str, str]:
    """`provider:model`. The model may hold colons of its own, as in `compatible:llama3.1:8b`."""
    provider, _colon, model = text.partition(":")
    return provider.strip().lower(), model.strip()


def validate_model(text: str) -> None:
    provider, model = split_model(text)
    if provider not in PROVIDER_LABELS:
        message = _("Escribe el modelo como proveedor:modelo. Proveedores: %(providers)s.")
        raise ValidationError(message, code="invalid", params={"providers": ", ".join(PROVIDER_LABELS)})
    if provider not in (SIMULATOR, OWN_SERVER) and not model:
        raise ValidationError(_("Falta el nombre del modelo."), code="required")


def validate_fallback_model(text: str) -> None:
    validate_model(text)
    if split_model(text)[0] == SIMULATOR:
        raise ValidationError(_("El simulador no puede ser el modelo de respaldo."), code="invalid")


class Agent(WorkspaceOwned):
    name = models.CharField(_("nombre"), max_length=100)
    prompt = models.TextField(_("prompt"), blank=True, validators=[MaxLengthValidator(MAX_PROMPT_CHARS)])
    # Empty means the installation's default.
    model = models.CharField(_("modelo"), max_length=MAX_MODEL_CHARS, blank=True, validators=[validate_model])
    # Asked only while the first is down. Empty means none.
    fallback_model = models.CharField(
        _("modelo de respaldo"), max_length=MAX_MODEL_CHARS, blank=True, validators=[validate_fallback_model]
    )
    # What a channel's customer reads when a turn fails. Empty means the standard words, here and below.
    fallback_message = models.CharField(_("mensaje si falla"), max_length=MAX_NOTICE_CHARS, blank=True)
    handoff = models.BooleanField(_("pasar a una persona si lo piden"), default=False)
    handoff_on_failure = models.BooleanField(_("pasar a una persona si falla"), default=False)
    handoff_message = models.CharField(_("mensaje al pasar a una persona"), max_length=MAX_NOTICE_CHARS, blank=True)
    # How long a customer may wait for a person before the agent takes the conversation back. Empty means for ever.
    return_after_minutes = models.PositiveIntegerField(
        _("minutos hasta volver al agente"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_RETURN_MINUTES)],
    )
    # Names of built-in fields, and codenames.
    reads_contact = models.JSONField(_("datos del contacto que lee"), default=list, db_default=[], blank=True)
    writes_contact = models.JSONField(_("datos del contacto que guarda"), default=list, db_default=[], blank=True)
    # Functions that stayed in the workspace it was moved from; diagnosis reports them.
    left_behind = models.JSONField(_("herramientas perdidas al moverlo"), default=list, blank=True, editable=False)
    # What a copy's checklist goes by: `actions` (ids), `integrations`, `modelKey` and `notes`. Empty once it is closed.
    checklist = models.JSONField(_("lista de la copia"), default=dict, db_default={}, blank=True, editable=False)
    version = models.PositiveIntegerField(_("versión"), default=1, editable=False)
    updated_at = models.DateTimeField(_("último cambio"), auto_now=True)

    history = attributed_history(_("historial de agentes"), exclude=["left_behind", "checklist"])

    class Meta:
        verbose_name = _("agente")

    def __str__(self) -> str:
        return self.name


class AgentTool(WorkspaceOwned):
    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="links", verbose_name=_("agente"))
    tool = models.ForeignKey(Tool, on_delete=models.CASCADE, related_name="links", verbose_name=_("herramienta"))

    class Meta:
        verbose_name = _("vínculo de herramienta")
        verbose_name_plural = _("vínculos de herramientas")
        constraints = [models.UniqueConstraint(fields=["agent", "tool"], name="one_link_per_agent_and_tool")]

    def __str__(self) -> str:
        return f"{self.agent} · {self.tool}"


class ProviderKey(WorkspaceOwned):
    """A workspace's access to a provider, or to its own server."""

    provider = models.CharField(
        _("proveedor"), max_length=20, choices=[(name, name) for name in (*KEYED_PROVIDERS, OWN_SERVER)]
    )
    # Only an own server may have no key, and only it has an address and a model.
    key = SecretField(_("clave"), null=True)
    url = models.TextField(_("dirección"), blank=True)
    model = models.CharField(_("modelo"), max_length=MAX_MODEL_CHARS, blank=True)
    anthropic_workspace_id = models.CharField(_("ID de workspace de Anthropic"), max_length=100, blank=True)
    updated_at = models.DateTimeField(_("último cambio"), auto_now=True)

    class Meta:
        verbose_name = _("clave de proveedor")
        verbose_name_plural = _("claves de proveedores")
        constraints = [models.UniqueConstraint(fields=["workspace", "provider"], name="one_key_per_provider")]

    def __str__(self) -> str:
        return self.provider
