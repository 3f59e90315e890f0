"""How `-n auto` shares out the suite. A file stays on one worker, so its tests share one stack."""

import gc
import os
from pathlib import Path

import pytest

MAX_WORKERS = 8


def pytest_xdist_auto_num_workers(config):
    is_one_file = len({argument.partition("::")[0] for argument in config.args}) == 1 and _names_a_file(config.args[0])
    # Every worker collects the tests again, and none can print to the terminal.
    if is_one_file or config.getoption("keyword") or config.getoption("capture") == "no":
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # One more than the cores, since a test of real processes spends much of its time waiting.
    return min(cores + 1, MAX_WORKERS)


def _names_a_file(argument):
    return Path(argument.partition("::")[0]).is_file()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Hand out the files with slow tests first, so that no worker is left with one at the end."""
    yield
    if hasattr(config, "workerinput"):
        slow = {item.path for item in items if item.get_closest_marker("stack") or "browser" in item.fixturenames}
        items.sort(key=lambda item: item.path not in slow)


def pytest_collection_finish():
    # What is imported by now lives until the end, so the garbage collector need not go through it again and again.
    gc.freeze()
