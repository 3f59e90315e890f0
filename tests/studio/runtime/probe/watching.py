import subprocess

import pytest
import requests

from tests.support.processes import wait_until

ENV = {"DJANGO_SETTINGS_MODULE": "tests.studio.runtime.probe.settings"}


def get(url, **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, timeout=30, **options)


def queue(stack, name, times=1):
    return get(f"{stack.url}/queue/{name}", params={"times": times}).status_code


def marks(stack, name):
    """The (process id, concurrency) of each run of a task."""
    path = stack.folder / "data" / name
    return [tuple(map(int, line.split())) for line in path.read_text().splitlines()] if path.exists() else []


def wait_for_marks(stack, name, count=1):
    wait_until(lambda: len(marks(stack, name)) >= count, timeout=60, what=f"{count} marks named {name}")
    return marks(stack, name)


def release_and_wait(stack, process):
    """Check that a process told to stop waits for the `hold` task, then let the task end and return the exit code."""
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(timeout=1.5)
    (stack.folder / "data" / "release").touch()
    return process.wait()
