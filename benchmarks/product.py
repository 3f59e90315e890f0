"""Our side: `serve` and `worker` with production settings, on a durable PostgreSQL, used through the API."""

import secrets
from typing import Any

import httpx2
from cryptography.fernet import Fernet

from benchmarks import job
from benchmarks.bench import Bench
from tests.support.processes import Process, wait_until
from tests.support.stack import Stack

WORKER_NAME = "benchmark-worker"


class Product:
    """A workspace with one agent and one tool. It has no worker until one is added."""

    def __init__(self, bench: Bench, *, tool_url: str | None = None, env: dict[str, str] | None = None) -> None:
        self._bench = bench
        self.stack = bench.enter_context(Stack(workers=0, durable=True, env=_settings(bench) | (env or {})))
        self.database_url = self.stack.env["DATABASE_URL"]
        self.account = self.stack.create_workspace()
        # As the proxy that ends TLS would pass a request on.
        headers = {"X-Forwarded-Proto": "https", "Authorization": f"Bearer {self.account.api_key}"}
        self.http = bench.enter_context(
            httpx2.Client(base_url=self.stack.url, headers=headers, timeout=90, trust_env=False)
        )
        self.agent_id = self.post("agents/", {"name": "Ventas", "prompt": job.PROMPT})["id"]
        self._contact_id = self.post("contacts/", {"firstName": "Ana"})["id"]
        settings = {
            "endpointUrl": tool_url or bench.shop_url,
            "method": "POST",
            "headers": {"Authorization": job.AUTHORIZATION},
            "parameters": [{"name": "numero", "type": "string", "required": True}],
        }
        tool = {"name": "Consultar pedido", "functionName": job.FUNCTION, "description": job.DESCRIPTION}
        self.tool_id = self.post("tools/", {**tool, "agentIds": [self.agent_id], "settings": settings})["id"]

    def add_worker(self) -> Process:
        return self.stack.add_worker(env={"PGAPPNAME": WORKER_NAME})

    def post(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        return self.http.post(f"/api/v1/{path}", json=body).raise_for_status().json()

    def start_conversation(self) -> str:
        return self.post("conversations/", {"agentId": self.agent_id, "contactId": self._contact_id})["id"]

    def ask(self, conversation_id: str, turns_shown: int) -> str:
        """One whole turn, checked. Returns its id."""
        number = job.new_number()
        turn = self.post(f"conversations/{conversation_id}/messages/?wait=60", {"text": job.question(number)})
        job.check((turn["status"], turn["reply"]), ("done", job.expected_reply(number, turns_shown)))
        return turn["id"]


class TimedWorker:
    """A worker that says how long each turn's task took, from its first line to its last."""

    def __init__(self, bench: Bench, product: Product) -> None:
        path = bench.folder / "turn-times"
        bench.start("benchmarks.timed_worker", path, ready="Worker ready", env=product.stack.env)
        self._file = bench.enter_context(path.open())
        self._seconds: dict[str, float] = {}

    def seconds(self, turn_ids: list[str]) -> list[float]:
        def all_noted() -> bool:
            for turn_id, seconds in map(str.split, self._file.readlines()):
                # A turn may be nudged twice, and the task that finds it taken counts too.
                self._seconds[turn_id] = self._seconds.get(turn_id, 0) + float(seconds)
            return all(turn_id in self._seconds for turn_id in turn_ids)

        wait_until(all_noted, what="the worker's times")
        return [self._seconds[turn_id] for turn_id in turn_ids]


def _settings(bench: Bench) -> dict[str, str]:
    return {
        "STUDIO_PRODUCTION": "1",
        "STUDIO_SECRET_KEY": secrets.token_hex(32),
        "STUDIO_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
        "STUDIO_SITE_URL": "https://127.0.0.1",
        # Every request is still counted.
        "STUDIO_API_RATE": "1000000/min",
        "STUDIO_EGRESS_ALLOW": bench.shop,
        "STUDIO_EGRESS_CA_FILE": bench.ca_file,
        "STUDIO_DEFAULT_MODEL": "compatible:scripted",
        "STUDIO_COMPATIBLE_URL": bench.model_url,
    }
