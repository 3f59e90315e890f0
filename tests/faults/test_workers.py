"""A worker that is killed, told to stop, or frozen."""

import signal

import pytest

from tests.faults.clinic import Clinic
from tests.faults.deployment import CONCURRENCY, SHORT_LEASE, frozen, outside_world
from tests.support.processes import wait_until
from tests.support.stack import Stack

pytestmark = pytest.mark.stack


def book_on_one_worker(deployment):
    """A worker, a booking of its that waits for the model, and another that waits for the endpoint."""
    thinking = deployment.clinic.book_until("model")
    worker = deployment.worker_of(thinking)
    for _ in range(50):
        posting = deployment.clinic.book_until("endpoint")
        if deployment.worker_of(posting) is worker:
            return worker, thinking, posting
        deployment.outside.release("endpoint", posting.reference)
    pytest.fail("One worker takes every turn")


def test_kill_9_during_a_model_call_and_a_post(deployment, clinic, outside):
    worker, thinking, posting = book_on_one_worker(deployment)
    behind = clinic.book(conversation_id=posting.conversation_id)
    worker.kill()
    outside.release_all()

    assert [clinic.ending(booking) for booking in (thinking, posting, behind)] == ["done"] * 3
    assert (clinic.outcomes(thinking), clinic.outcomes(posting)) == (["success"], ["unknown"])
    clinic.check_promises()
    assert (outside.posts()[thinking.reference], outside.posts()[posting.reference]) == (1, 1)


def test_a_worker_given_up_for_lost_sends_and_answers_nothing_when_it_wakes(deployment, clinic, outside):
    worker, thinking, posting = book_on_one_worker(deployment)
    with frozen(worker):
        outside.release_all()
        assert [clinic.ending(thinking), clinic.ending(posting)] == ["done"] * 2
    for booking in (thinking, posting):
        worker.wait_for_log(f"Turn {booking.turn_id} was ended")

    assert (outside.posts()[thinking.reference], clinic.outcomes(thinking)) == (1, ["success"])
    assert (outside.posts()[posting.reference], clinic.outcomes(posting)) == (1, ["success"])
    clinic.check_promises()


def test_sigterm_finishes_running_turns_and_loses_none_that_waited(deployment, clinic, outside):
    # More than both workers have threads for.
    places = ["model", "endpoint"] * (CONCURRENCY + 2)
    holds = [outside.hold(place) for place in places]
    bookings = [clinic.book(hold.reference) for hold in holds]
    wait_until(lambda: sum(hold.reached.is_set() for hold in holds) >= CONCURRENCY)
    last = next(booking for booking, hold in zip(bookings, holds, strict=True) if hold.reached.is_set())
    worker = deployment.worker_of(last)
    worker.send_signal(signal.SIGTERM)
    worker.wait_for_log("Stopping")
    assert "queued" in {clinic.turn(booking)["status"] for booking in bookings}

    # What the worker had taken and not started does not wait for its slowest turn.
    for hold in holds:
        if hold.reference != last.reference:
            hold.released.set()
    assert {clinic.ending(booking) for booking in bookings if booking is not last} == {"done"}
    assert worker.running
    outside.release_all()
    assert worker.wait() == 0
    assert {clinic.ending(booking) for booking in bookings} == {"done"}
    clinic.check_promises()


def test_turns_that_a_killed_worker_had_taken_from_redis_are_not_lost(deployment, clinic, outside):
    # A frozen worker's open request to Redis is still answered, so it takes a message that it never starts.
    worker = deployment.workers[0]
    with frozen(*deployment.workers):
        bookings = [clinic.book() for _ in range(4)]
        worker.kill()
    assert {clinic.ending(booking) for booking in bookings} == {"done"}
    clinic.check_promises()


def test_the_embedded_server_killed_with_turns_queued():
    one_at_a_time = SHORT_LEASE | {"STUDIO_WORKER_CONCURRENCY": "1"}
    with outside_world() as (outside, env), Stack(embedded=True, env=env | one_at_a_time) as stack:
        clinic = Clinic(stack, outside)
        posting = clinic.book_until("endpoint")
        queued = [clinic.book(), clinic.book(), clinic.book(conversation_id=posting.conversation_id)]
        assert {clinic.turn(booking)["status"] for booking in queued} == {"queued"}
        stack.server.kill()
        stack.server.start()

        assert {clinic.ending(booking) for booking in queued} == {"done"}
        assert (clinic.ending(posting), clinic.outcomes(posting)) == ("done", ["unknown"])
        clinic.check_promises()
