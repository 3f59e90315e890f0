"""Fetching a message's voice notes and photos in a worker, and transcribing the former."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import UUID

from celery import shared_task
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.channels.file_formats import File, as_audio, as_photo, file_name
from agents.channels.kinds import service_of
from agents.channels.limits import MAX_MEDIA_BYTES, MAX_MEDIA_PER_MESSAGE, MEDIA_RETRY_WAITS, TRANSCRIPTION_TIMEOUT
from agents.channels.models import Channel
from agents.channels.protocol import Media, NoFile
from agents.channels.revisions import fitted
from agents.conversations.models import Attachment, Conversation, MediaKind, Message, Turn
from agents.conversations.tasks import run_turn
from agents.model_access import choose_transcriber
from agents.providers import ProviderError, RequestReport
from agents.providers.speech import transcribe
from agents.usage.budgets import refuse_past_limit
from agents.usage.services import request_record
from workspaces.background import wakeups
from workspaces.background.database import release_connection, retry_write
from workspaces.background.queueing import enqueue, workspace_task
from workspaces.encryption import Secret
from workspaces.scoping import across_workspaces

logger = logging.getLogger(__name__)

_LEASE = 2 * TRANSCRIPTION_TIMEOUT
_MAX_ATTEMPTS = len(MEDIA_RETRY_WAITS) + 1


def attach(message: Message, media: Sequence[Media]) -> None:
    """Belongs in the transaction that stores the message, so that its turn never starts without waiting."""
    shared = {"workspace_id": message.workspace_id, "message": message, "due_at": timezone.now()}
    for attachment in Attachment.objects.bulk_create(
        Attachment(position=position, kind=each.kind, reference=Secret.seal(each.reference), **shared)
        for position, each in enumerate(media[:MAX_MEDIA_PER_MESSAGE])
    ):
        enqueue(read_attachment, message.workspace_id, attachment.pk)


def detach(message: Message) -> None:
    """Needs the conversation's lock."""
    if message.attachments.all().delete()[0]:
        _wake(message)


@workspace_task(name="channels.read_attachment", queue="chat")
def read_attachment(attachment_id: UUID) -> None:
    if not (attachment := _claim(attachment_id)):
        return
    try:
        # A file that keeps losing its worker may be what kills them.
        if attachment.attempts > _MAX_ATTEMPTS:
            raise _interrupted()
        file = _file_of(attachment)
        words = _words_in(file, attachment) if file and attachment.kind == MediaKind.AUDIO else ""
    except NoFile as failure:
        _fail(attachment, failure)
    except (OperationalError, InterfaceError):
        logger.warning("Attachment %s lost the database. It is read again once its lease runs out.", attachment.pk)
    except Exception:
        logger.exception("Attachment %s failed unexpectedly.", attachment.pk)
        _fail(attachment, _interrupted())
    else:
        _settle(attachment, words=words)


@shared_task(name="channels.read_due", queue="background")
def read_due() -> None:
    """Wake every attachment with a retry that is due, a task that the queue lost, or a worker that died."""
    with across_workspaces():
        due = list(Attachment.objects.filter(due_at__lte=timezone.now()).values_list("workspace", "pk"))
    for workspace_id, attachment_id in due:
        enqueue(read_attachment, workspace_id, attachment_id)


@transaction.atomic
def _claim(attachment_id: UUID) -> Attachment | None:
    now, row = timezone.now(), Attachment.objects.filter(pk=attachment_id)
    claimed = row.filter(due_at__lte=now).update(due_at=now + _LEASE, attempts=F("attempts") + 1)
    return row.select_related("message__conversation").get() if claimed else None


def _as_claimed(attachment: Attachment) -> QuerySet[Attachment]:
    return Attachment.objects.filter(pk=attachment.pk, attempts=attachment.attempts, due_at__isnull=False)


def _file_of(attachment: Attachment) -> File | None:
    """Stored at once, so that staff can listen whatever becomes of the transcription. None if it was just deleted."""
    if attachment.reference is None:
        return File(bytes(attachment.content), attachment.content_type)
    channel = Channel.objects.filter(pk__in=[attachment.message.conversation.channel_id]).first()
    if channel is None:
        raise NoFile("channel_gone", _("El canal se eliminó antes de descargar el archivo."))
    fetched = service_of(channel).fetch_media(channel, attachment.reference.reveal(), MAX_MEDIA_BYTES)
    file = (as_audio if attachment.kind == MediaKind.AUDIO else as_photo)(fetched)
    stored = {"content": file.content, "content_type": file.content_type, "reference": None}
    return file if retry_write(partial(_as_claimed(attachment).update, **stored)) else None


def _words_in(audio: File, attachment: Attachment) -> str:
    if (choice := choose_transcriber()) is None:
        raise NoFile("no_model", _("Para transcribir audios hace falta una clave de OpenAI en Ajustes → Modelos."))
    try:
        refuse_past_limit(attachment.workspace, choice)
    except ProviderError as error:
        raise NoFile(error.code, _("No se transcribió porque se alcanzó el límite de gasto de este mes.")) from None

    def record(report: RequestReport) -> None:
        agent_id = attachment.message.conversation.agent_id
        request_record(workspace_id=attachment.workspace_id, report=report, agent_id=agent_id)

    release_connection()
    file = (file_name(audio.content_type), audio.content, audio.content_type)
    heard = transcribe(choice, file, time.monotonic() + TRANSCRIPTION_TIMEOUT.total_seconds(), record)
    if heard.error_code:
        raise NoFile(heard.error_code, _why_unheard(heard.error_code), retry=heard.may_pass)
    if not (words := fitted(heard.text)):
        raise NoFile("silence", _("No se reconoció ninguna palabra."))
    return words


def _why_unheard(code: str) -> str:
    match code:
        case "bad_key" | "forbidden":
            return _("El servicio de transcripción no aceptó la clave.")
        case "no_quota":
            return _("La cuenta del servicio de transcripción no tiene saldo.")
        case "unknown_model" | "bad_base_url" | "malformed_answer":
            return _("La dirección o el modelo del servicio de transcripción no son correctos.")
        case "request_refused" | "context_too_long":
            return _("El servicio de transcripción no aceptó el audio, quizá por su formato o su duración.")
    return _("El servicio de transcripción no está disponible.")


def _interrupted() -> NoFile:
    return NoFile("internal_error", _("Un error interno impidió leer el archivo."))


def _fail(attachment: Attachment, failure: NoFile) -> None:
    if failure.retry and attachment.attempts < _MAX_ATTEMPTS:
        due_at = timezone.now() + MEDIA_RETRY_WAITS[attachment.attempts - 1]
        retry_write(partial(_as_claimed(attachment).update, due_at=due_at))
        enqueue(read_attachment, attachment.workspace_id, attachment.pk, at=due_at)
    else:
        logger.warning("Attachment %s could not be read: %s.", attachment.pk, failure.code)
        _settle(attachment, error=failure.reason)


def _settle(attachment: Attachment, *, words: str = "", error: str = "") -> None:
    ended: dict[str, Any] = {"due_at": None, "reference": None, "is_transcribed": bool(words), "error": error}

    @transaction.atomic
    def write() -> None:
        # Locked, or the words could be added to a message that its customer is deleting.
        Conversation.objects.filter(pk=attachment.message.conversation_id).select_for_update(no_key=True).first()
        if _as_claimed(attachment).update(**ended):
            message = Message.objects.get(pk=attachment.message_id)
            if words:
                _add_words(message, words)
            _wake(message)

    retry_write(write)


def _add_words(message: Message, words: str) -> None:
    """A message decides a confirmation as it arrives, so words that come now can confirm nothing."""
    text = fitted(f"{message.text}\n{words}")
    Turn.objects.filter(pk__in=[message.turn_id]).update(size=F("size") + len(text) - len(message.text))
    message.text = text
    message.save(update_fields=["text"])


def _wake(message: Message) -> None:
    transaction.on_commit(partial(wakeups.announce, message.conversation_id))
    if message.turn_id:
        enqueue(run_turn, message.workspace_id, message.turn_id)
