"""Hundreds of conversations waiting on a slow endpoint, in one worker."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import psycopg

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure
from benchmarks.machine import megabytes
from benchmarks.product import WORKER_NAME, Product
from tests.faults.deployment import frozen

_SENDERS = 8
_GIVE_UP_SECONDS = 120
_PROGRESS = """
SELECT (SELECT count(*) FROM pg_stat_activity WHERE application_name = %s), count(finished_at) FROM conversations_turn
"""


def crowd(bench: Bench) -> Iterator[Figure]:
    yield _crowd(bench, queued_first=True)
    yield _crowd(bench, queued_first=False)


def _crowd(bench: Bench, *, queued_first: bool) -> Figure:
    """Unless they are queued first, accepting the messages competes with the worker for this machine's cores."""
    count = bench.size(500, 100)
    product = Product(bench, tool_url=bench.slow_url)
    worker = product.add_worker()
    # A worker's first turn imports the model's SDK.
    product.ask(product.start_conversation(), 1)
    bench.shop_counts()
    numbers = {product.start_conversation(): job.new_number() for _ in range(count)}

    def send(conversation_id: str) -> str:
        text = job.question(numbers[conversation_id])
        return product.post(f"conversations/{conversation_id}/messages/", {"text": text})["id"]

    with ThreadPoolExecutor(_SENDERS) as senders:
        if queued_first:
            with frozen(worker):
                turn_ids: Iterable[str] = list(senders.map(send, numbers))
        else:
            turn_ids = senders.map(send, numbers)
        started = time.monotonic()
        connections = _most_connections(product, until_ended=count + 1)
        seconds = time.monotonic() - started
    replies = [product.http.get(f"/api/v1/turns/{turn_id}/").json()["reply"] for turn_id in turn_ids]
    failed = sum(
        reply != job.expected_reply(number, 1) for reply, number in zip(replies, numbers.values(), strict=True)
    )
    shop, peak = bench.shop_counts(), megabytes(worker.pid, "VmHWM")
    if not failed:
        job.check(shop["calls"], count)

    arrival = "queued at once" if queued_first else "posted while the worker runs"
    return Figure(
        f"{count} conversations {arrival}, endpoint sleeping {job.SLOW_SECONDS} s",
        f"{shop['most_in_flight']} in flight, {failed} failed, {connections} connections, {peak:.0f} MB, "
        f"ended in {seconds:.0f} s",
    )


def _most_connections(product: Product, *, until_ended: int) -> int:
    most, ended, deadline = 0, 0, time.monotonic() + _GIVE_UP_SECONDS
    with psycopg.connect(product.database_url, autocommit=True) as database:
        while ended < until_ended and time.monotonic() < deadline:
            time.sleep(0.1)
            [(connections, ended)] = database.execute(_PROGRESS, [WORKER_NAME])
            most = max(most, connections)
    if not most:
        raise job.WrongAnswer("None of the worker's connections was seen.")
    return most
