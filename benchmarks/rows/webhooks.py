"""WhatsApp's webhooks while their turns run and their replies go out: one by one, and a thousand in one."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure, times
from benchmarks.product import Product
from tests.support import meta_server
from tests.support.endpoint import ca_file
from tests.support.processes import wait_until

_A_SECOND = 20
_CUSTOMERS = 100


class _Number:
    """A WhatsApp channel on Meta's stand-in, with a warm worker."""

    def __init__(self, bench: Bench, merge_seconds: int) -> None:
        self.meta = bench.enter_context(meta_server.WhatsAppServer())
        authorities = bench.folder / "authorities.pem"
        authorities.write_text(Path(bench.ca_file).read_text() + Path(ca_file()).read_text())
        reach = {
            "STUDIO_EGRESS_ALLOW": f"{bench.shop},{self.meta.host_port}",
            "STUDIO_EGRESS_CA_FILE": str(authorities),
        }
        self.product = Product(bench, env=self.meta.env() | reach)
        self.product.add_worker()
        values = self.meta.api_values(self.product.agent_id) | {"mergeSeconds": merge_seconds}
        self._path = urlsplit(self.product.post("channels/", values)["webhookUrl"]).path
        self.post([_message(9000 + customer) for customer in range(5)])
        self.wait_for_replies(5)

    def post(self, messages: list[dict[str, Any]]) -> None:
        body, headers = meta_server.signed(meta_server.whatsapp_webhook(*messages))
        job.check(self.product.http.post(self._path, content=body, headers=headers).status_code, 200)

    def wait_for_replies(self, count: int) -> None:
        wait_until(lambda: len(self.meta.sent) >= count, what="the replies", timeout=90)
        job.check((len(self.meta.sent), self.meta.mistakes), (count, []))
        self.meta.sent.clear()


def webhooks(bench: Bench) -> Iterator[Figure]:
    number, count = _Number(bench, merge_seconds=0), bench.size(600, 20)
    messages = [_message(index % _CUSTOMERS) for index in range(count)]
    start = time.perf_counter()

    def deliver(index: int) -> float:
        """Timed from when it was due, so that a slow answer cannot hide the wait of those behind it."""
        due = start + index / _A_SECOND
        time.sleep(max(0, due - time.perf_counter()))
        number.post([messages[index]])
        return time.perf_counter() - due

    with ThreadPoolExecutor(50) as pool:
        seconds = list(pool.map(deliver, range(count)))
    number.wait_for_replies(count)
    yield Figure(f"A WhatsApp webhook, at {_A_SECOND} a second, each starting a turn", times(seconds))


def batch(bench: Bench) -> Iterator[Figure]:
    number, count = _Number(bench, merge_seconds=3), bench.size(1000, 40)
    messages = [_message(index // 4) for index in range(count)]
    stored = "SELECT count(*) FROM conversations_message WHERE external_id = ANY(%s)"
    ids = [message["id"] for message in messages]
    with psycopg.connect(number.product.database_url, autocommit=True) as database:
        start = time.perf_counter()
        number.post(messages)
        answered = time.perf_counter() - start
        wait_until(lambda: database.execute("SELECT 1 FROM channels_batch").rowcount == 0, what="the batch", timeout=90)
        taken_in = time.perf_counter() - start
        job.check(database.execute(stored, [ids]).fetchone(), (count,))
    yield Figure(f"A webhook of {count:,} messages: stored whole and answered", f"{answered:.2f} s")
    yield Figure("The same, until each message is in its conversation", f"{taken_in:.1f} s")


def _message(customer: int) -> dict[str, Any]:
    return meta_server.whatsapp_message(
        job.question(job.new_number()), phone=f"549112345{customer:04}", user_id=f"AR.{customer}"
    )
