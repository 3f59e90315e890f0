"""`worker` and `scheduler`, as real processes on PostgreSQL and Redis."""

import signal

import psycopg
import pytest

from tests.studio.runtime.probe.watching import ENV, marks, queue, release_and_wait, wait_for_marks
from tests.support.stack import Stack

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def _shared():
    with Stack(workers=0, env=ENV | {"STUDIO_DATABASE_POOL_SIZE": "2"}) as stack:
        yield stack


@pytest.fixture
def stack(_shared):
    yield _shared
    print(_shared.logs)
    while _shared.workers:
        _shared.workers.pop().kill()
    _shared.redis.restart()
    for name in ("tick", "query", "holding", "held", "release"):
        (_shared.folder / "data" / name).unlink(missing_ok=True)


def sessions_opened(stack):
    with psycopg.connect(stack.postgresql.url()) as connection:
        query = "SELECT array_agg(pid ORDER BY pid) FROM pg_stat_activity WHERE starts_with(datname, 'puente_')"
        return set(connection.execute(query).fetchone()[0])


def test_many_threads_share_a_small_pool_that_stays_open(stack):
    worker = stack.add_worker("--concurrency", "30")
    queue(stack, "query", times=100)
    assert set(wait_for_marks(stack, "query", 100)) == {(worker.pid, 30)}
    sessions = sessions_opened(stack)
    queue(stack, "query", times=100)
    wait_for_marks(stack, "query", 200)
    assert sessions <= sessions_opened(stack)
    assert wait_for_marks(stack, "tick")[0][0] == worker.pid
    assert worker.log == "Worker ready: up to 30 tasks at once from chat, background\n"


def test_sigterm_lets_running_tasks_finish_once(stack):
    worker = stack.add_worker()
    queue(stack, "hold")
    wait_for_marks(stack, "holding")
    worker.send_signal(signal.SIGTERM)
    worker.wait_for_log("Stopping")
    assert release_and_wait(stack, worker) == 0
    assert "Traceback" not in worker.log

    worker.start()
    queue(stack, "query")
    wait_for_marks(stack, "query")
    assert len(marks(stack, "holding")) == len(marks(stack, "held")) == 1


def test_queues_and_the_scheduler_can_have_their_own_processes(stack):
    chat = stack.add_worker("--queues", "chat", "--no-scheduler")
    background = stack.add_worker("--queues", "background", "--no-scheduler")
    queue(stack, "query", times=10)
    assert {pid for pid, _ in wait_for_marks(stack, "query", 10)} == {chat.pid}
    assert not marks(stack, "tick")

    scheduler = stack.launch("scheduler", ready="Scheduler ready")
    assert {pid for pid, _ in wait_for_marks(stack, "tick", 4)} == {background.pid}
    assert scheduler.stop() == 0


def test_work_goes_on_after_redis_and_postgresql_restart(stack):
    stack.add_worker()
    queue(stack, "query")
    wait_for_marks(stack, "query")
    stack.redis.kill()
    assert queue(stack, "query") == 503

    stack.postgresql.restart()
    ticks = len(marks(stack, "tick"))
    stack.redis.start()
    assert queue(stack, "query") == 200
    wait_for_marks(stack, "query", 2)
    wait_for_marks(stack, "tick", ticks + 2)


def test_publishing_gives_up_on_a_frozen_redis(stack):
    assert queue(stack, "query") == 200
    stack.redis.send_signal(signal.SIGSTOP)
    try:
        assert queue(stack, "query") == 503
    finally:
        stack.redis.send_signal(signal.SIGCONT)


def test_a_worker_can_be_stopped_while_it_waits_for_redis(stack):
    stack.redis.stop()
    worker = stack.launch("worker", ready="Cannot connect").wait_until_ready()
    assert worker.stop() == 0
    assert "Worker ready" not in worker.log


@pytest.mark.parametrize("args", [("--concurrency", "0"), ("--queues", "chta")])
def test_bad_options_are_refused(stack, args):
    done = stack.manage("worker", *args, check=False)
    assert done.returncode == 2
    assert f"argument {args[0]}" in done.stderr
