from django.db import models
from django.db.models.deletion import Collector
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from tools.integrations.limits import MAX_ACCOUNT_ID_CHARS
from workspaces.contacts.models import Contact
from workspaces.encryption import SecretField
from workspaces.fields import VerbatimJSONField
from workspaces.models import WorkspaceOwned


class Provider(models.TextChoices):
    GOHIGHLEVEL = "gohighlevel_booking", "GoHighLevel"
    TIENDANUBE = "tiendanube", "Tienda Nube"


class Problem(models.TextChoices):
    TOKEN_REJECTED = "token_rejected", _("Token rechazado")
    SCOPE_MISSING = "scope_missing", _("Falta un permiso")
    UNPAID = "unpaid", _("Pago pendiente")


class Connection(WorkspaceOwned):
    """A workspace's access to one account of a service. Connecting another account makes a new row."""

    provider = models.CharField(_("servicio"), max_length=24, choices=Provider)
    # GoHighLevel's location id, or Tienda Nube's store id.
    account_id = models.CharField(_("ID de la cuenta"), max_length=MAX_ACCOUNT_ID_CHARS)
    account_name = models.TextField(_("cuenta"), blank=True)
    # What the service said of the account when it was last checked; each provider's `account` module shapes it.
    details = VerbatimJSONField(_("datos de la cuenta"), default=dict, blank=True)
    checked_at = models.DateTimeField(_("última comprobación"))
    problem = models.CharField(_("problema"), max_length=16, choices=Problem, blank=True)
    connected_by = models.CharField(_("conectada por"), max_length=254, blank=True)

    calendar_ids = models.JSONField(_("calendarios"), default=list, blank=True)
    allow_chat_booking = models.BooleanField(_("agendar en el chat"), default=False)
    confirm_writes = models.BooleanField(_("pedir confirmación"), default=False, db_default=False)

    access_token = SecretField()
    # Set when a GoHighLevel agency authorized: the refresh token is then the agency's, not the location's.
    agency_id = models.CharField(_("ID de la agencia"), max_length=128, blank=True, default="", db_default="")
    refresh_token = SecretField(null=True, blank=True)
    token_expires_at = models.DateTimeField(_("vencimiento del token"), null=True, blank=True, editable=False)
    # Goes up with each new token, so that news about an old one changes nothing.
    token_version = models.PositiveIntegerField(_("versión del token"), default=0, editable=False)
    refreshing_until = models.DateTimeField(_("renovándose hasta"), null=True, blank=True, editable=False)

    class Meta:
        verbose_name = _("conexión")
        verbose_name_plural = _("conexiones")
        constraints = [models.UniqueConstraint(fields=["workspace", "provider"], name="one_connection_per_provider")]

    def __str__(self) -> str:
        return f"{self.get_provider_display()} · {self.account_name or self.account_id}"

    @property
    def awaits_a_write(self) -> bool:
        """Its problem is one that a read cannot disprove. Tienda Nube is only ever read."""
        return self.problem == Problem.SCOPE_MISSING and self.provider == Provider.GOHIGHLEVEL

    def unless_token_changed(self) -> "models.QuerySet[Connection]":
        return Connection.objects.filter(pk=self.pk, token_version=self.token_version)


class ConnectLink(WorkspaceOwned):
    """Lets whoever holds it connect one service, once. It is deleted when used."""

    provider = models.CharField(_("servicio"), max_length=24, choices=Provider)
    digest = models.CharField(_("huella"), max_length=64, unique=True)
    expires_at = models.DateTimeField(_("vencimiento"))
    created_by = models.CharField(_("creado por"), max_length=254, blank=True)

    class Meta:
        verbose_name = _("enlace de conexión")
        verbose_name_plural = _("enlaces de conexión")

    def __str__(self) -> str:
        return self.get_provider_display()


class Customer(WorkspaceOwned):
    """A contact as one GoHighLevel location knows them, by one phone or e-mail that they have or had."""

    # Empty while the location is not connected. Connecting it again brings its customers back.
    connection = models.ForeignKey(
        Connection, on_delete=models.SET_NULL, null=True, blank=True, verbose_name=_("conexión")
    )
    account_id = models.CharField(_("ID de la cuenta"), max_length=MAX_ACCOUNT_ID_CHARS, default="", db_default="")
    contact = models.ForeignKey(Contact, on_delete=models.CASCADE, verbose_name=_("contacto"))
    identity = models.CharField(_("teléfono o correo"), max_length=254)
    remote_id = models.CharField(_("ID en GoHighLevel"), max_length=128, blank=True)
    busy_until = models.DateTimeField(_("en uso hasta"), null=True, blank=True)

    class Meta:
        verbose_name = _("cliente de GoHighLevel")
        verbose_name_plural = _("clientes de GoHighLevel")
        constraints = [
            models.UniqueConstraint(fields=["connection", "contact", "identity"], name="one_customer_per_identity")
        ]
        indexes = [models.Index(fields=["-created_at"], name="customer_newest")]

    def __str__(self) -> str:
        return str(self.contact)


def keep_if_unproved(
    collector: Collector, field: models.Field, bookings: "models.QuerySet[Booking]", using: str
) -> None:
    """Such a booking may sit under somebody else's GoHighLevel contact, who would inherit it if the row went."""
    kept = models.Q(identity_unproved=True) & ~models.Q(appointment_id="")
    models.SET_NULL(collector, field, bookings.filter(kept), using)
    models.CASCADE(collector, field, bookings.exclude(kept), using)


class Booking(WorkspaceOwned):
    """An appointment asked for in a chat. It is written before the request, and has no id until that is confirmed."""

    customer = models.ForeignKey(
        Customer, on_delete=keep_if_unproved, null=True, blank=True, related_name="bookings", verbose_name=_("cliente")
    )
    identity_unproved = models.BooleanField(_("sin WhatsApp"), default=False)
    calendar_id = models.CharField(_("calendario"), max_length=128)
    starts_at = models.DateTimeField(_("inicio"))
    appointment_id = models.CharField(_("ID en GoHighLevel"), max_length=128, blank=True, db_index=True)
    # While it has no id: when we stopped waiting for the answer, or will at the latest.
    awaited_until = models.DateTimeField(_("respuesta esperada hasta"), default=timezone.now)

    class Meta:
        verbose_name = _("cita")
        indexes = [
            models.Index(fields=["-created_at"], name="booking_newest"),
            models.Index(fields=["workspace", "starts_at"], name="booking_start"),
        ]

    def __str__(self) -> str:
        return self.starts_at.isoformat()


def upcoming_bookings() -> "models.QuerySet[Booking]":
    """Those that GoHighLevel confirmed. Only it knows which of them were cancelled since."""
    return Booking.objects.filter(starts_at__gt=timezone.now()).exclude(appointment_id="")
