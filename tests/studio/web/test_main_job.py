import threading

import pytest
from playwright.sync_api import expect

from tests.studio.operations.helpers import production_env
from tests.support.endpoint import Reply
from tests.support.model_server import call, say
from tests.support.nginx import Nginx
from tests.support.processes import free_port
from tests.support.stack import Stack, env_for


def sign_in(page, url, account):
    # Chromium cannot be given the test's certificate authority.
    page.context.new_cdp_session(page).send("Security.setIgnoreCertificateErrors", {"ignore": True})
    page.goto(url)
    page.get_by_label("Correo").fill(account.email)
    page.get_by_label("Contraseña").fill(account.password)
    page.keyboard.press("Enter")


def open_with_scripts(page, link):
    page.get_by_role("link", name=link).click()
    page.wait_for_load_state()


@pytest.mark.stack
def test_from_an_empty_workspace_to_the_endpoints_log(endpoint, model_server, page):
    """In production mode behind nginx, on PostgreSQL, Redis and a separate worker process, with the real OpenAI SDK."""
    may_answer = threading.Event()
    endpoint.handler = lambda request: may_answer.wait(60) and Reply({"estado": "en camino"})
    model_server.script(
        call("consultar_pedido", {"numero": "1042", "correo": "{{contact.email}}"}),
        lambda request: say(f"Tu pedido: {request.results[-1]}"),
    )
    port = free_port()
    env = production_env() | env_for(endpoint=endpoint, model_server=model_server)
    env["STUDIO_SITE_URL"] = f"https://127.0.0.1:{port}"
    with Stack(env=env) as stack, Nginx(stack.url, port=port) as nginx:
        account = stack.create_workspace()
        sign_in(page, nginx.url, account)

        page.get_by_role("link", name="Contactos").click()
        page.get_by_role("link", name="Crear el primer contacto").click()
        page.get_by_label("Correo").fill("ana@example.com")
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="ana@example.com")).to_be_visible()

        page.get_by_role("link", name="Agentes").click()
        open_with_scripts(page, "Nuevo agente")
        page.get_by_role("textbox", name="Nombre").fill("Ventas")
        page.get_by_label("Prompt").fill("Usa consultar_pedido.")
        page.get_by_label("Proveedor", exact=True).select_option("OpenAI")
        page.get_by_role("button", name="Crear agente").click()

        page.get_by_role("link", name="Herramientas", exact=True).click()
        page.get_by_role("link", name="Herramientas Personalizadas").click()
        open_with_scripts(page, "Agregar Herramienta")
        page.get_by_label("Nombre de la Herramienta").fill("Consultar pedido")
        expect(page.get_by_label("Nombre de la Función")).to_have_value("consultar_pedido")
        page.get_by_label("Descripción").fill("Busca un pedido por su número.")
        page.get_by_label("URL del Endpoint").fill(endpoint.url("/pedidos"))
        page.get_by_role("button", name="Agregar header").click()
        page.get_by_label("Nombre del header").fill("Authorization")
        page.get_by_label("Valor del header").fill("Bearer token-de-la-tienda")
        for name in ("numero", "correo"):
            page.get_by_role("button", name="Agregar parámetro", exact=True).click()
            page.keyboard.type(name)
        page.get_by_role("button", name="Crear Herramienta").click()
        expect(page.get_by_role("switch", name="Activa: Consultar pedido")).to_be_checked()
        expect(page.get_by_text("Ya puedes usarla en el chat de prueba")).to_be_visible()

        open_with_scripts(page, "Chat de prueba")
        page.get_by_label("Contacto", exact=True).select_option("ana@example.com")
        page.get_by_label("Mensaje", exact=True).fill("¿Dónde está mi pedido 1042?")
        page.get_by_role("button", name="Enviar").click()
        expect(page.locator(".call")).to_contain_text("En curso")
        may_answer.set()
        expect(page.locator(".bubble-agent")).to_contain_text("en camino")
        expect(page.locator(".call")).to_contain_text("Authorization: ********")

        [request] = endpoint.requests
        assert request.headers["Authorization"] == "Bearer token-de-la-tienda"
        assert (request.json["numero"], request.json["correo"]) == ("1042", "ana@example.com")
        assert request.json["_metadata"]["influencerId"] == account.workspace_id
        assert model_server.requests[0].path.endswith("/responses")
        assert "token-de-la-tienda" not in page.content() + stack.logs
        assert page.url.startswith(nginx.url)
        assert {cookie["secure"] for cookie in page.context.cookies()} == {True}
        # It would go on polling a server that has stopped.
        page.close()
