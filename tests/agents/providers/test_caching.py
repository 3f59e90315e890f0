from itertools import pairwise

import pytest

from agents.providers import Answer, CustomerText, FunctionCall, FunctionResult
from tests.agents.providers.helpers import ORDER, ask_with, choice_for, stored, with_results
from tests.support.model_server import calls

SYSTEM = "Eres una tienda. " * 300
MODELS = [
    ("openai", "gpt-6.1-terra"),
    ("openai", "gpt-5.4-mini"),
    ("anthropic", "claude-sonnet-5-6"),
    *(("compatible", model) for model in ("deepseek-flash", "gemini-3", "mistral-small", "llama")),
]


def converse(server, choice, turns, calls_per_turn=1):
    """The usage of each request, in turns of one round of calls."""
    entries, usages = [], []
    for number in range(turns):
        entries = [*stored(entries), CustomerText(f"Pedido {number}", f"09:{number:02}")]
        server.script(calls(*[(ORDER.name, {"numero": "1", "año": 2})] * calls_per_turn))
        for _ in range(2):
            answer = ask_with(choice, entries, system=SYSTEM)
            entries += with_results(answer)
            usages.append(answer.usage)
    return usages


@pytest.mark.parametrize(("provider", "model"), MODELS)
def test_a_request_repeats_the_one_before_unless_that_held_reasoning_of_its_turn(server, provider, model):
    converse(server, choice_for(server, provider, model=model), turns=3)
    prompts = [request.pieces for request in server.requests]
    if provider != "compatible":
        assert all(second[: len(first)] == first for first, second in zip(prompts[::2], prompts[1::2], strict=True))
        prompts = prompts[::2]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(prompts))


@pytest.mark.parametrize(("provider", "model"), MODELS)
def test_the_cache_serves_all_but_the_latest_turn(server, provider, model):
    usages = converse(server, choice_for(server, provider, model=model), turns=3)
    assert (usages[0].cached_tokens, usages[0].cache_write_tokens) == (0, usages[0].input_tokens)
    assert usages[4].cached_tokens >= usages[2].input_tokens
    assert usages[5].cached_tokens == usages[4].input_tokens


def test_claudes_cache_still_matches_after_a_round_of_many_calls(server):
    usages = converse(server, choice_for(server, "anthropic"), turns=3, calls_per_turn=16)
    assert usages[4].cached_tokens == usages[2].input_tokens
    assert usages[5].cached_tokens == usages[4].input_tokens


@pytest.mark.parametrize(("provider", "model"), [("openai", "gpt-5.6"), ("openai", "gpt-6-luna"), ("anthropic", "x")])
def test_an_agents_conversations_share_its_system_text(server, provider, model):
    choice = choice_for(server, provider, model=model)
    ask_with(choice, [CustomerText("Soy Ana")], system=SYSTEM)
    assert ask_with(choice, [CustomerText("Soy Luis")], system=SYSTEM).usage.cached_tokens > len(SYSTEM) // 4


def test_only_openai_gets_the_cache_key(server, choice):
    ask_with(choice)
    assert server.requests[0].json.get("prompt_cache_key") == (
        "conversación-1" if choice.provider == "openai" else None
    )


def test_a_stored_call_id_is_sent_as_it_is(server, choice):
    past = Answer("", (FunctionCall("toolu_01A-b", ORDER.name, "{}"),))
    ask_with(choice, [CustomerText("Hola"), past, FunctionResult("toolu_01A-b", "ok", is_error=False)])
    assert "".join(server.requests[0].pieces).count('"toolu_01A-b"') == 2
