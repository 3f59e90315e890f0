import pytest

from tests.faults.deployment import deploy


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
