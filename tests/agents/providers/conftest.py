import pytest

from agents.providers import asking
from tests.agents.providers.helpers import choice_for
from tests.support.model_server import ModelServer


@pytest.fixture(scope="package")
def running_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def server(running_server, monkeypatch):
    monkeypatch.setattr(asking, "sleep", lambda seconds: None)
    yield running_server
    running_server.reset()


@pytest.fixture(params=["openai", "anthropic", "compatible"])
def choice(request, server):
    return choice_for(server, request.param)
