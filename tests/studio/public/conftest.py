import pytest

from tests.agents.channels.helpers import make_channel
from tests.studio.public.visiting import Visitor
from tests.support.builders import make_agent


@pytest.fixture
def agent(workspace):
    return make_agent(workspace, handoff=True)


@pytest.fixture
def channel(agent):
    return make_channel(agent, merge_seconds=0)


@pytest.fixture
def visitor(channel):
    return Visitor(channel)
