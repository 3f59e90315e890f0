"""How long one workspace's turns wait to start while another floods an endpoint that hangs."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import psycopg

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure, percentile
from tests.faults.clinic import Clinic
from tests.faults.deployment import outside_world
from tests.support.stack import Stack

_ARRIVALS_A_SECOND = 20
_WARM_UP_SECONDS = 5
_WAITS = "SELECT started_at - created_at FROM conversations_turn WHERE id = ANY(%s::uuid[])"


def flood(bench: Bench) -> Iterator[Figure]:
    yield from _flood_of(bench, "turns", Clinic.book)
    yield from _flood_of(bench, "runs", Clinic.run)


def _flood_of(bench: Bench, kind: str, send: Callable[[Clinic, str], object]) -> Iterator[Figure]:
    concurrency = bench.size(100, 20)
    # Three times what both workers have threads for.
    size = 6 * concurrency
    seconds = size / _ARRIVALS_A_SECOND
    with (
        ThreadPoolExecutor(size + 1) as pool,
        outside_world() as (outside, env),
        Stack(workers=2, worker_args=("--concurrency", concurrency), durable=True, env=env) as stack,
    ):
        flooder, neighbour = Clinic(stack, outside), Clinic(stack, outside, email="vecina@example.com")
        _p95_wait(stack, neighbour, _WARM_UP_SECONDS)
        idle = _p95_wait(stack, neighbour, seconds)
        holds = [outside.hold("endpoint") for _ in range(size)]

        def arrive() -> None:
            for hold in holds:
                pool.submit(send, flooder, hold.reference)
                time.sleep(1 / _ARRIVALS_A_SECOND)

        arrivals = pool.submit(arrive)
        waits = {"arrive": _p95_wait(stack, neighbour, seconds)}
        arrivals.result()
        waits["hang"] = _p95_wait(stack, neighbour, seconds)
        if sum(hold.reached.is_set() for hold in holds) < concurrency:
            raise job.WrongAnswer("The flood did not fill the workers.")

    for phase, wait in waits.items():
        yield Figure(
            f"A turn's wait to start while another workspace's {size} {kind} {phase}",
            f"p95 {wait * 1000:.1f} ms",
            "Idle workers",
            f"p95 {idle * 1000:.1f} ms",
            f"{wait / idle:.2f}",
        )


def _p95_wait(stack: Stack, clinic: Clinic, seconds: float) -> float:
    """From a message being stored to a worker claiming its turn, one turn after another for that long."""
    turn_ids, deadline = [], time.monotonic() + seconds
    while time.monotonic() < deadline:
        turn = clinic.turn(clinic.book(), wait=60)
        job.check(turn["status"], "done")
        turn_ids.append(turn["id"])
    with psycopg.connect(stack.env["DATABASE_URL"]) as database:
        return percentile([wait.total_seconds() for (wait,) in database.execute(_WAITS, [turn_ids])], 95)
