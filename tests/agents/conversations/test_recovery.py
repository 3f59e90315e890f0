import io
import threading
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from agents.conversations import leases, live_turn, recovery, turn_state
from agents.conversations.memory import recall
from agents.conversations.models import Turn
from agents.conversations.services import conversation_delete, turn_wait
from tests.agents.conversations.helpers import ORDER, post
from tests.support.endpoint import Reply
from tests.support.processes import wait_until
from tests.support.scopes import no_scope
from tools.models import Tool, ToolCall
from workspaces.actors import SYSTEM


def sweep():
    with no_scope():
        recovery.queue_unclaimed(timezone.now())
        recovery.end_lost(timezone.now())


def let_time_pass():
    Turn.objects.filter(finished_at=None).update(recover_at=timezone.now() - timedelta(seconds=1))


@pytest.fixture
def gate(worker, endpoint, monkeypatch):
    """Holds the endpoint's answer back. The turns that wait for it renew no lease, as if their worker were gone."""
    monkeypatch.setattr(leases, "renew_leases", lambda: None)
    opened = threading.Event()
    endpoint.handler = lambda request: Reply(str(opened.wait(30)))
    yield opened
    opened.set()


def test_turns_whose_messages_were_lost_are_queued_again(worker, chat, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("agents.conversations.services.enqueue", lambda *args: None)
        turns = [post(chat), post(chat)]
    sweep()
    worker.drain()
    assert turn_wait(turns[0], 0).status == "queued"
    let_time_pass()
    sweep()
    assert [turn_wait(turn, 30).status for turn in turns] == ["done", "done"]


def test_a_lost_turn_fails_and_its_post_is_never_repeated(gate, worker, chat, endpoint, model_server):
    model_server.script(ORDER)
    lost, waiting = post(chat), post(chat)
    endpoint.wait_for(1)
    let_time_pass()
    sweep()
    assert (turn_wait(lost, 0).error_code, ToolCall.objects.get().outcome) == ("worker_lost", "unknown")
    assert turn_wait(waiting, 30).status == "done"
    assert "do not repeat it" in model_server.requests[-1].results[0]

    model_server.script(ORDER)
    gate.set()
    worker.drain()
    assert (turn_wait(lost, 0).status, ToolCall.objects.get().outcome) == ("failed", "success")
    assert len(endpoint.requests) == 1


@pytest.fixture
def frozen_turn(gate, chat, model_server, monkeypatch):
    """Stopped until `gate` opens, with the model's call stored and not yet logged."""
    frozen, run_round = threading.Event(), live_turn.run_round

    def freeze_first(*args):
        frozen.set()
        gate.wait(30)
        return run_round(*args)

    monkeypatch.setattr(live_turn, "run_round", freeze_first)
    model_server.script(ORDER)
    turn = post(chat)
    assert frozen.wait(30)
    return turn


@pytest.mark.parametrize("still_enabled", [True, False])
def test_a_worker_that_wakes_after_its_turn_was_failed_sends_nothing(
    frozen_turn, gate, worker, endpoint, still_enabled
):
    let_time_pass()
    sweep()
    Tool.objects.update(enabled=still_enabled)
    gate.set()
    worker.drain()
    call = ToolCall.objects.get()
    assert (turn_wait(frozen_turn, 0).error_code, call.outcome) == ("worker_lost", "expired")
    assert (call.request_id, call.tool_id) == (frozen_turn.request_id, Tool.objects.get().pk)
    assert endpoint.requests == []


def test_after_a_restore_the_model_is_told_that_open_turns_may_have_acted(frozen_turn, chat, model_server):
    waiting = post(chat)
    call_command("after_restore", stdout=io.StringIO())
    assert [turn_wait(turn, 0).error_code for turn in (frozen_turn, waiting)] == ["restored", "restored"]
    assert ToolCall.objects.get().outcome == "unknown"

    first, _answer, result, second, current = recall(post(chat))
    assert all("do not repeat it" in text for text in (first.text, result.content, second.text))
    assert "do not repeat it" not in current.text


def test_a_renewed_lease_keeps_a_long_turn_alive(transactional_db, chat):
    turn = post(chat)
    assert turn_state.claim(turn.pk)
    with leases.leased(turn.pk):
        let_time_pass()
        leases.renew_leases()
    sweep()
    assert turn_wait(turn, 0).status == "running"
    let_time_pass()
    leases.renew_leases()
    sweep()
    assert turn_wait(turn, 0).error_code == "worker_lost"


def test_a_worker_keeps_renewing_the_lease_of_a_turn_that_waits(worker, chat, endpoint, model_server, settings):
    settings.TURN_LEASE_SECONDS = 2
    answered = threading.Event()
    endpoint.handler = lambda request: Reply(str(answered.wait(60)))
    model_server.script(ORDER)
    turn = post(chat)
    endpoint.wait_for(1)
    try:
        for _renewal in range(2):
            let_time_pass()
            wait_until(Turn.objects.filter(recover_at__gt=timezone.now()).exists, what="the lease to be renewed")
    finally:
        answered.set()
    assert turn_wait(turn, 30).status == "done"


def test_a_conversation_deleted_in_mid_turn_sends_nothing_more(gate, worker, chat, endpoint, model_server):
    model_server.script(ORDER, ORDER)
    post(chat)
    endpoint.wait_for(1)
    conversation_delete(conversation=chat, actor=SYSTEM)
    gate.set()
    worker.drain()
    assert (len(endpoint.requests), ToolCall.objects.count()) == (1, 0)
