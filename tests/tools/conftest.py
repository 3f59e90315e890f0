import pytest

from tests.support.endpoint import Endpoint


@pytest.fixture
def elsewhere(endpoint, settings):
    """A second origin, also exempt from the address rule."""
    with Endpoint() as server:
        settings.EGRESS_ALLOW = [*settings.EGRESS_ALLOW, server.host_port]
        yield server


@pytest.fixture
def forbidden(endpoint):
    """A server on loopback that is not exempt."""
    with Endpoint() as server:
        yield server
