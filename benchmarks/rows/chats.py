"""A thousand web chats waiting for news, on one web process."""

import asyncio
import json
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode, urlsplit

import psycopg

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure, times
from benchmarks.machine import cpu_seconds, megabytes, threads
from benchmarks.product import Product
from studio.runtime.supervisor import allow_open_files

_OPENING_AT_ONCE = 4
_BUSY_CONNECTIONS = "SELECT count(*), count(*) FILTER (WHERE state <> 'idle') FROM pg_stat_activity"
_OTHERS = " WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"


def chats(bench: Bench) -> Iterator[Figure]:
    allow_open_files()
    product = Product(bench)
    channel = product.post("channels/", {"kind": "web", "agentId": product.agent_id})
    # Without its agent, each conversation waits for a person and no turn is open: an idle chat.
    product.http.delete(f"/api/v1/agents/{product.agent_id}/").raise_for_status()
    path = urlsplit(channel["chatUrl"]).path + "mensajes/"
    # Long enough for every page to renew its wait twice, which is all that an idle chat costs.
    yield from asyncio.run(_measure(product, path, count=bench.size(1000, 30), seconds=bench.size(100, 1)))


async def _measure(product: Product, path: str, *, count: int, seconds: int) -> list[Figure]:
    pid, places = product.stack.server.pid, asyncio.Semaphore(_OPENING_AT_ONCE)
    pages = [_Page(product.stack.port, path, number) for number in range(count)]
    async with asyncio.TaskGroup() as group:
        await asyncio.gather(*(page.write(places) for page in pages))
        threads_before = threads(pid)
        watchers = [group.create_task(page.watch()) for page in pages]
        # They all ask at once, as after a restart. The last one's reply shows that the process has caught up.
        await _reply(product, pages[-1])
        await asyncio.sleep(1)

        cpu_before = cpu_seconds(pid)
        await asyncio.sleep(seconds)
        cpu, threads_now = (cpu_seconds(pid) - cpu_before) / seconds, threads(pid)
        with psycopg.connect(product.database_url) as database:
            [(connections, busy)] = database.execute(_BUSY_CONNECTIONS + _OTHERS)
        delays = [await _reply(product, page) for page in pages[:100]]
        peak = megabytes(pid, "VmHWM")
        for watcher in watchers:
            watcher.cancel()
    return [
        Figure(
            f"{count:,} open web chats on one web process",
            f"{peak:.0f} MB, {threads_now} threads, {busy} of {connections} connections busy, {cpu:.0%} of a core",
            "None open",
            f"{threads_before} threads",
        ),
        Figure("A person's reply reaching one of them", times(delays)),
    ]


async def _reply(product: Product, page: "_Page") -> float:
    started = time.perf_counter()
    await asyncio.to_thread(product.post, f"conversations/{page.news['conversation']}/replies/", {"text": "Dime"})
    news = await asyncio.wait_for(page.arrivals.get(), 30)
    job.check([message["html"].strip() for message in news["messages"]], ["<p>Dime</p>"])
    return time.perf_counter() - started


class _Page:
    """Asks what web-chat.js asks, from an address of its own, with less work than an HTTP library would take."""

    def __init__(self, port: int, path: str, number: int) -> None:
        self._port, self._path = port, path
        self._headers = (
            f"Host: 127.0.0.1\r\nConnection: close\r\nX-Forwarded-Proto: https\r\nX-Visitor: {number:064x}\r\n"
            f"X-Forwarded-For: 198.18.{number // 256}.{number % 256}\r\n"
        )
        self.arrivals: asyncio.Queue[Any] = asyncio.Queue()

    async def write(self, places: asyncio.Semaphore) -> None:
        async with places:
            await self._ask("POST", {}, json.dumps({"id": "mensaje-1", "text": "Hola"}))
            self.news = await self._ask("GET", {})

    async def watch(self) -> None:
        while True:
            query = {"espera": self.news["conversation"], "desde": self.news["last"], "visto": self.news["stamp"]}
            if news := await self._ask("GET", query):
                self.news = news
                self.arrivals.put_nowait(news)

    async def _ask(self, method: str, query: dict[str, Any], body: str = "") -> Any:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        try:
            start = f"{method} {self._path}?{urlencode(query)} HTTP/1.1\r\nContent-Length: {len(body)}\r\n"
            writer.write(f"{start}{self._headers}\r\n{body}".encode())
            head, _, content = (await reader.read()).partition(b"\r\n\r\n")
        finally:
            writer.close()
        job.check(head[:10], b"HTTP/1.1 2")
        return json.loads(content) if content else None
