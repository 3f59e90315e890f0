"""An endpoint that drops its connections, or hangs under a flood."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.clinic import Clinic, new_reference
from tests.faults.deployment import CONCURRENCY
from tests.support.processes import wait_until

pytestmark = pytest.mark.stack

# Twice what both workers have threads for.
FLOOD = 4 * CONCURRENCY


@pytest.fixture(scope="module")
def neighbour(_shared):
    _shared.repair()
    return Clinic(_shared.stack, _shared.outside, email="vecina@example.com")


def test_a_keep_alive_connection_closed_while_idle_fails_no_call(clinic, outside):
    # Runs, since a POST reuses only a connection that is under a second old, and a turn can take longer.
    def post_until_a_connection_is_reused():
        for _ in range(100):
            before = outside.endpoint.connections
            assert clinic.run(new_reference())["outcome"] == "success"
            if outside.endpoint.connections == before:
                return
        pytest.fail("No connection was kept alive")

    for _ in range(3):
        post_until_a_connection_is_reused()
        outside.endpoint.drop_connections()
        outside.endpoint.wait_for_open_connections(0)
    assert clinic.ending(clinic.book()) == "done"
    clinic.check_promises()


def check_neighbour_is_served(neighbour, holds):
    wait_until(lambda: sum(hold.reached.is_set() for hold in holds) >= CONCURRENCY)
    assert [neighbour.ending(neighbour.book()) for _ in range(4)] == ["done"] * 4
    neighbour.check_promises()
    assert sum(hold.reached.is_set() for hold in holds) < 2 * CONCURRENCY


def test_a_flood_of_turns_to_a_hanging_endpoint_leaves_room_for_another_workspace(clinic, neighbour, outside):
    holds = [outside.hold("endpoint") for _ in range(FLOOD)]
    flood = [clinic.book(hold.reference) for hold in holds]
    check_neighbour_is_served(neighbour, holds)
    assert {clinic.turn(booking)["status"] for booking in flood} == {"running", "queued"}
    outside.release_all()
    assert {clinic.ending(booking) for booking in flood} == {"done"}
    clinic.check_promises()


def test_a_flood_of_runs_to_a_hanging_endpoint_leaves_room_for_another_workspace(clinic, neighbour, outside):
    holds = [outside.hold("endpoint") for _ in range(FLOOD)]
    with ThreadPoolExecutor(FLOOD) as pool:
        runs = [pool.submit(clinic.run, hold.reference) for hold in holds]
        try:
            check_neighbour_is_served(neighbour, holds)
            assert not any(run.done() for run in runs)
        finally:
            outside.release_all()
    assert {run.result()["outcome"] for run in runs} == {"success"}
    assert {outside.posts()[hold.reference] for hold in holds} == {1}
