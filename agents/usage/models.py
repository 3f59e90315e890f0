from django.db import models
from django.utils.translation import gettext_lazy as _

from workspaces.models import WorkspaceOwned


class Payer(models.TextChoices):
    WORKSPACE = "workspace", _("Espacio de trabajo")
    OPERATOR = "operator", _("Operador de la instalación")


class ModelRequest(WorkspaceOwned):
    """One request to a model. It holds nothing that anyone said, so it outlives its turn and its agent."""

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
        indexes = [models.Index(fields=["-created_at"], name="model_request_newest")]

    def __str__(self) -> str:
        return self.model
