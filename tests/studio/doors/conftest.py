import pytest

from tests.studio.doors.walking import MARK, Watch
from tests.support.api_client import ApiClient, McpClient, make_key
from tests.support.populated import populate
from tests.support.services import *  # noqa: F403
from workspaces.actors import SYSTEM
from workspaces.services import workspace_create


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


@pytest.fixture
def mcp(site, api):
    return McpClient(site.url, api.key)


@pytest.fixture
def fill(endpoint, ghl, store, whatsapp, instagram, model_server, worker):
    whatsapp.add_template("saludo", f"Hola {MARK}")
    return lambda workspace, admin, mark="": populate(
        workspace, admin, endpoint=endpoint, ghl=ghl, store=store, worker=worker, mark=mark
    )


def with_a_spare_workspace(ids, admin, endpoint):
    """Somewhere to move an agent to."""
    spare = workspace_create(values={"name": "Sucursal"}, admin=admin, actor=SYSTEM)
    return ids | {"spare_workspace": str(spare.pk), "spare_key": make_key(spare), "endpoint": endpoint.url("")}


@pytest.fixture
def ours(fill, workspace, owner, endpoint):
    return with_a_spare_workspace(fill(workspace, owner, MARK), owner, endpoint)


@pytest.fixture
def theirs(ours, fill, other_workspace, outsider, endpoint):
    return with_a_spare_workspace(fill(other_workspace, outsider), outsider, endpoint)


@pytest.fixture
def watch(ours, endpoint):
    return Watch(ours, endpoint)
