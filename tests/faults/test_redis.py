"""Redis emptied, down or frozen."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.clinic import new_reference
from tests.faults.deployment import frozen
from tests.support.processes import wait_until

pytestmark = pytest.mark.stack


def test_redis_restarted_empty_with_work_running_queued_and_posted_meanwhile(deployment, clinic, outside):
    running = [clinic.book_until("model"), clinic.book_until("endpoint")]
    references = [new_reference() for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        with frozen(*deployment.workers):
            queued = [clinic.book() for _ in range(4)]
            runs = [pool.submit(clinic.run, reference) for reference in references]
            wait_until(lambda: len(clinic.ok("GET", "tool-calls/?outcome=queued")["results"]) == 3)
            deployment.redis.kill()
        meanwhile = [clinic.book(), clinic.book(conversation_id=running[0].conversation_id)]
        outside.release_all()
        assert {clinic.ending(booking) for booking in running} == {"done"}
        deployment.redis.start()

        assert {clinic.ending(booking) for booking in queued + meanwhile} == {"done"}
        assert [run.result()["outcome"] for run in runs] == ["success"] * 3
    assert [outside.posts()[reference] for reference in references] == [1] * 3
    clinic.check_promises()


def test_a_lost_turn_is_taken_back_while_redis_is_down(deployment, clinic):
    posting = clinic.book_until("endpoint")
    deployment.redis.kill()
    deployment.worker_of(posting).kill()
    wait_until(lambda: clinic.turn(posting)["status"] == "queued", timeout=60)
    deployment.redis.start()
    clinic.check_promises()
    assert clinic.outcomes(posting) == ["unknown"]


def test_only_the_first_message_waits_for_a_frozen_redis(deployment, clinic):
    waits_before = deployment.server.log.count("The broker does not answer")
    with frozen(deployment.redis):
        bookings = [clinic.book() for _ in range(5)]
    assert deployment.server.log.count("The broker does not answer") == waits_before + 1
    assert {clinic.ending(booking) for booking in bookings} == {"done"}
    clinic.check_promises()
