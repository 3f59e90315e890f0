import pytest
from django.core.cache import cache
from django.urls import reverse

from agents.conversations.models import Conversation
from tests.agents.channels.helpers import said
from tests.agents.channels.meta_helpers import connect, post, send_due
from tests.support.builders import make_agent
from tests.support.meta_server import whatsapp_message, whatsapp_webhook
from tests.support.pages import form_data

CHOSEN = "?nombre=aviso_turno&idioma=es_AR"
VALUES = {"value_1": "Ana", "value_2": "lunes"}


@pytest.fixture
def picker(workspace, whatsapp):
    post(connect(make_agent(workspace), whatsapp), whatsapp_webhook(whatsapp_message(ago=2 * 86400)))
    return reverse("inbox-template", args=[workspace.pk, Conversation.objects.get().pk])


def test_a_closed_window_offers_a_template_which_is_filled_and_sent_once(studio, picker, whatsapp):
    assert picker in studio.get(picker.removesuffix("plantilla/")).text
    assert CHOSEN.replace("&", "&amp;") in studio.get(picker).text
    unfinished = studio.post(picker + CHOSEN, form_data(studio.get(picker + CHOSEN)) | {"value_1": "Ana"})
    for _click in range(2):
        studio.post(picker + CHOSEN, form_data(unfinished) | {"value_2": "lunes"})
    send_due()

    conversation = Conversation.objects.get()
    assert said(conversation)[1:] == [("staff", "Hola Ana, tu turno es el lunes. ¿Confirmas?")]
    assert (conversation.mode, len(whatsapp.sent)) == ("agent", 1)


def test_nothing_is_sent_into_a_colleagues_conversation(studio, picker, viewer):
    Conversation.objects.update(mode="human", assignee=viewer)
    assert "Ahora la atiende" in studio.post(picker + CHOSEN, VALUES).text
    assert len(said(Conversation.objects.get())) == 1


def test_a_template_that_was_withdrawn_meanwhile_keeps_what_was_typed(studio, picker, whatsapp):
    opened = form_data(studio.get(picker + CHOSEN))
    whatsapp.templates.clear()
    cache.clear()
    assert "Habías escrito: Ana · lunes" in studio.post(picker + CHOSEN, opened | VALUES).text
    assert "No hay plantillas" in studio.get(picker).text
