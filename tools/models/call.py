from typing import TypedDict

from django.db import models
from django.utils.translation import gettext_lazy as _

from workspaces.background.tracing import request_id_column
from workspaces.contacts.models import Contact
from workspaces.encryption import SecretField
from workspaces.fields import VerbatimJSONField
from workspaces.models import Workspace, WorkspaceOwned


class Source(models.TextChoices):
    CHAT = "chat", _("Conversación")
    TEST_CHAT = "test_chat", _("Chat de prueba")
    TEST = "test", _("Probar")
    API = "api", _("API")


class Outcome(models.TextChoices):
    QUEUED = "queued", _("En cola")
    SENDING = "sending", _("En curso")
    SUCCESS = "success", _("Correcta")
    HTTP_ERROR = "http_error", _("Error del endpoint")
    API_ERROR = "api_error", _("Error en la respuesta")
    NOT_OWNER = "not_owner", _("No es de este contacto")
    TIMEOUT = "timeout", _("Tiempo agotado")
    UNKNOWN = "unknown", _("Resultado desconocido")
    CONNECTION_ERROR = "connection_error", _("Error de conexión")
    DNS_ERROR = "dns_error", _("Dominio no encontrado")
    TLS_ERROR = "tls_error", _("Error de certificado")
    BLOCKED = "blocked", _("Dirección bloqueada")
    INVALID_ARGUMENTS = "invalid_arguments", _("Argumentos no válidos")
    UNKNOWN_FUNCTION = "unknown_function", _("Función no cargada")
    URL_TOO_LONG = "url_too_long", _("URL demasiado larga")
    MISSING_CONTACT_DATA = "missing_contact_data", _("Falta un dato del contacto")
    RATE_LIMITED = "rate_limited", _("Límite de llamadas")
    CREDENTIAL_ERROR = "credential_error", _("Error de credencial")
    FILTER_ERROR = "filter_error", _("Error del filtro")
    EXPIRED = "expired", _("No se envió a tiempo")
    INTERNAL_ERROR = "internal_error", _("Error interno")
    ASKED = "asked", _("Se pidió confirmación")
    CHANGED = "changed", _("Cambió tras la pregunta")
    REPEATED = "repeated", _("Ya se había enviado")


class SaveStatus(models.TextChoices):
    SAVED = "saved"
    # Probar changes no contact.
    PREVIEWED = "previewed"
    NOT_SAVED = "not_saved"


class SavedValue(TypedDict):
    """What became of one value that a call meant to save to the contact."""

    field: str
    value: str
    status: str
    reason: str


PENDING_OUTCOMES = (Outcome.QUEUED, Outcome.SENDING)
# Neither a success nor a failure. A confirmed call has a second row, which is one or the other.
UNCOUNTED_OUTCOMES = (*PENDING_OUTCOMES, Outcome.ASKED)
TEST_SOURCES = (Source.TEST, Source.TEST_CHAT)
_FAILED = ~models.Q(outcome__in=["success", "queued", "sending"])


class ToolCall(WorkspaceOwned):
    """One call's log row. Every value in it is already masked.

    Tool, agent, conversation and turn are plain ids: the log outlives the first two, and `tools` knows no agents.
    """

    # Every index below starts with a column that narrows it, so the foreign keys need none of their own.
    workspace = models.ForeignKey(
        Workspace, on_delete=models.CASCADE, db_index=False, verbose_name=_("espacio de trabajo")
    )
    contact = models.ForeignKey(
        Contact, null=True, blank=True, on_delete=models.CASCADE, db_index=False, verbose_name=_("contacto")
    )
    tool_id = models.UUIDField(_("id de la herramienta"), null=True, blank=True)
    agent_id = models.UUIDField(_("id del agente"), null=True, blank=True)
    conversation_id = models.UUIDField(_("id de la conversación"), null=True, blank=True)
    turn_id = models.UUIDField(_("id del turno"), null=True, blank=True)
    # The question that this call put to the customer, or the one whose yes it carries out.
    confirmation_id = models.UUIDField(_("id de la confirmación"), null=True, blank=True)
    request_id = request_id_column()
    source = models.CharField(_("origen"), max_length=10, choices=Source)
    function_name = models.CharField(_("función"), max_length=128)
    # As the model wrote them: before placeholders are filled, and maybe not JSON.
    arguments = models.TextField(_("argumentos"), blank=True)
    # Those of them that the request left out, because the tool has no place for them.
    dropped_arguments = VerbatimJSONField(
        _("argumentos no enviados"), default=list, db_default=models.Value("[]"), blank=True
    )
    # The unsaved tool that a test runs, kept only until the call ends.
    draft = SecretField(null=True, blank=True)
    deadline = models.DateTimeField(_("plazo"))

    method = models.CharField(_("método"), max_length=10, blank=True)
    url = models.TextField(_("URL"), blank=True)
    request_headers = VerbatimJSONField(_("headers enviados"), default=dict, blank=True)
    request_body = models.TextField(_("cuerpo enviado"), blank=True)
    # A POST that its tool said only reads, when it was sent.
    read_only = models.BooleanField(_("solo lectura"), default=False, db_default=False)
    # The request left, or may have.
    sent = models.BooleanField(_("enviada"), default=False)

    outcome = models.CharField(_("resultado"), max_length=24, choices=Outcome, default=Outcome.QUEUED)
    status_code = models.PositiveSmallIntegerField(_("código HTTP"), null=True, blank=True)
    location = models.TextField(_("redirige a"), blank=True, default="", db_default="")
    # Empty when the result is the body itself; read `response_text`.
    response_body = models.TextField(_("cuerpo recibido"), blank=True)
    result = models.TextField(_("lo que recibió el modelo"), blank=True)
    # A list of SavedValue.
    saved_to_contact = models.JSONField(_("guardado en el contacto"), default=list, db_default=[], blank=True)
    duration_ms = models.PositiveIntegerField(_("duración (ms)"), null=True, blank=True)

    class Meta:
        verbose_name = _("llamada")
        indexes = [
            models.Index(fields=["-created_at"], name="call_recent"),
            models.Index(fields=["workspace", "-created_at"], name="call_by_workspace"),
            models.Index(fields=["workspace", "outcome", "-created_at"], name="call_by_outcome"),
            models.Index(fields=["workspace", "function_name", "-created_at"], name="call_by_function"),
            models.Index(fields=["tool_id", "-created_at"], name="call_by_tool"),
            models.Index(fields=["agent_id", "-created_at"], name="call_by_agent"),
            models.Index(fields=["contact", "-created_at"], name="call_by_contact"),
            models.Index(fields=["conversation_id", "-created_at"], name="call_by_conversation"),
            models.Index(fields=["deadline"], condition=models.Q(duration_ms=None), name="call_pending"),
            # For pairs of filters that often match nothing, such as the failures of a healthy tool.
            models.Index(fields=["agent_id", "tool_id", "-created_at"], name="call_by_agent_tool"),
            models.Index(fields=["agent_id", "function_name", "-created_at"], name="call_by_agent_function"),
            models.Index(fields=["tool_id", "function_name", "-created_at"], name="call_by_tool_function"),
            models.Index(fields=["tool_id", "-created_at"], condition=_FAILED, name="call_failed_by_tool"),
            models.Index(fields=["agent_id", "-created_at"], condition=_FAILED, name="call_failed_by_agent"),
            models.Index(
                fields=["workspace", "function_name", "-created_at"], condition=_FAILED, name="call_failed_by_function"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.function_name} · {self.get_outcome_display()}"

    @property
    def is_pending(self) -> bool:
        return self.outcome in PENDING_OUTCOMES

    @property
    def failed(self) -> bool:
        return self.outcome not in (Outcome.SUCCESS, *UNCOUNTED_OUTCOMES)

    @property
    def writes(self) -> bool:
        return self.method != "GET" and not self.read_only

    @property
    def is_test(self) -> bool:
        return self.source in TEST_SOURCES

    @property
    def response_text(self) -> str:
        return self.response_body or (self.result if self.outcome == Outcome.SUCCESS else "")
