import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from agents.providers import CustomerText, ProviderError, Usage, asking, attempt
from tests.agents.providers.helpers import HELLO, ORDER, Watching, ask_with, choice_for, error, failure, with_results
from tests.support.model_server import call, fail, hang, raw, say

GEMINI_429 = [error("Quota exceeded", code=429, details=[{"@type": "google.rpc.RetryInfo", "retryDelay": "21s"}])]


@pytest.fixture
def watcher():
    return Watching()


@pytest.fixture
def second(server):
    return choice_for(server, "compatible", model="segundo")


def by_model(first, second):
    return lambda request: second if request.json["model"] == "segundo" else first


def asked(server):
    return [request.json["model"] for request in server.requests]


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (fail(408), "timeout"),
        (fail(409), "unavailable"),
        (fail(429), "rate_limited"),
        (fail(429, headers={"Retry-After": "0"}), "rate_limited"),
        (fail(429, headers={"Retry-After": "nan"}), "rate_limited"),
        (fail(429, headers={"Retry-After": "Mon, 1 Jan 99999999999 00:00:00 GMT"}), "rate_limited"),
        (fail(502, "<html>"), "unavailable"),
        (fail(529), "unavailable"),
        (raw(error(code="server_error")), "unavailable"),
        (raw(error("Provider returned error", code="502")), "unavailable"),
        (raw(error("Overloaded", type="overloaded_error")), "unavailable"),
        (raw(error(code="rate_limit_exceeded")), "rate_limited"),
        (hang(0), "unreachable"),
    ],
)
def test_a_passing_failure_is_retried_for_a_minute(server, choice, watcher, step, code):
    server.script(step, say("Ya"))
    assert ask_with(choice).text == "Ya"

    server.default = step
    assert failure(choice, watcher=watcher).code == code
    assert sum(watcher.pauses) + sum(report.seconds for report in watcher.reports[1:]) == pytest.approx(60, abs=3)
    assert [report.error_code for report in watcher.reports] == [code] * (len(server.requests) - 2)
    assert len(server.requests) < 25


@pytest.mark.parametrize("ending", ["error", "insufficient_system_resource"])
def test_an_answer_that_the_server_broke_off_is_asked_for_again(server, ending):
    server.script(raw({"choices": [{"message": {"content": "A med"}, "finish_reason": ending}]}))
    assert ask_with(choice_for(server, "compatible")).text == "Hola"


def test_pauses_grow_and_are_really_slept(server, choice, watcher, monkeypatch):
    slept = []
    monkeypatch.setattr(asking, "sleep", slept.append)
    server.script(*[fail(529)] * 6)
    ask_with(choice, watcher=watcher)
    assert slept == watcher.pauses
    assert 0.25 <= slept[0] <= 0.5 <= slept[1] <= 1 <= slept[2] <= 2 <= slept[3] <= 4 <= slept[5] <= 8


@pytest.mark.parametrize(
    ("step", "seconds"),
    [
        (fail(429, headers={"Retry-After": "60"}), 60),
        (fail(429, headers={"Retry-After-Ms": "7500"}), 7.5),
        (fail(429, GEMINI_429), 21),
        (fail(429, error("Rate limit reached. Please try again in 0m12.5s.")), 12.5),
        (raw(error("Please retry in 9s.", code=429)), 9),
    ],
)
def test_the_wait_that_the_provider_names_is_kept(server, choice, watcher, step, seconds):
    server.script(step)
    assert ask_with(choice, watcher=watcher).text == "Hola"
    assert watcher.pauses == [pytest.approx(seconds)]


@pytest.mark.parametrize(
    ("retry_after", "seconds"),
    [("61", 300), ("20", 15), (formatdate(time.time() + 86400, usegmt=True), 300)],
    ids=["past the minute", "past the deadline", "date"],
)
def test_a_wait_that_is_too_long_fails_at_once(server, choice, retry_after, seconds):
    server.script(fail(429, headers={"Retry-After": retry_after}))
    assert failure(choice, seconds=seconds).code == "rate_limited"
    assert len(server.requests) == 1


def test_a_slow_model_is_asked_once_with_all_the_time(server, choice, monkeypatch):
    monkeypatch.setattr(asking, "RETRY_SECONDS", 0.05)
    server.script(lambda request: time.sleep(0.3) or say("Por fin"))
    assert ask_with(choice).text == "Por fin"
    assert len(server.requests) == 1


@pytest.mark.parametrize(("has_second", "expected"), [(False, [300]), (True, [150, 300])])
def test_a_request_gets_all_the_time_unless_a_second_model_needs_half(
    server, choice, second, monkeypatch, has_second, expected
):
    allowed, transport = [], attempt.DeadlineTransport
    monkeypatch.setattr(attempt, "DeadlineTransport", lambda to, until: allowed.append(until) or transport(to, until))
    server.script(fail(503, headers={"Retry-After": "600"}) if has_second else say("Hola"))
    started = time.monotonic()
    ask_with(choice, fallback=second if has_second else None)
    assert [until - started for until in allowed] == pytest.approx(expected, abs=5)


def test_an_empty_answer_is_asked_for_once_more_with_a_new_message(server, choice, watcher):
    server.script(call(ORDER.name), say(""), call(ORDER.name), say("Listo"), say(" "), say(""))
    entries = [*HELLO, *with_results(ask_with(choice))]
    entries += with_results(ask_with(choice, entries, watcher=watcher))
    assert [len(request.notes) for request in server.requests] == [0, 0, 1]
    assert [(report.error_code, bool(report.usage)) for report in watcher.reports] == [
        ("empty_answer", True),
        ("", True),
    ]
    assert ask_with(choice, entries).text == "Listo"
    assert failure(choice, entries).code == "empty_answer"
    assert len(server.requests) == 6


def test_the_second_model_is_not_asked_while_the_first_recovers(server, choice, second):
    server.script(fail(529), fail(529))
    assert ask_with(choice, fallback=second).model == f"{choice.provider}:modelo-1"
    assert "segundo" not in asked(server)


@pytest.mark.parametrize(
    "step", [fail(529), fail(429, GEMINI_429), hang(0), fail(500, headers={"x-should-retry": "false"})]
)
def test_the_second_model_answers_soon_when_the_first_is_down(server, choice, second, watcher, step):
    server.default = by_model(step, say("Yo"))
    answer = ask_with(choice, fallback=second, watcher=watcher)
    assert (answer.text, answer.model) == ("Yo", "compatible:segundo")
    assert sum(watcher.pauses) <= asking.SECONDS_BEFORE_FALLBACK
    assert [report.choice.model for report in watcher.reports] == asked(server)


def test_a_hanging_first_model_leaves_time_for_the_second(server, choice, second, monkeypatch):
    ask_with(choice)
    monkeypatch.setattr(asking, "FIRST_MODEL_SHARE", 0.001)
    server.default = by_model(hang(60), say("Yo"))
    assert ask_with(choice, fallback=second).text == "Yo"


@pytest.mark.parametrize("step", [fail(401), fail(402), fail(400), fail(413), say("")])
def test_the_second_model_does_not_hide_a_failure_that_is_no_outage(server, choice, second, step):
    server.default = by_model(step, say("Yo"))
    failure(choice, fallback=second)
    assert "segundo" not in asked(server)


@pytest.mark.parametrize("changes", [{}, {"base_url": ""}], ids=["refused", "incomplete"])
def test_a_broken_second_model_does_not_shorten_the_wait_for_the_first(server, choice, second, changes):
    server.default = lambda request: by_model(say("Volví") if len(server.requests) > 9 else fail(529), fail(401))(
        request
    )
    assert ask_with(choice, fallback=replace(second, **changes)).text == "Volví"
    assert asked(server).count("segundo") == (0 if changes else 1)


@pytest.mark.parametrize(("step", "code"), [(fail(429), "unavailable"), (fail(413), "context_too_long")])
def test_when_both_fail_the_error_is_the_firsts_unless_a_shorter_prompt_would_help(server, choice, second, step, code):
    server.default = by_model(fail(529), step)
    assert failure(choice, fallback=second).code == code


def test_a_turn_stays_with_the_second_model_and_the_next_tries_the_first(server, choice, second):
    server.script(call(ORDER.name), fail(503, headers={"Retry-After": "30"}), call(ORDER.name))
    entries = [*HELLO]
    for _ in range(3):
        entries += with_results(ask_with(choice, entries, fallback=second))
    ask_with(choice, [*entries, CustomerText("Gracias")], fallback=second)
    assert asked(server) == ["modelo-1", "modelo-1", "segundo", "segundo", "modelo-1"]


@pytest.mark.parametrize("method", ["requested", "waiting"])
@pytest.mark.parametrize("stop", [ValueError("cancelado"), ProviderError("unavailable", "cancelado")], ids=repr)
def test_the_watcher_can_stop_the_asking(server, choice, second, watcher, method, stop):
    def raise_stop(argument):
        raise stop

    setattr(watcher, method, raise_stop)
    server.script(fail(529))
    with pytest.raises(type(stop), match="cancelado"):
        ask_with(choice, fallback=second, watcher=watcher)
    assert len(server.requests) == 1


ANSWERS = {
    "openai": {"output": [{"type": "message", "content": [{"type": "output_text", "text": "Hola"}]}]},
    "anthropic": {"content": [{"type": "text", "text": "Hola"}]},
    "compatible": {"choices": [{"message": {"content": "Hola"}}]},
}
DETAILS = {"cached_tokens": 70, "cache_write_tokens": 20}
CACHE = {"cache_read_input_tokens": 70, "cache_creation_input_tokens": 20}


@pytest.mark.parametrize(
    ("provider", "reported", "usage"),
    [
        ("openai", {"input_tokens": 100, "input_tokens_details": DETAILS, "output_tokens": 5}, Usage(100, 70, 20, 5)),
        ("openai", {"input_tokens": 100, "input_tokens_details": None, "output_tokens": 5}, Usage(100, 0, 0, 5)),
        ("anthropic", {"input_tokens": 10, **CACHE, "output_tokens": 5}, Usage(100, 70, 20, 5)),
        ("anthropic", {"input_tokens": 10, **dict.fromkeys(CACHE), "output_tokens": 5}, Usage(10, 0, 0, 5)),
        (
            "compatible",
            {"prompt_tokens": 100, "prompt_tokens_details": DETAILS, "completion_tokens": 5},
            Usage(100, 70, 20, 5),
        ),
        ("compatible", {"prompt_tokens": 9, "prompt_cache_hit_tokens": 7, "completion_tokens": 5}, Usage(9, 7, 0, 5)),
        ("compatible", {"prompt_tokens": 9, "completion_tokens": 5, "total_tokens": 49}, Usage(9, 0, 0, 40)),
        ("compatible", {"prompt_tokens": 0, "completion_tokens": 0}, None),
        ("compatible", {"prompt_tokens": -1, "completion_tokens": 5}, None),
        ("openai", {"input_tokens": 10**20, "output_tokens": 5}, None),
        ("openai", {"input_tokens": "100", "output_tokens": 5}, None),
        *((provider, reported, None) for provider in ANSWERS for reported in (None, {}, [])),
    ],
)
def test_usage_is_counted_alike_in_every_format(server, watcher, provider, reported, usage):
    server.script(raw(ANSWERS[provider] | {"usage": reported}))
    assert ask_with(choice_for(server, provider), watcher=watcher).usage == usage
    assert [(report.usage, report.error_code) for report in watcher.reports] == [(usage, "")]


def test_an_answer_that_was_cut_off_is_reported_with_its_usage(server, watcher):
    server.script(raw({"stop_reason": "max_tokens", "usage": {"input_tokens": 10, "output_tokens": 16_000}}))
    failure(choice_for(server, "anthropic"), watcher=watcher)
    assert [(report.usage, report.error_code) for report in watcher.reports] == [(Usage(10, 0, 0, 16_000), "cut_off")]


def test_no_request_is_reported_when_none_was_made(server, watcher):
    assert failure(choice_for(server, "openai", key=""), watcher=watcher).code == "missing_key"
    assert watcher.reports == []
