"""Voice notes and photos in a transcript, and who may open them."""

import pytest
from django.test import Client
from django.urls import reverse

from agents.conversations.models import Attachment, Conversation
from tests.agents.channels.media_helpers import hear, photo, read_all, voice_note
from tests.agents.channels.meta_helpers import connect
from tests.support.builders import make_agent
from tests.support.media import VOICE, silence
from tests.support.model_server import fail, say
from workspaces.models import Membership, Role


@pytest.fixture
def channel(workspace, model_server, whatsapp):
    return connect(make_agent(workspace), whatsapp)


@pytest.fixture
def address(channel, whatsapp):
    hear(channel, voice_note(whatsapp))
    read_all()
    return address_of(Attachment.objects.get())


def address_of(attachment):
    return reverse("attachment", args=[attachment.workspace_id, attachment.pk])


def transcript(studio):
    conversation = Conversation.objects.get()
    return studio.get(reverse("conversation-detail", args=[conversation.workspace_id, conversation.pk])).text


def test_a_transcript_shows_the_photo_the_player_and_the_words(studio, channel, whatsapp, model_server):
    model_server.hear(say("Quiero <b>este</b>"))
    hear(channel, voice_note(whatsapp), photo(whatsapp))
    sound, image = (address_of(Attachment.objects.get(kind=kind)) for kind in ("audio", "image"))
    assert (transcript(studio).count("Descargando…"), studio.get(image).status_code) == (2, 404)
    read_all()
    expected = [f'<img src="{image}"', f'src="{sound}"', "Quiero &lt;b&gt;este", "Transcripción automática"]
    assert [each for each in expected if each not in transcript(studio)] == []


def test_a_transcript_says_why_a_voice_note_has_no_words(studio, channel, whatsapp, model_server):
    model_server.hear(fail(401))
    hear(channel, voice_note(whatsapp))
    read_all()
    page = transcript(studio)
    assert ("<audio" in page, "no aceptó la clave" in page, "Transcripción automática" in page) == (True, True, False)


@pytest.mark.parametrize("role", Role.values)
def test_every_member_gets_the_file_as_what_it_is_and_no_cache_keeps_it(studio, address, role):
    Membership.objects.update(role=role)
    response = studio.get(address)
    assert (response.content, response["Content-Type"]) == (VOICE, "audio/ogg")
    assert (response["X-Content-Type-Options"], response["Cross-Origin-Resource-Policy"]) == ("nosniff", "same-origin")
    assert "default-src 'none'" in response["Content-Security-Policy"]
    assert "no-store" in response["Cache-Control"]


def test_nobody_else_gets_the_file(studio, address):
    Membership.objects.all().delete()
    assert (studio.get(address).status_code, Client().get(address).status_code) == (404, 302)


def test_a_player_can_ask_for_any_part(studio, address):
    def part(wanted):
        response = studio.get(address, headers={"Range": f"bytes={wanted}"})
        return response.status_code, response.get("Content-Range"), response.content

    assert part("0-1") == (206, "bytes 0-1/262", VOICE[:2])
    assert part("260-") == part("-2") == part("260-999") == (206, "bytes 260-261/262", VOICE[-2:])
    assert part("262-") == part("-0") == (416, "bytes */262", b"")
    assert part("0-1,5-6") == part("x") == (200, None, VOICE)


def test_a_voice_note_goes_on_playing_when_the_inbox_is_redrawn(site, page, owner, workspace, whatsapp, model_server):
    hear(connect(make_agent(workspace), whatsapp, merge_seconds=0), voice_note(whatsapp, silence(60)))
    conversation = Conversation.objects.get()
    site.sign_in(page, owner)
    page.goto(site.url + reverse("inbox-conversation", args=[workspace.pk, conversation.pk]))
    page.get_by_text("Transcripción automática").click()
    page.locator("audio").evaluate("player => { player.currentTime = 20; return player.play() }")
    conversation.messages.update(reaction="🎉")
    page.get_by_text("🎉").first.wait_for()
    assert page.locator("audio").evaluate("player => [player.paused, player.currentTime >= 20]") == [False, True]
