"""Health, metrics and ids in the embedded set-up."""

import re
import signal
import threading

import pytest

from studio.operations.health import ask
from studio.operations.totals import Totals
from tests.studio.operations.helpers import METRICS_TOKEN, fetch, health, scrape
from tests.support.builders import make_agent, make_tool, send_message, start_chat
from tests.support.processes import wait_until
from tests.support.servers import Redis


def test_health_needs_the_embedded_worker(transactional_db, client, request):
    response = client.get("/healthz")
    assert (response.status_code, response.json()["database"], response.json()["worker"]) == (503, True, False)
    site = request.getfixturevalue("site")
    wait_until(lambda: health(site.url) == (200, set()))


def test_a_question_that_hangs_holds_one_thread(monkeypatch):
    monkeypatch.setattr("studio.operations.health.PATIENCE_SECONDS", 0.05)
    asked, release = [], threading.Event()

    def question():
        asked.append(True)
        return release.wait(30)

    assert [ask(question) for _ in range(3)] == [[None]] * 3
    assert len(asked) == 1
    release.set()
    wait_until(lambda: ask(question) == [True])


def test_metrics_need_the_token(client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = METRICS_TOKEN
    for offered in ("", "Bearer ñ", f"Basic {METRICS_TOKEN}", f"Bearer {METRICS_TOKEN}x"):
        assert client.get("/metrics", headers={"Authorization": offered}).status_code == 401


def test_work_changes_values_and_adds_no_series(site, settings, workspace, endpoint, worker):
    settings.METRICS_TOKEN = METRICS_TOKEN
    agent = make_agent(workspace, model="simulator")
    make_tool(workspace, endpoint.url("/"), agent=agent)
    endpoint.respond("ok", delay=0.03)
    before = scrape(site.url)
    send_message(start_chat(agent), "/consultar_pedido {}")
    send_message(start_chat(make_agent(workspace, name="Sin clave", model="openai:x")))
    worker.drain()
    after = scrape(site.url)

    assert after.keys() == before.keys()
    expected = {
        "puente_turns_total:done": 1,
        "puente_turns_total:failed": 1,
        "puente_calls_total:success": 1,
        "puente_call_duration_seconds_bucket:0.025": 0,
        "puente_call_duration_seconds_bucket:30.0": 1,
        "puente_turn_wait_seconds_count": 2,
    }
    assert {name: after[name] - before[name] for name in expected} == expected


def test_counts_outlast_a_silent_redis_and_are_added_once(settings, monkeypatch):
    monkeypatch.setattr(Totals, "_share_forever", lambda self: None)
    totals = Totals()
    with Redis() as redis:
        settings.REDIS_URL = redis.url
        totals.add({"turns": 1})
        totals.share()
        totals.add({"turns": 10})
        redis.send_signal(signal.SIGSTOP)
        totals.share()
        redis.send_signal(signal.SIGCONT)
        totals.add({"turns": 100})
        totals.share()
        assert totals.read() == {"turns": 111}


@pytest.mark.parametrize("path", ["/cuenta/entrar/", "/api/v1/agents/", "/mcp", "/static/nada.css"])
def test_a_sane_id_is_returned_and_any_other_replaced(site, path):
    def returned(offered):
        return fetch(site.url + path, headers={"X-Request-Id": offered}).headers["X-Request-Id"]

    assert returned("pedido-1042.a") == "pedido-1042.a"
    for offered in (None, "x" * 65, 'a "b"', "ñ"):
        assert re.fullmatch("[0-9a-f]{32}", returned(offered))
