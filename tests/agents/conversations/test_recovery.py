import io
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from agents.conversations import leases, live_turn, recovery, turn_state
from agents.conversations.memory import recall
from agents.conversations.models import Turn
from agents.conversations.services import conversation_delete, turn_cancel, turn_wait
from agents.usage.models import ModelRequest
from tests.agents.conversations.helpers import ORDER, answer, deliver, post
from tests.support.builders import start_chat
from tests.support.endpoint import Reply
from tests.support.model_server import say
from tests.support.processes import wait_until
from tests.support.scopes import no_scope
from tests.tools.helpers import change
from tools.models import Tool, ToolCall
from workspaces.actors import SYSTEM
from workspaces.scoping import locked


def sweep():
    with no_scope():
        recovery.queue_unclaimed(timezone.now())
        recovery.resume_lost(timezone.now())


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
        patch.setattr("agents.conversations.intake.enqueue", lambda *args, **options: None)
        turns = [post(chat), post(chat)]
    sweep()
    worker.drain()
    assert turn_wait(turns[0], 0).status == "queued"
    let_time_pass()
    sweep()
    assert [turn_wait(turn, 30).status for turn in turns] == ["done", "done"]


def lose_worker():
    let_time_pass()
    sweep()


def test_a_turn_lost_during_a_write_only_replies_and_its_old_worker_does_not(
    gate, worker, chat, endpoint, model_server
):
    model_server.script(ORDER, say("Lo estoy comprobando"))
    lost, waiting = post(chat), post(chat)
    endpoint.wait_for(1)
    lose_worker()
    assert (turn_wait(lost, 30).reply, ToolCall.objects.get().outcome) == ("Lo estoy comprobando", "unknown")
    assert turn_wait(waiting, 30).status == "done"
    _first, resumed, following = model_server.requests
    assert (resumed.calls_allowed, following.calls_allowed) == (False, True)
    assert all("do not repeat it" in request.results[0] for request in (resumed, following))

    model_server.script(ORDER)
    gate.set()
    worker.drain()
    assert (turn_wait(lost, 0).reply, ToolCall.objects.get().outcome) == ("Lo estoy comprobando", "success")
    assert (len(endpoint.requests), lost.messages.filter(author="agent").count()) == (1, 1)


def test_a_turn_lost_during_a_read_reads_again(gate, worker, chat, tool, endpoint, model_server):
    change(tool, method="GET")
    model_server.script(ORDER)
    turn = post(chat)
    endpoint.wait_for(1)
    endpoint.respond("enviado")
    lose_worker()
    assert (turn_wait(turn, 30).reply, model_server.requests[-1].calls_allowed) == ("Resultado: enviado", True)


@pytest.fixture
def stuck(gate, model_server):
    """A model step that answers once `gate` opens."""
    return lambda request: gate.wait(30) and say("Tarde")


def test_a_turn_goes_on_from_its_stored_steps(provider, stuck, gate, worker, chat, endpoint, model_server):
    endpoint.respond("reservado")
    model_server.script(ORDER, stuck, ORDER, say("Listo"))
    turn = post(chat)
    wait_until(lambda: len(model_server.requests) == 2)
    lose_worker()
    assert turn_wait(turn, 30).reply == "Listo"
    assert [request.results for request in model_server.requests[2:]] == [["reservado"], ["reservado"] * 2]
    gate.set()
    worker.drain()
    assert list(turn.messages.values_list("text", flat=True)) == ["Hola", "Listo"]
    assert list(turn.steps.values_list("position", flat=True)) == [1, 2, 3]
    assert ModelRequest.objects.count() == 4


def test_an_old_worker_that_wakes_before_the_turn_has_ended_sends_nothing(gate, worker, chat, endpoint, model_server):
    model_server.script(lambda request: gate.wait(30) and ORDER)
    turn = post(chat)
    wait_until(lambda: model_server.requests)
    Turn.objects.update(claim_id=uuid4())
    gate.set()
    worker.drain()
    assert (turn_wait(turn, 0).status, turn.steps.count(), endpoint.requests) == ("running", 0, [])


def test_a_turn_is_resumed_twice_at_most(stuck, worker, chat, model_server):
    model_server.script(stuck, stuck, stuck)
    turn, following = post(chat), post(chat)
    for asked in (1, 2, 3):
        wait_until(lambda asked=asked: len(model_server.requests) == asked)
        lose_worker()
    assert (turn_wait(turn, 0).error_code, turn_wait(following, 30).status) == ("worker_lost", "done")


def test_a_turn_that_loses_the_database_is_resumed_and_not_failed(transactional_db, chat, monkeypatch):
    def unreachable(turn):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr(live_turn, "recall", unreachable)
        turn = answer(chat)
    assert turn.status == "running"
    lose_worker()
    assert deliver(turn).status == "done"


@pytest.fixture
def frozen_turn(gate, chat, model_server, monkeypatch):
    """Stopped until `gate` opens, with the model's call stored and not yet logged."""
    frozen, run_round = threading.Event(), live_turn.run_round

    def freeze_first(*args, **kwargs):
        if not frozen.is_set():
            frozen.set()
            gate.wait(30)
        return run_round(*args, **kwargs)

    monkeypatch.setattr(live_turn, "run_round", freeze_first)
    model_server.script(ORDER)
    turn = post(chat)
    assert frozen.wait(30)
    return turn


@pytest.mark.parametrize("still_enabled", [True, False])
def test_a_call_that_a_lost_worker_had_not_sent_is_sent_once_by_the_next(
    frozen_turn, gate, worker, endpoint, still_enabled
):
    endpoint.respond("reservado")
    Tool.objects.update(enabled=still_enabled)
    lose_worker()
    assert turn_wait(frozen_turn, 30).status == "done"
    Tool.objects.update(enabled=True)
    gate.set()
    worker.drain()
    blocked, sent = ToolCall.objects.order_by("created_at")
    assert (blocked.outcome, sent.outcome) == ("expired", "success" if still_enabled else "unknown_function")
    assert (blocked.request_id, blocked.tool_id) == (frozen_turn.request_id, Tool.objects.get().pk)
    assert (len(endpoint.requests), frozen_turn.steps.first().calls[0]["logId"]) == (still_enabled, str(sent.pk))


def test_a_cancelled_turn_sends_nothing_more_and_the_next_is_told(
    frozen_turn, gate, worker, chat, endpoint, model_server
):
    queued, following = post(chat, "b"), post(chat, "c")
    for turn in (queued, frozen_turn, frozen_turn):
        assert turn_cancel(turn=turn, actor=SYSTEM).error_code == "cancelled"
    assert turn_wait(following, 30).status == "done"
    assert ["withdrawn" in note for note in model_server.requests[-1].notes] == [True, True]
    gate.set()
    worker.drain()
    assert (endpoint.requests, turn_wait(frozen_turn, 0).reply) == ([], "")
    assert turn_cancel(turn=following, actor=SYSTEM).status == "done"


def test_after_a_restore_the_model_is_told_that_open_turns_may_have_acted(frozen_turn, chat, model_server):
    waiting = post(chat)
    call_command("after_restore", stdout=io.StringIO())
    assert [turn_wait(turn, 0).error_code for turn in (frozen_turn, waiting)] == ["restored", "restored"]
    assert ToolCall.objects.get().outcome == "unknown"

    _first, first, _answer, result, _second, second, current = recall(post(chat))
    assert all("do not repeat it" in text for text in (first.text, result.content, second.text))
    assert "do not repeat it" not in current.text


def test_only_the_worker_that_holds_a_turn_keeps_it_alive(transactional_db, chat):
    turn = post(chat)
    with leases.leased(turn.pk, turn_state.claim(turn.pk)):
        let_time_pass()
        leases.renew_leases()
        sweep()
        assert turn_wait(turn, 0).status == "running"
        Turn.objects.update(claim_id=uuid4())
        let_time_pass()
        leases.renew_leases()
        sweep()
    assert (turn_wait(turn, 0).status, turn_wait(turn, 0).resumes) == ("queued", 1)


@pytest.mark.needs_postgresql
@pytest.mark.parametrize("job", [leases.renew_leases, sweep])
def test_a_locked_turn_holds_up_neither_other_leases_nor_the_sweep(transactional_db, chat, agent, job):
    held, free = post(chat), post(start_chat(agent))
    with leases.leased(held.pk, turn_state.claim(held.pk)), leases.leased(free.pk, turn_state.claim(free.pk)):
        let_time_pass()
        with ThreadPoolExecutor(1) as pool, transaction.atomic():
            locked(held)
            pool.submit(lambda: (job(), connection.close())).result(timeout=20)
            assert list(Turn.objects.filter(recover_at__gt=timezone.now())) == [free]


def test_leases_go_on_being_renewed_after_an_unexpected_error(transactional_db, chat, settings, monkeypatch):
    settings.TURN_LEASE_SECONDS, rounds = 2, []
    monkeypatch.setattr(leases, "renew_leases", lambda: rounds.append(None) or 1 / 0)
    with leases.leased(uuid4(), uuid4()):
        wait_until(lambda: len(rounds) >= 2)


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
