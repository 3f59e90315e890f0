from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.checks.limits import MAX_NAME_CHARS
from agents.conversations.models import Conversation
from agents.models import MAX_MODEL_CHARS, Agent
from workspaces.contacts.models import Contact
from workspaces.fields import VerbatimJSONField
from workspaces.models import WorkspaceOwned


class SavedTest(WorkspaceOwned):
    """A copy of a conversation, and what is expected of the agent in it. It outlives the original, not the contact."""

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="+", verbose_name=_("agente"))
    contact = models.ForeignKey(
        Contact, null=True, blank=True, on_delete=models.CASCADE, related_name="+", verbose_name=_("contacto")
    )
    conversation = models.ForeignKey(
        Conversation, null=True, blank=True, on_delete=models.SET_NULL, related_name="+", verbose_name=_("conversación")
    )
    name = models.CharField(_("nombre"), max_length=MAX_NAME_CHARS)
    channel_kind = models.CharField(_("tipo de canal"), max_length=16, blank=True)
    time_zone = models.CharField(_("zona horaria"), max_length=64, blank=True)
    # By codename, as they were when it was saved.
    contact_values = VerbatimJSONField(_("datos del contacto"), default=dict, blank=True)
    # A list of RecordedTurn, which changes only to forget a message that its author deletes.
    turns = VerbatimJSONField(_("turnos"), default=list, blank=True)
    is_partial = models.BooleanField(_("sin los primeros mensajes"), default=False)
    # A TurnExpectation for each of the turns.
    expectations = VerbatimJSONField(_("lo que se espera"), default=list, blank=True)
    forbidden_functions = models.JSONField(_("funciones prohibidas"), default=list, blank=True)
    allow_other_calls = models.BooleanField(_("acepta otras llamadas"), default=False)
    updated_at = models.DateTimeField(_("último cambio"), auto_now=True)

    class Meta:
        verbose_name = _("prueba guardada")
        verbose_name_plural = _("pruebas guardadas")
        indexes = [models.Index(fields=["-created_at"], name="saved_test_newest")]

    def __str__(self) -> str:
        return self.name

    @property
    def checked_turns(self) -> list[int]:
        return [each["turn"] for each in self.expectations if not each["skip"]]


class RunStatus(models.TextChoices):
    QUEUED = "queued", _("En cola")
    RUNNING = "running", _("En curso")
    DONE = "done", _("Terminada")
    CANCELLED = "cancelled", _("Detenida")


class SavedTestRun(WorkspaceOwned):
    """Some of an agent's tests, put to one prompt and model. What was said is in its replays, which go with a test."""

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="+", verbose_name=_("agente"))
    prompt = models.TextField(_("prompt"), blank=True)
    # As `provider:model`, even where the agent leaves it to the installation.
    model = models.CharField(_("modelo"), max_length=MAX_MODEL_CHARS + 50, blank=True)
    # The agent's other settings that a turn depends on, by field.
    options = models.JSONField(_("otros ajustes"), default=dict, blank=True)
    is_draft = models.BooleanField(_("con cambios sin guardar"), default=False)
    repeats = models.PositiveSmallIntegerField(_("repeticiones"), default=1)
    started_by = models.CharField(_("iniciada por"), max_length=254, blank=True)
    status = models.CharField(_("estado"), max_length=10, choices=RunStatus, default=RunStatus.QUEUED)
    finished_at = models.DateTimeField(_("fin"), null=True, blank=True)

    class Meta:
        verbose_name = _("ejecución de pruebas")
        verbose_name_plural = _("ejecuciones de pruebas")
        indexes = [
            models.Index(fields=["-created_at"], name="test_run_newest"),
            models.Index(fields=["workspace"], condition=models.Q(finished_at=None), name="test_run_open"),
        ]

    def __str__(self) -> str:
        return f"{self.model} · {self.created_at:%Y-%m-%d %H:%M}"

    @property
    def has_ended(self) -> bool:
        return self.finished_at is not None


class Replay(WorkspaceOwned):
    """One repeat of one test in a run."""

    run = models.ForeignKey(SavedTestRun, on_delete=models.CASCADE, related_name="replays", verbose_name=_("ejecución"))
    test = models.ForeignKey(SavedTest, on_delete=models.CASCADE, related_name="replays", verbose_name=_("prueba"))
    # Its place in the run's line.
    position = models.PositiveSmallIntegerField(_("posición"))
    # A ReplayedTurn for each turn done so far.
    turns = VerbatimJSONField(_("turnos"), default=list, blank=True)
    # Empty until it ends.
    passed = models.BooleanField(_("pasó"), null=True, blank=True)
    # When to queue it again, if no worker has claimed it or its worker has stopped renewing this.
    recover_at = models.DateTimeField(_("próxima revisión"), null=True, blank=True)
    claim_id = models.UUIDField(_("id de la ejecución"), null=True, blank=True)
    resumes = models.PositiveSmallIntegerField(_("veces retomada"), default=0)

    class Meta:
        verbose_name = _("repetición de una prueba")
        verbose_name_plural = _("repeticiones de pruebas")
        indexes = [models.Index(fields=["-created_at"], name="replay_newest")]

    def __str__(self) -> str:
        return f"#{self.position}"
