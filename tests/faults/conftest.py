import pytest

from tests.faults.deployment import deploy


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: waits out a real lease, and runs only when -m names it")


def pytest_collection_modifyitems(config, items):
    if "slow" not in config.getoption("markexpr"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="package")
def _shared():
    with deploy() as deployment:
        yield deployment


@pytest.fixture
def deployment(_shared):
    _shared.repair()
    _shared.clinic.accepted.clear()
    yield _shared
    _shared.outside.release_all()
    print(*(line for line in _shared.stack.logs.splitlines() if "HTTP/1.1" not in line), sep="\n")


@pytest.fixture
def clinic(deployment):
    return deployment.clinic


@pytest.fixture
def outside(deployment):
    return deployment.outside
