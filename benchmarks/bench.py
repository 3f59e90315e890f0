"""What every row is given: the shop, the model, and a way to start other processes beside them."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import trustme

from benchmarks.peer_environment import NO_TELEMETRY
from benchmarks.timing import Side
from tests.support.environment import clean_environment
from tests.support.processes import Process, free_port
from tests.support.stack import ROOT


class Bench(ExitStack):
    """Whatever it starts ends with it."""

    def __init__(self, *, quick: bool) -> None:
        super().__init__()
        self.quick = quick
        self._env = clean_environment() | NO_TELEMETRY

    def start_far_side(self) -> None:
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="puente-benchmark-")))
        authority, pem_file, self.ca_file = trustme.CA(), self.folder / "shop.pem", str(self.folder / "ca.pem")
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem_file)
        shop_port, model_port = free_port(), free_port()
        self.shop = f"localhost:{shop_port}"
        self.shop_url, self.slow_url = f"https://{self.shop}/pedidos", f"https://{self.shop}/lento"
        self.model_url = f"http://127.0.0.1:{model_port}"
        self.start("benchmarks.far_side", pem_file, shop_port, model_port, ready="Listening")

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def shop_counts(self) -> Counter[str]:
        """`calls`, `connections` and `most_in_flight` since the last time of asking."""
        return Counter(httpx2.get(f"{self.model_url}/counts", trust_env=False).json())

    def start(
        self, module: str, *args: object, ready: str, python: Path | None = None, env: dict[str, str] | None = None
    ) -> Process:
        command = [python or sys.executable, "-m", module, *args]
        process = Process(command, self.folder / f"{module}.log", ready=ready, env=env or self._env, cwd=ROOT)
        self.callback(process.kill)
        return process.start()

    def side(self, module: str, *args: str, python: Path | None = None) -> Side:
        """A side that times itself in a process of its own, through `timing.serve`."""
        command = [python or sys.executable, "-m", module, *args]
        process = self.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=self._env, cwd=ROOT)
        )
        self.callback(process.kill)

        def run(count: int) -> list[float]:
            assert process.stdin and process.stdout
            print(count, file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise ChildProcessError(f"{module} stopped; its error is above.")
            return json.loads(line)

        return run


@contextmanager
def new_bench(*, quick: bool) -> Iterator[Bench]:
    with Bench(quick=quick) as bench:
        bench.start_far_side()
        yield bench
