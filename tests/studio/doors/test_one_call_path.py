"""A call is the same, and is guarded the same, whichever door asks for it."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.builders import make_agent, make_contact, make_tool
from tests.support.endpoint import hang
from tests.support.names import lookups  # noqa: F401
from tests.support.pages import form_data, url
from tools.actions.models import Attempt
from tools.models import ToolCall

ARGUMENTS = '{"numero": "Nº 10/42 de {{contact.firstName}}", "monto": 10.50, "urgente": "false", "talles": ["M"]}'
PARAMETERS = [
    {"name": name, "type": kind}
    for name, kind in {"numero": "string", "monto": "number", "urgente": "boolean", "talles": "array"}.items()
]


@pytest.fixture
def agent(workspace):
    return make_agent(workspace, model="simulator")


@pytest.fixture
def call_at_every_door(workspace, agent, studio, api, mcp):
    def call(tool):
        contact = str(make_contact(workspace, first_name='Ana "Tita"').pk)
        trial, edit = {"arguments": ARGUMENTS, "contact": contact}, url(workspace, "tool-edit", tool.pk)
        pair, text = {"agentId": str(agent.pk), "contactId": contact}, f"/consultar_pedido {ARGUMENTS}"

        studio.post(url(workspace, "tool-test", tool.pk), trial)
        studio.post(edit, form_data(studio.get(edit)) | trial | {"action": "try"})
        api.post(f"tools/{tool.pk}/run/", f'{{"arguments": {ARGUMENTS}, "contactId": "{contact}"}}'.encode())
        api.post(f"conversations/{api.post('conversations/', pair).json()['id']}/messages/", {"text": text}, wait=30)
        mcp.ok("send_test_message", text=text, **pair)

        calls = list(ToolCall.objects.order_by("created_at"))
        assert [each.source for each in calls] == ["test", "test", "api", "chat", "test_chat"]
        return calls

    return call


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_the_same_arguments_give_the_same_request(call_at_every_door, workspace, agent, endpoint, method):
    settings = {"method": method, "parameters": PARAMETERS, "headers": {"X-Key": "token-guardado"}}
    calls = call_at_every_door(make_tool(workspace, endpoint.url("/pedidos"), agent=agent, **settings))

    def without_ids(received, call):
        headers = {name: value for name, value in received.headers.items() if name != "Content-Length"}
        if method == "POST":
            assert headers.pop("Idempotency-Key")
        text = f"{received.method} {received.target} {headers} {received.body.decode()}"
        return text.replace(f'"{call.agent_id}"', "null").replace(f'"{call.conversation_id}"', "null")

    assert len({without_ids(*pair) for pair in zip(endpoint.requests, calls, strict=True)}) == 1
    first = endpoint.requests[0]
    assert (first.json if method == "POST" else first.query)["numero"] == 'Nº 10/42 de Ana "Tita"'


@pytest.mark.usefixtures("lookups")
def test_a_name_that_resolves_to_loopback_is_refused_at_every_door(
    call_at_every_door, workspace, agent, api, endpoint, worker
):
    address = f"https://interno.example.com:{endpoint.port}/pedidos"
    assert api.post("property-actions/", {"name": "Avisar", "codename": "firstName", "url": address}).status_code == 201

    calls = call_at_every_door(make_tool(workspace, address, agent=agent, parameters=PARAMETERS))
    worker.drain()

    assert {(call.outcome, call.sent) for call in calls} == {("blocked", False)}
    assert set(Attempt.objects.values_list("outcome", flat=True)) == {"blocked"}
    assert endpoint.connections == 0


def test_mcp_sets_the_timeout_a_studio_save_drops_it_and_mcp_applies_it_again(
    page, site, mcp, workspace, owner, agent, endpoint
):
    tool = make_tool(workspace, endpoint.url("/pedidos"), agent=agent)

    def result():
        return mcp.ok("send_test_message", agentId=str(agent.pk), text="/consultar_pedido {}")["calls"][0]["result"]

    mcp.ok("update_tool", toolId=str(tool.pk), settings={"timeoutMs": 200})
    endpoint.handler = hang
    assert result() == "Request timed out after 200ms"

    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "tool-edit", tool.pk))
    page.get_by_label("Descripción").fill("Busca el pedido de un cliente.")
    page.get_by_role("button", name="Guardar").click()
    expect(page.get_by_text("Guardaste «Consultar pedido»")).to_be_visible()
    [listed] = mcp.ok("list_agent_tools", agentId=str(agent.pk))["tools"]
    assert "timeoutMs" not in listed["settings"]
    endpoint.respond("a tiempo", delay=0.4)
    assert result() == "a tiempo"

    shown = json.loads(page.locator("pre").filter(has_text="update_tool").inner_text())
    mcp.ok(shown["name"], **shown["arguments"])
    endpoint.handler = hang
    assert result() == "Request timed out after 200ms"
