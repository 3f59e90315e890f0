"""A customer on the business's own site, and the operator who takes over."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from agents.channels.services import channel_update
from agents.channels.web.visitors import web_chat_rotate_secret
from agents.conversations.models import Conversation
from tests.studio.public.visiting import signed
from tests.support.builders import make_contact, make_tool
from tests.support.model_server import call, say
from tests.support.pages import url
from workspaces.actors import SYSTEM

# What a browser does to another site's frame when it blocks third-party cookies.
DENY_STORAGE_TO_FRAMES = """if (window !== top) for (const name of ["localStorage", "sessionStorage"])
    Object.defineProperty(window, name, {get() { throw new DOMException("Access is denied", "SecurityError"); }})"""


@pytest.fixture
def shop(site, channel):
    """A site with a strict policy of its own. Its query string goes into `data-token`."""

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            token = self.path.partition("?")[2]
            snippet = f'<script src="{site.url}/chat/{channel.pk}/widget.js" data-token="{token}" async></script>'
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Security-Policy", f"default-src 'self' {site.url}")
            self.end_headers()
            self.wfile.write(f'<!doctype html><meta name="viewport" content="width=device-width">{snippet}'.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        origin = f"http://localhost:{server.server_port}"
        channel_update(channel=channel, changes={"allowed_origins": [origin]}, actor=SYSTEM)
        yield origin
        server.shutdown()


def write(chat, text):
    chat.get_by_label("Mensaje", exact=True).fill(text)
    chat.get_by_role("button", name="Enviar").click()


def lose_the_answer_to_the_next_message(page):
    def lose(route):
        if route.request.method != "POST":
            return route.continue_()
        route.fetch()
        route.abort()
        return page.unroute("**/mensajes/*")

    page.route("**/mensajes/*", lose)


def test_a_visitor_books_asks_for_a_person_and_is_handed_back(
    model_server, endpoint, shop, site, page, agent, channel, workspace, operator, browser_errors, monkeypatch
):
    booking = {"parameters": [{"name": "dia", "type": "string"}], "confirm": {"question": "¿Reservo el {{arg.dia}}?"}}
    make_tool(workspace, endpoint.url("/citas"), agent=agent, function_name="reservar", **booking)
    model_server.script(
        call("reservar", {"dia": "jueves"}),
        say("Tu cita quedó **reservada**."),
        call("transfer_to_human", {"reason": "Pide una factura."}),
        say("De nada."),
    )
    page.add_init_script(DENY_STORAGE_TO_FRAMES)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(shop)
    page.get_by_role("button", name="Abrir el chat").click()
    chat = page.frame_locator("iframe")

    lose_the_answer_to_the_next_message(page)
    write(chat, "Quiero una cita el jueves")
    expect(chat.get_by_text("¿Reservo el jueves?")).to_be_visible()
    assert endpoint.requests == []
    page.reload()
    chat.get_by_role("button", name="Sí, confirmar").click()
    expect(chat.locator("strong")).to_have_text("reservada")
    assert [request.json["dia"] for request in endpoint.requests] == ["jueves"]

    write(chat, "Quiero hablar con una persona")
    expect(chat.get_by_text("Te responderá una persona del equipo")).to_be_visible()
    assert page.context.cookies() == []

    inbox = page.context.new_page()
    site.sign_in(inbox, operator)
    inbox.goto(site.url + url(workspace, "inbox"))
    inbox.locator(".inbox-row").click()
    inbox.get_by_label("Respuesta", exact=True).fill("Soy Luz. Ya te envié la factura.")
    inbox.get_by_role("button", name="Enviar").click()
    expect(chat.locator(".staff")).to_contain_text("Soy Luz. Ya te envié la factura.")
    expect(inbox.get_by_text("La atiendes tú.")).to_be_visible()
    inbox.get_by_role("button", name="Devolver al agente").click()
    expect(chat.get_by_text("Asistente virtual")).to_be_visible()

    write(chat, "Gracias")
    expect(chat.get_by_text("De nada.")).to_be_visible()
    expect(chat.locator("body")).not_to_contain_text(operator.email)
    expect(chat.locator("#messages .message")).to_have_count(9)
    assert "Soy Luz" in str(model_server.requests[-1].json)

    monkeypatch.setattr("agents.channels.web.allowance.VISITOR_MESSAGES_A_MINUTE", 1)
    write(chat, "Otra cosa")
    expect(chat.get_by_role("alert")).to_contain_text("Espera un minuto")
    expect(chat.get_by_label("Mensaje", exact=True)).to_have_value("Otra cosa")
    assert all("/mensajes/" in error for error in browser_errors)
    browser_errors.clear()

    # They sign in to the site.
    ana = make_contact(workspace)
    page.goto(f"{shop}/?{signed(web_chat_rotate_secret(channel=channel, actor=SYSTEM), contactId=str(ana.pk))}")
    write(chat, "Soy Ana")
    expect(chat.locator("#messages .message")).to_have_count(2)
    assert Conversation.objects.filter(contact=ana).exists()

    with page.expect_console_message(lambda message: "not among this chat's allowed sites" in message.text):
        page.goto(shop.replace("localhost", "127.0.0.1"))
    expect(page.get_by_role("button")).to_have_count(0)
