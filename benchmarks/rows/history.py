"""A turn late in a long conversation, beside one in a short conversation."""

import math
from collections.abc import Iterator

import psycopg

from agents.limits import MAX_REMEMBERED_TURNS
from benchmarks.bench import Bench
from benchmarks.figures import Figure, compared
from benchmarks.product import Product, TimedWorker
from benchmarks.timing import Side, alternate

# The customer's, the agent's call and its reply.
_MESSAGES_PER_TURN = 3
# Memory grows for this many turns, and then forgets as many.
_CYCLE = MAX_REMEMBERED_TURNS // 2 + 1
_LATER_TURNS = "SELECT id FROM conversations_turn WHERE conversation_id = %(id)s AND sequence > %(turns)s"
_REWIND = (
    f"DELETE FROM tools_toolcall WHERE conversation_id = %(id)s AND turn_id IN ({_LATER_TURNS})",
    f"DELETE FROM conversations_message WHERE turn_id IN ({_LATER_TURNS})",
    f"DELETE FROM conversations_step WHERE turn_id IN ({_LATER_TURNS})",
    f"DELETE FROM conversations_turn WHERE id IN ({_LATER_TURNS})",
    "UPDATE conversations_conversation SET turn_count = %(turns)s WHERE id = %(id)s",
)


def history(bench: Bench) -> Iterator[Figure]:
    product = Product(bench)
    worker = TimedWorker(bench, product)
    # Both stand at the same point of memory's cycle, so the model is shown as much of each.
    long, short = bench.size(2022, 423), 300
    sides = [_conversation_of(messages, product, worker) for messages in (long, short)]
    long_times, short_times = alternate(*sides, blocks=bench.size(60, 8), size=5)
    yield compared(f"A turn after {long:,} messages", long_times, f"After {short}", short_times)


def _conversation_of(messages: int, product: Product, worker: TimedWorker) -> Side:
    """Grown by real turns, and cut back to that length after each block."""
    conversation_id, turns = product.start_conversation(), math.ceil(messages / _MESSAGES_PER_TURN)

    def ask(sequence: int) -> str:
        return product.ask(conversation_id, sequence if sequence < 2 * _CYCLE else _CYCLE + sequence % _CYCLE)

    def block(count: int) -> list[float]:
        seconds = worker.seconds([ask(turns + later) for later in range(1, count + 1)])
        with psycopg.connect(product.database_url) as database:
            for statement in _REWIND:
                database.execute(statement, {"id": conversation_id, "turns": turns})
        return seconds

    for sequence in range(1, turns + 1):
        ask(sequence)
    return block
