from decimal import Decimal
from typing import Any
from uuid import uuid4

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.models import split_model
from agents.providers import PROVIDER_LABELS
from workspaces.models import WorkspaceOwned
from workspaces.validation import refusal

MAX_RATE = 10_000


class Payer(models.TextChoices):
    WORKSPACE = "workspace", _("Espacio de trabajo")
    OPERATOR = "operator", _("Operador de la instalación")


class ModelRequest(WorkspaceOwned):
    """One request to a model. It holds nothing that anyone said, so only retention deletes it."""

    # Both are empty for a connection check. A transcription has no turn.
    agent_id = models.UUIDField(_("id del agente"), null=True, blank=True)
    turn_id = models.UUIDField(_("id del turno"), null=True, blank=True, db_index=True)
    step = models.PositiveSmallIntegerField(_("paso"), null=True, blank=True)
    is_test = models.BooleanField(_("de prueba"), default=False)
    # As `provider:model`.
    model = models.CharField(_("modelo"), max_length=250)
    paid_by = models.CharField(_("clave usada"), max_length=10, choices=Payer)
    duration_ms = models.PositiveIntegerField(_("duración (ms)"))
    error_code = models.CharField(_("código del error"), max_length=40, blank=True)
    # All are empty when the provider reported none. Input includes what was read from the cache and written to it.
    input_tokens = models.PositiveBigIntegerField(_("tokens de entrada"), null=True, blank=True)
    cached_tokens = models.PositiveBigIntegerField(_("tokens leídos de la caché"), null=True, blank=True)
    cache_write_tokens = models.PositiveBigIntegerField(_("tokens escritos en la caché"), null=True, blank=True)
    output_tokens = models.PositiveBigIntegerField(_("tokens de salida"), null=True, blank=True)
    # For a transcription that is billed by its length.
    audio_seconds = models.FloatField(_("segundos de audio"), null=True, blank=True)

    class Meta:
        verbose_name = _("solicitud al modelo")
        verbose_name_plural = _("solicitudes al modelo")
        indexes = [
            models.Index(fields=["-created_at"], name="model_request_newest"),
            models.Index(fields=["workspace", "created_at"], name="model_request_by_workspace"),
            models.Index(fields=["workspace", "model", "-created_at"], name="model_request_by_model"),
        ]

    def __str__(self) -> str:
        return self.model


class Basis(models.TextChoices):
    LISTED = "listed", _("Con precio de lista")
    UNLISTED = "unlisted", _("Sin precio de lista")
    UNREPORTED = "unreported", _("El proveedor no informó el consumo")


class DailySpend(WorkspaceOwned):
    """The sum of like requests on one day of the workspace's clock. Nothing deletes it."""

    day = models.DateField(_("día"))
    agent_id = models.UUIDField(_("id del agente"), null=True, blank=True)
    is_test = models.BooleanField(_("de prueba"), default=False)
    model = models.CharField(_("modelo"), max_length=250)
    paid_by = models.CharField(_("clave usada"), max_length=10, choices=Payer)
    basis = models.CharField(_("precio"), max_length=10, choices=Basis)
    requests = models.PositiveBigIntegerField(_("solicitudes"), default=0)
    input_tokens = models.PositiveBigIntegerField(_("tokens de entrada"), default=0)
    cached_tokens = models.PositiveBigIntegerField(_("tokens leídos de la caché"), default=0)
    cache_write_tokens = models.PositiveBigIntegerField(_("tokens escritos en la caché"), default=0)
    output_tokens = models.PositiveBigIntegerField(_("tokens de salida"), default=0)
    audio_ms = models.PositiveBigIntegerField(_("audio (ms)"), default=0)
    # Both are 0 without a list price. An entered price is applied on reading, so a wrong one can be corrected.
    cost_nanos = models.PositiveBigIntegerField(_("costo (milmillonésimas de USD)"), default=0)
    saved_nanos = models.BigIntegerField(_("ahorro por caché (milmillonésimas de USD)"), default=0)

    class Meta:
        verbose_name = _("consumo diario")
        verbose_name_plural = _("consumos diarios")
        indexes = [
            models.Index(fields=["-created_at"], name="daily_spend_newest"),
            models.Index(fields=["workspace", "day"], name="daily_spend_by_day"),
        ]

    def __str__(self) -> str:
        return f"{self.day} · {self.model}"


class Kind(models.TextChoices):
    """Each value names a figure of the month."""

    CONVERSATION = "conversations", _("Conversación nueva")
    RESUMED_CONVERSATION = "resumed_conversations", _("Conversación retomada de un mes anterior")
    TURN = "turns", _("Turno")
    FAILED_TURN = "failed_turns", _("Turno fallido")
    HANDOVER = "handovers", _("Traspaso a una persona")
    CALL = "calls", _("Llamada")
    FAILED_CALL = "failed_calls", _("Llamada fallida")
    WRITE = "writes", _("Escritura")
    CONFIRMED_WRITE = "confirmed_writes", _("Escritura confirmada")


class Activity(WorkspaceOwned):
    """How often something happened. It names no contact or conversation, so it outlives them.

    Each event is inserted as a row without a `day`, which waits for no lock. A task folds those into one row a day.
    """

    day = models.DateField(_("día"), null=True, blank=True)
    agent_id = models.UUIDField(_("id del agente"), null=True, blank=True)
    is_test = models.BooleanField(_("de prueba"), default=False)
    kind = models.CharField(_("tipo"), max_length=24, choices=Kind)
    # Only for writes.
    function_name = models.CharField(_("función"), max_length=128, blank=True)
    times = models.PositiveBigIntegerField(_("veces"), default=0)

    class Meta:
        verbose_name = _("recuento de actividad")
        verbose_name_plural = _("recuentos de actividad")
        indexes = [
            models.Index(fields=["-created_at"], name="activity_newest"),
            models.Index(fields=["workspace", "day"], name="activity_by_day"),
            models.Index(fields=["created_at"], condition=models.Q(day=None), name="activity_to_fold"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} · {self.times}"


def _rate(label: Any, **options: Any) -> Any:
    limits = [MinValueValidator(Decimal(0)), MaxValueValidator(Decimal(MAX_RATE))]
    return models.DecimalField(label, max_digits=11, decimal_places=6, validators=limits, **options)


class Rates(models.Model):
    """A price that someone entered, in US dollars, for a model that the list does not have."""

    # As `provider:model`.
    model = models.CharField(_("modelo"), max_length=250)
    input = _rate(_("entrada (USD por millón de tokens)"))
    output = _rate(_("salida (USD por millón de tokens)"))
    # Empty means the same as input.
    cached = _rate(_("lectura de caché (USD por millón de tokens)"), null=True, blank=True)
    cache_write = _rate(_("escritura en caché (USD por millón de tokens)"), null=True, blank=True)
    audio_minute = _rate(_("audio (USD por minuto)"), null=True, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.model

    def clean(self) -> None:
        if not self.model:
            return
        provider, name = split_model(self.model)
        if provider not in PROVIDER_LABELS or not name:
            raise refusal(
                "model", "invalid", gettext("Escribe el modelo como proveedor:modelo, igual que en Resultados.")
            )
        self.model = f"{provider}:{name}"
        # A workspace's price is saved in its scope, so this sees no other's.
        if type(self)._default_manager.filter(model=self.model).exclude(pk=self.pk).exists():
            raise refusal("model", "unique", gettext("Ese modelo ya tiene un precio. Edita el que ya existe."))

    @property
    def is_free(self) -> bool:
        return not any(getattr(self, name) for name in RATE_FIELDS)


RATE_FIELDS = ("input", "output", "cached", "cache_write", "audio_minute")


class Price(Rates, WorkspaceOwned):
    class Meta:
        verbose_name = _("precio de un espacio")
        verbose_name_plural = _("precios de los espacios")
        constraints = [models.UniqueConstraint(fields=["workspace", "model"], name="one_price_per_model")]


class OperatorPrice(Rates):
    """For requests that the operator's keys pay, in every workspace."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    created_at = models.DateTimeField(_("creación"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("precio de la instalación")
        verbose_name_plural = _("precios de la instalación")
        constraints = [models.UniqueConstraint(fields=["model"], name="one_operator_price_per_model")]
