import json
import logging
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.conversations import leases, recovery
from agents.conversations.models import Turn
from agents.conversations.services import turn_wait
from studio.runtime.logs import JsonFormatter
from tests.agents.conversations.helpers import ORDER, post
from tests.support.builders import make_agent, make_tool, start_chat
from tests.support.endpoint import Reply
from tests.support.model_server import call, say
from workspaces.background.tracing import traced
from workspaces.scoping import across_workspaces


@pytest.fixture
def lines(caplog):
    caplog.set_level(logging.INFO, "studio")
    caplog.handler.setFormatter(JsonFormatter())
    return lambda: [json.loads(line) for line in caplog.text.splitlines()]


@pytest.fixture
def chat(worker, workspace, endpoint, model_server):
    agent = make_agent(workspace)
    make_tool(workspace, endpoint.url("/"), agent=agent, method="POST")
    return start_chat(agent)


def endings(lines):
    return [(line["requestId"], line["event"], line["outcome"]) for line in lines() if "event" in line]


def sweep_later():
    with across_workspaces():
        Turn.objects.filter(finished_at=None).update(recover_at=timezone.now() - timedelta(seconds=1))
    with traced("sweep"):
        recovery.queue_unclaimed(timezone.now())
        recovery.resume_lost(timezone.now())


def test_each_turn_keeps_its_id_through_the_sweep_and_the_hand_off(chat, worker, model_server, lines, monkeypatch):
    model_server.script(ORDER, say("Uno"), call("anastasia_lopez"), say("Dos"))
    monkeypatch.setattr("agents.conversations.intake.enqueue", lambda *args, **options: None)
    for request_id in ("first", "second"):
        with traced(request_id):
            post(chat)
    sweep_later()
    worker.drain()

    assert endings(lines) == [
        ("first", "call", "success"),
        ("first", "turn", "done"),
        ("second", "call", "unknown_function"),
        ("second", "turn", "done"),
    ]
    assert "anastasia" not in str(lines())


def test_a_lost_turn_and_its_call_end_once_under_their_id(chat, worker, endpoint, model_server, lines, monkeypatch):
    monkeypatch.setattr(leases, "renew_leases", lambda: None)
    release = threading.Event()
    endpoint.handler = lambda received: Reply(str(release.wait(30)))
    model_server.script(ORDER)
    with traced("lost"):
        turn = post(chat)
    endpoint.wait_for(1)
    sweep_later()
    turn_wait(turn, 30)
    release.set()
    worker.drain()

    assert turn_wait(turn, 0).resumes == 1
    assert endings(lines) == [("lost", "call", "unknown"), ("lost", "turn", "done")]
    assert [line["requestId"] for line in lines() if "then ended as success" in line["message"]] == ["lost"]


def test_an_exception_is_logged_without_its_text(chat, worker, lines, monkeypatch):
    def fail(*args):
        raise ValueError("anastasia@example.com")

    monkeypatch.setattr("agents.conversations.tasks.answer_turn", fail)
    post(chat)
    worker.drain()
    worker.failures.clear()

    [line] = [line for line in lines() if "exception" in line]
    assert line["exception"][0]["type"] == "builtins.ValueError"
    assert line["exception"][0]["stack"][-1].endswith(" in fail")
    assert "anastasia" not in str(lines())
