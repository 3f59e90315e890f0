from functools import cached_property
from urllib.parse import urlsplit

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from workspaces.encryption import SecretField
from workspaces.models import WorkspaceOwned


class AlertKind(models.TextChoices):
    TOOL_FAILING = "tool_failing", _("Herramienta que falla")
    MODEL_KEY_REFUSED = "model_key_refused", _("Clave de modelo rechazada")
    INTEGRATION_REFUSED = "integration_refused", _("Integración rechazada")
    CHANNEL_REFUSED = "channel_refused", _("Canal rechazado")
    ACTION_FAILING = "action_failing", _("Envíos de una acción que fallan")
    REPLIES_FAILING = "replies_failing", _("Respuestas que no se entregan")
    CUSTOMER_WAITING = "customer_waiting", _("Cliente que espera")
    BUDGET_80 = "budget_80", _("Gasto al 80 %")
    BUDGET_100 = "budget_100", _("Gasto al 100 %")


class Ending(models.TextChoices):
    CLEARED = "cleared", _("El problema ya no se detecta.")
    REMOVED = "removed", _("Lo que la causaba se eliminó, se desactivó o ya no se usa.")


class Alert(WorkspaceOwned):
    """One spell of one problem, from `created_at` to `ended_at`. It holds no secret and nothing of a customer."""

    kind = models.CharField(_("tipo"), max_length=24, choices=AlertKind)
    # Which tool, channel or key. It is no foreign key, since the end of a deleted cause must still be told.
    subject = models.CharField(_("causa"), max_length=64, blank=True)
    title = models.TextField(_("título"))
    detail = models.TextField(_("detalle"), blank=True)
    # The cause's page in Studio.
    path = models.TextField(_("página"))
    # The problem has not been seen since. The alert stays open a while, in case it comes back.
    calm_since = models.DateTimeField(_("sin detectarse desde"), null=True, blank=True)
    ended_at = models.DateTimeField(_("fin"), null=True, blank=True)
    ending = models.CharField(_("cómo terminó"), max_length=10, choices=Ending, blank=True)

    class Meta:
        verbose_name = _("alerta")
        indexes = [
            models.Index(fields=["workspace", "-created_at"], name="alert_recent"),
            models.Index(fields=["ended_at"], name="alert_by_end"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "kind", "subject"], condition=models.Q(ended_at=None), name="one_open_alert_each"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def status(self) -> str:
        return "ended" if self.ended_at else "open"

    @property
    def link_path(self) -> str:
        """Its cause's page, or the list of alerts once the cause is gone."""
        return reverse("alert-list", args=[self.workspace_id]) if self.ending == Ending.REMOVED else self.path


def open_alerts() -> "models.QuerySet[Alert]":
    """Those of the workspace whose scope is open, newest first, and last those that seem to be over."""
    return Alert.objects.filter(ended_at=None).order_by(models.F("calm_since").desc(nulls_first=True), "-created_at")


class AlertDestination(WorkspaceOwned):
    """Where alerts are sent. It has an e-mail address or a URL, and neither can be changed."""

    email = models.EmailField(_("correo electrónico"), blank=True)
    url = models.TextField(_("URL"), blank=True)
    # Only a URL has these.
    signing_secret = SecretField(null=True, blank=True)
    previous_signing_secret = SecretField(null=True, blank=True)
    signing_secret_shown_at = models.DateTimeField(
        _("secreto de firma mostrado"), null=True, blank=True, editable=False
    )

    class Meta:
        verbose_name = _("destino de alertas")
        verbose_name_plural = _("destinos de alertas")
        constraints = [
            models.CheckConstraint(condition=models.Q(email="") | models.Q(url=""), name="destination_of_one_kind")
        ]

    def __str__(self) -> str:
        # The rest of a URL may be a secret.
        return self.email or urlsplit(self.url).netloc

    @cached_property
    def last_notice(self) -> "AlertNotice | None":
        """A trial on its way, or else the one that was last tried."""
        trial = self.notices.filter(event=Event.TRIAL, due_at__isnull=False).first()
        return trial or self.notices.order_by(models.F("tried_at").desc(nulls_last=True)).first()


class Event(models.TextChoices):
    STARTED = "started", _("Inicio de una alerta")
    ENDED = "ended", _("Fin de una alerta")
    TRIAL = "trial", _("Alerta de prueba")


class NoticeStatus(models.TextChoices):
    PENDING = "pending", _("Pendiente")
    SENDING = "sending", _("Enviando")
    DELIVERED = "delivered", _("Entregado")
    FAILED = "failed", _("Falló")
    # An e-mail that the server may have taken, and that is therefore not sent again.
    UNKNOWN = "unknown", _("Sin confirmación de envío")


class AlertNotice(WorkspaceOwned):
    """The start or the end of an alert, to be told to one destination."""

    destination = models.ForeignKey(
        AlertDestination, on_delete=models.CASCADE, related_name="notices", db_index=False, verbose_name=_("destino")
    )
    # Empty for a trial.
    alert = models.ForeignKey(
        Alert, null=True, blank=True, on_delete=models.CASCADE, related_name="notices", verbose_name=_("alerta")
    )
    event = models.CharField(_("motivo"), max_length=10, choices=Event)
    status = models.CharField(_("estado"), max_length=10, choices=NoticeStatus, default=NoticeStatus.PENDING)
    # Pending: when to try. Sending: when to give the worker up for lost. Empty after that.
    due_at = models.DateTimeField(_("próximo paso"), null=True, blank=True)
    attempts = models.PositiveSmallIntegerField(_("intentos"), default=0)
    tried_at = models.DateTimeField(_("último intento"), null=True, blank=True)
    # Why the last attempt failed, in Spanish. It never quotes the receiver.
    error = models.TextField(_("error"), blank=True)

    class Meta:
        verbose_name = _("aviso de alerta")
        verbose_name_plural = _("avisos de alertas")
        indexes = [
            models.Index(fields=["destination", "-created_at"], name="notice_recent"),
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="notice_due"),
        ]
        constraints = [models.UniqueConstraint(fields=["alert", "destination", "event"], name="one_notice_each")]

    def __str__(self) -> str:
        return self.get_event_display()

    @property
    def shown_status(self) -> NoticeStatus:
        """An e-mail is stored as unknown while the server is being given it."""
        return (
            NoticeStatus.SENDING if self.status == NoticeStatus.UNKNOWN and self.due_at else NoticeStatus(self.status)
        )

    @property
    def webhook_id(self) -> str:
        return f"msg_{self.pk.hex}"
