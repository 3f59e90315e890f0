import pytest

from tests.support.api_client import McpClient, make_key
from tests.support.builders import make_agent, make_tool
from tests.support.services import *  # noqa: F403


@pytest.fixture
def client(site, workspace):
    return McpClient(site.url, make_key(workspace))


@pytest.fixture
def agent(workspace):
    return make_agent(workspace, model="simulator")


@pytest.fixture
def tool(workspace, agent, endpoint):
    return make_tool(workspace, endpoint.url("/pedidos"), agent=agent, headers={"X-Key": "token-secreto"})
