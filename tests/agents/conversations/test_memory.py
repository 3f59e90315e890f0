from datetime import UTC, datetime

import pytest

from agents.conversations.models import Message
from agents.conversations.shortening import CUT_MARK
from tests.agents.conversations.helpers import ORDER, answer
from tests.support.builders import start_chat
from tests.support.endpoint import hang
from tests.support.model_server import fail, say
from tests.tools.helpers import change

TOO_LONG = fail(400, {"error": {"code": "context_length_exceeded", "message": "maximum context length is 8192 tokens"}})


def test_later_turns_see_earlier_calls_even_on_another_provider(chat, agent, endpoint, model_server, settings):
    for name in ("openai", "anthropic", "compatible", "openai"):
        settings.DEFAULT_MODEL = f"{name}:test"
        endpoint.respond(name)
        model_server.script(ORDER)
        assert answer(chat, name).status == "done"
    last = model_server.requests[-1]
    assert last.results == last.customer_texts == ["openai", "anthropic", "compatible", "openai"]
    assert last.system.startswith(agent.prompt)
    answer(start_chat(agent), "Otro cliente")
    assert (model_server.requests[-1].customer_texts, model_server.requests[-1].results) == (["Otro cliente"], [])


def test_old_results_are_dropped_in_steps_and_what_was_said_stays(provider, chat, endpoint, model_server):
    answer(chat, "Soy alérgica a la penicilina")
    seen = []
    for letter in "abcdefgh":
        endpoint.respond(letter * 32_000)
        model_server.script(ORDER, say("Listo"))
        assert answer(chat, letter).status == "done"
        seen.append("".join(result[0] for result in model_server.requests[-1].results))
    assert seen == ["a", "ab", "abc", "abcd", "de", "def", "defg", "gh"]
    assert model_server.requests[-1].customer_texts == ["Soy alérgica a la penicilina", *"abcdefgh"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_REMEMBERED_TURNS", 4), ("MAX_REMEMBERED_CHARS", 20)])
def test_past_a_limit_the_older_half_is_forgotten_and_the_new_start_holds(
    chat, model_server, monkeypatch, limit, value
):
    monkeypatch.setattr(f"agents.conversations.memory.{limit}", value)
    for letter in "abcdefghi":
        answer(chat, letter)
    seen = ["".join(request.customer_texts) for request in model_server.requests]
    assert seen == ["a", "ab", "abc", "abcd", "abcde", "def", "defg", "defgh", "ghi"]


def test_each_request_begins_with_the_turns_of_the_one_before(provider, chat, model_server):
    for letter in "abc":
        model_server.script(ORDER, say("Listo"))
        answer(chat, letter)
    second_turn, third_turn = model_server.requests[2].pieces, model_server.requests[4].pieces
    assert third_turn[: len(second_turn)] == second_turn


def test_the_model_knows_the_local_time_of_each_message(chat, workspace, model_server):
    workspace.time_zone = "America/Lima"
    workspace.save()
    answer(chat)
    Message.objects.update(created_at=datetime(2027, 3, 2, 4, 30, tzinfo=UTC))
    answer(chat)
    earlier, latest = model_server.requests[-1].sent_at
    assert earlier == "Mon 2027-03-01 23:30" != latest


def test_a_write_that_timed_out_comes_with_a_warning_then_and_later(provider, chat, tool, endpoint, model_server):
    change(tool, timeoutMs=3000)
    endpoint.handler = hang
    model_server.script(ORDER, say("No sé si quedó"))
    answer(chat), answer(chat)
    for request in model_server.requests[1:]:
        assert request.results == ["Request timed out after 3000ms"]
        assert ["may have been received and carried out" in note for note in request.notes] == [True]


def test_a_prompt_that_overflows_after_a_call_loses_results_before_words(provider, chat, endpoint, model_server):
    def small_model(request):
        if sum(map(len, request.results)) > 9000:
            return TOO_LONG
        return say("Listo") if request.ends_with_result else ORDER

    model_server.default = small_model
    for letter, size in [("a", 3000), ("b", 3000), ("c", 30_000)]:
        endpoint.respond(letter * size)
        assert answer(chat, letter).reply == "Listo"
    last = model_server.requests[-1]
    assert (last.customer_texts, len(endpoint.requests)) == (list("abc"), 3)
    assert [(result[0], len(result), result.endswith(CUT_MARK)) for result in last.results] == [("c", 7500, True)]


def test_a_turn_that_crashed_on_huge_results_does_not_burden_the_next(chat, endpoint, model_server, monkeypatch):
    monkeypatch.setattr("agents.conversations.memory.MAX_REMEMBERED_CHARS", 1000)
    endpoint.respond("x" * 2000)
    model_server.script(ORDER)
    with monkeypatch.context() as patch:
        patch.setattr("agents.conversations.turn_state.finish", lambda *args, **kwargs: 1 / 0)
        assert answer(chat, "a").status == "failed"
    answer(chat, "b")
    assert model_server.requests[-1].results == []


def test_a_model_with_a_small_context_gets_fewer_turns(chat, model_server):
    model_server.default = lambda request: TOO_LONG if len(request.customer_texts) > 2 else say("Sí")
    assert [answer(chat, letter).status for letter in "abcdef"] == ["done"] * 6
    assert model_server.requests[-1].customer_texts == list("ef")
    model_server.default = TOO_LONG
    assert answer(chat).error_code == "context_too_long"
