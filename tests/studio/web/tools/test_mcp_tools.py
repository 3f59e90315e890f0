"""MCP tools through each door: Studio, the API, our own MCP server, the admin and a chat."""

import json
import threading

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from agents.links import linked_tools
from tests.support.api_client import ApiClient, McpClient, make_key, refusals
from tests.support.builders import make_agent, make_contact, make_tool, send_message, start_chat
from tests.support.mcp_servers import ORDER_SCHEMA, ORDER_TOOL, TOKEN, ScriptedMcp, import_mcp_tools, make_mcp_tool
from tests.support.pages import form_data, forms_in, url
from tests.tools.helpers import change, make_credential
from tools.mcp import session
from tools.models import Credential, Tool

MARKUP = "<script>alert(1)</script> Busca pedidos."
BOOKING = {"name": "Citas.Reservar", "title": "Reservar cita", "description": MARKUP, "inputSchema": {"type": "object"}}


@pytest.fixture
def server(endpoint):
    return ScriptedMcp(endpoint)


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


def save(studio, tool, **changes):
    address = url(tool.workspace, "tool-edit", tool.pk)
    return studio.post(address, forms_in(studio.get(address), address)[0] | changes, follow=True)


def test_an_admin_imports_tries_and_approves_in_a_browser(site, page, owner, workspace, server):
    agent, server.token = make_agent(workspace, prompt="Usa `pedido`."), TOKEN
    server.tools = [ORDER_TOOL | {"annotations": {"readOnlyHint": True}}, BOOKING]
    site.sign_in(page, owner)

    page.goto(site.url + url(workspace, "agent-tools", agent.pk))
    page.locator("summary", has_text="Importar").click()
    page.get_by_role("link", name="Desde un servidor MCP").click()
    page.get_by_label("URL del servidor").fill(server.url)
    page.get_by_role("button", name="Ver sus herramientas").click()
    expect(page.get_by_text("pide una credencial válida")).to_be_visible()
    page.get_by_label("Token de acceso").fill(TOKEN)
    page.get_by_role("button", name="Ver sus herramientas").click()
    page.get_by_label("Busca un pedido por su número").check()
    page.get_by_label("Solo lee datos").check()
    page.get_by_role("button", name="Agregar las marcadas").click()
    page.get_by_role("link", name="Pedido", exact=True).click()

    page.get_by_label("Argumentos", exact=True).fill('{"numero": "1042"}')
    page.get_by_role("button", name="Probar").click()
    page.get_by_label("Lo ve el modelo: estado").check()
    page.get_by_role("button", name="Guardar cambios").click()
    server.tools = [ORDER_TOOL | {"description": "Busca un pedido por su código."}]
    page.get_by_role("link", name="Pedido", exact=True).click()
    page.get_by_role("button", name="Buscar cambios").click()
    expect(page.locator("#servidor ins")).to_have_text("código.")
    page.get_by_role("button", name="Aprobar el cambio").click()
    expect(page.get_by_text("Sin cambios pendientes")).to_be_visible()

    [tool] = linked_tools(agent)
    assert (tool.type, tool.description, tool.writes) == ("MCP", "Busca un pedido por su código.", False)
    assert (tool.settings["responseFilter"], tool.credential.secret.reveal()) == ("{estado: estado}", TOKEN)


def test_what_is_created_is_what_was_reviewed_and_a_second_import_only_links(worker, studio, workspace, server):
    first, second = make_agent(workspace), make_agent(workspace, name="Soporte")
    server.tools = [BOOKING, ORDER_TOOL, {"name": "rota", "inputSchema": []}]
    make_tool(workspace, server.url, function_name="citas_reservar")

    def review(agent):
        address = f"{url(workspace, 'tool-import-mcp')}?agente={agent.pk}"
        return address, studio.post(address, {"url": server.url, "token": TOKEN})

    address, page = review(first)
    assert (MARKUP in page.text, TOKEN in page.text, Credential.objects.count()) == (False, False, 0)
    assert "1 herramienta no se puede importar" in page.text
    assert "Marca al menos una" in studio.post(address, form_data(page)).text
    server.tools = [BOOKING | {"description": "Cambió tras la revisión."}]
    studio.post(address, form_data(page) | {"tools": "0"})
    address, page = review(second)
    studio.post(address, form_data(page) | {"tools": "0"})

    [tool] = Tool.objects.filter(type="MCP")
    assert (tool.name, tool.function_name, tool.description) == ("Reservar cita", "citas_reservar_2", MARKUP)
    assert "Ya está en tu biblioteca" in page.text
    assert (tool.links.count(), tool.writes, Credential.objects.count()) == (2, True, 1)


def test_a_script_imports_runs_checks_and_approves_and_only_a_worker_calls(worker, api, workspace, server, monkeypatch):
    senders, send, server.token = set(), session.send, TOKEN
    monkeypatch.setattr(session, "send", lambda *args: senders.add(threading.current_thread()) or send(*args))
    source = {"format": "mcp", "text": server.url}
    credential = make_credential(workspace, server, "bearer", secret=TOKEN)

    assert refusals(api.post("tools/import/", source)) == {("credentialId", "unauthorized")}
    [draft] = api.post("tools/import/", source | {"credentialId": str(credential.pk)}).json()["drafts"]
    assert not Tool.objects.exists()
    tool = api.post("tools/", draft).json()
    row = f"tools/{tool['id']}/"
    assert (tool["type"], tool["settings"]["toolName"]) == ("MCP", "pedido")
    assert api.post(row + "run/", {"arguments": {"numero": "1"}}).json()["result"] == '{"estado":"en camino"}'
    assert api.post(row + "server-check/").json() == {"status": "same", "problem": None, "changes": None}

    server.tools = [ORDER_TOOL | {"description": MARKUP}]
    changes = api.post(row + "server-check/").json()["changes"]
    assert api.get(row).json()["description"] == ORDER_TOOL["description"]
    assert api.patch(row, changes).json()["description"] == MARKUP
    assert api.post(row + "server-check/").json()["status"] == "same"
    assert senders
    assert threading.current_thread() not in senders


def test_the_api_refuses_a_bad_source_before_asking_anyone(api, workspace, server):
    elsewhere = make_credential(workspace, server, "bearer", secret=TOKEN, hosts=["api.example.com"])
    http = {
        "name": "A",
        "functionName": "a",
        "description": "Una herramienta.",
        "settings": {"endpointUrl": server.url},
    }

    def imported(**source):
        return refusals(api.post("tools/import/", {"format": "mcp", "text": server.url, **source}))

    assert imported(text="") == {("text", "required")}
    assert imported(text=server.url.replace("https", "http")) == {("text", "not_https")}
    assert imported(credentialId=str(elsewhere.pk)) == {("credentialId", "host_not_allowed")}
    assert imported(credentialId=str(workspace.pk)) == {("credentialId", "not_found")}
    assert refusals(api.post("tools/", http | {"type": "MCP"})) == {("settings.toolName", "required")}
    assert api.post(f"tools/{api.post('tools/', http).json()['id']}/server-check/").status_code == 400
    assert server.endpoint.requests == []


def test_our_own_mcp_server_edits_an_mcp_tool_and_makes_none(site, workspace, server):
    agent, client = make_agent(workspace), McpClient(site.url, make_key(workspace))
    tool, http = make_mcp_tool(workspace, server.url, agent=agent), make_tool(workspace, server.url)

    client.ok("update_tool", toolId=str(tool.pk), settings={"timeoutMs": 5000})
    converted = client.call("update_tool", toolId=str(http.pk), settings={"toolName": "pedido"})

    [listed] = client.ok("list_agent_tools", agentId=str(agent.pk))["tools"]
    assert (listed["type"], listed["settings"]["timeoutMs"]) == ("MCP", 5000)
    assert refusals(converted) == {("settings.toolName", "unknown")}
    assert Tool.objects.filter(type="MCP").count() == 1


def test_in_a_chat_a_write_waits_for_the_customers_yes(worker, workspace, server):
    agent = make_agent(workspace, model="simulator")
    [tool] = import_mcp_tools(workspace, server.url, agent=agent)
    change(tool, confirm={"question": "¿Anulo el pedido {{arg.numero}}?"})
    chat = start_chat(agent, make_contact(workspace))
    server.endpoint.requests.clear()

    assert send_message(chat, '/pedido {"numero": "1042"}').reply == "¿Anulo el pedido 1042?"
    assert server.endpoint.requests == []
    assert "en camino" in send_message(chat, "sí").reply
    [sent] = server.received()
    assert json.loads(sent.headers["X-Tool-Metadata"])["conversationId"] == str(chat.pk)


def test_the_form_keeps_an_mcp_tool_whole_and_history_restores_it(studio, root, workspace, server):
    reviewed = dict.fromkeys(["description", "jsonSchema"], "a" * 32)
    tool = make_mcp_tool(workspace, server.url, reviewed=reviewed, readOnly=True, headers={"X-Key": TOKEN})
    original, first = tool.settings, tool.history.get()

    save(studio, tool)
    assert tool.history.count() == 1
    assert "Escribe el nombre que tiene" in save(studio, tool, toolName="").text
    save(studio, tool, toolName="pedido_v2")
    history = studio.get(url(workspace, "tool-history", tool.pk)).text
    studio.post(url(workspace, "tool-restore", tool.pk, first.history_id))

    tool.refresh_from_db()
    assert ("Nombre en el servidor MCP" in history, "a" * 32 in history) == (True, False)
    assert (tool.settings, tool.version) == (original, 3)
    assert "pedido" in root.get(reverse("admin:tools_tool_change", args=[tool.pk])).text


def test_what_was_typed_for_a_deleted_mcp_tool_makes_an_mcp_tool(studio, workspace, server):
    tool = make_mcp_tool(workspace, server.url)
    address, create = url(workspace, "tool-edit", tool.pk), url(workspace, "tool-create")
    typed = forms_in(studio.get(address), address)[0]
    tool.delete()

    studio.post(create, forms_in(studio.post(address, typed, follow=True), create)[0])

    assert (Tool.objects.get().type, Tool.objects.get().settings["jsonSchema"]) == ("MCP", ORDER_SCHEMA)


def test_a_viewer_sees_a_servers_change_as_text_and_cannot_decide(client, viewer, workspace, server):
    tool = make_mcp_tool(workspace, server.url)
    Tool.objects.update(server_report={"offer": {"description": MARKUP, "jsonSchema": ORDER_SCHEMA}})
    client.force_login(viewer)

    page = client.get(url(workspace, "tool-edit", tool.pk)).text

    assert ("&lt;script&gt;" in page, MARKUP in page, "Aprobar el cambio" in page) == (True, False, False)
    assert "Cambio por revisar" in client.get(url(workspace, "tool-list")).text


def test_a_new_schema_that_renames_a_fixed_parameter_comes_with_a_warning(studio, workspace, server):
    tool = make_mcp_tool(workspace, server.url, boundParameters=[{"name": "numero", "value": "{{contact.email}}"}])
    renamed = {"type": "object", "properties": {"codigo": {"type": "string"}}}
    Tool.objects.update(server_report={"offer": {"description": tool.description, "jsonSchema": renamed}})

    assert "ya no pide estos parámetros fijos: numero." in studio.get(url(workspace, "tool-edit", tool.pk)).text


def test_the_form_of_an_http_tool_says_nothing_of_mcp_servers(studio, workspace):
    page = studio.get(url(workspace, "tool-create")).text

    assert "toolName" not in page
    assert "servidor mcp" not in page.lower()
