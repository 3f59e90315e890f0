import json
import time
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.providers import (
    Answer,
    CustomerText,
    FunctionCall,
    FunctionResult,
    FunctionSpec,
    ModelChoice,
    Note,
    ProviderError,
    check_tool_calling,
)
from agents.providers.repair import EMPTY_RESULT, LOST_RESULT
from tests.agents.providers.helpers import HELLO, ORDER, Watching, ask_with, choice_for, failure, stored, with_results
from tests.support.model_server import call, calls, fail, raw, say


def called(*ids, name=ORDER.name, arguments="{}"):
    return Answer("", tuple(FunctionCall(call_id, name, arguments) for call_id in ids))


def result(call_id, content="ok"):
    return FunctionResult(call_id, content, is_error=False)


def chat_calls(*tool_calls):
    return raw({"choices": [{"message": {"role": "assistant", "tool_calls": tool_calls}, "finish_reason": "stop"}]})


def test_a_turn_with_two_rounds(server, choice):
    server.script(calls((ORDER.name, {"numero": "ñ1"}), (ORDER.name, {"numero": "2"})), call("otra cosa", "{roto"))
    first = ask_with(choice)
    assert [json.loads(each.arguments) for each in first.calls] == [{"numero": "ñ1"}, {"numero": "2"}]

    entries = [*HELLO, first, result(first.calls[1].id, "dos"), result(first.calls[0].id, "uno")]
    second = ask_with(choice, entries)
    assert (second.calls[0].name, second.calls[0].arguments) == ("otra cosa", "{roto")

    entries += [second, FunctionResult(second.calls[0].id, "no existe", is_error=True)]
    assert ask_with(choice, entries).text == "Resultado: no existe"
    request = server.requests[-1]
    assert request.results == ["uno", "dos", "no existe"]
    assert (request.system, request.customer_texts) == ("Eres una tienda.", ["Hola"])
    assert (request.function_names, request.calls_allowed) == ([ORDER.name], True)


def test_forbidding_calls_keeps_the_tools_and_still_reports_a_call(server, choice):
    server.script(call(ORDER.name))
    assert len(ask_with(choice, allow_calls=False).calls) == 1
    assert (server.requests[0].function_names, server.requests[0].calls_allowed) == ([ORDER.name], False)


def test_openai_stores_nothing_and_gets_its_reasoning_back(server):
    choice = choice_for(server, "openai")
    server.script(call(ORDER.name))
    answer = ask_with(choice)
    ask_with(choice, [*HELLO, answer, result(answer.calls[0].id)])
    body = server.requests[1].json
    assert (body["store"], body["tools"][0]["strict"]) == (False, False)
    assert body["input"][2]["encrypted_content"] == answer.echo[0]["encrypted_content"]


def test_openai_reasoning_without_its_content_is_not_sent_back(server):
    choice = choice_for(server, "openai")
    item = {"type": "function_call", "id": "fc_1", "call_id": "a", "name": ORDER.name, "arguments": "{}"}
    server.script(raw({"status": "completed", "output": [{"type": "reasoning", "id": "rs_1"}, item]}))
    assert ask_with(choice, [*HELLO, ask_with(choice), result("a")]).text == "Resultado: ok"


def test_anthropic_gets_its_thinking_back_and_the_error_flag(server):
    choice = choice_for(server, "anthropic")
    thinking = {"type": "redacted_thinking", "data": "abc"}
    use = {"type": "tool_use", "id": "a", "name": ORDER.name, "input": {}}
    server.script(raw({"stop_reason": "tool_use", "content": [thinking, {"type": "text", "text": ""}, use]}))
    ask_with(choice, [*HELLO, ask_with(choice), FunctionResult("a", "falló", is_error=True)])
    _, answer, results = server.requests[1].json["messages"]
    assert answer["content"] == [thinking, use]
    assert results["content"][0]["is_error"] is True


def test_a_compatible_server_gets_its_unknown_fields_back(server):
    choice = choice_for(server, "compatible")
    signature = {"google": {"thought_signature": "abc"}}
    server.script(chat_calls({"id": "a", "function": {"name": "f", "arguments": "{}"}, "extra_content": signature}))
    ask_with(choice, [*HELLO, ask_with(choice), result("a")])
    assert server.requests[1].json["messages"][2]["tool_calls"][0]["extra_content"] == signature


def test_sloppy_calls_get_unique_ids_and_json_text(server):
    choice = choice_for(server, "compatible")
    step = chat_calls(
        {"id": "call_0", "function": {"name": "f", "arguments": {"a": 1}}},
        {"id": "call_0", "function": {"name": "f", "arguments": ""}},
        {"function": {"name": "f"}},
    )
    server.script(step, step)
    entries, ids = [*HELLO], []
    for _ in range(2):
        answer = ask_with(choice, entries)
        assert [each.arguments for each in answer.calls] == ['{"a": 1}', "{}", "{}"]
        ids += [each.id for each in answer.calls]
        entries += [answer, *(result(each.id, each.id) for each in answer.calls)]
    ask_with(choice, entries)
    assert all(ids) and len(set(ids)) == 6
    assert server.requests[-1].results == ids


@pytest.mark.parametrize(
    "content", ["<think>notas\nprivadas</think>\n\nHola", [{"type": "thinking"}, {"type": "text", "text": "Hola"}]]
)
def test_a_compatible_models_reasoning_is_not_part_of_the_text(server, content):
    server.script(raw({"choices": [{"message": {"content": content}}]}))
    assert ask_with(choice_for(server, "compatible")).text == "Hola"


def test_a_note_comes_after_every_result_and_leaves_them_as_they_are(server, choice):
    entries = [*HELLO, Note("Antes."), called("a", "b"), result("a", "1"), Note("Pudo hacerse."), result("b", "2")]
    assert ask_with(choice, entries).text == "Resultado: 2"
    (request,) = server.requests
    assert (request.customer_texts, request.results) == (["Hola"], ["1", "2"])
    assert request.notes == ["Antes.", "Pudo hacerse."]


def test_the_model_is_told_when_each_message_was_sent(server, choice):
    ask_with(choice, [CustomerText("Hola", "Mon 2027-03-01 09:30")])
    assert "[Mon 2027-03-01 09:30] Hola" in server.requests[0].pieces[-1]


def test_the_simulator_ignores_notes_and_times_and_reports_no_request(server):
    simulator, watcher = ModelChoice("simulator", "simulator"), Watching()
    entries = [CustomerText(f"/{ORDER.name}", "09:30"), Note("/otra")]
    answer = ask_with(simulator, entries, watcher=watcher)
    assert ([each.name for each in answer.calls], answer.model) == ([ORDER.name], "simulator:simulator")
    assert ask_with(simulator, [*entries, *with_results(answer), Note("Ojo")]).text.endswith("respondió:\nok")
    assert watcher.reports == []


MODELS = [
    ("openai", "gpt-6.1-terra"),
    ("openai", "gpt-5.4-mini"),
    ("anthropic", "claude-sonnet-5-6"),
    ("anthropic", "claude-haiku-5-5"),
    *(("compatible", model) for model in ("deepseek-flash", "gemini-3", "gemini-2", "mistral-small", "llama")),
]


@pytest.mark.parametrize(("provider", "model"), MODELS)
def test_every_model_carries_on_a_turn_that_any_other_began(server, provider, model):
    for other_provider, other_model in MODELS:
        server.script(call(ORDER.name))
        entries = [*HELLO, *with_results(ask_with(choice_for(server, other_provider, model=other_model)))]
        for history in (entries, stored(entries)):
            assert ask_with(choice_for(server, provider, model=model), history).text == "Resultado: ok"


@pytest.mark.parametrize(("provider", "model"), MODELS)
@pytest.mark.parametrize("change", [{"entries": HELLO}, {"system": "Otro"}, {"functions": ()}], ids=str)
def test_a_turn_goes_on_after_what_preceded_its_reasoning_has_changed(server, provider, model, change):
    choice, opening = choice_for(server, provider, model=model), [CustomerText("Antes"), Answer("Sí"), *HELLO]
    server.script(call(ORDER.name), call(ORDER.name))
    steps = with_results(ask_with(choice, opening))
    options = {"entries": opening} | change
    opening = options.pop("entries")
    steps += with_results(ask_with(choice, [*opening, *steps], **options))
    assert ask_with(choice, [*opening, *steps], **options).text == "Resultado: ok"


def test_claude_gets_back_the_thinking_of_every_round_of_its_turn(server):
    choice, entries = choice_for(server, "anthropic"), [CustomerText("Hola", "09:30"), Note("Ojo")]
    server.script(call(ORDER.name), call(ORDER.name))
    for _ in range(3):
        entries += with_results(ask_with(choice, entries))
    assert sum('"thinking"' in piece for piece in server.requests[-1].pieces) == 2


def test_deepseek_gets_its_reasoning_back_in_later_turns_even_when_empty(server):
    choice, entries = choice_for(server, "compatible", model="deepseek-flash"), [*HELLO]
    server.script(call(ORDER.name))
    for _ in range(2):
        entries += with_results(ask_with(choice, entries))
    ask_with(choice, [*stored(entries), *HELLO])
    answers = [each for each in server.requests[-1].json["messages"] if each["role"] == "assistant"]
    assert [each["reasoning_content"][:6] for each in answers] == ["pienso", ""]


def test_what_is_kept_is_small_and_can_be_stored(server):
    signed = {"function": {"name": "f"}, "extra_content": {"google": {"thought_signature": "a" * 50_000}}}
    message = {"reasoning_content": "\x00\ud83d" + "a" * 50_000, "tool_calls": [signed]}
    server.script(raw({"choices": [{"message": message}]}))
    kept = json.dumps(ask_with(choice_for(server, "compatible")).kept)
    assert len(kept) < 17_000 and "u0000" not in kept and "ud83d" not in kept


def openai_message(text, phase):
    return {"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": text}]}


def test_openai_commentary_is_not_shown_and_phases_are_replayed(server):
    choice = choice_for(server, "openai")
    server.script(
        raw({"output": [openai_message("Déjame ver", "commentary"), openai_message("Salió", "final_answer")]})
    )
    answer = ask_with(choice)
    assert answer.text == "Salió"

    with_calls = Answer("Lo busco", called("a").calls)
    ask_with(choice, stored([*HELLO, answer, *HELLO, with_calls, result("a")]))
    replayed = [item for item in server.requests[-1].json["input"] if item.get("role") == "assistant"]
    assert [(item["content"], item["phase"]) for item in replayed] == [
        ("Salió", "final_answer"),
        ("Lo busco", "commentary"),
    ]


def test_openai_gets_the_system_text_first_in_its_input(server):
    ask_with(choice_for(server, "openai"))
    body = server.requests[0].json
    assert body["input"][0] == {"role": "developer", "content": "Eres una tienda."}
    assert "instructions" not in body


def test_an_anthropic_key_for_several_workspaces_needs_the_id_of_one(server):
    choice = choice_for(server, "anthropic", key="sk-ant-unscoped")
    assert failure(choice).code == "bad_workspace_id"
    assert ask_with(replace(choice, anthropic_workspace_id="wrkspc_01")).text == "Hola"
    assert [request.headers["anthropic-workspace-id"] for request in server.requests] == [None, "wrkspc_01"]


def test_the_connection_check_is_watched_and_gives_up_soon(server, choice):
    server.default, watcher = fail(529), Watching()
    with pytest.raises(ProviderError, match="no está disponible"):
        check_tool_calling(choice, deadline=time.monotonic() + 300, watcher=watcher)
    assert len(watcher.reports) == len(server.requests)
    assert sum(watcher.pauses) <= 3


HISTORIES = {
    "odd ids": ([called("functions.f:0"), result("functions.f:0")], ["ok"]),
    "missing ids": ([called("", ""), result("", "1"), result("", "2")], ["1", "2"]),
    "ids repeated across turns": (
        [called("a"), result("a", "1"), Answer("Listo"), *HELLO, called("a"), result("a", "2")],
        ["1", "2"],
    ),
    "invalid arguments": ([called("a", arguments="{roto"), result("a")], ["ok"]),
    "arguments that are no object": ([called("a", arguments="[1]"), result("a")], ["ok"]),
    "invalid name": ([called("a", name="¿año?" * 30), result("a")], ["ok"]),
    "failed turn": ([CustomerText("¿Sigues ahí?")], []),
    "customer after a result": ([called("a"), result("a"), CustomerText("¿Y?")], ["ok"]),
    "empty result": ([called("a"), FunctionResult("a", "", is_error=True)], [EMPTY_RESULT]),
    "lost result": ([called("a", "b"), result("b"), CustomerText("¿Y?")], [LOST_RESULT, "ok"]),
    "result without a call": ([result("a")], []),
    "blank texts": ([Answer(" "), CustomerText("\n")], []),
    "half an emoji": ([called("a"), result("a", "a\ud83d")], ["a?"]),
}


@pytest.mark.parametrize("functions", [(ORDER,), ()], ids=["tools", "no tools"])
@pytest.mark.parametrize("name", HISTORIES)
def test_untidy_history_is_accepted(server, choice, name, functions):
    entries, results = HISTORIES[name]
    ask_with(choice, [*HELLO, *entries], functions, system="")
    (request,) = server.requests
    assert request.results == results
    for entry in entries:
        if isinstance(entry, CustomerText):
            assert entry.text.strip() in "".join(request.customer_texts)


@pytest.mark.parametrize("arguments", ['{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud83d"}'])
def test_past_arguments_that_only_python_reads_are_left_out(server, arguments):
    ask_with(choice_for(server, "anthropic"), [*HELLO, called("a", arguments=arguments), result("a")])
    assert server.requests[0].json["messages"][1]["content"][0]["input"] == {}


words = st.sampled_from(["", " ", "a", "call00001", "a.b", "{}", "ñ"])
any_entry = (
    st.builds(CustomerText, words, words)
    | st.builds(Note, words)
    | st.builds(FunctionResult, words, words, st.booleans())
    | st.builds(Answer, words, st.lists(st.builds(FunctionCall, words, words, words), max_size=3).map(tuple))
)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(entries=st.lists(any_entry, max_size=8), functions=st.sampled_from([(), (ORDER,)]))
def test_any_history_is_accepted_with_one_result_for_each_call(server, choice, entries, functions):
    ask_with(choice, entries, functions)
    assert len(server.requests[-1].results) == sum(len(each.calls) for each in entries if isinstance(each, Answer))


@pytest.mark.parametrize(
    ("name", "schema", "reason"),
    [
        ("f", {"type": "object", "properties": {"talles": {"type": "array"}}}, "missing items"),
        ("f", {"type": "object", "anyOf": [{}]}, "root"),
        ("mal nombre", {"type": "object"}, "invalid tool name"),
    ],
)
def test_a_bad_tool_is_refused_with_the_providers_reason(server, choice, name, schema, reason):
    with pytest.raises(ProviderError, match=reason) as caught:
        ask_with(choice, functions=[FunctionSpec(name, "Descripción", schema)])
    assert caught.value.code == "request_refused"


@pytest.mark.parametrize("entries", [[called("a"), *HELLO], [result("a")], [called("a.b"), result("a.b")]])
def test_the_model_server_refuses_history_that_was_not_repaired(server, choice, monkeypatch, entries):
    monkeypatch.setattr("agents.providers.attempt.repair", lambda prompt, choice: prompt)
    with pytest.raises(ProviderError):
        ask_with(choice, [*HELLO, *entries])
    assert server.requests[0].refusal.startswith("Refused")


def test_the_connection_check_needs_a_real_call(server, choice):
    server.script(lambda request: call(request.function_names[0], {"code": "1042"}), say("Listo"), call("otra"))
    check_tool_calling(choice, deadline=time.monotonic() + 30)
    for _ in range(2):
        with pytest.raises(ProviderError) as caught:
            check_tool_calling(choice, deadline=time.monotonic() + 30)
        assert caught.value.code == "no_tool_calling"


def test_arguments_that_arrive_as_an_object_keep_the_spelling_of_their_numbers(model_server):
    written = '{"monto": 0.123456789012345678, "codigo": 10.10}'
    block = {"type": "tool_use", "id": "toolu_1", "name": ORDER.name, "input": "<input>"}
    body = json.dumps({"type": "message", "role": "assistant", "content": [block], "stop_reason": "tool_use"})
    model_server.script(raw(body.replace('"<input>"', written).encode()))

    assert ask_with(choice_for(model_server, "anthropic")).calls[0].arguments == written
