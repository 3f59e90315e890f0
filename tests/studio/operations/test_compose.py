"""The Compose file's own commands, environment and health checks, as plain processes. Only addresses are swapped."""

import re
import secrets
import subprocess
import sys

import pytest
import yaml

from agents.limits import MAX_TURN_TIME
from studio.runtime.server import OPEN_REQUESTS_GRACE_SECONDS
from tests.studio.operations.helpers import THROUGH_PROXY, TOOL_TOKEN, Shop, production_env
from tests.support.processes import wait_until
from tests.support.stack import ROOT, Stack, env_for

SERVICES = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]


def filled_env_file():
    example = dict(re.findall(r"^(\w+)=(.*)", (ROOT / "deploy/env.example").read_text(), re.M))
    typed = production_env() | {"POSTGRES_PASSWORD": secrets.token_hex(32)}
    # Here the proxy is on loopback, not on the Compose network.
    return {name: typed.get(name, value) for name, value in example.items()} | {"STUDIO_TRUSTED_PROXIES": "127.0.0.1"}


class Service:
    def __init__(self, name, stack, env_file):
        self._spec, self._stack, self._env_file = SERVICES[name], stack, env_file
        self._swaps = {
            "@postgres:5432/puente": "@" + stack.env["DATABASE_URL"].partition("@")[2],
            "redis:6379": f"127.0.0.1:{stack.redis.port}",
            "/tmp/alive": str(stack.folder / f"{name}.alive"),
            "0.0.0.0": "127.0.0.1",
            "8000": str(stack.port),
            "5432": str(stack.postgresql.port),
            "6379": str(stack.redis.port),
        }

    @property
    def env(self):
        return self._env_file | {name: self._local(value) for name, value in self._spec["environment"].items()}

    @property
    def args(self):
        program, *args = map(self._local, self._spec["command"])
        assert program == "puente"
        return args

    def is_healthy(self):
        kind, *test = map(self._local, self._spec["healthcheck"]["test"])
        command = [sys.executable if word == "python" else word for word in test]
        done = subprocess.run(command, shell=kind == "CMD-SHELL", env=self._stack.env, capture_output=True)
        return done.returncode == 0

    def _local(self, text):
        text = re.sub("|".join(map(re.escape, self._swaps)), lambda match: self._swaps[match[0]], text)
        return re.sub(r"\$\{(\w+):[?-][^}]*}", lambda match: self._env_file[match[1]], text)


def test_services_wait_for_migrations_and_are_given_time_to_stop():
    for name in ("web", "worker", "scheduler"):
        assert SERVICES[name]["depends_on"]["migrate"] == {"condition": "service_completed_successfully"}
    assert int(SERVICES["worker"]["stop_grace_period"].removesuffix("s")) > MAX_TURN_TIME.total_seconds()
    assert int(SERVICES["web"]["stop_grace_period"].removesuffix("s")) > OPEN_REQUESTS_GRACE_SECONDS


@pytest.mark.stack
def test_the_services_answer_a_customer(endpoint):
    with Stack(serve=False, workers=0, empty=True, env=env_for(endpoint=endpoint)) as stack:
        env_file = filled_env_file()
        services = {name: Service(name, stack, env_file) for name in SERVICES}
        del stack.env["DATABASE_URL"], stack.env["REDIS_URL"]
        assert {name for name in SERVICES if name != "migrate" and services[name].is_healthy()} == {"postgres", "redis"}

        stack.manage(*services["migrate"].args, env=services["migrate"].env)
        ours = [services[name] for name in ("web", "worker", "scheduler")]
        processes = [stack.launch(*service.args, env=service.env, ready="") for service in ours]
        for service in ours:
            wait_until(service.is_healthy, 120)

        stack.env |= services["web"].env
        shop = Shop(stack.url, stack.create_workspace().api_key, THROUGH_PROXY).open(endpoint)
        assert shop.token_sent(endpoint) == TOOL_TOKEN
        assert [process.stop() for process in processes] == [0, 0, 0]
        assert not (stack.folder / "data").exists()
