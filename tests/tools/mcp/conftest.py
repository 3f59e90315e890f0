import pytest

from tests.support.mcp_servers import ScriptedMcp


@pytest.fixture
def server(endpoint):
    return ScriptedMcp(endpoint)
