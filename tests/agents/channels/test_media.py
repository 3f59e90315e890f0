"""Voice notes and photos, from Meta's webhook to the model and to their deletion."""

import threading
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db.models import F
from django.utils import timezone

from agents.channels import media
from agents.channels.limits import MAX_MEDIA_BYTES
from agents.channels.models import Send
from agents.channels.services import channel_delete, channel_update
from agents.conversations import recovery
from agents.conversations.attachments import FORMER_PHOTO, TRANSCRIBED, UNHEARD, UNREAD_PHOTO
from agents.conversations.models import Attachment, Confirmation, Conversation, Message, Turn
from agents.conversations.services import conversation_delete, conversation_update
from agents.limits import MAX_MEDIA_WAIT, MAX_MESSAGE_CHARS
from agents.model_access import provider_key_set
from agents.usage.models import ModelRequest
from studio.operations.retention import enforce_retention
from tests.agents.channels.helpers import run_turns
from tests.agents.channels.media_helpers import hear, photo, read_all, voice_note
from tests.agents.channels.meta_helpers import answer_all, connect, post, staff_says, texts
from tests.agents.checks.helpers import save
from tests.agents.conversations.helpers import ORDER
from tests.support.builders import make_agent, make_tool
from tests.support.media import VOICE, opened, picture
from tests.support.meta_server import instagram_message, instagram_webhook
from tests.support.meta_server import whatsapp_message as message
from tests.support.model_server import fail, raw, say
from workspaces.actors import SYSTEM
from workspaces.contacts.services import contact_delete
from workspaces.models import Workspace

UNHEARD_NOTE = f"[Nota de voz]\n{UNHEARD}"


@pytest.fixture
def agent(workspace, model_server):
    return make_agent(workspace)


@pytest.fixture
def channel(agent, whatsapp):
    return connect(agent, whatsapp)


@pytest.fixture
def converse(channel, model_server):
    """Send messages, have them read and answered, and give the model's request."""

    def converse(*messages):
        for each in messages:
            hear(channel, each)
        read_all()
        assert [turn.status for turn in run_turns()] == ["done"]
        return model_server.requests[-1]

    return converse


def revoke(sent):
    return message({"original_message_id": sent["id"]}, "revoke")


def test_a_worker_transcribes_a_voice_note_and_then_answers_it(worker, agent, whatsapp, model_server):
    channel, arrived, go_on = connect(agent, whatsapp, merge_seconds=0), threading.Event(), threading.Event()
    model_server.hear(lambda upload: arrived.set() or (go_on.wait(30) and say(" ¿Abren el sábado? ")))
    model_server.script(say("Hasta las dos."))
    hear(channel, voice_note(whatsapp))
    assert (arrived.wait(30), Turn.objects.get().status) == (True, "queued")
    go_on.set()
    worker.drain()
    assert model_server.requests[0].customer_texts == [f"[Nota de voz]\n¿Abren el sábado?\n{TRANSCRIBED}"]
    assert (texts()[0], whatsapp.texts()) == ("[Nota de voz]\n¿Abren el sábado?", ["Hasta las dos."])


def test_the_webhook_downloads_nothing_and_later_turns_keep_their_place(channel, whatsapp, model_server):
    hear(channel, voice_note(whatsapp))
    Turn.objects.update(starts_at=None)
    hear(channel, message("¿Me oíste?"))
    assert ([turn.status for turn in run_turns()], Attachment.objects.get().content_type) == (["queued"] * 2, "")
    read_all()
    assert [turn.status for turn in run_turns()] == ["done"] * 2


def test_a_repeated_webhook_or_task_transcribes_once(channel, whatsapp, model_server):
    hear(channel, hear(channel, voice_note(whatsapp)))
    attachment = Attachment.objects.get()
    for _delivery in range(2):
        media.read_attachment(str(attachment.workspace_id), str(attachment.pk))
    assert (len(model_server.uploads), texts()) == (1, ["[Nota de voz]\nHola"])


def test_the_workspaces_openai_key_transcribes_and_the_request_is_recorded(converse, agent, whatsapp, model_server):
    provider_key_set(workspace=agent.workspace, provider="openai", key="sk-de-la-tienda", actor=SYSTEM)
    converse(voice_note(whatsapp))
    (upload,) = model_server.uploads
    assert (upload.path, upload.model, upload.name) == (
        "/openai/v1/audio/transcriptions",
        "gpt-transcribe",
        "audio.ogg",
    )
    assert (upload.content, upload.headers["Authorization"]) == (VOICE, "Bearer sk-de-la-tienda")
    row = ModelRequest.objects.get(turn_id=None)
    assert (row.model, row.paid_by, row.audio_seconds, row.agent_id) == (
        "openai:gpt-transcribe",
        "workspace",
        7,
        agent.pk,
    )


@pytest.mark.parametrize(("key", "header"), [("gsk-1", "Bearer gsk-1"), ("", None)])
def test_the_operators_server_comes_first_and_gets_only_its_own_key(
    converse, workspace, whatsapp, model_server, settings, key, header
):
    provider_key_set(workspace=workspace, provider="openai", key="sk-de-la-tienda", actor=SYSTEM)
    settings.TRANSCRIPTION = {"URL": model_server.compatible_url, "KEY": key, "MODEL": "whisper-large-v3"}
    model_server.hear(raw({"text": "Hola", "usage": {"type": "tokens", "input_tokens": 40, "output_tokens": 3}}))
    converse(voice_note(whatsapp))
    (upload,), row = model_server.uploads, ModelRequest.objects.get(turn_id=None)
    assert (upload.path.split("/")[1], upload.headers["Authorization"]) == ("compatible", header)
    assert (row.model, row.paid_by, row.input_tokens) == ("compatible:whisper-large-v3", "operator", 40)


def test_without_a_transcriber_staff_can_listen_and_the_model_is_told(converse, whatsapp, settings):
    settings.OPERATOR_PROVIDER_KEYS = {}
    assert converse(voice_note(whatsapp)).customer_texts == [UNHEARD_NOTE]
    attachment = Attachment.objects.get()
    assert (bytes(attachment.content), "clave de OpenAI" in attachment.error) == (VOICE, True)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (fail(401), "no aceptó la clave"),
        (fail(402), "no tiene saldo"),
        (fail(400), "no aceptó el audio"),
        (raw("<html>"), "no son correctos"),
        (raw({"text": None}), "no son correctos"),
        (say(" "), "ninguna palabra"),
    ],
)
def test_a_failed_transcription_is_explained_and_still_answered(converse, whatsapp, model_server, step, cause):
    model_server.hear(step)
    assert converse(voice_note(whatsapp)).customer_texts == [UNHEARD_NOTE]
    assert (cause in Attachment.objects.get().error, ModelRequest.objects.filter(turn_id=None).count()) == (True, 1)


def test_a_passing_failure_is_tried_again_with_the_stored_audio(channel, whatsapp, model_server):
    model_server.hear(fail(503), say("Ya"))
    hear(channel, voice_note(whatsapp))
    read_all()
    whatsapp.files.clear()
    read_all()
    assert texts() == ["[Nota de voz]\nYa"]
    assert sorted(ModelRequest.objects.values_list("error_code", flat=True)) == ["", "unavailable"]


def test_a_lasting_outage_is_given_up(channel, whatsapp, model_server):
    model_server.hear(*[fail(503)] * 9)
    hear(channel, voice_note(whatsapp))
    for _attempt in range(7):
        read_all()
    assert (len(model_server.uploads), "no está disponible" in Attachment.objects.get().error) == (5, True)


def test_any_transcription_can_be_stored(converse, whatsapp, model_server):
    model_server.hear(say("a\x00" + "b" * MAX_MESSAGE_CHARS))
    converse(voice_note(whatsapp))
    assert (texts()[0][:17], len(texts()[0])) == ("[Nota de voz]\na\ufffdb", MAX_MESSAGE_CHARS)


@pytest.mark.parametrize(
    ("size", "cause"), [(0, "No se pudo descargar"), (10, "dañado"), (MAX_MEDIA_BYTES + 1, "demasiado grande")]
)
def test_a_photo_that_cannot_be_read_is_still_answered(converse, whatsapp, size, cause):
    sent = photo(whatsapp, bytes(size), caption="¿Este?")
    if not size:
        whatsapp.files.clear()
    request, attachment = converse(sent), Attachment.objects.get()
    assert (request.customer_texts, request.photos) == ([f"[Foto] ¿Este?\n{UNREAD_PHOTO}"], [])
    assert (cause in attachment.error, bytes(attachment.content), attachment.reference) == (True, b"", None)


def test_a_turn_outlives_a_dead_workers_fetch_which_is_later_made_up_for(worker, agent, whatsapp, model_server):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(media, "enqueue", lambda task, workspace_id, row_id: media._claim(row_id))
        hear(connect(agent, whatsapp, merge_seconds=0), voice_note(whatsapp))
    media.read_due()
    worker.drain()
    assert Turn.objects.get().status == "queued"

    Attachment.objects.update(created_at=F("created_at") - MAX_MEDIA_WAIT)
    recovery.queue_unclaimed(timezone.now() + MAX_MEDIA_WAIT)
    worker.drain()
    assert (model_server.requests[0].customer_texts, len(whatsapp.sent)) == ([UNHEARD_NOTE], 1)

    Attachment.objects.update(due_at=timezone.now())
    media.read_due()
    worker.drain()
    assert (texts()[0], len(whatsapp.sent)) == ("[Nota de voz]\nHola", 1)


def test_a_file_that_keeps_losing_its_worker_is_left_alone(channel, whatsapp, model_server):
    hear(channel, voice_note(whatsapp))
    Attachment.objects.update(attempts=5)
    read_all()
    assert (model_server.uploads, "error interno" in Attachment.objects.get().error) == ([], True)


def test_a_deleted_channel_keeps_what_was_fetched_and_fetches_no_more(converse, channel, whatsapp):
    converse(photo(whatsapp))
    hear(channel, photo(whatsapp))
    channel_delete(channel=channel, actor=SYSTEM)
    read_all()
    rows = Attachment.objects.order_by("created_at")
    assert [(row.content_type, "se eliminó" in row.error) for row in rows] == [("image/jpeg", False), ("", True)]


def test_media_is_read_while_a_person_answers_and_the_agent_later_gets_it(converse, channel, whatsapp, model_server):
    converse(message())
    conversation = staff_says("Te leo").conversation
    hear(channel, voice_note(whatsapp), photo(whatsapp))
    read_all()
    assert (texts()[-2], Turn.objects.count()) == ("[Nota de voz]\nHola", 1)
    conversation_update(conversation=conversation, changes={"mode": "agent"}, actor=SYSTEM)
    assert len(converse().photos) == 1


def test_instagram_brings_several_files_in_one_message(agent, instagram, model_server):
    files = [("image", picture((10, 10), format="PNG")), ("image", picture((20, 20))), ("audio", b"\0\0\0\x1cftypM4A ")]
    attachments = [{"type": kind, "payload": {"url": instagram.add_file(content)}} for kind, content in files]
    post(connect(agent, instagram), instagram_webhook(instagram_message("", attachments=attachments)))
    read_all()
    run_turns()
    assert [opened(each).width for each in model_server.requests[0].photos] == [10, 20]
    assert (model_server.uploads[0].name, texts()[0].endswith("\nHola")) == ("audio.m4a", True)


@pytest.mark.parametrize(
    ("answers", "decision"),
    [(["typed"], "accepted"), (["spoken"], "dropped"), (["caption"], "dropped"), (["typed", "spoken"], "dropped")],
)
def test_only_a_typed_yes_confirms(converse, agent, endpoint, whatsapp, model_server, answers, decision):
    make_tool(agent.workspace, endpoint.url("/pedidos"), agent=agent, confirm={})
    model_server.script(ORDER)
    model_server.hear(say("Sí"))
    converse(message())
    answer_all()
    Send.objects.update(sent_at=timezone.now() - timedelta(seconds=10))
    yes = {"typed": message("Sí"), "spoken": voice_note(whatsapp), "caption": photo(whatsapp, caption="Sí")}
    converse(*(yes[each] for each in answers))
    assert (Confirmation.objects.get().decision, len(endpoint.requests)) == (decision, int(decision == "accepted"))


def test_a_photo_is_shown_for_some_turns_and_changes_the_prompts_beginning_once(converse, whatsapp):
    requests = [converse(photo(whatsapp)), *(converse(message()) for _turn in range(11))]
    assert [len(each.photos) for each in requests] == [1] * 10 + [0] * 2
    assert requests[-1].customer_texts[0] == f"[Foto]\n{FORMER_PHOTO}"
    kept = [after.pieces[: len(before.pieces)] == before.pieces for before, after in pairwise(requests)]
    assert kept == [True] * 9 + [False, True]


def test_only_the_latest_photos_are_shown_and_they_go_five_at_a_time(converse, channel, whatsapp):
    channel_update(channel=channel, changes={"merge_seconds": 30}, actor=SYSTEM)

    def shown_after(widths):
        request = converse(*(photo(whatsapp, picture((width, 1))) for width in widths))
        return [opened(each).width for each in request.photos]

    assert shown_after(range(1, 12)) == list(range(2, 12))
    assert shown_after([12]) == list(range(6, 13))
    assert shown_after([13]) == list(range(6, 14))


def test_a_message_that_its_customer_deletes_loses_its_media_and_its_words(converse, channel, whatsapp):
    sent = [voice_note(whatsapp), photo(whatsapp)]
    converse(*sent)
    request = converse(*map(revoke, sent), message("Olvídalo"))
    assert (request.customer_texts[:2], request.photos) == (["[Mensaje eliminado]"] * 2, [])
    assert not Attachment.objects.exists()


def test_a_message_that_its_customer_deletes_leaves_the_saved_tests_too(converse, channel):
    converse(message("Hola"))
    converse(card := message("Mi tarjeta es 4111"), message("Gracias"))
    test = save(Conversation.objects.get())

    hear(channel, revoke(card))

    test.refresh_from_db()
    texts_kept = [each["text"] for turn in test.turns for each in turn["messages"]]
    assert (texts_kept, test.checked_turns) == (["Hola", "[Mensaje eliminado]", "Gracias"], [1])


def test_words_that_arrive_after_their_message_was_deleted_are_dropped(worker, agent, whatsapp, model_server):
    channel, arrived, go_on = connect(agent, whatsapp, merge_seconds=0), threading.Event(), threading.Event()
    model_server.hear(lambda upload: arrived.set() or (go_on.wait(30) and say("Un secreto")))
    sent = hear(channel, voice_note(whatsapp))
    assert arrived.wait(30)
    hear(channel, revoke(sent))
    go_on.set()
    worker.drain()
    assert (texts()[0], Attachment.objects.count(), Turn.objects.get().status) == ("[Mensaje eliminado]", 0, "done")


def outlive_retention(conversation):
    long_ago = timezone.now() - timedelta(days=2)
    Workspace.objects.update(retention_days=1)
    Turn.objects.update(finished_at=long_ago)
    Message.objects.update(created_at=long_ago)
    enforce_retention()


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "erase",
    [
        outlive_retention,
        lambda conversation: conversation_delete(conversation=conversation, actor=SYSTEM),
        lambda conversation: contact_delete(contact=conversation.contact, actor=SYSTEM),
    ],
    ids=["retention", "conversation", "contact"],
)
def test_media_is_erased_with_its_message(converse, channel, whatsapp, erase):
    converse(photo(whatsapp))
    staff_says("Te leo")
    hear(channel, voice_note(whatsapp))
    read_all()
    assert Attachment.objects.exclude(content_type="").count() == 2
    erase(Conversation.objects.get())
    assert not Attachment.objects.exists()
