"""The product as an operator runs it: separate processes, with a database and a broker of their own.

    with Stack(workers=2, env={"STUDIO_DEFAULT_MODEL": "simulator"}) as stack:
        account = stack.create_workspace()
        stack.workers[0].kill()
        stack.redis.restart()

`Stack(embedded=True)` is one server process on SQLite. Nothing here needs pytest or Django.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tests.support import migrated
from tests.support.endpoint import ca_file
from tests.support.environment import ROOT, clean_environment
from tests.support.processes import Process, free_port
from tests.support.servers import PostgreSQL, Redis

MANAGE = [sys.executable, str(ROOT / "manage.py")]


@dataclass(frozen=True)
class Account:
    workspace_id: str
    api_key: str
    email: str
    password: str


def env_for(*, endpoint=None, model_server=None):
    """The variables that point a stack at a test endpoint and a scripted model."""
    env = {}
    if endpoint:
        env |= {"STUDIO_EGRESS_ALLOW": endpoint.host_port, "STUDIO_EGRESS_CA_FILE": ca_file()}
    if model_server:
        env |= {
            "STUDIO_DEFAULT_MODEL": "compatible:test",
            "STUDIO_COMPATIBLE_URL": model_server.compatible_url,
            "OPENAI_BASE_URL": model_server.openai_url,
            "OPENAI_API_KEY": "operator-openai-key",
            "ANTHROPIC_BASE_URL": model_server.anthropic_url,
            "ANTHROPIC_API_KEY": "operator-anthropic-key",
        }
    return env


class Stack:
    """`serve=False, workers=0` starts none of the product's processes, for a test that brings its own.

    The database is a copy of a migrated one, unless the test asks for an `empty` one.
    """

    def __init__(self, *, embedded=False, serve=True, workers=1, worker_args=(), env=None, durable=False, empty=False):
        self.embedded = embedded
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = clean_environment() | (env or {})
        self.postgresql = self.redis = self.server = None
        self.workers = []
        self._plan = (serve, 0 if embedded else workers, worker_args, durable, empty)
        self._processes = []
        self._cleanup = ExitStack()

    def __enter__(self):
        return self.start()

    def __exit__(self, kind, *exception):
        if kind is not None:
            print(self.logs, file=sys.stderr)
        self.stop()

    def start(self):
        try:
            self._start(*self._plan)
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        """Kill every process and remove every file. For a graceful end, `stop()` the process itself."""
        self._cleanup.close()

    @property
    def logs(self):
        return "\n".join(f"==> {each.log_path.name}\n{each.log_path.read_text()}" for each in self._processes)

    def launch(self, *args, ready, env=None):
        """Start a long-running command, without waiting for it to print `ready`."""
        log_path = self.folder / f"{len(self._processes)}-{args[0]}.log"
        process = Process([*MANAGE, *args], log_path, ready=ready, env=self.env | (env or {}), cwd=self.folder)
        self._processes.append(process)
        self._cleanup.callback(process.kill)
        return process.launch()

    def add_worker(self, *args, env=None):
        self.workers.append(self.launch("worker", *args, ready="Worker ready", env=env))
        return self.workers[-1].wait_until_ready()

    def manage(self, *args, check=True, env=None):
        """Run a command to its end."""
        command = [*MANAGE, *map(str, args)]
        done = subprocess.run(
            command, env=self.env | (env or {}), cwd=self.folder, capture_output=True, text=True, timeout=180
        )
        if check and done.returncode:
            raise AssertionError(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done

    def python(self, code):
        """Run code in the product's shell, and return what it prints."""
        return self.manage("shell", "--no-imports", "--command", code).stdout.strip()

    def create_workspace(self, name="Tienda Aurora", email="duena@example.com", password="caballo-bateria-grapa"):
        created = self.manage("create_workspace", name, "--email", email, "--password", password, "--json")
        ids = json.loads(created.stdout)
        return Account(ids["workspaceId"], ids["apiKey"], email, password)

    def _start(self, serve, workers, worker_args, durable, empty):
        self.folder = Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="puente-stack-")))
        self.env["STUDIO_DATA_DIR"] = str(self.folder / "data")
        if not self.embedded:
            self.redis = self._cleanup.enter_context(Redis())
            server, url = (PostgreSQL(durable=durable), None) if empty else migrated.postgresql(durable=durable)
            self.postgresql = self._cleanup.enter_context(server)
            self.env |= {"DATABASE_URL": url or server.create_database(), "REDIS_URL": self.redis.url}
        elif not empty:
            migrated.copy_sqlite(self.folder / "data")
        if serve:
            self.server = self.launch("serve", "--port", self.port, ready="is running at").wait_until_ready()
        for _ in range(workers):
            self.add_worker(*worker_args)
