import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from agents.conversations.services import message_post
from studio.serializers.conversations import TurnSerializer
from tests.support.api_client import refusals
from tests.support.builders import make_agent, make_tool, start_chat
from tests.support.endpoint import Reply
from tests.support.model_server import call, fail
from workspaces.actors import SYSTEM

COMMAND = '/consultar_pedido {"numero": "7"}'


@pytest.fixture
def messages(api, workspace, worker, endpoint):
    agent = make_agent(workspace, model="simulator")
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent)
    return f"conversations/{api.post('conversations/', {'agentId': str(agent.pk)}).json()['id']}/messages/"


@pytest.fixture
def gate(endpoint):
    """The endpoint answers once this is set."""
    opened = threading.Event()
    endpoint.handler = lambda received: opened.wait(30) and Reply({"ok": True})
    yield opened
    opened.set()


def test_a_repeated_external_id_returns_the_first_turn_and_runs_nothing(api, messages, endpoint):
    first = api.post(messages, {"text": COMMAND, "externalId": "wamid.1"}, wait=30)
    again = api.post(messages, {"text": COMMAND, "externalId": "wamid.1"})

    assert (first.status_code, first.json()["status"], first.json()["error"]) == (200, "done", None)
    assert (again.status_code, again.json()) == (200, first.json())
    assert len(endpoint.requests) == 1
    asked, calling, answered = api.get(messages).json()["results"]
    assert (asked["text"], answered["text"]) == (COMMAND, first.json()["reply"])
    assert [(made["functionName"], made["result"]) for made in calling["calls"]] == [
        ("consultar_pedido", '{"ok":true}')
    ]


def test_an_open_turn_is_described_without_the_database(workspace, django_assert_num_queries):
    turn = message_post(conversation=start_chat(make_agent(workspace)), text="Hola", actor=SYSTEM)
    with django_assert_num_queries(0):
        described = TurnSerializer(turn).data
    assert (described["status"], described["confirmation"], described["usage"]) == ("queued", None, None)


def test_an_unfinished_turn_is_a_202_and_can_be_polled(api, messages, gate):
    accepted = api.post(messages, {"text": COMMAND}, wait=0.05)
    turn = f"turns/{accepted.json()['id']}/"

    assert (accepted.status_code, api.get(turn).status_code, api.get(turn, wait=0).status_code) == (202, 200, 202)
    gate.set()
    ended = api.get(turn, wait=30)
    assert (ended.status_code, ended.json()["status"]) == (200, "done")


def test_a_burst_is_answered_in_order(api, messages, endpoint):
    turns = [api.post(messages, {"text": COMMAND.replace("7", str(number))}).json() for number in range(4)]

    api.get(f"turns/{turns[-1]['id']}/", wait=30)

    assert [request.json["numero"] for request in endpoint.requests] == ["0", "1", "2", "3"]
    listed = api.get(messages).json()["results"]
    assert [message["turnId"] for message in listed] == [turn["id"] for turn in turns for _message in range(3)]


def test_a_failed_turn_says_why(api, workspace, worker, model_server):
    model_server.script(call("nada"), fail(401))
    chat = api.post("conversations/", {"agentId": str(make_agent(workspace).pk)}).json()

    response = api.post(f"conversations/{chat['id']}/messages/", {"text": "Hola"}, wait=30)

    assert (response.status_code, response.json()["status"]) == (200, "failed")
    assert all(response.json()["error"].values())


@pytest.mark.parametrize("wait", ["-1", "301", "nan", "inf", "pronto", ""])
def test_a_bad_wait_posts_nothing(api, messages, wait):
    assert refusals(api.post(messages, {"text": "Hola"}, wait=wait)) == {("wait", "out_of_range")}
    assert api.ids(messages) == []


def test_more_requests_can_wait_than_the_database_has_connections(site, http, messages, endpoint, gate):
    waiting = connection.settings_dict["OPTIONS"].get("pool", {}).get("max_size", 4) + 4
    url = f"{site.url}/api/v1/{messages}"
    with ThreadPoolExecutor(waiting) as pool:
        posts = [pool.submit(http.post, f"{url}?wait=60", json={"text": COMMAND}) for _number in range(waiting)]
        while len(http.get(f"{url}?author=customer", timeout=10).json()["results"]) < waiting:
            assert not any(post.done() for post in posts)
        gate.set()

        assert [post.result().json()["status"] for post in posts] == ["done"] * waiting


def test_a_confirmation_is_asked_answered_and_logged(api, messages, endpoint):
    [tool] = api.get("tools/").json()["results"]
    api.patch(f"tools/{tool['id']}/", {"settings": {"confirm": {"question": "¿El {{arg.numero}}?"}}})
    asked = api.post(messages, {"text": COMMAND}, wait=30).json()
    assert (asked["status"], asked["reply"], set(asked["confirmation"])) == ("done", "¿El 7?", {"id", "expiresAt"})
    button = {"id": asked["confirmation"]["id"], "accept": True}
    for wrong, field in [
        ("sí", "confirmation"),
        ({"id": button["id"]}, "confirmation.accept"),
        (button | {"accept": 1}, "confirmation.accept"),
    ]:
        assert list(dict(refusals(api.post(messages, {"text": "sí", "confirmation": wrong})))) == [field]
    assert endpoint.requests == []

    answered = api.post(messages, {"text": "Sí", "confirmation": button}, wait=30).json()
    assert (answered["confirmation"], len(endpoint.requests)) == (None, 1)
    sent, question = api.get("tool-calls/").json()["results"]
    assert [(call["outcome"], call["confirmationId"]) for call in (question, sent)] == [
        ("asked", button["id"]),
        ("success", button["id"]),
    ]
    logged = api.get(f"tool-calls/{sent['id']}/").json()["confirmation"]
    assert (logged["question"], logged["status"], logged["byButton"]) == ("¿El 7?", "accepted", True)
    assert logged["postedBy"] and logged["answeredAt"]


def test_in_human_mode_a_message_is_stored_and_no_turn_runs(api, messages, endpoint):
    conversation = messages.removesuffix("messages/")
    reply = {"text": "Te atiendo yo", "externalId": "r1"}
    assert api.post(f"{conversation}replies/", reply).json() == api.post(f"{conversation}replies/", reply).json()
    assert [row["mode"] for row in api.get("conversations/", mode="human").json()["results"]] == ["human"]

    stored = api.post(messages, {"text": COMMAND}, wait=30)
    assert (stored.status_code, stored.json()["id"], stored.json()["reply"], endpoint.requests) == (200, None, "", [])
    assert [message["author"] for message in api.get(messages).json()["results"]] == ["staff", "customer"]
    assert api.patch(conversation, {"mode": "agent"}).json()["mode"] == "agent"
    assert api.post(messages, {"text": COMMAND}, wait=30).json()["reply"]
