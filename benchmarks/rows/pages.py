"""The pages that read the call log, on two installations whose logs differ tenfold."""

from collections.abc import Iterator
from functools import partial

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure, compared
from benchmarks.product import Product
from benchmarks.timing import alternate, timed
from tests.support.stack import ROOT

_PAGES = {
    "Call log": "/w/{workspace}/llamadas/registro/",
    "Call log, timeouts only": "/w/{workspace}/llamadas/registro/?resultado=timeout",
    "Overview of 30 days": "/w/{workspace}/llamadas/?periodo=30d",
    "Admin list": "/admin/tools/toolcall/",
}


def pages(bench: Bench) -> Iterator[Figure]:
    few = bench.size(100_000, 5000)
    large, small = _with_calls(bench, 10 * few), _with_calls(bench, few)
    for name, path in _PAGES.items():
        sides = (partial(_load, product, path) for product in (large, small))
        large_times, small_times = alternate(*sides, blocks=bench.size(20, 4), size=5, warm_up=1)
        yield compared(f"{name}, {10 * few:,} calls", large_times, f"{few:,} calls", small_times)


def _with_calls(bench: Bench, count: int) -> Product:
    product = Product(bench)
    code = f"from benchmarks.call_rows import fill_and_sign_in; print(fill_and_sign_in({count}))"
    session = product.stack.manage("shell", "--no-imports", "--command", code, env={"PYTHONPATH": str(ROOT)})
    product.http.headers["Cookie"] = session.stdout.strip()
    return product


def _load(product: Product, path: str, count: int) -> list[float]:
    loads = [timed(product.http.get, path.format(workspace=product.account.workspace_id)) for _ in range(count)]
    for _seconds, page in loads:
        job.check((page.status_code, "herramienta_0" in page.text), (200, True))
    return [seconds for seconds, _page in loads]
