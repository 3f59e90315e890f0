"""GoHighLevel and Tienda Nube on loopback. A conftest that imports these keeps its tests from the real ones."""

import pytest

from tests.support.gohighlevel_server import GoHighLevelServer
from tests.support.tiendanube_server import TiendaNubeServer

__all__ = ["ghl", "service_servers", "store"]


@pytest.fixture(scope="session")
def service_servers():
    with GoHighLevelServer() as ghl, TiendaNubeServer() as store:
        yield ghl, store


# Both come after `endpoint`, which replaces the list of exempt addresses.
@pytest.fixture(autouse=True)
def ghl(service_servers, settings, endpoint):
    service_servers[0].reset()
    return service_servers[0].install(settings)


@pytest.fixture(autouse=True)
def store(service_servers, settings, endpoint):
    service_servers[1].reset()
    return service_servers[1].install(settings)
