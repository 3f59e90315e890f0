from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from tools.causes import certificate_cause, redirect_note
from tools.rules.written_secrets import masks_in
from workspaces.contacts.models import Contact
from workspaces.encryption import SecretField
from workspaces.fields import VerbatimJSONField
from workspaces.models import WorkspaceOwned


class PropertyAction(WorkspaceOwned):
    """When this property of a contact changes, tell this URL."""

    name = models.CharField(_("nombre"), max_length=100)
    codename = models.CharField(_("propiedad"), max_length=64)
    # In the property's stored form. None is any change; false and 0 are values.
    when_value = models.JSONField(_("valor"), null=True, blank=True)
    ignore_case = models.BooleanField(_("sin distinguir mayúsculas"), default=False, db_default=False)
    url = models.TextField(_("URL"))
    # Exactly what the doors read, so the values are masked here and kept in `header_values`.
    headers = VerbatimJSONField(_("headers"), default=dict, blank=True)
    header_values = SecretField(null=True, blank=True)
    enabled = models.BooleanField(_("activa"), default=True)
    signing_secret = SecretField(null=True, blank=True)
    previous_signing_secret = SecretField(null=True, blank=True)
    # None while deliveries are signed with a secret that nobody has seen.
    signing_secret_shown_at = models.DateTimeField(
        _("secreto de firma mostrado"), null=True, blank=True, editable=False
    )
    # What a copy still waits for: `headers`, a list of names; `signingSecret`, if its receiver checks the signature;
    # and `switchOn`, if the original was on.
    left_out = models.JSONField(_("secretos sin copiar"), default=dict, db_default={}, blank=True, editable=False)
    updated_at = models.DateTimeField(_("último cambio"), auto_now=True)

    class Meta:
        verbose_name = _("acción")
        verbose_name_plural = _("acciones")

    def __str__(self) -> str:
        return self.name

    @property
    def missing_secrets(self) -> list[str]:
        """What has to be typed before the action can be switched on, in words for an admin."""
        headers = [gettext("el header %(name)s") % {"name": name} for name in self.left_out.get("headers", [])]
        return list(dict.fromkeys([*headers, *(mask.label for mask in masks_in({"endpointUrl": self.url}))]))


class DeliveryStatus(models.TextChoices):
    PENDING = "pending", _("Pendiente")
    SENDING = "sending", _("Enviando")
    DELIVERED = "delivered", _("Entregado")
    FAILED = "failed", _("Falló")
    CANCELLED = "cancelled", _("Cancelado")


# Its latest attempt failed, and more will follow. An attempt in flight is already counted.
RETRYING = models.Q(status=DeliveryStatus.PENDING, attempt_count__gt=models.F("attempts_before_resend")) | models.Q(
    status=DeliveryStatus.SENDING, attempt_count__gt=models.F("attempts_before_resend") + 1
)


class Delivery(WorkspaceOwned):
    """One change, to be told to one action's URL.

    It holds no URL or header: each attempt reads both from the action, so they always belong together.
    """

    action = models.ForeignKey(
        PropertyAction, on_delete=models.CASCADE, related_name="deliveries", db_index=False, verbose_name=_("acción")
    )
    contact = models.ForeignKey(Contact, on_delete=models.CASCADE, related_name="+", verbose_name=_("contacto"))
    # The JSON text that every attempt signs and sends.
    body = models.TextField(_("contenido"))
    status = models.CharField(_("estado"), max_length=10, choices=DeliveryStatus, default=DeliveryStatus.PENDING)
    # Pending: when to try. Sending: when to give the attempt up for lost. None once the delivery has ended.
    due_at = models.DateTimeField(_("próximo paso"), null=True, blank=True)
    attempt_count = models.PositiveIntegerField(_("intentos"), default=0)
    # A resend starts the retries afresh while the attempts keep their numbers.
    attempts_before_resend = models.PositiveIntegerField(_("intentos antes del reenvío"), default=0)

    class Meta:
        verbose_name = _("envío")
        indexes = [
            models.Index(fields=["action", "-created_at"], name="delivery_recent"),
            models.Index(fields=["workspace", "created_at"], name="delivery_age"),
            models.Index(fields=["-created_at"], name="delivery_newest"),
            models.Index(
                fields=["action", "status", "due_at"], condition=models.Q(due_at__isnull=False), name="delivery_due"
            ),
        ]

    def __str__(self) -> str:
        return self.webhook_id

    @property
    def waits_to_retry(self) -> bool:
        return self.status == DeliveryStatus.PENDING and self.attempt_count > self.attempts_before_resend

    @property
    def webhook_id(self) -> str:
        return f"msg_{self.pk.hex}"


class AttemptOutcome(models.TextChoices):
    SENDING = "sending", _("Esperando la respuesta")
    SUCCESS = "success", _("Recibido")
    HTTP_ERROR = "http_error", _("El servidor respondió con un error")
    REDIRECT = "redirect", _("El servidor redirige a otra dirección: usa la URL final")
    GONE = "gone", _("El servidor avisa que esta URL ya no existe")
    BLOCKED = "blocked", _("Bloqueado: la dirección no es pública")
    DNS = "dns", _("No se encontró el dominio")
    TLS = "tls", _("No se pudo establecer una conexión segura: revisa el certificado")
    CONNECTION = "connection", _("Falló la conexión")
    TIMEOUT = "timeout", _("El servidor no respondió a tiempo")
    INTERRUPTED = "interrupted", _("Se interrumpió: no se sabe si llegó")
    UNREADABLE_SECRET = "unreadable_secret", _("No se pudieron descifrar los headers o el secreto de firma")


class Attempt(WorkspaceOwned):
    """One request of a delivery, committed before it is sent."""

    delivery = models.ForeignKey(
        Delivery, on_delete=models.CASCADE, related_name="attempts", db_index=False, verbose_name=_("envío")
    )
    number = models.PositiveIntegerField(_("número"))
    host = models.TextField(_("destino"))
    outcome = models.CharField(_("resultado"), max_length=20, choices=AttemptOutcome, default=AttemptOutcome.SENDING)
    status_code = models.PositiveSmallIntegerField(_("código HTTP"), null=True, blank=True)
    location = models.TextField(_("redirige a"), blank=True, default="", db_default="")
    # The start of the body, or for a TLS failure its reason.
    response = models.TextField(_("respuesta"), blank=True)
    duration_ms = models.PositiveIntegerField(_("duración"), null=True, blank=True)

    class Meta:
        verbose_name = _("intento")
        constraints = [models.UniqueConstraint(fields=["delivery", "number"], name="unique_attempt_number")]
        indexes = [models.Index(fields=["-created_at"], name="attempt_newest")]

    def __str__(self) -> str:
        return f"{self.delivery_id} #{self.number}"

    @property
    def cause(self) -> str:
        """What more an admin can be told than its outcome says."""
        if self.outcome == AttemptOutcome.TLS:
            return certificate_cause(self.response)
        return redirect_note(self.location) if self.outcome == AttemptOutcome.REDIRECT else ""
