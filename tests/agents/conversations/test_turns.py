import re
import threading

import pytest
from django.db import connections
from django.db.backends.signals import connection_created

from agents.conversations.models import Turn
from agents.conversations.services import conversation_delete, turn_wait
from agents.conversations.transcripts import transcript
from agents.services import agent_delete
from tests.agents.conversations.helpers import ORDER, answer, deliver, post
from tests.support.builders import make_contact, start_chat
from tests.support.endpoint import Reply
from tests.support.model_server import calls, fail, say
from tests.tools.helpers import at_once, codes
from tools.models import ToolCall
from workspaces.actors import SYSTEM

NOW = {"Retry-After": "0"}


def test_a_burst_is_answered_one_turn_at_a_time_and_in_order(worker, chat, model_server):
    model_server.default = lambda request: say(request.customer_texts[-1].upper())
    for turn in [post(chat, letter) for letter in "abcdefgh"]:
        assert turn_wait(turn, 30).status == "done"
    shown = ["".join(message["content"] for message in each.json["messages"][1:]) for each in model_server.requests]
    assert [re.sub(r"\[.*?\] ", "", text) for text in shown] == [
        "aAbBcCdDeEfFgGh"[: 2 * count + 1] for count in range(8)
    ]


def test_a_turn_waits_for_the_one_before_it(chat):
    first, second = post(chat), post(chat)
    assert [deliver(turn).status for turn in (second, first, second)] == ["queued", "done", "done"]


def test_a_turn_delivered_again_and_at_once_sends_one_post(transactional_db, chat, endpoint, model_server):
    endpoint.respond(status=503)
    model_server.default = lambda request: say("Falló") if request.ends_with_result else ORDER
    turn = post(chat)
    at_once(6, lambda: deliver(Turn.objects.get()))
    assert (deliver(turn).reply, len(endpoint.requests), len(model_server.requests)) == ("Falló", 1, 2)


def test_a_message_posted_many_times_at_once_is_one_turn(transactional_db, chat):
    assert len(set(at_once(6, lambda: post(chat, external_id="wamid.1").pk))) == 1
    assert sorted(at_once(4, lambda: post(chat).sequence)) == [2, 3, 4, 5]


def test_a_provider_is_retried_without_repeating_the_call(provider, chat, endpoint, model_server):
    model_server.script(fail(429, headers=NOW), ORDER, fail(500, headers=NOW), fail(503, headers=NOW))
    assert (answer(chat).reply, len(endpoint.requests)) == ('Resultado: {"ok":true}', 1)


def test_a_failed_turn_says_why_and_the_next_one_knows_what_it_did(provider, chat, endpoint, model_server):
    model_server.script(ORDER, fail(503, headers={"x-should-retry": "false"}))
    failed = answer(chat, "Reserva")
    assert (failed.status, failed.error_code, failed.reply) == ("failed", "unavailable", "")
    assert failed.error.startswith("El proveedor de IA no está disponible")
    assert answer(chat, "¿Quedó?").status == "done"
    last = model_server.requests[-1]
    assert (last.customer_texts, last.results, len(endpoint.requests)) == (["Reserva", "¿Quedó?"], ['{"ok":true}'], 1)


def test_a_fault_of_ours_fails_only_its_turn(chat, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("agents.conversations.live_turn.recall", lambda turn: 1 / 0)
        assert answer(chat).error_code == "internal_error"
    assert answer(chat).status == "done"


def test_messages_that_are_refused(chat, agent, other_workspace):
    assert post(chat, "x" * 16_000).sequence == 1
    for text, code in [(" \n", "required"), ("x" * 16_001, "max_length"), ("a\x00", "invalid_characters")]:
        assert codes(post, chat, text) == {"text": code}
    assert codes(start_chat, agent, make_contact(other_workspace)) == {"contact_id": "not_found"}
    agent_delete(agent=agent, actor=SYSTEM)
    assert codes(post, chat) == {"__all__": "agent_gone"}
    assert deliver(Turn.objects.get()).error_code == "agent_gone"


def test_a_transcript_holds_each_call_and_goes_with_its_conversation(chat, model_server, django_assert_num_queries):
    model_server.script(ORDER, say("Ya salió."))
    turn = answer(chat, "¿Mi pedido?")
    with django_assert_num_queries(4):
        [entry] = transcript([turn])
    assert [(each.text, [call.record.result for call in each.calls]) for each in entry.lines] == [
        ("¿Mi pedido?", []),
        ("", ['{"ok":true}']),
        ("Ya salió.", []),
    ]
    conversation_delete(conversation=chat, actor=SYSTEM)
    assert (Turn.objects.count(), ToolCall.objects.count()) == (0, 0)


@pytest.mark.parametrize("count", [1, 3])
def test_no_database_connection_is_held_during_a_wait(worker, chat, endpoint, model_server, count):
    used, held = set(), []
    together = threading.Barrier(count, timeout=20)

    def opened(connection, **kwargs):
        used.add(connection)

    def look(result):
        held.extend(each for each in list(used) if each.connection is not None)
        return result

    def at_the_endpoint(request):
        together.wait()
        look(None)
        together.wait()
        return Reply("ok")

    endpoint.handler = at_the_endpoint
    model_server.script(lambda request: look(calls(*ORDER.calls * count)), lambda request: look(say("Listo")))
    connection_created.connect(opened)
    try:
        turn = post(chat)
        worker.drain()
    finally:
        connection_created.disconnect(opened)
    assert used - {connections["default"]}
    assert set(held) <= {connections["default"]}
    assert turn_wait(turn, 0).reply == "Listo"
