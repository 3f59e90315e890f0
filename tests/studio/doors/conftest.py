import pytest

from tests.support.api_client import ApiClient, McpClient, make_key
from tests.support.populated import populate
from tests.support.services import *  # noqa: F403


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


@pytest.fixture
def mcp(site, api):
    return McpClient(site.url, api.key)


@pytest.fixture
def fill(endpoint, ghl, store, model_server, worker):
    return lambda workspace, admin, mark="": populate(
        workspace, admin, endpoint=endpoint, ghl=ghl, store=store, worker=worker, mark=mark
    )
