"""Each list of the inbox, on two installations whose numbers of conversations differ tenfold."""

from collections.abc import Iterator
from functools import partial

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure, compared
from benchmarks.product import Product
from benchmarks.timing import alternate, timed
from tests.support.stack import ROOT

_LISTS = {"waiting": "esperan", "mine": "mias", "unread": "sin-leer", "all": "todas"}
_ROWS_SHOWN = 25


def inbox(bench: Bench) -> Iterator[Figure]:
    few = bench.size(10_000, 2000)
    large, small = _with_conversations(bench, 10 * few), _with_conversations(bench, few)
    for name, tray in _LISTS.items():
        sides = (partial(_load, product, tray) for product in (large, small))
        large_times, small_times = alternate(*sides, blocks=bench.size(20, 2), size=5, warm_up=1)
        yield compared(f"Inbox, {name}, {10 * few:,} conversations", large_times, f"{few:,} conversations", small_times)


def _with_conversations(bench: Bench, count: int) -> Product:
    product = Product(bench)
    code = f"from benchmarks.inbox_rows import fill_and_sign_in; print(fill_and_sign_in({count}))"
    session = product.stack.manage("shell", "--no-imports", "--command", code, env={"PYTHONPATH": str(ROOT)})
    product.http.headers["Cookie"] = session.stdout.strip()
    return product


def _load(product: Product, tray: str, count: int) -> list[float]:
    loads = [timed(product.http.get, f"/w/{product.account.workspace_id}/bandeja/?ver={tray}") for _ in range(count)]
    for _seconds, page in loads:
        job.check((page.status_code, page.text.count("¿Dónde está mi pedido?")), (200, _ROWS_SHOWN))
    return [seconds for seconds, _page in loads]
