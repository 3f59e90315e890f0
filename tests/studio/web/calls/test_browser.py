from playwright.sync_api import expect

from tests.support.builders import make_agent, make_contact, make_tool, send_message, start_chat
from tests.support.call_rows import log_turn, url
from tests.support.model_server import call


def test_an_admin_on_a_phone_goes_from_the_overview_to_a_failures_cause(
    workspace, owner, site, page, endpoint, model_server
):
    agent = make_agent(workspace)
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent)
    endpoint.respond("token vencido", status=401)
    model_server.script(call("consultar_pedido", {"numero": "1042"}))
    send_message(start_chat(agent, make_contact(workspace)), "¿Dónde está mi pedido?")
    site.sign_in(page, owner)
    page.set_viewport_size({"width": 375, "height": 800})

    def shows(locator):
        expect(locator).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.goto(site.url + url("call-overview", workspace))
    shows(page.get_by_role("img", name="Gráfico de fallos: 1 en total"))
    page.get_by_role("link", name="Ver fallos").click()
    shows(page.get_by_role("link", name="consultar_pedido"))
    page.get_by_role("link", name="consultar_pedido").click()
    shows(page.get_by_text("no aceptó la autenticación"))
    page.get_by_role("link", name="Ver conversación").click()
    shows(page.locator(":target").get_by_text("¿Dónde está mi pedido?"))


def test_an_admin_confirms_a_retention_period(workspace, owner, site, page):
    site.sign_in(page, owner)
    page.goto(site.url + url("retention-settings", workspace))

    page.get_by_label("Días de conservación").fill("90")
    page.get_by_role("button", name="Guardar cambios").click()
    page.get_by_role("button", name="Guardar y borrar lo anterior").click()

    expect(page.get_by_text("Guardaste el periodo")).to_be_visible()
    expect(page.get_by_label("Días de conservación")).to_have_value("90")


def test_a_transcript_stops_following_a_turn_that_was_erased(workspace, owner, site, page, browser_errors):
    conversation = start_chat(make_agent(workspace))
    turn = log_turn(conversation, status="running")
    site.sign_in(page, owner)
    page.goto(site.url + url("conversation-detail", workspace, conversation.pk))
    expect(page.get_by_text("Esperando al modelo")).to_be_visible()

    turn.delete()

    expect(page.locator(".turn")).to_have_count(0)
    expect(page.locator("#request-failed")).to_be_hidden()
    assert all("404" in error for error in browser_errors)
    browser_errors.clear()
