"""Importing a large contacts file through the API, while another workspace chats on the same worker."""

import csv
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO, StringIO

import httpx2
import openpyxl

from benchmarks import job
from benchmarks.bench import Bench
from benchmarks.figures import Figure, compared
from benchmarks.machine import cpu_seconds, megabytes
from benchmarks.product import Product
from benchmarks.timing import timed

_PROPERTIES = {"dni": "text", "puntos": "number", "alta": "date"}
_IDLE_TURNS = 30
_SECONDS_BETWEEN_TURNS = 0.5


def sheets(bench: Bench) -> Iterator[Figure]:
    size = bench.size(100_000, 10_000)
    neighbour = Product(bench)
    worker = neighbour.add_worker()
    account = neighbour.stack.create_workspace(email="clinica@example.com")
    headers = {"X-Forwarded-Proto": "https", "Authorization": f"Bearer {account.api_key}"}
    api = bench.enter_context(
        httpx2.Client(base_url=f"{neighbour.stack.url}/api/v1/", headers=headers, timeout=330, trust_env=False)
    )
    for name, kind in _PROPERTIES.items():
        api.post("property-definitions/", json={"codename": name, "label": name, "type": kind}).raise_for_status()

    def turn() -> float:
        return timed(neighbour.ask, neighbour.start_conversation(), 1)[0]

    def send(content: bytes) -> httpx2.Response:
        return api.post("contacts/import/", content=content)

    turn()
    idle, meanwhile = [turn() for _ in range(_IDLE_TURNS)], []
    for work, content, created in [
        (f"Importing {size:,} new contacts from CSV", _csv(_rows(size, points=1)), size),
        ("Changing them all from XLSX", _xlsx(_rows(size, points=2)), 0),
    ]:
        cpu_before = cpu_seconds(worker.pid)
        with ThreadPoolExecutor(1) as pool:
            sent = pool.submit(timed, send, content)
            while not sent.done():
                meanwhile.append(turn())
                time.sleep(_SECONDS_BETWEEN_TURNS)
        seconds, answer = sent.result()
        job.check(answer.json(), {"created": created, "updated": size - created, "rejected": []})
        cpu = cpu_seconds(worker.pid) - cpu_before
        in_worker, in_web = (megabytes(pid, "VmHWM") for pid in (worker.pid, neighbour.stack.server.pid))
        memory = f"{in_worker:.0f} MB in the worker, {in_web:.0f} MB in the web process"
        yield Figure(work, f"{seconds:.1f} s, with {cpu:.1f} s of the worker's CPU; {memory}")
    yield compared("Another workspace's turn meanwhile, client to client", meanwhile, "Idle worker", idle)


def _rows(count: int, *, points: int) -> Iterator[list[object]]:
    yield ["Nombre", "Apellido", "WhatsApp", "Correo", *_PROPERTIES]
    for number in range(count):
        phone, email = f"+54 9 11 {40_000_000 + number}", f"persona{number}@example.com"
        yield ["María", f"Núñez {number}", phone, email, str(20_000_000 + number), points, "25/12/2026"]


def _csv(rows: Iterator[list[object]]) -> bytes:
    text = StringIO()
    csv.writer(text, delimiter=";").writerows(rows)
    return text.getvalue().encode("cp1252")


def _xlsx(rows: Iterator[list[object]]) -> bytes:
    workbook, content = openpyxl.Workbook(), BytesIO()
    for row in rows:
        workbook.worksheets[0].append(row)
    workbook.save(content)
    return content.getvalue()
