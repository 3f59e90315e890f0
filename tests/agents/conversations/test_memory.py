from tests.agents.conversations.helpers import ORDER, answer
from tests.support.builders import start_chat
from tests.support.model_server import fail, say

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


def test_old_turns_are_dropped_without_parting_a_call_from_its_result(provider, chat, endpoint, model_server):
    for letter in "abcde":
        endpoint.respond(letter * 32_000)
        model_server.script(ORDER, say("Listo"))
        answer(chat, letter)
    assert answer(chat, "f").status == "done"
    last = model_server.requests[-1]
    assert ("".join(last.customer_texts), [result[0] for result in last.results]) == ("bcdef", list("cde"))


def test_only_the_latest_turns_are_remembered(chat, model_server, monkeypatch):
    monkeypatch.setattr("agents.conversations.memory.MAX_REMEMBERED_TURNS", 2)
    for letter in "abcd":
        answer(chat, letter)
    assert model_server.requests[-1].customer_texts == list("bcd")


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
