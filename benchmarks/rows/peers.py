"""The same job done by us and by an alternative, in alternating blocks."""

import json
from collections.abc import Iterator

import psycopg

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure, compared, times
from benchmarks.peer_environment import peer_python
from benchmarks.product import Product, TimedWorker
from benchmarks.timing import Side, alternate, fetching, timed
from tests.support.processes import free_port

TURNS_PER_CONVERSATION = 10
_WARM_UP_BLOCKS = 3


def request(bench: Bench) -> Iterator[Figure]:
    ours = bench.side("benchmarks.guarded_client", bench.shop_url, bench.ca_file)
    peer = bench.side("benchmarks.peers.requests_session", bench.shop_url, bench.ca_file, python=peer_python())
    our_times, peer_times = _race(bench, ours, peer, blocks=bench.size(100, 10), size=100)
    yield compared("One guarded HTTPS request", our_times, "Pooled `requests.Session`", peer_times)


def turn(bench: Bench) -> Iterator[Figure]:
    product = Product(bench)
    worker = TimedWorker(bench, product)
    round_trips: list[float] = []

    def ours(turns: int) -> list[float]:
        conversation_id = product.start_conversation()
        asked = [timed(product.ask, conversation_id, shown) for shown in range(1, turns + 1)]
        round_trips.extend(seconds for seconds, _turn_id in asked)
        return worker.seconds([turn_id for _seconds, turn_id in asked])

    arguments = (bench.shop_url, bench.ca_file, bench.model_url, product.stack.postgresql.create_database())
    peer = bench.side("benchmarks.peers.langchain_agent", *arguments, python=peer_python())
    our_times, peer_times = _race(bench, ours, peer, blocks=bench.size(60, 8), size=TURNS_PER_CONVERSATION)
    job.check(_logged_calls(product), len(round_trips))
    yield compared("A turn with one call, in the worker", our_times, "LangChain's agent", peer_times)
    yield Figure("The same turn, client to client", times(round_trips[-len(our_times) :]))


def run(bench: Bench) -> Iterator[Figure]:
    product = Product(bench)
    product.add_worker()

    def fetch(number: str) -> object:
        return json.loads(product.post(f"tools/{product.tool_id}/run/", {"arguments": {"numero": number}})["result"])

    port, python = free_port(), peer_python()
    server = ("benchmarks.peers.fastmcp_server", bench.shop_url, bench.ca_file, port)
    bench.start(*server, ready="Uvicorn running", python=python)
    peer = bench.side("benchmarks.peers.fastmcp_client", f"http://127.0.0.1:{port}/mcp", python=python)
    blocks, size = bench.size(60, 8), 25
    our_times, peer_times = _race(bench, fetching(fetch), peer, blocks=blocks, size=size)
    job.check(_logged_calls(product), (blocks + _WARM_UP_BLOCKS) * size)
    yield compared("`run/`, client to client", our_times, "FastMCP's OpenAPI tool", peer_times)


def _race(bench: Bench, ours: Side, peer: Side, *, blocks: int, size: int) -> list[list[float]]:
    """Also checks at the shop that each job was one call, and that neither side dialled more than once a block."""
    samples = alternate(ours, peer, blocks=blocks, size=size, warm_up=_WARM_UP_BLOCKS)
    counts, all_blocks = bench.shop_counts(), 2 * (blocks + _WARM_UP_BLOCKS)
    job.check(counts["calls"], all_blocks * size)
    if counts["connections"] > all_blocks:
        raise job.WrongAnswer(f"{counts['connections']} connections: a side does not keep its own alive.")
    return samples


def _logged_calls(product: Product) -> int:
    with psycopg.connect(product.database_url) as database:
        [(count,)] = database.execute("SELECT count(*) FROM tools_toolcall WHERE outcome = 'success'")
    return count
