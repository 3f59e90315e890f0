import json
import uuid

import jsonschema
import pytest

from agents.conversations.models import Conversation
from tests.support.api_client import ApiClient, McpClient, make_key, refusals
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.endpoint import hang
from tools.models import Tool
from tools.rules.settings import SETTING_NAMES
from tools.services import tool_update
from workspaces.actors import Actor, Door

COMMAND = '/consultar_pedido {"numero": "{{contact.firstName}}"}'


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["current", "legacy"])
def test_the_owners_check_can_be_made_from_mcp_alone(site, workspace, tool, endpoint, options):
    make_contact(workspace)
    client = McpClient(site.url, make_key(workspace), **options)
    [agent] = client.ok("list_agents")["results"]
    [contact] = client.ok("list_contacts", q="ana")["results"]

    [listed] = client.ok("list_agent_tools", agentId=agent["id"])["tools"]
    turn = client.ok("send_test_message", agentId=agent["id"], text=COMMAND, contactId=contact["id"])

    assert (listed["functionName"], listed["enabled"]) == ("consultar_pedido", True)
    assert endpoint.requests[0].json["numero"] == "Ana"
    [call] = turn["calls"]
    assert (turn["status"], call["outcome"], call["result"]) == ("done", "success", '{"ok":true}')
    assert call["result"] in turn["reply"]
    [logged] = client.ok("list_tool_calls", toolId=listed["id"])["results"]
    assert (logged["id"], logged["source"]) == (call["id"], "test_chat")
    assert client.ok("get_tool_call", callId=call["id"])["requestHeaders"]["X-Key"] == "********"


def test_no_operation_creates_or_deletes_a_tool(client, other_workspace):
    foreign = make_tool(other_workspace, "https://api.example.com/")
    operations = client.operations()

    assert {name for name, item in operations.items() if "tool" in name and not item.annotations.read_only_hint} == {
        "update_tool"
    }
    for result in (
        client.call("update_tool", toolId=str(uuid.uuid4()), name="Nueva"),
        client.call("update_tool", toolId=str(foreign.pk), name="Nueva"),
        client.call("update_tool", toolId="nueva", name="Nueva"),
        client.call("create_tool", name="Nueva"),
    ):
        assert result.is_error
        assert "in Studio" in result.content[0].text
    assert not Tool.objects.exists()


def test_every_operation_is_described_and_refuses_a_misspelt_argument(client):
    operations = client.operations()

    assert tuple(operations["update_tool"].input_schema["properties"]["settings"]["properties"]) == SETTING_NAMES
    for name, operation in operations.items():
        jsonschema.Draft202012Validator.check_schema(operation.input_schema)
        assert operation.description
        assert "$ref" not in json.dumps(operation.input_schema)
        assert all(rule["description"] for rule in operation.input_schema["properties"].values())
        assert ("colour", "unknown") in refusals(client.call(name, colour=1))


def test_a_list_goes_on_from_its_cursor(client, workspace):
    older, newer = make_agent(workspace), make_agent(workspace)

    first = client.ok("list_agents", limit=1)
    second = client.ok("list_agents", limit=1, cursor=first["next"])

    assert [page["results"][0]["id"] for page in (first, second)] == [str(newer.pk), str(older.pk)]
    assert second["next"] is None
    assert refusals(client.call("list_tools", cursor=first["next"])) == {("cursor", "invalid")}


def test_a_setting_given_as_an_argument_is_told_where_it_goes(client, tool):
    result = client.call("update_tool", toolId=str(tool.pk), timeoutMs=9000)

    assert result.structured_content["error"]["fields"] == [
        {"field": "timeoutMs", "code": "unknown", "message": "Este campo va dentro de settings."}
    ]


def test_a_dropped_timeout_is_applied_again_and_obeyed(client, agent, tool, endpoint):
    client.ok("update_tool", toolId=str(tool.pk), settings={"timeoutMs": 300, "metadataInBody": False})
    tool_update(tool=tool, changes={}, actor=Actor(Door.STUDIO_TOOL_FORM))
    dropped = client.ok("get_tool", toolId=str(tool.pk))["droppedSettings"]
    endpoint.handler = hang

    saved = client.ok("update_tool", toolId=str(tool.pk), settings=dropped)

    assert (dropped, saved["droppedSettings"]) == ({"timeoutMs": 300, "metadataInBody": False}, {})
    [call] = client.ok("send_test_message", agentId=str(agent.pk), text=COMMAND)["calls"]
    assert call["result"] == "Request timed out after 300ms"
    assert tool.history.first().history_door == "mcp"


def test_a_disabled_tool_is_listed_as_the_api_lists_it(client, agent, tool):
    client.ok("update_tool", toolId=str(tool.pk), enabled=False)

    result = client.call("list_agent_tools", agentId=str(agent.pk))

    assert [item["enabled"] for item in result.structured_content["tools"]] == [False]
    assert json.loads(result.content[0].text) == ApiClient(client.key).get(f"agents/{agent.pk}/tools/").json()
    assert "token-secreto" not in result.content[0].text


def test_refusals_are_the_apis(client, tool):
    for changes in (
        {"settings": {"timeoutMS": 900}},
        {"settings": '{"timeoutMs": 900}'},
        {"settings": {"timeoutMs": "900"}, "enabled": "false", "functionName": "Mal", "name": "a\x00"},
        {"timeoutMs": 900},
    ):
        result = client.call("update_tool", toolId=str(tool.pk), **changes)

        assert result.is_error
        assert result.structured_content == ApiClient(client.key).patch(f"tools/{tool.pk}/", changes).json()
    assert tool.history.count() == 1


def test_a_read_only_key_reads_but_neither_edits_nor_chats(site, workspace, agent, tool):
    reader = McpClient(site.url, make_key(workspace, can_write=False))

    assert reader.ok("list_tools")["results"][0]["agentIds"] == [str(agent.pk)]
    for result in (
        reader.call("update_tool", toolId=str(tool.pk), enabled=False),
        reader.call("send_test_message", agentId=str(agent.pk), text="Hola"),
    ):
        assert result.structured_content["error"]["code"] == "read_only_key"
    assert Tool.objects.get().enabled
    assert not Conversation.objects.exists()


def test_a_test_chat_goes_on_but_never_enters_a_customers_conversation(client, workspace, agent):
    message = {"agentId": str(agent.pk), "text": "Hola"}
    first = client.ok("send_test_message", **message, waitSeconds=0)
    second = client.ok("send_test_message", **message, conversationId=first["conversationId"])

    assert (second["sequence"], client.ok("get_turn", turnId=first["id"])["status"]) == (2, "done")
    assert client.call("send_test_message", **message, conversationId=str(start_chat(agent).pk)).is_error
    other_agent = str(make_agent(workspace).pk)
    assert client.call(
        "send_test_message", agentId=other_agent, text="Hola", conversationId=first["conversationId"]
    ).is_error
    assert refusals(client.call("send_test_message", agentId=str(agent.pk), text=" ")) == {("text", "required")}
    assert sorted(Conversation.objects.values_list("is_test", "turn_count")) == [(False, 0), (True, 2)]
