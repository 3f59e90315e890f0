"""Measure the rows named, or all of them, and print one Markdown table. Needs Linux, PostgreSQL and Redis."""

import argparse
import os
import sys
import time

from benchmarks import figures, machine
from benchmarks.bench import new_bench
from benchmarks.rows import cache, chats, crowd, flood, history, inbox, memory, pages, peers, sheets, webhooks

ROWS = {
    "request": peers.request,
    "turn": peers.turn,
    "run": peers.run,
    "crowd": crowd.crowd,
    "flood": flood.flood,
    "pages": pages.pages,
    "inbox": inbox.inbox,
    "webhooks": webhooks.webhooks,
    "batch": webhooks.batch,
    "chats": chats.chats,
    "history": history.history,
    "memory": memory.memory,
    "cache": cache.cache,
    "sheets": sheets.sheets,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--quick", action="store_true", help="small sizes: shows that it works, not what it costs")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")

    load, measured = os.getloadavg()[0], []
    try:
        for name in options.rows or ROWS:
            print(f"Measuring {name}...", end=" ", file=sys.stderr, flush=True)
            started = time.monotonic()
            with new_bench(quick=options.quick) as bench:
                measured += ROWS[name](bench)
            print(f"{time.monotonic() - started:.0f} s", file=sys.stderr)
    finally:
        # A row that fails does not take the earlier ones' figures with it.
        print(figures.table(measured), machine.describe(load), sep="\n\n")


if __name__ == "__main__":
    main()
