import pytest

from tests.studio.operations.alerts.helpers import add
from tests.support.builders import make_tool
from tests.support.services import *  # noqa: F403


@pytest.fixture
def tool(workspace, endpoint):
    return make_tool(workspace, endpoint.url("/pedidos"))


@pytest.fixture
def hook(workspace, endpoint):
    return add(workspace, url=endpoint.url("/alertas"))[0]
