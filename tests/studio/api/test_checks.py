"""Saved tests, as a script and an assistant use them."""

import pytest

from tests.support.api_client import McpClient, refusals
from tests.support.builders import make_agent, make_tool, send_message, start_chat
from tests.support.model_server import call, say


@pytest.fixture
def agent(workspace, model_server, endpoint, worker):
    def obeys_its_prompt(request):
        uses_tool = "consultar_pedido" in request.system and not request.ends_with_result
        return call("consultar_pedido", {"numero": "1042"}) if uses_tool else say("Ya salió.")

    model_server.default = obeys_its_prompt
    agent = make_agent(workspace, prompt="Usa consultar_pedido.")
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent)
    return agent


def test_a_script_saves_a_test_changes_it_and_tries_a_prompt(api, agent, endpoint):
    send_message(chat := start_chat(agent), "Mi pedido 1042")
    tests, runs = f"agents/{agent.pk}/tests/", f"agents/{agent.pk}/test-runs/"
    assert refusals(api.post(tests, {"name": "x", "conversationId": str(agent.pk)})) == {
        ("conversationId", "not_found")
    }
    test = api.post(tests, {"name": "Pedido", "conversationId": str(chat.pk)}).json()
    assert (api.ids(tests), test["turns"][0]["calls"][0]["functionName"]) == ([test["id"]], "consultar_pedido")

    address = f"tests/{test['id']}/"
    test["expectations"][0]["requiredWords"] = ["salió"]
    assert api.patch(address, {"expectations": test["expectations"]}).json()["expectations"] == test["expectations"]
    assert refusals(api.patch(address, {"expectations": [{"turn": 9}]})) == {("expectations.0.turn", "out_of_range")}

    good = api.post(runs, {"repeats": 2}, wait=30).json()
    broken = api.get(f"test-runs/{api.post(runs, {'prompt': 'Saluda.'}).json()['id']}/", wait=30).json()

    assert (good["status"], good["passed"], good["results"][0]["passes"], good["isDraft"]) == ("done", True, 2, False)
    [result] = broken["results"]
    assert (broken["status"], result["testId"], result["passed"]) == ("done", test["id"], False)
    assert [(each["code"], each["functionName"]) for each in result["differences"]] == [
        ("missing_call", "consultar_pedido")
    ]
    assert api.get(f"agents/{agent.pk}/").json()["prompt"] == "Usa consultar_pedido."
    assert (api.ids(runs), len(endpoint.requests)) == ([broken["id"], good["id"]], 1)
    assert api.post(f"test-runs/{good['id']}/cancel/").json()["status"] == "done"
    assert refusals(api.post(runs, {"prompt": 7})) == {("prompt", "invalid")}

    assert api.delete(address).status_code == 204
    assert api.get(f"test-runs/{broken['id']}/").json()["results"] == []


def test_an_assistant_checks_a_prompt_without_saving_it(site, api, agent, endpoint):
    client, ours = McpClient(site.url, api.key), {"agentId": str(agent.pk)}
    turn = client.ok("send_test_message", text="Mi pedido 1042", **ours)
    test = client.ok("save_test", name="Pedido", conversationId=turn["conversationId"], **ours)
    swap = [{"turn": 1, "forbiddenWords": ["salió"], "calls": [{"call": 1, "error": "not_found"}]}]
    client.ok("update_test", testId=test["id"], expectations=swap)

    [result] = client.ok("run_tests", prompt="Sé breve y usa consultar_pedido.", **ours)["results"]

    assert [each["code"] for each in result["differences"]] == ["forbidden_words"]
    assert "404" in result["turns"][0]["calls"][0]["result"]
    assert len(endpoint.requests) == 1
