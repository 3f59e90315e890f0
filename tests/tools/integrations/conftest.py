import pytest

from tests.support.builders import make_contact
from tests.support.gohighlevel_server import GoHighLevelServer
from tests.support.tiendanube_server import TiendaNubeServer
from tools.integrations.services import connection_create


@pytest.fixture(scope="session")
def _servers():
    with GoHighLevelServer() as ghl, TiendaNubeServer() as store:
        yield ghl, store


@pytest.fixture(autouse=True)
def _services_on_loopback(_servers, settings):
    """No test here can reach the real services."""
    for server in _servers:
        server.reset()
        server.install(settings)


@pytest.fixture
def ghl(_servers):
    return _servers[0]


@pytest.fixture
def store(_servers):
    return _servers[1]


@pytest.fixture
def clinic(workspace, ghl, actor):
    return connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor)


@pytest.fixture
def shop(workspace, store, actor):
    return connection_create(workspace=workspace, values=store.connection_values(), actor=actor)


@pytest.fixture
def ana(workspace):
    return make_contact(workspace, first_name="Ana", last_name="Muñoz", whatsapp_number="+573001112233")


@pytest.fixture
def beto(workspace):
    return make_contact(workspace, first_name="Beto", whatsapp_number="+573004445566")
