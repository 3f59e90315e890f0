"""One worker's memory after many turns, and what those turns cost."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure
from benchmarks.machine import cpu_seconds, megabytes
from benchmarks.product import Product

_CUSTOMERS = 4
_TURNS_PER_CONVERSATION = 10


def memory(bench: Bench) -> Iterator[Figure]:
    early = bench.size(600, 80)
    late = 10 * early
    product = Product(bench)
    worker = product.add_worker()
    pids = (worker.pid, product.stack.server.pid)

    _chat(product, early)
    before, cpu_before, started = megabytes(worker.pid, "VmRSS"), list(map(cpu_seconds, pids)), time.monotonic()
    _chat(product, late - early)
    after, rate = megabytes(worker.pid, "VmRSS"), (late - early) / (time.monotonic() - started)
    in_worker, in_web = (
        (cpu_seconds(pid) - used) * 1000 / (late - early) for pid, used in zip(pids, cpu_before, strict=True)
    )
    job.check(bench.shop_counts()["calls"], late)

    yield Figure(
        f"Worker memory after {late:,} turns",
        f"{after:.0f} MB",
        f"After {early:,}",
        f"{before:.0f} MB",
        f"{after / before:.2f}",
    )
    yield Figure(
        f"Those turns, {_CUSTOMERS} at a time",
        f"{rate:.0f} a second; CPU for each: {in_worker:.0f} ms in the worker, {in_web:.0f} ms in the web process",
    )


def _chat(product: Product, turns: int) -> None:
    def converse(_number: int) -> None:
        conversation_id = product.start_conversation()
        for shown in range(1, _TURNS_PER_CONVERSATION + 1):
            product.ask(conversation_id, shown)

    with ThreadPoolExecutor(_CUSTOMERS) as customers:
        list(customers.map(converse, range(turns // _TURNS_PER_CONVERSATION)))
