import uuid

import pytest

from studio.serializers.tools import ToolSettingsSerializer
from tests.support.api_client import refusals
from tests.support.builders import make_agent, make_contact, make_tool, run
from tools.models import Tool
from tools.rules.settings import SETTING_NAMES

pytestmark = pytest.mark.both_databases

URL = "https://api.example.com/pedidos"
BODY = {
    "name": "Pedidos",
    "functionName": "pedidos",
    "description": "Busca un pedido.",
    "settings": {"endpointUrl": URL},
}


def test_every_setting_is_described():
    assert tuple(ToolSettingsSerializer().fields) == SETTING_NAMES


def test_a_tool_is_created_linked_changed_and_deleted(api, workspace):
    agent = str(make_agent(workspace).pk)
    settings = {"endpointUrl": f" {URL}\n", "method": "get", "headers": {"X-Key": "token-secreto"}, "timeoutMs": 900}

    created = api.post("tools/", {**BODY, "type": "CUSTOM_HTTP", "agentIds": [agent], "settings": settings})

    tool = created.json()
    assert (created.status_code, tool["agentIds"], tool["enabled"]) == (201, [agent], True)
    kept = {"endpointUrl": URL, "method": "GET", "headers": {"X-Key": "********"}, "parameters": []}
    assert tool["settings"] == {**kept, "timeoutMs": 900}
    assert Tool.objects.get().history.get().history_door == "api"

    path = f"tools/{tool['id']}/"
    changed = api.patch(path, {"enabled": False, "settings": {"timeoutMs": None, "metadataInBody": False}}).json()
    assert (changed["settings"], changed["agentIds"]) == ({**kept, "metadataInBody": False}, [agent])
    assert api.get(path).json() == changed
    [listed] = api.get(f"agents/{agent}/tools/").json()["tools"]
    assert (listed["functionName"], listed["enabled"], listed["type"]) == ("pedidos", False, "CUSTOM_HTTP")

    assert api.patch(path, {"agentIds": []}).json()["agentIds"] == []
    assert (api.delete(path).status_code, api.get(path).status_code) == (204, 404)


def test_refusals_come_together_with_camel_case_paths(api):
    settings = {"endpointUrl": "http://example.com", "timeout_ms": 5, "parameters": [{"name": "a", "type": "text"}]}

    response = api.post(
        "tools/", {**BODY, "name": 7, "functionName": "Mal Nombre", "enabled": "true", "settings": settings}
    )

    assert {field for field, code in refusals(response)} == {
        "name",
        "functionName",
        "enabled",
        "settings.endpointUrl",
        "settings.timeout_ms",
        "settings.parameters.0.type",
    }


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"function_name": "otro"}, ("function_name", "unknown")),
        ({"type": "NATIVE"}, ("type", "invalid_choice")),
        ({"agentIds": None}, ("agentIds", "invalid")),
        ({"agentIds": [7]}, ("agentIds", "invalid")),
        ({"agentIds": [str(uuid.uuid4())]}, ("agentIds", "not_found")),
        ({"settings": {"timeoutMs": "900"}}, ("settings.timeoutMs", "out_of_range")),
    ],
)
def test_a_refused_write_changes_nothing(api, workspace, change, expected):
    path = f"tools/{make_tool(workspace, URL, agent=make_agent(workspace)).pk}/"
    before = api.get(path).json()

    assert refusals(api.patch(path, {"name": "Otro", "agentIds": [], **change})) == {expected}
    assert expected in refusals(api.post("tools/", {**BODY, **change}))

    assert api.get("tools/").json()["results"] == [before]


def test_a_foreign_id_in_a_body_is_refused_like_a_missing_one(api, workspace, other_workspace):
    path = f"tools/{make_tool(workspace, URL).pk}/"
    agent, contact = str(make_agent(other_workspace).pk), str(make_contact(other_workspace).pk)

    assert refusals(api.patch(path, {"agentIds": [agent]})) == {("agentIds", "not_found")}
    assert refusals(api.post(f"{path}run/", {"contactId": contact})) == {("contactId", "not_found")}
    assert refusals(api.post("conversations/", {"agentId": agent})) == {("agentId", "not_found")}


def test_a_run_uses_the_credential_the_contact_and_the_signing_secret(api, workspace, worker, endpoint):
    values = {
        "name": "Tienda",
        "kind": "header",
        "keyName": "X-Key",
        "hosts": [endpoint.host_port],
        "secret": "secreto-1",
    }
    credential = api.post("credentials/", values).json()
    bound = [{"name": "correo", "value": "{{contact.email}}"}]
    tool = make_tool(workspace, endpoint.url("/p"), credentialId=credential["id"], boundParameters=bound, sign=True)
    contact = make_contact(workspace, email="ana@example.com")
    signing = api.post(f"tools/{tool.pk}/signing-secret/")
    rotated = api.patch(f"credentials/{credential['id']}/", {"secret": "secreto-2"}).json()

    call = api.post(f"tools/{tool.pk}/run/", {"arguments": {"numero": "7"}, "contactId": str(contact.pk)}).json()

    assert (call["outcome"], call["result"], call["statusCode"]) == ("success", '{"ok":true}', 200)
    [request] = endpoint.requests
    assert (request.headers["X-Key"], request.json["correo"]) == ("secreto-2", "ana@example.com")
    assert (credential["secret"], rotated["secret"], signing["Cache-Control"]) == ("********", "********", "no-store")
    assert Tool.objects.get().signing_secret.reveal() == signing.json()["secret"]
    logged = api.get(f"tool-calls/{call['id']}/")
    assert (logged.json()["source"], logged.json()["responseBody"]) == ("api", '{"ok":true}')
    assert "secreto-2" not in logged.text
    assert refusals(api.delete(f"credentials/{credential['id']}/")) == {(None, "in_use")}


def test_a_run_sends_what_the_same_text_sends_from_any_other_caller(api, workspace, worker, endpoint):
    tool = make_tool(workspace, endpoint.url("/p"), metadataInBody=False)

    api.post(f"tools/{tool.pk}/run/", b' { "contactId": null, "arguments": {"numero": 10.50} }')
    run(tool, '{"numero": 10.50}')

    assert endpoint.requests[0].body == endpoint.requests[1].body
    assert api.get("tool-calls/").json()["results"][1]["arguments"] == '{"numero": 10.50}'


def test_a_failed_call_is_a_200_and_can_be_found_in_the_log(api, workspace, worker, endpoint):
    tool = make_tool(workspace, endpoint.url("/p"))
    path = f"tools/{tool.pk}/run/"
    good = api.post(path).json()
    endpoint.respond("ocupado", status=409)

    failed = api.post(path, {"arguments": {}})

    assert failed.status_code == 200
    assert failed.json()["result"] == '{"status":"error","error":"Endpoint returned 409: ocupado"}'
    assert api.ids("tool-calls/", toolId=tool.pk) == [failed.json()["id"], good["id"]]
    assert api.ids("tool-calls/", outcome="success") == [good["id"]]
    assert api.ids("tool-calls/", conversationId=uuid.uuid4()) == []
    assert api.post(path, {"arguments": {"numero": "\ud800"}}).json()["outcome"] == "invalid_arguments"
    assert refusals(api.post(path, {"arguments": "7"})) == {("arguments", "invalid")}


def test_templates_and_response_rules_are_written_and_read_back(api):
    settings = {
        "parameters": [{"name": "n", "type": "number", "description": "", "required": True, "minimum": 1}],
        "bodyTemplate": [{"snake_case": "{{arg.n}}", "nota": None}],
        "queryTemplate": {"page_size": 5},
        "listStyle": "repeat",
        "idempotencyHeader": "X-Idempotency-Key",
        "readOnly": True,
        "errorWhen": "errors",
        "expectedStatuses": [404],
        "ownerCheck": {"path": "email", "equals": "{{contact.email}}"},
    }
    tool = api.post("tools/", BODY | {"settings": BODY["settings"] | settings}).json()
    assert {name: tool["settings"][name] for name in settings} == settings

    path = f"tools/{tool['id']}/"
    refused = api.patch(path, {"settings": {"bodyTemplate": {"n": "{{n}}"}}})
    assert refusals(refused) == {("settings.bodyTemplate", "unknown_placeholder")}
    assert "ownerCheck" not in api.patch(path, {"settings": {"ownerCheck": None}}).json()["settings"]


def test_a_refresh_token_is_written_and_reads_as_the_mask(api):
    values = {"name": "ML", "kind": "oauth2_refresh", "hosts": [URL], "username": "app", "tokenUrl": URL, "secret": "s"}
    assert refusals(api.post("credentials/", values)) == {("refreshToken", "required")}
    created = api.post("credentials/", values | {"refreshToken": "TG-1", "tokenHeader": "X-Token"}).json()
    assert (created["refreshToken"], created["tokenHeader"]) == ("********", "X-Token")
