import uuid
from decimal import Decimal
from functools import cache
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo, available_timezones

import phonenumbers
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django_scopes import ScopedManager

MAX_RETENTION_DAYS = 3650
MAX_BUDGET = 1_000_000


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())

    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.strip().lower(), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None) -> "User":
        return self.create_user(email, password, is_staff=True, is_superuser=True)


class User(AbstractBaseUser, PermissionsMixin):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(_("correo electrónico"), unique=True)
    is_active = models.BooleanField(_("activo"), default=True)
    is_staff = models.BooleanField(_("personal de soporte"), default=False)
    # Whoever invites sees the link, so an account made with one may not belong to the address's owner.
    email_unproven = models.BooleanField(_("correo sin comprobar"), default=False, db_default=False, editable=False)
    date_joined = models.DateTimeField(_("alta"), default=timezone.now, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"

    class Meta:
        verbose_name = _("usuario")

    def clean(self) -> None:
        self.email = self.email.strip().lower()


@cache
def time_zone_names() -> frozenset[str]:
    return frozenset(available_timezones())


def validate_time_zone(name: str) -> None:
    if name not in time_zone_names():
        raise ValidationError(_("Elige una zona horaria de la lista, como America/Bogota."), code="invalid")


def validate_country(code: str) -> None:
    if code not in phonenumbers.SUPPORTED_REGIONS:
        raise ValidationError(_("Usa el código de dos letras del país, como MX."), code="invalid")


def _dollars(label: Any, *, lowest: str) -> Any:
    limits = [MinValueValidator(Decimal(lowest)), MaxValueValidator(Decimal(MAX_BUDGET))]
    return models.DecimalField(label, max_digits=9, decimal_places=2, null=True, blank=True, validators=limits)


class Workspace(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(_("nombre"), max_length=100)
    time_zone = models.CharField(_("zona horaria"), max_length=64, default="UTC", validators=[validate_time_zone])
    # Completes phone numbers typed without a country code.
    country = models.CharField(_("país"), max_length=2, blank=True, validators=[validate_country])
    retention_days = models.PositiveIntegerField(
        _("días de conservación"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_RETENTION_DAYS)],
    )
    # What its models may cost in a month. Empty means no limit.
    monthly_budget = _dollars(_("presupuesto mensual (USD)"), lowest="0.01")
    # What it may spend of the operator's keys in a month. Empty means the installation's default.
    operator_cap = _dollars(_("tope mensual con la clave de la instalación (USD)"), lowest="0")
    created_at = models.DateTimeField(_("creación"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("espacio de trabajo")
        verbose_name_plural = _("espacios de trabajo")

    def __str__(self) -> str:
        return self.name

    @property
    def short_id(self) -> str:
        """Tells it from another of the same name."""
        return f"#{str(self.pk)[:4]}"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class WorkspaceOwned(models.Model):
    """A row of one workspace. `objects` sees only the workspace whose scope is open (see `scoping`)."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(Workspace, on_delete=models.CASCADE, verbose_name=_("espacio de trabajo"))
    created_at = models.DateTimeField(_("creación"), default=timezone.now, editable=False)

    objects: ClassVar[models.Manager[Self]] = ScopedManager(workspace="workspace")

    class Meta:
        abstract = True

    def has_twin(self, **values: Any) -> bool:
        """Whether another row of the workspace holds these values."""
        return type(self).objects.filter(workspace=self.workspace_id, **values).exclude(pk=self.pk).exists()


class Role(models.TextChoices):
    ADMIN = "admin", _("Administrador")
    OPERATOR = "operator", _("Operador")
    VIEWER = "viewer", _("Lector")


# Those who answer customers in the inbox.
ATTENDING_ROLES = (Role.ADMIN, Role.OPERATOR)


class Membership(WorkspaceOwned):
    user = models.ForeignKey(User, on_delete=models.CASCADE, verbose_name=_("usuario"))
    role = models.CharField(_("rol"), max_length=10, choices=Role, default=Role.ADMIN)

    class Meta:
        verbose_name = _("miembro")
        constraints = [models.UniqueConstraint(fields=["workspace", "user"], name="one_membership_per_user")]

    def __str__(self) -> str:
        return f"{self.user} · {self.workspace}"


class Invitation(WorkspaceOwned):
    email = models.EmailField(_("correo electrónico"))
    role = models.CharField(_("rol"), max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    invited_by = models.ForeignKey(User, on_delete=models.CASCADE, verbose_name=_("invitó"))
    expires_at = models.DateTimeField(_("vencimiento"))
    accepted_at = models.DateTimeField(_("aceptación"), null=True, blank=True, editable=False)
    revoked_at = models.DateTimeField(_("revocación"), null=True, blank=True, editable=False)

    class Meta:
        verbose_name = _("invitación")
        verbose_name_plural = _("invitaciones")

    def __str__(self) -> str:
        return self.email


class ApiKey(WorkspaceOwned):
    name = models.CharField(_("nombre"), max_length=100)
    prefix = models.CharField(_("prefijo"), max_length=16, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    can_write = models.BooleanField(_("puede escribir"), default=True)
    last_used_at = models.DateTimeField(_("último uso"), null=True, blank=True, editable=False)
    revoked_at = models.DateTimeField(_("revocación"), null=True, blank=True, editable=False)

    class Meta:
        verbose_name = _("clave de API")
        verbose_name_plural = _("claves de API")

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class SentForm(models.Model):
    """A form that Studio has acted on, or is acting on, so that a second copy of it does nothing."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    user = models.ForeignKey(User, on_delete=models.CASCADE, verbose_name=_("usuario"))
    created_at = models.DateTimeField(_("creación"), default=timezone.now, editable=False)
    # Empty until the first copy has its answer.
    next_address = models.TextField(_("página siguiente"), blank=True)
    shown_once = models.BooleanField(_("mostró un secreto"), default=False)

    class Meta:
        verbose_name = _("formulario enviado")
        verbose_name_plural = _("formularios enviados")

    def __str__(self) -> str:
        return str(self.user)
