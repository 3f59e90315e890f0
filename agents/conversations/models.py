from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.models import Agent
from agents.providers import Answer, FunctionCall, Usage
from agents.usage import activity
from agents.usage.models import Kind
from agents.usage.services import usage_by_turn
from workspaces.actors import Door
from workspaces.background.tracing import request_id_column
from workspaces.contacts.models import Contact
from workspaces.encryption import SecretField
from workspaces.fields import VerbatimJSONField
from workspaces.models import User, WorkspaceOwned
from workspaces.scoping import in_workspace


class Mode(models.TextChoices):
    AGENT = "agent", _("Responde el agente")
    HUMAN = "human", _("Responde una persona")


_REAL = models.Q(is_test=False)
_WAITING = models.Q(waiting_since__isnull=False)


class Conversation(WorkspaceOwned):
    # Empty once the agent is deleted or moved to another workspace; the transcript stays.
    agent = models.ForeignKey(Agent, null=True, blank=True, on_delete=models.SET_NULL, verbose_name=_("agente"))
    agent_name = models.CharField(_("nombre del agente"), max_length=100)
    contact = models.ForeignKey(Contact, null=True, blank=True, on_delete=models.CASCADE, verbose_name=_("contacto"))
    is_test = models.BooleanField(_("de prueba"), default=False)
    turn_count = models.PositiveIntegerField(_("turnos"), default=0)
    last_sequence = models.PositiveIntegerField(_("número del último mensaje"), default=0)
    # The model is shown the words of the turns from the first of these, and their calls from the second.
    remembered_from = models.PositiveIntegerField(_("recordada desde el turno"), default=1)
    results_from = models.PositiveIntegerField(_("llamadas recordadas desde el turno"), default=1)
    last_message_at = models.DateTimeField(_("último mensaje"), default=timezone.now)
    # Empty for the API and for tests. Both stay when the channel is deleted.
    channel_id = models.UUIDField(_("id del canal"), null=True, blank=True)
    channel_kind = models.CharField(_("tipo de canal"), max_length=16, blank=True, default="", db_default="")
    mode = models.CharField(_("modo"), max_length=10, choices=Mode, default=Mode.AGENT, db_default=Mode.AGENT)
    # Nobody has opened it since the customer last wrote.
    is_unread = models.BooleanField(_("sin leer"), default=False, db_default=False)
    # The rest are set only in human mode.
    assignee = models.ForeignKey(
        User, null=True, blank=True, on_delete=models.SET_NULL, related_name="+", verbose_name=_("la atiende")
    )
    taken_at = models.DateTimeField(_("la tomó el"), null=True, blank=True)
    # When to e-mail the team that a person is wanted. Empty once that is done.
    email_due_at = models.DateTimeField(_("próximo aviso al equipo"), null=True, blank=True)
    handover_reason = models.TextField(_("motivo del traspaso"), blank=True, default="", db_default="")
    # Since the handover, or since the customer's first message that no person has answered.
    waiting_since = models.DateTimeField(_("espera desde"), null=True, blank=True)
    # Narrows the search for failures. It stays set when the failed turn or call is deleted.
    may_have_failures = models.BooleanField(_("puede tener fallos"), default=False, db_default=False, editable=False)

    class Meta:
        verbose_name = _("conversación")
        verbose_name_plural = _("conversaciones")
        indexes = [
            models.Index(fields=["-created_at"], name="conversation_newest"),
            models.Index(fields=["workspace", "-last_message_at"], name="conversation_recent"),
            models.Index(fields=["channel_id", "-last_message_at"], name="conversation_by_channel"),
            models.Index(fields=["agent", "-last_message_at"], name="conversation_by_agent"),
            models.Index(
                fields=["workspace", "-last_message_at"], condition=models.Q(is_test=True), name="conversation_tests"
            ),
            models.Index(
                fields=["workspace", "-last_message_at"],
                condition=models.Q(may_have_failures=True),
                name="conversation_failing",
            ),
            *(
                models.Index(fields=[*first, "-last_message_at", "-id"], condition=condition & _REAL, name=name)
                for name, first, condition in [
                    ("inbox_all", ["workspace"], models.Q()),
                    ("inbox_waiting", ["workspace"], _WAITING),
                    ("inbox_unread", ["workspace"], models.Q(is_unread=True)),
                    ("inbox_held", ["workspace", "assignee"], models.Q(assignee__isnull=False)),
                ]
            ),
            models.Index(fields=["agent", "waiting_since"], condition=_WAITING, name="conversation_unattended"),
            models.Index(
                fields=["email_due_at"], condition=models.Q(email_due_at__isnull=False), name="conversation_to_email"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.agent_name} · {self.created_at:%Y-%m-%d %H:%M}"


def count_activity(conversation: Conversation, kind: Kind, at: datetime) -> None:
    workspace_id, agent_id = conversation.workspace_id, conversation.agent_id
    activity.count(kind, workspace_id=workspace_id, agent_id=agent_id, is_test=conversation.is_test, at=at)


def note_failure(conversation_id: UUID) -> None:
    Conversation._base_manager.filter(pk=conversation_id, may_have_failures=False).update(may_have_failures=True)


class TurnStatus(models.TextChoices):
    QUEUED = "queued", _("En cola")
    RUNNING = "running", _("En curso")
    DONE = "done", _("Respondido")
    FAILED = "failed", _("Fallido")


# The error code of a turn that was open in a restored backup. It may have done anything since.
RESTORED = "restored"
CANCELLED = "cancelled"
# A person took the conversation over before the turn ended.
TAKEN_OVER = "taken_over"


class Turn(WorkspaceOwned):
    """The work of answering a range of messages."""

    conversation = models.ForeignKey(
        Conversation, on_delete=models.CASCADE, related_name="turns", db_index=False, verbose_name=_("conversación")
    )
    sequence = models.PositiveIntegerField(_("número"))
    # The sequences of the first and the last message that it answers.
    answers_from = models.PositiveIntegerField(_("desde el mensaje"))
    answers_to = models.PositiveIntegerField(_("hasta el mensaje"))
    agent_version = models.PositiveIntegerField(_("versión del agente"), null=True, blank=True)
    request_id = request_id_column()
    # That of its first message.
    external_id = models.CharField(_("id externo"), max_length=255, blank=True)
    status = models.CharField(_("estado"), max_length=10, choices=TurnStatus, default=TurnStatus.QUEUED)
    reply = models.TextField(_("respuesta"), blank=True)
    error_code = models.CharField(_("código del error"), max_length=40, blank=True)
    error = models.TextField(_("error"), blank=True)
    model = models.CharField(_("modelo"), max_length=250, blank=True)
    # Characters in its messages, steps and results, so that history is trimmed without loading what it drops.
    size = models.PositiveIntegerField(_("tamaño"), default=0)
    # When the recovery sweep steps in: to queue it again, if nobody claimed it or its worker stopped renewing this.
    # Empty once the turn has ended.
    recover_at = models.DateTimeField(_("próxima revisión"), null=True, blank=True)
    # It waits for more of a burst until then.
    starts_at = models.DateTimeField(_("no antes de"), null=True, blank=True)
    claim_id = models.UUIDField(_("id de la ejecución"), null=True, blank=True)
    resumes = models.PositiveSmallIntegerField(_("veces retomado"), default=0)
    # Its latest request to the model failed.
    is_retrying = models.BooleanField(_("reintentando"), default=False)
    started_at = models.DateTimeField(_("inicio"), null=True, blank=True)
    finished_at = models.DateTimeField(_("fin"), null=True, blank=True)

    class Meta:
        verbose_name = _("turno")
        indexes = [
            models.Index(fields=["-created_at"], name="turn_newest"),
            models.Index(fields=["workspace", "finished_at"], name="turn_by_end"),
            models.Index(fields=["recover_at"], condition=models.Q(finished_at=None), name="turn_to_recover"),
            models.Index(fields=["conversation", "sequence"], condition=models.Q(finished_at=None), name="turn_open"),
        ]
        constraints = [models.UniqueConstraint(fields=["conversation", "sequence"], name="unique_turn_sequence")]

    def __str__(self) -> str:
        return f"#{self.sequence} · {self.get_status_display()}"

    @property
    def has_ended(self) -> bool:
        return self.finished_at is not None

    @cached_property
    def usage(self) -> Usage | None:
        """None where the provider reported none. `load_usage` fills this for many turns at once."""
        with in_workspace(self.workspace_id):
            return usage_by_turn([self.pk]).get(self.pk)


def load_usage(turns: Collection[Turn]) -> None:
    found = usage_by_turn([turn.pk for turn in turns])
    for turn in turns:
        turn.usage = found.get(turn.pk)


class Author(models.TextChoices):
    CUSTOMER = "customer", _("Cliente")
    AGENT = "agent", _("Agente")
    STAFF = "staff", _("Equipo")


class Message(WorkspaceOwned):
    """What someone said."""

    conversation = models.ForeignKey(
        Conversation, on_delete=models.CASCADE, related_name="messages", db_index=False, verbose_name=_("conversación")
    )
    # The order of arrival, which may have gaps.
    sequence = models.PositiveIntegerField(_("número"))
    # The turn that answers it, or whose reply it is.
    turn = models.ForeignKey(
        Turn, null=True, blank=True, on_delete=models.CASCADE, related_name="messages", verbose_name=_("turno")
    )
    # For a turn's reply, the position of the step that wrote it. For any other message, 0.
    position = models.PositiveSmallIntegerField(_("posición"), default=0)
    author = models.CharField(_("autor"), max_length=10, choices=Author)
    text = models.TextField(_("texto"), blank=True)
    external_id = models.CharField(_("id externo"), max_length=255, blank=True)
    # For staff: the person's e-mail, or the API key's name. Customers are not shown it.
    written_by = models.CharField(_("escrito por"), max_length=254, blank=True, default="", db_default="")
    # These two come from a channel. The reaction is the customer's emoji.
    edited_at = models.DateTimeField(_("editado"), null=True, blank=True)
    reaction = models.CharField(_("reacción"), max_length=32, blank=True, default="", db_default="")

    class Meta:
        verbose_name = _("mensaje")
        ordering = ["sequence"]
        indexes = [
            models.Index(fields=["-created_at"], name="message_newest"),
            models.Index(fields=["workspace", "created_at"], condition=models.Q(turn=None), name="message_no_turn"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["conversation", "sequence"], name="unique_message_sequence"),
            models.UniqueConstraint(
                fields=["conversation", "external_id"], condition=~models.Q(external_id=""), name="unique_message_id"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_author_display()}: {self.text[:60]}"

    @property
    def calls(self) -> list[dict[str, Any]]:
        """For a reply, the calls that led to it. Scripts read a turn's calls from its messages."""
        return [call for step in self.turn.steps.all() for call in step.calls] if self.turn and self.position else []


class MediaKind(models.TextChoices):
    AUDIO = "audio", _("Audio")
    IMAGE = "image", _("Foto")


class Attachment(WorkspaceOwned):
    """A voice note or a photo. It is in the database so that it is backed up and deleted with its message."""

    message = models.ForeignKey(
        Message, on_delete=models.CASCADE, related_name="attachments", verbose_name=_("mensaje")
    )
    position = models.PositiveSmallIntegerField(_("posición"), default=0)
    kind = models.CharField(_("tipo"), max_length=10, choices=MediaKind)
    # What its channel needs to fetch it, until it has. It may be a signed link.
    reference = SecretField(null=True, blank=True)
    # Up to 16 MB, so defer it unless it is needed.
    content = models.BinaryField(_("contenido"), default=b"")
    # As found in the content, whatever the channel said. Empty while there is none.
    content_type = models.CharField(_("formato"), max_length=40, blank=True)
    # Its words are in the message's text.
    is_transcribed = models.BooleanField(_("transcrito"), default=False)
    # Why it could not be fetched or transcribed, for staff.
    error = models.TextField(_("error"), blank=True)
    # When to try, or to give the worker that is trying up for lost. Empty once nothing remains to be done.
    due_at = models.DateTimeField(_("próximo intento"), null=True, blank=True)
    attempts = models.PositiveSmallIntegerField(_("intentos"), default=0)

    class Meta:
        verbose_name = _("adjunto")
        ordering = ["position"]
        indexes = [
            models.Index(fields=["-created_at"], name="attachment_newest"),
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="attachment_due"),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()


class Step(WorkspaceOwned):
    """One answer of the model within a turn: either calls, or the last one, whose words are the turn's reply."""

    turn = models.ForeignKey(
        Turn, on_delete=models.CASCADE, related_name="steps", db_index=False, verbose_name=_("turno")
    )
    position = models.PositiveSmallIntegerField(_("posición"))
    is_last = models.BooleanField(_("último"), default=False)
    # As `provider:model`.
    model = models.CharField(_("modelo"), max_length=250, blank=True)
    # What the model said beside its calls.
    text = models.TextField(_("texto"), blank=True)
    # Each is {id, name, arguments, toolId, logId}. Its result is kept once, in the call log's row `logId`.
    # The calls that a customer confirmed are the first step of the next turn, and also have `confirmationId`.
    calls = VerbatimJSONField(_("llamadas"), default=list, blank=True)
    # What the provider needs back with this answer in later requests.
    kept = VerbatimJSONField(_("datos del proveedor"), default=dict, blank=True)

    class Meta:
        verbose_name = _("paso")
        ordering = ["position"]
        indexes = [models.Index(fields=["-created_at"], name="step_newest")]
        constraints = [models.UniqueConstraint(fields=["turn", "position"], name="unique_step_position")]

    def __str__(self) -> str:
        return f"#{self.position} · {self.model}"

    @property
    def size(self) -> int:
        texts = [self.text, *(call["arguments"] for call in self.calls), *map(str, self.kept.values())]
        return sum(map(len, texts))

    def as_answer(self) -> Answer:
        calls = tuple(FunctionCall(call["id"], call["name"], call["arguments"]) for call in self.calls)
        return Answer(self.text, calls, kept=self.kept, model=self.model)


class Decision(models.TextChoices):
    PENDING = "pending", _("Por confirmar")
    ACCEPTED = "accepted", _("Confirmada")
    DECLINED = "declined", _("Rechazada")
    DROPPED = "dropped", _("Sin confirmar")
    EXPIRED = "expired", _("Vencida")


class Confirmation(WorkspaceOwned):
    """The question with which a turn ended, and the frozen calls that the customer's yes would send."""

    conversation = models.ForeignKey(Conversation, on_delete=models.CASCADE, verbose_name=_("conversación"))
    turn = models.OneToOneField(Turn, on_delete=models.CASCADE, related_name="asks", verbose_name=_("turno"))
    question = models.TextField(_("pregunta"))
    # Encrypted, since a fixed parameter may hold a key.
    calls = SecretField()
    expires_at = models.DateTimeField(_("vencimiento"))
    # It stays pending until the customer writes again; read `status`.
    decision = models.CharField(_("decisión"), max_length=10, choices=Decision, default=Decision.PENDING)
    # The turn of the customer's next message, which decided it.
    next_turn = models.OneToOneField(
        Turn, null=True, blank=True, on_delete=models.CASCADE, related_name="decides", verbose_name=_("turno siguiente")
    )
    answered_at = models.DateTimeField(_("respuesta"), null=True, blank=True)
    by_button = models.BooleanField(_("con el botón"), default=False)
    door = models.CharField(_("vía"), max_length=20, choices=Door, blank=True)
    # Who wrote as the customer in a test chat, or the API key that passed their answer on.
    posted_by = models.CharField(_("enviada por"), max_length=254, blank=True)

    class Meta:
        verbose_name = _("confirmación")
        verbose_name_plural = _("confirmaciones")
        indexes = [models.Index(fields=["-created_at"], name="confirmation_newest")]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"], condition=models.Q(decision="pending"), name="one_open_question"
            )
        ]

    def __str__(self) -> str:
        return self.question[:60]

    @property
    def has_run_out(self) -> bool:
        return timezone.now() >= self.expires_at

    @property
    def status(self) -> Decision:
        return Decision.EXPIRED if self.decision == Decision.PENDING and self.has_run_out else Decision(self.decision)
