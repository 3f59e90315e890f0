"""A run's life on the queue, and what is deleted with what."""

import threading
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from agents.checks.limits import MAX_OPEN_RUNS, REPLAYS_AT_ONCE
from agents.checks.models import Replay, SavedTest, SavedTestRun
from agents.checks.results import summaries
from agents.checks.services import run_cancel, run_create, run_wait
from agents.checks.tasks import resume_runs
from agents.conversations.models import Conversation, Message, Turn
from agents.conversations.services import conversation_delete
from agents.moving import agent_move
from agents.services import agent_delete, agent_update
from agents.usage.models import DailySpend
from agents.usage.services import budget_set, price_create
from studio.operations.retention import enforce_retention
from tests.agents.checks.helpers import codes, finish, replay, save, talk, work_on
from tests.agents.conversations.helpers import ORDER
from tests.studio.doors.looking import database_rows
from tests.support.builders import make_contact, send_message, start_chat
from tests.support.model_server import say
from workspaces.actors import SYSTEM, Actor, Door
from workspaces.contacts.services import (
    contact_delete,
    contact_merge,
    contact_update,
    property_definition_create,
    property_definition_delete,
)
from workspaces.models import Membership


def start(agent, **options):
    return run_create(agent=agent, actor=SYSTEM, **options)


def lose_worker():
    Replay.objects.update(claim_id=Replay.objects.get().pk, recover_at=timezone.now() - timedelta(seconds=1))
    resume_runs()


def refused(action):
    with pytest.raises(ValidationError) as error:
        action()
    return {field: errors[0].code for field, errors in error.value.error_dict.items()}


def test_a_worker_runs_a_few_replays_at_once_and_keeps_their_leases(worker, chat, model_server, settings):
    send_message(chat)
    save(chat)
    settings.TURN_LEASE_SECONDS = 6
    arrived, release = threading.Semaphore(0), threading.Event()

    def slow(request):
        arrived.release()
        release.wait(30)
        return say("Hola")

    model_server.default = slow
    run = start(chat.agent, repeats=6)
    assert all(arrived.acquire(timeout=30) for _each in range(REPLAYS_AT_ONCE))
    renewed = Replay.objects.filter(recover_at__gt=timezone.now() + timedelta(seconds=settings.TURN_LEASE_SECONDS))
    while renewed.count() < REPLAYS_AT_ONCE:
        assert not run_wait(run, 0.05).has_ended
    assert (len(model_server.requests), SavedTestRun.objects.get().status) == (1 + REPLAYS_AT_ONCE, "running")
    release.set()

    [summary] = summaries([run_wait(run, 30)])
    assert (summary.run.status, summary.scores[0].passes, len(model_server.requests)) == ("done", 6, 7)


def test_another_worker_goes_on_from_the_turn_that_a_lost_one_left(chat, model_server):
    talk(chat, model_server, "Uno")
    talk(chat, model_server, "Dos")
    run = start(save(chat).agent)
    model_server.requests.clear()
    work_on(Replay.objects.get())

    lose_worker()

    assert finish(run).passed
    assert [request.customer_texts[-1] for request in model_server.requests] == ["Uno", "Dos"]


def test_a_replay_that_keeps_losing_its_worker_ends_as_failed(saved):
    run = start(saved.agent)
    for _time in range(3):
        lose_worker()

    summary = finish(run)

    assert (summary.run.status, codes(summary.results[0])) == ("done", ["worker_lost"])


def test_a_task_delivered_twice_or_late_asks_nothing(saved, model_server):
    run = start(saved.agent)
    Replay.objects.update(claim_id=run.pk)
    resume_runs()
    work_on(Replay.objects.get())
    assert Replay.objects.get().claim_id == run.pk

    Replay.objects.update(claim_id=None)
    assert run_cancel(run=run, actor=SYSTEM).status == "cancelled"
    work_on(Replay.objects.get())

    assert len(model_server.requests) == 2
    assert summaries([run])[0].passed is None


def test_erasing_the_contact_in_the_middle_of_a_run_ends_it(saved, worker, chat, model_server):
    # `saved` comes first: it runs a turn in this thread, which a started worker could claim.
    asked, erased = threading.Event(), threading.Event()
    model_server.script(lambda request: asked.set() or (erased.wait(30) and ORDER))
    run = start(saved.agent)
    assert asked.wait(30)

    contact_delete(contact=chat.contact, actor=SYSTEM)
    erased.set()

    assert run_wait(run, 30).status == "done"
    assert (len(model_server.requests), Replay.objects.count()) == (3, 0)


def test_a_run_tries_the_agent_as_it_was_when_it_started(saved, model_server):
    run = start(saved.agent)
    agent_update(agent=saved.agent, changes={"prompt": "Otro"}, actor=SYSTEM)

    finish(run)

    assert (run.is_draft, model_server.requests[-1].system.startswith("Atiendes")) == (False, True)


def test_what_cannot_be_saved_or_run_is_refused(saved, agent, chat, monkeypatch):
    assert refused(lambda: save(start_chat(agent), name=" ")) == {"name": "blank", "conversation_id": "no_turns"}
    bad = {"changes": {"model": "nadie:x"}, "repeats": 11, "test_ids": [agent.pk]}
    assert refused(lambda: start(agent, **bad)) == {
        "model": "invalid",
        "repeats": "out_of_range",
        "test_ids": "not_found",
    }
    assert refused(lambda: start(agent, changes={"model": "own"})) == {"model": "no_model"}
    for _each in range(MAX_OPEN_RUNS):
        start(agent)
    assert refused(lambda: start(agent)) == {"__all__": "too_many"}
    monkeypatch.setattr("agents.checks.services.MAX_TESTS_PER_AGENT", 1)
    assert refused(lambda: save(chat)) == {"__all__": "too_many"}


def test_past_the_budget_no_run_starts_and_one_under_way_asks_no_more(workspace, saved, agent, model_server):
    run = start(agent)
    budget_set(workspace=workspace, monthly_budget=Decimal("0.01"), actor=SYSTEM)
    price_create(workspace=workspace, values={"model": "own:caro", "input": 1000, "output": 1000}, actor=SYSTEM)
    DailySpend.objects.update(model="own:caro", paid_by="workspace", input_tokens=10**6)

    assert codes(finish(run).results[0]) == ["model_error"]
    assert refused(lambda: start(agent)) == {"model": "budget_reached"}
    assert len(model_server.requests) == 2


@pytest.mark.both_databases
def test_only_the_latest_runs_are_kept_and_one_without_tests_proves_nothing(agent, monkeypatch):
    monkeypatch.setattr("agents.checks.services.RUNS_KEPT_PER_AGENT", 2)
    runs = [start(agent) for _each in range(3)]

    assert set(SavedTestRun.objects.all()) == set(runs[1:])
    assert (runs[-1].status, summaries(runs)[-1].passed) == ("done", None)


def test_erasing_a_contact_leaves_nothing_of_theirs_even_after_a_merge(saved, chat, model_server):
    replay(saved, model_server, ORDER, say("Tu pedido 1042 salió."))
    conversation_delete(conversation=chat, actor=SYSTEM)
    kept = contact_merge(contact=make_contact(chat.workspace, last_name="Paz"), duplicate=chat.contact, actor=SYSTEM)
    assert replay(SavedTest.objects.get(contact=kept), model_server, ORDER, say("Salió.")).score.passed

    contact_delete(contact=kept, actor=SYSTEM)

    assert (SavedTest.objects.count(), Replay.objects.count()) == (0, 0)
    assert "pedido 1042" not in str(list(database_rows()))


def test_a_deleted_propertys_value_goes_from_tests_too(workspace, chat, model_server):
    dni = property_definition_create(workspace=workspace, values={"codename": "dni", "label": "DNI"}, actor=SYSTEM)
    contact_update(contact=chat.contact, changes={"properties": {"dni": "30111222"}}, actor=SYSTEM)
    talk(chat, model_server, "Hola")
    assert save(chat).contact_values == {"dni": "30111222", "firstName": "Ana"}

    property_definition_delete(definition=dni, actor=SYSTEM)

    assert SavedTest.objects.get().contact_values == {"firstName": "Ana"}


def test_retention_takes_old_runs_and_leaves_the_test(workspace, saved, model_server):
    replay(saved, model_server)
    long_ago = timezone.now() - timedelta(days=9)
    for model, column in [(Turn, "finished_at"), (SavedTestRun, "finished_at"), (Conversation, "last_message_at")]:
        model.objects.update(**{column: long_ago})
    workspace.retention_days = 7
    workspace.save()

    enforce_retention()

    assert [model.objects.count() for model in (Message, Conversation, SavedTestRun, Replay)] == [0] * 4
    assert replay(SavedTest.objects.get(), model_server, ORDER, say("Salió.")).score.passed


@pytest.mark.parametrize("how", ["moved", "deleted"])
def test_tests_never_leave_with_their_agent(how, saved, agent, owner, other_workspace):
    start(agent)
    Membership.objects.create(workspace=other_workspace, user=owner, role="admin")

    if how == "moved":
        assert agent_move(agent=agent, target=other_workspace, actor=Actor(Door.STUDIO, owner)).tests == 1
    else:
        agent_delete(agent=agent, actor=SYSTEM)

    assert [model._base_manager.count() for model in (SavedTest, SavedTestRun, Replay)] == [0] * 3
