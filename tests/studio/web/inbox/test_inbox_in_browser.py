from playwright.sync_api import expect

from agents.channels.protocol import Sender
from agents.conversations.models import Conversation
from agents.conversations.services import conversation_update
from tests.agents.channels.helpers import make_channel, said, write
from tests.support.builders import make_agent
from tests.support.pages import url
from workspaces.actors import SYSTEM, Actor, Door


def test_an_operator_on_a_phone_answers_through_news_a_colleague_and_a_lost_connection(
    page, site, workspace, operator, owner, browser_errors
):
    channel = make_channel(make_agent(workspace), merge_seconds=30)
    page.set_viewport_size({"width": 390, "height": 780})
    site.sign_in(page, operator)
    page.goto(site.url + url(workspace, "inbox"))

    def poll_now():
        page.evaluate("dispatchEvent(new Event('online'))")

    chat = write(channel, "Quiero una persona", Sender(key="ana", name="Ana")).conversation
    conversation_update(conversation=chat, changes={"mode": "human"}, actor=SYSTEM)
    page.get_by_role("link", name="Quiero una persona").click()
    box, log = page.get_by_label("Respuesta"), page.get_by_role("log")
    box.fill("Hola, soy")

    write(channel, "¿Hay alguien?")
    conversation_update(conversation=chat, changes={"mode": "human"}, actor=Actor(Door.STUDIO, owner))
    poll_now()
    expect(log).to_contain_text("¿Hay alguien?")
    expect(page.get_by_text(f"La atiende {owner.email}")).to_be_visible()
    expect(box).to_be_focused()
    page.get_by_text("Tomarla yo").click()
    page.get_by_role("button", name="Sí, tomarla").click()
    expect(page.get_by_text("La atiendes tú")).to_be_visible()
    expect(box).to_have_value("Hola, soy")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    box.fill("Hola, soy Eva")
    page.route(site.url + url(workspace, "inbox-conversation", chat.pk), lose_the_answer, times=1)
    page.get_by_role("button", name="Enviar").click()
    expect(page.get_by_text("Revisa tu conexión")).to_be_visible()
    browser_errors.clear()
    page.reload()
    for _reply in range(2):
        expect(box).to_have_value("Hola, soy Eva")
        page.get_by_role("button", name="Enviar").click()
        expect(box).to_have_value("")
        box.fill("Hola, soy Eva")
    expect(log.get_by_text("Hola, soy Eva")).to_have_count(2)
    assert said(chat)[2:] == [("staff", "Hola, soy Eva")] * 2

    page.get_by_role("button", name="Detalles").click()
    expect(page.get_by_role("link", name="Abrir el contacto")).to_be_in_viewport()
    page.get_by_role("button", name="Detalles").click()
    page.get_by_role("button", name="Devolver al agente").click()
    expect(page.get_by_text("Responde el agente")).to_be_visible()
    assert not Conversation.objects.get().is_unread
