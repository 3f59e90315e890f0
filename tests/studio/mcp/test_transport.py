import asyncio
import json
import threading

import pytest
import requests

from studio.access.body_limits import MAX_API_BODY_BYTES
from tests.support.endpoint import Reply

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_agents", "arguments": {}}}
# More than anyio's shared threads, and than the database's connections.
WAITING = 45


def post(client, body=LIST, path="", **headers):
    headers = {
        "Authorization": f"Bearer {client.key}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        **headers,
    }
    with requests.Session() as session:
        session.trust_env = False
        return session.post(client.url + path, body if isinstance(body, str) else json.dumps(body), headers=headers)


def test_a_key_is_needed(client):
    refused = post(client, Authorization="Bearer puente_falsa")

    assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert refused.json()["error"]["code"] == "unauthenticated"
    assert post(client, path="/").json()["result"]["structuredContent"] == {"results": [], "next": None}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "studio.example.com"}, 200),
        ({"Host": "studio.example.com:8443", "Origin": "https://studio.example.com"}, 200),
        ({"Host": "example.org"}, 421),
        ({"Host": "studio.example.com", "Origin": "https://example.org"}, 403),
        ({"Host": "studio.example.com", "Origin": "null"}, 403),
    ],
)
def test_the_host_check_follows_allowed_hosts(client, settings, headers, status):
    settings.ALLOWED_HOSTS = [".example.com"]

    assert post(client, **headers).status_code == status


def test_bodies_that_cannot_be_read_are_refused(client):
    surrogate = {**LIST, "params": {"name": "list_agents", "arguments": {"q": "\ud800"}}}

    assert post(client, " " * (MAX_API_BODY_BYTES + 1)).status_code == 413
    assert [post(client, body).status_code for body in ("{", "[" * 100_000)] == [400, 400]
    answer = post(client, surrogate).json()
    assert "error" in answer or answer["result"]["isError"]


def test_waiting_chats_hold_up_no_other_call(client, agent, tool, endpoint):
    opened = threading.Event()
    endpoint.handler = lambda received: opened.wait(60) and Reply({"ok": True})
    message = {"agentId": str(agent.pk), "text": "/consultar_pedido {}"}

    async def use(session):
        chats = [asyncio.create_task(session.call_tool("send_test_message", message)) for _chat in range(WAITING)]
        try:
            await asyncio.to_thread(endpoint.wait_for, WAITING, 25)
            listed = await session.call_tool("list_agents", {})
            assert not listed.is_error
            assert not any(chat.done() for chat in chats)
        finally:
            opened.set()
        return await asyncio.gather(*chats)

    assert [result.structured_content["status"] for result in client.run(use)] == ["done"] * WAITING
