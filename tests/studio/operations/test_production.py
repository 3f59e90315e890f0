"""Production settings, with two web processes and two workers on PostgreSQL and Redis."""

import re
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from studio.runtime.supervisor import MIN_OPEN_FILES
from tests.studio.operations import helpers
from tests.studio.operations.helpers import COMMAND, HOST, THROUGH_PROXY, Shop, fetch, health, json_lines, scrape
from tests.support.endpoint import Endpoint, hang
from tests.support.processes import free_port, wait_until
from tests.support.stack import Stack, env_for

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def _running():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    try:
        with Endpoint() as endpoint:
            env = helpers.production_env() | env_for(endpoint=endpoint)
            with Stack(env=env, workers=2, worker_args=["--concurrency", "1"]) as stack:
                port = free_port()
                stack.launch("serve", "--port", port, ready="running", env={"STUDIO_TRUSTED_PROXIES": "10.0.0.5"})
                stack.account, stack.endpoint = stack.create_workspace(), endpoint
                stack.other_url = f"http://127.0.0.1:{port}"
                stack.shop = Shop(stack.url, stack.account.api_key, THROUGH_PROXY).open(endpoint)
                yield stack
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.fixture
def stack(_running):
    wait_until(lambda: health(_running.url) == (200, set()), 60)
    yield _running
    _running.endpoint.reset()
    print(_running.logs)


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def sign_in(stack, email, password, client="203.0.113.7"):
    token = "a" * 32
    headers = THROUGH_PROXY | {"X-Forwarded-For": client, "Origin": f"https://{HOST}", "Cookie": f"csrftoken={token}"}
    form = {"login": email, "password": password, "csrfmiddlewaretoken": token}
    return fetch(f"{stack.url}/cuenta/entrar/", "POST", data=form, headers=headers)


def events(stack, request_id):
    lines = json_lines(stack.server, *stack.workers)
    return sorted(line["event"] for line in lines if line.get("requestId") == request_id and "event" in line)


def test_plain_http_is_redirected_but_for_probes(stack):
    assert fetch(f"{stack.url}/", headers={"Host": HOST}).headers["Location"] == f"https://{HOST}/"
    assert fetch(f"{stack.url}/", headers=THROUGH_PROXY | {"Host": "localhost"}).status_code == 400
    probed = fetch(f"{stack.url}/healthz", headers={"Host": "web_1:8000"})
    assert probed.json() == {"status": "ok", "database": True, "broker": True, "worker": True}


def test_an_untrusted_proxy_is_named_and_not_sent_in_circles(stack):
    response = fetch(f"{stack.other_url}/cuenta/entrar/", headers=THROUGH_PROXY)
    assert (response.status_code, response.text) == (400, "The proxy at 127.0.0.1 is not in STUDIO_TRUSTED_PROXIES.\n")


def test_sign_in_limits_follow_the_address_that_the_proxy_saw(stack):
    for number in range(10):
        sign_in(stack, f"nadie{number}@example.com", "x", client=f"192.0.2.{number}, 198.51.100.1")

    assert "Demasiados" in sign_in(stack, stack.account.email, stack.account.password, client="198.51.100.1").text
    allowed = sign_in(stack, stack.account.email, stack.account.password, client="198.51.100.2")
    assert allowed.status_code == 302
    assert all(cookie.secure for cookie in allowed.cookies)
    assert "max-age=15552000" in allowed.headers["Strict-Transport-Security"]


def test_without_a_mail_server_no_reset_link_is_made(stack):
    url, token = f"{stack.url}/cuenta/recuperar/", "a" * 32
    assert "no envía correos" in fetch(url, headers=THROUGH_PROXY).text
    headers = THROUGH_PROXY | {"Origin": f"https://{HOST}", "Cookie": f"csrftoken={token}"}
    form = {"email": stack.account.email, "csrfmiddlewaretoken": token}
    assert fetch(url, "POST", data=form, headers=headers).status_code == 405
    assert not re.search(r"recuperar/\w", stack.server.log)


def test_one_id_runs_from_request_to_call_and_nothing_private_is_logged(stack):
    shop = stack.shop
    shop.say(headers={"X-Request-Id": "chat-1"})
    shop.request("POST", f"tools/{shop.tool['id']}/run/", {"arguments": {}}, {"X-Request-Id": "run-1"})
    fetch(f"{stack.url}/?q=anastasia", headers=THROUGH_PROXY)
    headers = shop.headers | {"Accept": "application/json, text/event-stream"}
    params = {"name": "send_test_message", "arguments": {"agentId": shop.agent["id"], "text": COMMAND}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    answered = fetch(f"{stack.url}/mcp", "POST", json=message, headers=headers | {"X-Request-Id": "mcp-1"})
    fetch(f"{stack.url}/mcp", "POST", json=message | {"params": {"name": [COMMAND]}}, headers=headers)

    assert answered.headers["X-Request-Id"] == "mcp-1"
    wait_until(lambda: events(stack, "chat-1") == events(stack, "mcp-1") == ["call", "request", "turn"])
    assert events(stack, "run-1") == ["call", "request"]
    for private in ("anastasia", "pedido-privado", "token-de-la-tienda", stack.account.api_key.lower(), "wait="):
        assert private not in stack.logs.lower()


def test_every_web_process_reports_the_same_totals(stack):
    def logged(event):
        return sum(line.get("event") == event for line in json_lines(*stack.workers))

    def counted(url):
        now = scrape(url)
        return now["puente_turns_total:done"], now["puente_call_duration_seconds_count"]

    stack.endpoint.respond("no", status=500)
    for _ in range(4):
        stack.shop.say()

    wait_until(lambda: counted(stack.url) == counted(stack.other_url) == (logged("turn"), logged("call")))
    now = scrape(stack.other_url)
    assert (now["puente_calls_total:http_error"], now["puente_workers:chat"]) == (4, 2)


def test_full_workers_are_alive_and_their_backlog_shows(stack):
    stack.endpoint.handler = hang
    shop, turns = stack.shop, []
    for _ in range(3):
        shop.chat = shop.request("POST", "conversations/", {"agentId": shop.agent["id"]})
        turns.append(shop.say(wait=0))
    stack.endpoint.wait_for(1)
    stack.redis.restart()

    wait_until(lambda: scrape(stack.url).get("puente_workers:chat") == 2)
    now = scrape(stack.url)
    assert health(stack.url) == (200, set())
    assert now["puente_open_turns:queued"] + now["puente_open_turns:running"] == 3
    assert now["puente_oldest_waiting_turn_seconds"] > 0


def test_a_frozen_redis_fails_health_and_leaves_sign_in_working_and_limited(stack):
    with frozen(stack.redis):
        assert health(stack.url) == (503, {"broker", "worker"})
        now = scrape(stack.url)
        assert (now["puente_up:broker"], now["puente_up:database"], "puente_workers:chat" in now) == (0, 1, False)
        assert sign_in(stack, stack.account.email, stack.account.password).status_code == 302
        attempts = [sign_in(stack, "nadie@example.com", "x") for _ in range(6)]
        assert ["Demasiados" in attempt.text for attempt in attempts] == [False] * 5 + [True]


def test_a_stopped_database_fails_health_until_it_is_back(stack):
    stack.postgresql.stop()
    try:
        assert health(stack.url) == (503, {"database"})
    finally:
        stack.postgresql.start()
    wait_until(lambda: health(stack.url) == (200, set()), 60)


@pytest.mark.skipif(not Path("/proc/self/limits").exists(), reason="needs Linux")
def test_processes_raise_their_open_file_limit(stack):
    for process in (stack.server, *stack.workers):
        soft, hard = resource.prlimit(process.pid, resource.RLIMIT_NOFILE)
        assert soft == min(MIN_OPEN_FILES, hard)


def test_killed_and_background_workers_do_not_count(stack):
    stack.add_worker("--queues", "background")
    for worker in stack.workers[:2]:
        worker.kill()
    wait_until(lambda: health(stack.url) == (503, {"worker"}), 40)
    stack.shop.say(wait=0)
    assert scrape(stack.url)["puente_queue_depth:chat"] >= 1
    stack.workers[0].start()
