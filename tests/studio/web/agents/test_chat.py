import threading

import pytest

from agents.conversations.models import Conversation, Turn
from tests.agents.conversations.helpers import answer, post
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.model_server import call, fail, say
from tests.support.pages import form_data, url
from tests.support.processes import wait_until


@pytest.fixture
def agent(workspace):
    return make_agent(workspace)


@pytest.fixture
def address(workspace, agent):
    return url(workspace, "agent-chat", agent.pk)


def test_a_call_is_shown_inline_as_text_with_secrets_masked(
    studio, workspace, agent, address, worker, endpoint, model_server
):
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent, headers={"Authorization": "Bearer token-secreto"})
    endpoint.respond("<script>alert(1)</script>", status=409)
    model_server.script(call("consultar_pedido", {"numero": "7"}), call("no_existe", {}))

    posted = studio.post(address, {"text": "<script>alert(2)</script>", "contact": make_contact(workspace).pk})
    worker.drain()
    page = studio.get(posted.url).text

    for shown in (
        "Las llamadas son reales",
        "Escribes como Ana",
        "Authorization: ********",
        "HTTP 409",
        "Función no cargada",
    ):
        assert shown in page
    assert "Endpoint returned 409: &lt;script&gt;" in page
    assert "<script>alert" not in page
    assert "token-secreto" not in page
    assert Conversation.objects.get().is_test


def test_a_failed_turn_says_why(studio, address, worker, model_server):
    model_server.script(fail(401))
    posted = studio.post(address, {"text": "Hola"})
    worker.drain()
    assert "El proveedor no aceptó la clave de API" in studio.get(posted.url).text


@pytest.mark.parametrize("rounds", [4, 5])
def test_a_turn_that_used_every_round_says_so(studio, address, worker, model_server, rounds):
    model_server.script(*[call("no_existe", {}) for _round in range(rounds)], say("No pude"))
    posted = studio.post(address, {"text": "Hola"})
    worker.drain()
    assert ("rondas de llamadas que permite un turno" in studio.get(posted.url).text) == (rounds == 5)


def test_a_message_past_the_limit_is_refused_and_kept(studio, address):
    response = studio.post(address, {"text": "a" * 16_001})
    assert "16000 caracteres" in response.text
    assert form_data(response)["text"] == "a" * 16_001
    assert not Conversation.objects.exists()


def test_a_waiting_turn_is_redrawn_only_when_it_changes(studio, workspace, address):
    assert "En cola…" in studio.post(address, {"text": "Hola"}, follow=True).text
    progress = url(workspace, "turn-progress", Turn.objects.get().pk)
    assert studio.get(progress, {"visto": "queued-1-0-0"}).status_code == 204

    Turn.objects.update(status="running")
    assert "Esperando al modelo" in studio.get(progress, {"visto": "queued-1-0-0"}).text


def test_nobody_writes_into_a_real_conversation_from_the_test_chat(studio, agent, address):
    assert studio.post(f"{address}?conversacion={start_chat(agent).pk}", {"text": "Hola"}).status_code == 404


def test_a_contact_beyond_the_listed_ones_can_be_found(studio, workspace, address):
    oldest = make_contact(workspace, first_name="Íñigo")
    for number in range(51):
        make_contact(workspace, first_name=f"Cliente {number}")

    assert str(oldest.pk) not in studio.get(address).text
    assert (
        f'value="{oldest.pk}" selected'
        in studio.get(url(workspace, "contact-options"), {"contact_query": "inigo"}).text
    )


def test_a_turn_says_what_it_waits_for_and_can_be_cancelled(studio, workspace, address, worker, model_server):
    answered = threading.Event()
    model_server.script(fail(529), lambda request: answered.wait(30) and say("Tarde"))
    page = studio.post(address, {"text": "Hola"}).url
    wait_until(lambda: len(model_server.requests) == 2)
    cancel = url(workspace, "turn-cancel", Turn.objects.get().pk)
    assert all(text in studio.get(page).text for text in ("Reintentando…", cancel))

    for _press in range(2):
        assert "Se canceló" in studio.post(cancel, follow=True).text
    answered.set()
    worker.drain()
    assert not any(text in studio.get(page).text for text in ("Tarde", cancel))


def test_a_real_customers_turn_cannot_be_cancelled(studio, workspace, agent):
    turn = post(start_chat(agent))
    cancel = url(workspace, "turn-cancel", turn.pk)
    assert cancel not in studio.get(url(workspace, "turn-progress", turn.pk)).text
    assert (studio.post(cancel).status_code, Turn.objects.get().status) == (404, "queued")


def test_the_transcript_shows_each_turns_tokens(studio, workspace, agent, model_server):
    turn = answer(start_chat(agent))
    tokens = model_server.requests[0].tokens
    page = studio.get(url(workspace, "conversation-detail", turn.conversation_id)).text
    assert f"Tokens: {tokens.input} de entrada (0 en caché) y {tokens.output} de salida" in page
