from django.core.validators import MaxValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.channels.limits import DEFAULT_MERGE_SECONDS, MAX_MERGE_SECONDS
from agents.conversations.models import Conversation, Message
from agents.models import Agent
from workspaces.contacts.models import Contact
from workspaces.encryption import SecretField
from workspaces.fields import VerbatimJSONField
from workspaces.models import WorkspaceOwned


class Kind(models.TextChoices):
    WEB = "web", _("Chat web")
    WHATSAPP = "whatsapp", "WhatsApp"
    INSTAGRAM = "instagram", "Instagram"


class Channel(WorkspaceOwned):
    """A place where customers reach an agent."""

    kind = models.CharField(_("tipo"), max_length=16, choices=Kind)
    name = models.CharField(_("nombre"), max_length=100, blank=True)
    # Empty once the agent is deleted or moved. Customers then wait for a person.
    agent = models.ForeignKey(Agent, null=True, blank=True, on_delete=models.SET_NULL, verbose_name=_("agente"))
    merge_seconds = models.PositiveSmallIntegerField(
        _("segundos de espera"), default=DEFAULT_MERGE_SECONDS, validators=[MaxValueValidator(MAX_MERGE_SECONDS)]
    )
    # The id by which the service names the business's number or account in a webhook.
    account_id = models.CharField(_("ID de la cuenta"), max_length=128, blank=True)
    # Each kind shapes these two.
    settings = VerbatimJSONField(_("configuración"), default=dict, blank=True)
    secrets = SecretField(null=True, blank=True)
    # What an admin must fix before anything can be sent, in Spanish.
    problem = models.TextField(_("problema"), blank=True)
    last_webhook_at = models.DateTimeField(_("último aviso recibido"), null=True, blank=True)
    last_refusal_at = models.DateTimeField(_("último aviso rechazado"), null=True, blank=True)

    class Meta:
        verbose_name = _("canal")
        verbose_name_plural = _("canales")
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "kind", "account_id"], condition=~models.Q(account_id=""), name="one_channel_each"
            )
        ]

    def __str__(self) -> str:
        return self.name or self.get_kind_display()

    @property
    def refuses_webhooks(self) -> bool:
        """The last one that came had the wrong signature."""
        return bool(self.last_refusal_at and self.last_refusal_at >= (self.last_webhook_at or self.last_refusal_at))


class Address(WorkspaceOwned):
    """A contact as one channel knows them, and their conversation there. It has a key, a phone or both."""

    channel = models.ForeignKey(Channel, on_delete=models.CASCADE, verbose_name=_("canal"))
    contact = models.ForeignKey(Contact, on_delete=models.CASCADE, verbose_name=_("contacto"))
    # Empty once it is deleted. Their next message starts another.
    conversation = models.OneToOneField(
        Conversation, null=True, blank=True, on_delete=models.SET_NULL, verbose_name=_("conversación")
    )
    key = models.CharField(_("id en el canal"), max_length=200, blank=True)
    # With its +, as the channel last wrote it. That is the spelling to send to.
    phone = models.CharField(_("teléfono"), max_length=40, blank=True)
    phone_identity = models.CharField(_("teléfono para comparar"), max_length=40, blank=True)
    last_wrote_at = models.DateTimeField(_("último mensaje del cliente"), null=True, blank=True)

    class Meta:
        verbose_name = _("dirección")
        verbose_name_plural = _("direcciones")
        indexes = [models.Index(fields=["-created_at"], name="address_newest")]
        constraints = [
            models.UniqueConstraint(
                fields=["channel", name], condition=~models.Q(**{name: ""}), name=f"one_address_per_{name}"
            )
            for name in ("key", "phone_identity")
        ]

    def __str__(self) -> str:
        return self.phone or str(self.contact)


class Progress(models.TextChoices):
    """In order: a report never moves a send backwards."""

    PENDING = "pending", _("En cola")
    SENDING = "sending", _("Enviando")
    UNKNOWN = "unknown", _("Sin confirmación de envío")
    SENT = "sent", _("Enviado")
    FAILED = "failed", _("No se entregó")
    DELIVERED = "delivered", _("Entregado")
    READ = "read", _("Leído")


class Send(WorkspaceOwned):
    """One request of the outbox: a message, or one part of a long one."""

    address = models.ForeignKey(Address, on_delete=models.CASCADE, related_name="sends", verbose_name=_("dirección"))
    message = models.ForeignKey(Message, on_delete=models.CASCADE, related_name="sends", verbose_name=_("mensaje"))
    part = models.PositiveSmallIntegerField(_("parte"), default=0)
    # As the channel's kind shaped it.
    content = VerbatimJSONField(_("contenido"), default=dict, blank=True)
    # A template, which may go out when other messages may not.
    is_template = models.BooleanField(_("plantilla"), default=False)
    progress = models.CharField(_("estado"), max_length=10, choices=Progress, default=Progress.PENDING)
    # Pending: when to try. Sending: when to give the worker up for lost. Empty after that.
    due_at = models.DateTimeField(_("próximo paso"), null=True, blank=True)
    attempts = models.PositiveSmallIntegerField(_("intentos"), default=0)
    sent_at = models.DateTimeField(_("envío"), null=True, blank=True)
    remote_id = models.CharField(_("id en el canal"), max_length=255, blank=True)
    error_code = models.CharField(_("código del error"), max_length=40, blank=True)
    error = models.TextField(_("error"), blank=True)

    class Meta:
        verbose_name = _("entrega")
        indexes = [
            models.Index(fields=["-created_at"], name="send_newest"),
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="send_due"),
            models.Index(fields=["address"], condition=models.Q(due_at__isnull=False), name="send_open"),
            models.Index(fields=["remote_id"], name="send_by_remote_id"),
        ]

    def __str__(self) -> str:
        return self.get_progress_display()


class Batch(WorkspaceOwned):
    """A webhook too large to take in before answering it. It is deleted once a worker has."""

    channel = models.ForeignKey(Channel, on_delete=models.CASCADE, verbose_name=_("canal"))
    payload = VerbatimJSONField(_("contenido"))
    events_done = models.PositiveIntegerField(_("eventos procesados"), default=0)
    # When to queue it again, if no worker has got further by then.
    due_at = models.DateTimeField(_("próxima revisión"))

    class Meta:
        verbose_name = _("lote")

    def __str__(self) -> str:
        return str(self.channel)
