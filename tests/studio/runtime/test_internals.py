"""The undocumented parts of Celery, kombu and Python that the worker leans on."""

import subprocess
import sys
import threading

import pytest
from celery import beat, shared_task
from celery.worker import state
from kombu import Connection

from studio.celery import app
from studio.runtime import internals
from studio.runtime.worker import Worker


@shared_task(name="tests.do_nothing", queue="background")
def do_nothing():
    pass


def test_a_message_is_counted_wakes_the_broker_and_is_delivered():
    received = []
    with Connection(transport=internals.Transport) as connection, connection.SimpleQueue("pruebas") as queue:
        internals._activity.clear()
        queue.put("hola")
        assert (internals._activity.is_set(), internals.tasks_in_memory("pruebas")) == (True, 1)

        queue.consumer.register_callback(lambda body, message: received.append(message))
        queue.consumer.consume()
        connection.drain_events(timeout=1)
        assert ([message.payload for message in received], internals.tasks_in_memory("pruebas")) == (["hola"], 0)

        received[0].ack()
        assert internals._activity.is_set()
        with pytest.raises(TimeoutError):
            connection.drain_events(timeout=0.01)


def test_a_worker_in_a_thread_stops_when_told_to(transactional_db):
    assert state.should_stop is None
    worker = Worker()
    worker.start()
    assert worker.ready.wait(30)

    stopping = threading.Thread(target=worker.stop, daemon=True)
    stopping.start()
    stopping.join(30)

    assert not worker.is_alive()


def test_beat_queues_a_due_job_without_a_connection_of_its_own(monkeypatch):
    assert {"producer", "connection", "apply_entry"} <= vars(beat.Scheduler).keys()
    monkeypatch.setattr(beat.Scheduler, "connection", property(lambda self: pytest.fail("Beat connected by itself.")))
    scheduler = internals.Beat(app, lazy=True)
    scheduler.update_from_dict({"job": {"task": do_nothing.name, "schedule": 0}})

    scheduler.tick()

    assert internals.tasks_in_memory("background") == 1


def test_thread_pools_still_take_work_just_before_exit():
    script = """
from concurrent.futures import ThreadPoolExecutor
from studio.runtime.internals import run_before_exit
run_before_exit(lambda: ThreadPoolExecutor().submit(print, "done").result())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "done\n"
