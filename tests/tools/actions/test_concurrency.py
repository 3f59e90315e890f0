from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection, transaction
from django.utils import timezone

from tests.support.builders import make_contact
from tests.support.processes import wait_until
from tests.tools.actions.helpers import set_properties, update
from tools.actions import outbox
from tools.actions.models import Delivery
from tools.actions.outbox import delete_deliveries_before
from tools.actions.services import action_delete
from tools.actions.tasks import cancel_rest, deliver
from workspaces.contacts.services import contact_delete
from workspaces.scoping import in_workspace, locked

ROUNDS = 20


def test_contacts_and_actions_can_be_deleted_while_deliveries_go_out(workspace, make_action, worker, endpoint, actor):
    """Row locks are PostgreSQL's: that is where a wrong order would deadlock."""
    make_action()

    def churn_contact():
        contact = set_properties(make_contact(workspace, properties={"etapa": "nuevo"}), etapa="cliente")
        contact_delete(contact=contact, actor=actor)

    def churn_action():
        action_delete(action=make_action(), actor=actor)

    def repeat(step):
        try:
            with in_workspace(workspace.pk):
                for _ in range(ROUNDS):
                    step()
        finally:
            connection.close()

    steps = [churn_contact, churn_contact, churn_action, lambda: delete_deliveries_before(timezone.now())]
    with ThreadPoolExecutor(len(steps)) as pool:
        list(pool.map(repeat, steps))
    worker.drain()

    assert not Delivery.objects.exists()
    assert len({request.headers["webhook-id"] for request in endpoint.requests}) == len(endpoint.requests)


def elsewhere(workspace, step):
    try:
        with in_workspace(workspace.pk):
            return step()
    finally:
        connection.close()


@pytest.mark.needs_postgresql
@pytest.mark.django_db(transaction=True)
def test_a_contact_is_saved_and_deleted_while_the_outbox_holds_the_action(workspace, make_action, actor):
    action = make_action()

    def write():
        contact_delete(contact=make_contact(workspace, properties={"etapa": "nuevo"}), actor=actor)
        make_contact(workspace, properties={"etapa": "cliente"})

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        outbox.claim_next(action.pk)
        pool.submit(elsewhere, workspace, write).result(timeout=30)

    assert Delivery.objects.count() == 1


@pytest.mark.needs_postgresql
@pytest.mark.django_db(transaction=True)
def test_only_one_task_of_a_process_waits_for_an_action(workspace, make_action, endpoint):
    action = make_action()
    make_contact(workspace, properties={"etapa": "nuevo"})
    task = partial(deliver, str(workspace.pk), str(action.pk))

    with ThreadPoolExecutor(4) as pool, transaction.atomic():
        locked(action)
        tasks = [pool.submit(elsewhere, workspace, task) for _ in range(4)]
        wait_until(lambda: sum(each.done() for each in tasks) == 3)

    assert [each.result() for each in tasks] == [None] * 4
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("then", ["the worker", "the sweep", "switching it on"])
def test_a_backlog_is_cancelled_a_batch_at_a_time_and_never_sent(workspace, make_action, monkeypatch, then):
    monkeypatch.setattr(outbox, "_BATCH", 2)
    action = make_action()
    for _ in range(5):
        make_contact(workspace, properties={"etapa": "nuevo"})
    cancelled = Delivery.objects.filter(status="cancelled")

    update(action, enabled=False)
    assert cancelled.count() == 2
    if then == "the worker":
        cancel_rest(str(workspace.pk), str(action.pk))
    elif then == "the sweep":
        assert [outbox.claim_next(action.pk) for _ in range(2)] == [None, None]
    else:
        update(action, enabled=True)

    assert cancelled.count() == 5
