from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from agents.conversations.services import conversation_start
from tests.support.builders import make_agent, make_tool
from tests.support.pages import url
from tests.support.people import PASSWORD


def test_a_chat_message_outlives_a_lost_answer_a_session_and_its_conversation(
    page, site, workspace, owner, actor, endpoint, worker, browser_errors
):
    agent = make_agent(workspace, model="simulator")
    make_tool(workspace, endpoint.url("/reservas"), agent=agent, function_name="reservar")
    conversation = conversation_start(agent=agent, contact=None, is_test=True, actor=actor)
    site.sign_in(page, owner)
    page.goto(f"{site.url}{url(workspace, 'agent-chat', agent.pk)}?conversacion={conversation.pk}")
    message, toast = page.get_by_label("Mensaje", exact=True), page.locator("#request-failed")

    def send(turns):
        page.get_by_role("button", name="Enviar").click()
        expect(page.locator(".turn")).to_have_count(turns)
        expect(message).to_have_value("")
        worker.drain()
        assert len(endpoint.requests) == conversation.turns.count() == turns

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    def is_refused(text):
        message.fill("/reservar {}")
        page.get_by_role("button", name="Enviar").click()
        expect(toast.get_by_text(text)).to_be_visible()
        expect(message).to_have_value("/reservar {}")

    page.route("**/chat/*", lose_the_answer, times=1)
    is_refused("Revisa tu conexión")
    assert conversation.turns.count() == 1
    send(turns=1)
    expect(page.locator(".turn[hx-get]")).to_have_count(0)

    Session.objects.all().delete()
    is_refused("Tu sesión terminó")
    with page.context.expect_page() as opened:
        toast.get_by_role("link").click()
    opened.value.get_by_label("Correo electrónico").fill(owner.email)
    opened.value.get_by_label("Contraseña").fill(PASSWORD)
    opened.value.get_by_role("button", name="Entrar").click()
    opened.value.wait_for_url("**/agentes/")
    send(turns=2)
    expect(page.locator(".turn[hx-get]")).to_have_count(0)

    conversation.delete()
    is_refused("Esta conversación ya no existe")
    browser_errors[:] = [
        error for error in browser_errors if not error.startswith(("Failed to load", "htmx:", "Response"))
    ]


def test_a_switch_keeps_its_page_its_place_and_the_focus(page, site, workspace, owner):
    for number in range(40):
        make_tool(workspace, "https://api.example.com/a", name=f"Pedido {number:02}", function_name=f"f{number:02}")
    site.sign_in(page, owner)
    address = f"{site.url}{url(workspace, 'tool-list')}?q=pedido&pagina=2"
    page.goto(address)
    switch = page.get_by_role("switch", name="Pedido 37")
    switch.focus()
    top = switch.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0

    page.keyboard.press("Space")

    expect(switch).not_to_be_checked()
    expect(switch).to_be_focused()
    assert page.url == address
    assert abs(switch.bounding_box()["y"] - top) < 2
