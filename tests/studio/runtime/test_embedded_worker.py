import threading

import pytest
from celery import shared_task
from django_scopes import ScopeError

from studio.celery import app
from workspaces.models import Membership, User

ran = []


@shared_task(name="tests.count_users", queue="chat")
def count_users(again=0):
    ran.append((threading.current_thread(), User.objects.count()))
    if again:
        count_users.delay(again - 1)


@shared_task(name="tests.forget_scope", queue="background")
def forget_scope():
    Membership.objects.count()


@pytest.fixture(autouse=True)
def _forget_runs():
    ran.clear()


def test_tasks_and_their_followers_run_on_other_threads(owner, worker):
    count_users.delay(again=2)
    worker.drain()
    assert [count for _, count in ran] == [1, 1, 1]
    assert threading.current_thread() not in [thread for thread, _ in ran]


def test_a_task_inherits_no_scope(workspace, worker):
    forget_scope.delay()
    worker.drain()
    assert isinstance(worker.failures.pop(), ScopeError)


def test_a_countdown_is_honoured(worker):
    count_users.apply_async(countdown=0.05)
    worker.drain(delayed=True)
    assert len(ran) == 1


def test_an_expired_task_does_not_run(worker):
    count_users.apply_async(expires=-1)
    worker.drain()
    assert not ran


def test_a_backlog_past_the_prefetch_limit_is_finished(transactional_db, settings, request):
    settings.WORKER_CONCURRENCY = 1
    worker = request.getfixturevalue("worker")
    for _ in range(50):
        count_users.delay()
    worker.drain()
    assert len(ran) == 50
    assert len({thread for thread, _ in ran}) == 1


def test_no_task_is_delivered_again_because_its_worker_died():
    """The sweep decides what may be repeated, since the broker cannot tell whether a write has left."""
    app.loader.import_default_modules()
    assert "run_turn" in " ".join(app.tasks)
    assert [name for name, task in app.tasks.items() if task.acks_late] == []
