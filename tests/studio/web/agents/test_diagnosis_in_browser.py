"""Each problem is reproduced, its fix is followed, and a chat then reaches the endpoint."""

import pytest
from playwright.sync_api import expect

from agents.models import Agent
from tests.support.builders import make_agent, make_contact, make_tool, run
from tests.support.model_server import call
from tests.support.pages import url
from tests.support.services import *  # noqa: F403
from tests.support.tiendanube_server import STORE
from tools.services import tool_update
from workspaces.models import Membership

PROMPT = "Usa consultar_pedido."


class Admin:
    def __init__(self, page, site, workspace, endpoint, model_server):
        self.page, self.site, self.workspace = page, site, workspace
        self.endpoint, self.model_server = endpoint, model_server

    def open(self, name, row):
        self.page.goto(self.site.url + url(self.workspace, name, row.pk))

    def fix(self, code, label):
        self.page.locator(f"[data-code={code}]").get_by_text(label, exact=True).click()

    def sees_no_problem(self):
        expect(self.page.get_by_text("Sin problemas")).to_be_visible()

    def chats(self, agent, contact=None, **arguments):
        """The request that reaches the endpoint."""
        before = len(self.endpoint.requests)
        self.model_server.script(call("consultar_pedido", arguments))
        self.says(agent, contact)
        [request] = self.endpoint.requests[before:]
        return request

    def says(self, agent, contact=None):
        self.open("agent-chat", agent)
        self.page.get_by_label("Contacto", exact=True).select_option(str(contact.pk) if contact else "")
        self.page.get_by_label("Mensaje", exact=True).fill("¿Y mi pedido?")
        self.page.keyboard.press("Enter")
        expect(self.page.locator(".bubble-agent")).to_contain_text("Resultado")


@pytest.fixture
def admin(endpoint, model_server, page, site, workspace, owner):
    site.sign_in(page, owner)
    return Admin(page, site, workspace, endpoint, model_server)


def test_misspelt_then_unlinked_then_disabled(admin, page, workspace, endpoint, actor):
    agent = make_agent(workspace, prompt="Eres amable.")
    tool_update(tool=make_tool(workspace, endpoint.url("/pedidos")), changes={"enabled": False}, actor=actor)
    admin.open("agent-edit", agent)

    page.get_by_label("Prompt").fill("Eres breve. Usa consultar_pedidos.")
    admin.fix("unknown_function", "Corregir el nombre")
    admin.fix("not_linked", "Vincularla")
    admin.fix("disabled", "Activarla")

    admin.sees_no_problem()
    assert Agent.objects.get().prompt == "Eres breve. Usa consultar_pedido."
    assert admin.chats(agent).path == "/pedidos"


def test_not_mentioned_and_a_placeholder_without_property(admin, workspace, endpoint):
    agent, contact = make_agent(workspace), make_contact(workspace, email="ana@example.com")
    make_tool(
        workspace, endpoint.url(), agent=agent, boundParameters=[{"name": "correo", "value": "{{contact.emial}}"}]
    )
    admin.open("agent-edit", agent)

    admin.fix("not_mentioned", "Agregar esta frase")
    expect(admin.page.locator("[data-code=not_mentioned]")).to_have_count(0)
    admin.fix("unknown_property", "Corregir el marcador")

    admin.sees_no_problem()
    assert admin.chats(agent, contact).json["correo"] == "ana@example.com"


def test_settings_dropped_by_a_save(admin, page, workspace, endpoint):
    agent = make_agent(workspace, prompt=PROMPT)
    admin.open("tool-edit", make_tool(workspace, endpoint.url(), agent=agent, metadataInBody=False))
    page.get_by_role("button", name="Guardar cambios").click()
    expect(page.locator("#dropped")).to_contain_text("update_tool")
    admin.open("agent-edit", agent)

    admin.fix("dropped_settings", "Volver a aplicarlo")

    admin.sees_no_problem()
    assert admin.chats(agent, numero="7").json == {"numero": "7"}


def test_a_failing_tool_leads_to_its_cause(admin, page, workspace, endpoint):
    agent = make_agent(workspace, prompt=PROMPT)
    tool = make_tool(workspace, endpoint.url(), agent=agent, headers={"Authorization": "Bearer vencido"})
    endpoint.respond(status=401)
    for _call in range(3):
        run(tool)
    admin.open("agent-edit", agent)

    admin.fix("failing_tool", "Ver el último fallo")
    page.get_by_role("link", name="Repetir en Probar").click()
    page.get_by_role("link", name="Configuración").click()
    page.get_by_label("Valor del header").fill("Bearer vigente")
    page.get_by_role("button", name="Guardar cambios").click()
    expect(page.get_by_text("Guardaste")).to_be_visible()

    endpoint.respond("ok")
    assert admin.chats(agent).headers["Authorization"] == "Bearer vigente"


def test_no_usable_model(admin, page, workspace, endpoint, model_server, settings):
    settings.DEFAULT_MODEL, settings.OPERATOR_PROVIDER_KEYS = "", dict.fromkeys(settings.OPERATOR_PROVIDER_KEYS, "")
    agent = make_agent(workspace, prompt=PROMPT)
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent)
    admin.open("agent-edit", agent)

    admin.fix("no_model", "Ir a Modelos")
    page.get_by_role("form", name="Anthropic").get_by_label("Clave de API").fill("sk-ant-propia")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Clave propia")).to_be_visible()

    assert admin.chats(agent).path == "/pedidos"
    assert model_server.requests[0].path.endswith("/messages")


def test_a_native_function_that_is_not_connected(store, admin, page, workspace, model_server):
    agent = make_agent(workspace, prompt="Busca con search_tiendanube_products.")
    admin.open("agent-edit", agent)

    admin.fix("not_connected", "Ir a Integraciones")
    page.get_by_role("link", name="Conectar Tienda Nube").click()
    page.get_by_label("ID de la tienda").fill(str(STORE))
    page.get_by_label("Token").fill(store.TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_text("search_tiendanube_products")).to_be_visible()
    admin.open("agent-edit", agent)
    admin.sees_no_problem()

    model_server.script(call("search_tiendanube_products", {"query": "remera"}))
    admin.says(agent)
    assert store.endpoint.requests[-1].query["q"] == "remera"


def test_a_moved_agent_gets_its_tool_back(admin, page, workspace, other_workspace, owner, endpoint):
    Membership.objects.create(workspace=other_workspace, user=owner)
    agent = make_agent(workspace, prompt=PROMPT)
    make_tool(workspace, endpoint.url(), agent=agent)
    admin.open("agent-edit", agent)

    page.get_by_role("link", name="Mover a otro espacio").click()
    page.get_by_label("Copiar allí").check()
    page.get_by_role("button", name="Mover agente").click()
    expect(page.locator("[data-code=left_behind]")).to_be_visible()
    admin.fix("disabled", "Activarla")

    admin.sees_no_problem()
    admin.workspace = other_workspace
    assert admin.chats(agent).json["_metadata"]["influencerId"] == str(other_workspace.pk)


def test_the_simulator_calls_through_the_real_path_one_message_after_another(admin, page, workspace, endpoint):
    agent = make_agent(workspace, prompt=PROMPT, model="simulator")
    make_tool(workspace, endpoint.url(), agent=agent, parameters=[{"name": "talle", "enum": ["M"], "required": True}])
    admin.open("agent-chat", agent)
    expect(page.get_by_text("Simulador (sin IA)")).to_be_visible()

    for count in (1, 2):
        page.get_by_role("button", name="/consultar_pedido").click()
        page.keyboard.press("Enter")
        expect(page.locator(".bubble-agent")).to_have_count(count)

    expect(page.get_by_label("Mensaje", exact=True)).to_have_value("")
    assert [request.json["talle"] for request in endpoint.requests] == ["M", "M"]


def test_an_open_chat_follows_its_agents_tools(admin, page, workspace, endpoint, actor):
    agent = make_agent(workspace, model="simulator")
    admin.open("agent-chat", agent)
    page.get_by_label("Mensaje", exact=True).fill("Hola")
    page.keyboard.press("Enter")
    expect(page.locator(".bubble-agent")).to_be_visible()

    tool = make_tool(workspace, endpoint.url("/pedidos"), agent=agent)
    page.evaluate("dispatchEvent(new Event('focus'))")
    page.get_by_role("button", name="/consultar_pedido").click()
    page.keyboard.type("1042")
    page.keyboard.press("Enter")
    expect(page.locator(".bubble-agent")).to_have_count(2)
    assert endpoint.requests[0].json["numero"] == "1042"

    tool_update(tool=tool, changes={"enabled": False}, actor=actor)
    page.get_by_label("Mensaje", exact=True).fill("Hola")
    page.keyboard.press("Enter")
    expect(page.locator("#chat-aside")).to_contain_text("Ninguna.")
