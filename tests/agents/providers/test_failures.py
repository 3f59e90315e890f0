import socket
import threading
import time
from dataclasses import replace

import pytest

from agents.providers import CustomerText
from tests.agents.providers.helpers import KEY, ask_with, choice_for, error, failure
from tests.support.model_server import ModelServer, drip, fail, hang, raw


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (fail(401), "bad_key"),
        (fail(400, [error("API key not valid.")]), "bad_key"),
        (fail(403), "forbidden"),
        (fail(429, error(code="insufficient_quota")), "no_quota"),
        (fail(429, error(details={"error_code": "enforced_spend_limit_reached"})), "no_quota"),
        (fail(400, error("Your credit balance is too low")), "no_quota"),
        (fail(402), "no_quota"),
        (fail(404, error("model: modelo-1", type="not_found_error")), "unknown_model"),
        (fail(400, error(code="model_not_found")), "unknown_model"),
        (fail(404, "404 page not found"), "bad_base_url"),
        (fail(307, headers={"Location": "/otro"}), "bad_base_url"),
        (fail(400, error(code="context_length_exceeded")), "context_too_long"),
        (fail(400, error("prompt is too long: 300000 tokens")), "context_too_long"),
        (fail(422, {"detail": "100% mal"}), "request_refused"),
        (fail(500, headers={"x-should-retry": "false"}), "unavailable"),
        (raw(error("Sin saldo", code=402)), "no_quota"),
        (raw("<html>Bienvenido</html>", {"Content-Type": "text/html"}), "malformed_answer"),
        (raw(b"\xff"), "malformed_answer"),
        (raw([]), "malformed_answer"),
        (raw({"choices": [], "output": [3], "content": None}), "malformed_answer"),
        (raw(error("Mal", type="invalid_request_error")), "request_refused"),
        (raw("[" * 100_000), "malformed_answer"),
        (fail(400, "[" * 100_000), "request_refused"),
        (raw(error("This model's maximum context length is 8192 tokens")), "context_too_long"),
        (fail(429, error("Request too large for gpt-6 on tokens per min (TPM): Limit 30000")), "context_too_long"),
        (fail(413), "context_too_long"),
        (fail(400, error("input length and `max_tokens` exceed context limit")), "context_too_long"),
        (fail(400, [error("The input token count exceeds the maximum number of tokens allowed")]), "context_too_long"),
        (fail(400, error("Please reduce the length of the messages or completion.")), "context_too_long"),
        (fail(400, error(type="exceed_context_size_error")), "context_too_long"),
        (fail(500, error("Context size has been exceeded.")), "context_too_long"),
    ],
)
def test_a_lasting_failure_is_named_and_not_retried(server, choice, step, code):
    server.script(step)
    assert failure(choice).code == code
    assert len(server.requests) == 1


CHAT_CALL = {"tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}
RESPONSES_CALL = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
TOOL_USE = {"type": "tool_use", "id": "a", "name": "f", "input": {}}


@pytest.mark.parametrize(
    ("provider", "body", "code"),
    [
        ("compatible", {"choices": [{"message": CHAT_CALL, "finish_reason": "length"}]}, "cut_off"),
        ("compatible", {"choices": [{"message": CHAT_CALL, "finish_reason": "content_filter"}]}, "refusal"),
        ("compatible", {"choices": [{"message": {"refusal": "No"}}]}, "refusal"),
        ("compatible", {"choices": [{"message": {"tool_calls": [{"function": {"name": 3}}]}}]}, "malformed_answer"),
        ("openai", {"status": "incomplete", "output": [RESPONSES_CALL]}, "cut_off"),
        ("openai", {"output": [RESPONSES_CALL | {"status": "incomplete"}]}, "cut_off"),
        ("openai", {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, "refusal"),
        ("openai", {"output": [{"type": "message", "content": [{"type": "refusal"}]}]}, "refusal"),
        ("anthropic", {"stop_reason": "max_tokens", "content": [TOOL_USE]}, "cut_off"),
        ("anthropic", {"stop_reason": "refusal", "content": [TOOL_USE]}, "refusal"),
        ("anthropic", {"stop_reason": "model_context_window_exceeded", "content": [TOOL_USE]}, "context_too_long"),
        ("anthropic", {"stop_reason": "schema_enforcement_failed", "content": [TOOL_USE]}, "malformed_answer"),
    ],
)
def test_an_unfinished_answer_yields_no_calls(server, provider, body, code):
    server.script(raw(body))
    assert failure(choice_for(server, provider)).code == code


def test_a_prompt_that_ollama_cut_in_silence_is_too_long(server):
    choice = choice_for(server, "compatible", model="ollama")
    assert ask_with(choice, [CustomerText("hola " * 3000)]).text == "Hola"
    caught = failure(choice, [CustomerText("sí " * 8000)])
    assert (caught.code, "OLLAMA_CONTEXT_LENGTH" in caught.message) == ("context_too_long", True)


def test_another_servers_low_count_is_doubted_only_when_it_fills_a_usual_context(server):
    choice, entries = choice_for(server, "compatible"), [CustomerText("sí " * 8000)]
    answer = {"choices": [{"message": {"content": "Hola"}}]}
    server.script(*(raw(answer | {"usage": {"prompt_tokens": count}}) for count in (1, 4096)))
    assert ask_with(choice, entries).text == "Hola"
    assert failure(choice, entries).code == "context_too_long"


@pytest.mark.parametrize("step", [hang(30), drip("headers"), drip("body")], ids=["silence", "headers", "body"])
def test_the_deadline_holds_against_a_slow_server(server, choice, step):
    ask_with(choice)
    server.script(step)
    started = time.monotonic()
    assert failure(choice, seconds=0.2).code == "timeout"
    assert time.monotonic() - started < 5
    assert ask_with(choice).text == "Hola"


def test_the_deadline_holds_against_slow_dns(server, monkeypatch):
    released = threading.Event()

    def slow_lookup(*arguments, **options):
        released.wait(10)
        raise socket.gaierror

    with ModelServer() as unvisited:
        monkeypatch.setattr(socket, "getaddrinfo", slow_lookup)
        started = time.monotonic()
        assert failure(choice_for(unvisited, "compatible"), seconds=0.2).code == "timeout"
        assert time.monotonic() - started < 5
        released.set()


def test_a_request_whose_look_up_ends_late_is_not_sent(monkeypatch):
    released, look_up = threading.Event(), socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments: released.wait(10) and look_up(*arguments))
    with ModelServer() as late:
        earlier = set(threading.enumerate())
        assert failure(choice_for(late, "compatible"), seconds=0.2).code == "timeout"
        abandoned = set(threading.enumerate()) - earlier
        released.set()
        for thread in abandoned:
            thread.join(10)
        assert late.requests == []


def test_nothing_is_sent_after_the_deadline(server, choice):
    assert failure(choice, seconds=-1).code == "timeout"
    assert server.requests == []


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"provider": "otro"}, "unknown_provider"),
        ({"provider": "openai", "api_key": " "}, "missing_key"),
        ({"api_key": "“sk-123”"}, "bad_key"),
        ({"provider": "own"}, "blocked_address"),
        ({"anthropic_workspace_id": "año 1"}, "bad_workspace_id"),
        ({"model": ""}, "missing_model"),
        ({"base_url": None}, "bad_base_url"),
        ({"base_url": "sin-esquema/v1"}, "bad_base_url"),
    ],
)
def test_an_incomplete_choice_sends_nothing(server, changes, code):
    assert failure(replace(choice_for(server, "compatible"), **changes)).code == code
    assert server.requests == []


@pytest.mark.parametrize("status", [400, 401, 403, 404, 500])
@pytest.mark.parametrize("quoted", [KEY, f"{KEY[:11]}...{KEY[-4:]}", f"sk-****{KEY[-2:]}"])
def test_an_error_holds_no_part_of_the_key(server, choice, status, quoted):
    server.default = fail(status, error(f"Rejected '{quoted}' today"))
    caught = failure(choice)
    assert not any(piece in repr(caught) + repr(choice) for piece in ("sk-", KEY[8:11], KEY[-2:]))
    assert caught.__cause__ is None and caught.__context__ is None
