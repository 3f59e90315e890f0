import json
import threading
from http.client import HTTPConnection

import pytest
from django.urls import reverse

from agents.conversations.services import turn_wait
from studio.access import waiting
from tests.agents.conversations.helpers import post
from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_agent, make_tool, start_chat
from tests.support.endpoint import Reply
from tests.support.processes import wait_until
from tools.models import ToolCall

COMMAND = '/consultar_pedido {"numero": "7"}'


@pytest.fixture
def gate(worker, endpoint):
    """The endpoint answers once this is set."""
    opened = threading.Event()
    endpoint.handler = lambda received: opened.wait(90) and Reply({"ok": True})
    yield opened
    opened.set()


@pytest.fixture
def agent(workspace):
    return make_agent(workspace, model="simulator")


@pytest.fixture
def tool(workspace, agent, endpoint):
    return make_tool(workspace, endpoint.url(), agent=agent, timeoutMs=120_000)


def test_a_wait_ends_with_its_client_and_the_work_goes_on(site, gate, workspace, agent, tool):
    turn = post(start_chat(agent), COMMAND)
    get_turn = {"name": "get_turn", "arguments": {"turnId": str(turn.pk), "waitSeconds": 300}}
    headers = {
        "Authorization": f"Bearer {make_key(workspace)}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }

    for method, path, body in [
        ("GET", f"/api/v1/turns/{turn.pk}/?wait=300", None),
        ("POST", f"/api/v1/tools/{tool.pk}/run/", "{}"),
        ("POST", "/mcp", json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": get_turn})),
    ]:
        connection = HTTPConnection(site.url.removeprefix("http://"))
        connection.request(method, path, body, headers)
        wait_until(lambda: waiting._waiting, what=f"{path} to wait")
        connection.close()
        wait_until(lambda: not waiting._waiting, timeout=20, what=f"{path} to stop waiting")

    gate.set()
    assert turn_wait(turn, 30).status == "done"
    wait_until(lambda: list(ToolCall.objects.values_list("outcome", flat=True)) == ["success"] * 2)


def test_with_no_place_left_nothing_waits(workspace, other_workspace, agent, tool, studio, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_WAITING_REQUESTS", 1)
    api, chat = ApiClient(make_key(workspace)), start_chat(agent)

    with waiting.place_to_wait(workspace.pk), waiting.place_to_wait(other_workspace.pk):
        posted = api.post(f"conversations/{chat.pk}/messages/", {"text": COMMAND}, wait=300)
        run = api.post(f"tools/{tool.pk}/run/", {})
        tried = studio.post(reverse("tool-test", args=[workspace.pk, tool.pk]), {"arguments": "{}"})

    assert (posted.status_code, posted.json()["status"]) == (202, "queued")
    assert (run.status_code, run.json()["error"]["code"], run["Retry-After"]) == (429, "too_many_waiting", "1")
    assert "demasiadas llamadas en espera" in tried.text
    assert not ToolCall.objects.exists()


def test_fetching_a_document_needs_a_place_too(workspace, studio, endpoint, worker, monkeypatch):
    monkeypatch.setattr(waiting, "MAX_WAITING_REQUESTS", 1)
    address = endpoint.url("/openapi.json")

    with waiting.place_to_wait(workspace.pk):
        answer = ApiClient(make_key(workspace)).post("tools/import/", {"format": "openapi", "url": address})
        page = studio.post(reverse("tool-import", args=[workspace.pk]), {"url": address})

    assert (answer.status_code, answer.json()["error"]["code"]) == (429, "too_many_waiting")
    assert "demasiadas llamadas en espera" in page.text and address in page.text
    assert endpoint.requests == []
