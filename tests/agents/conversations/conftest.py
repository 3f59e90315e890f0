import pytest

from tests.support.builders import make_agent, make_contact, make_tool, start_chat


@pytest.fixture
def agent(workspace, model_server):
    return make_agent(workspace)


@pytest.fixture
def tool(agent, endpoint):
    return make_tool(agent.workspace, endpoint.url("/pedidos"), agent=agent)


@pytest.fixture
def chat(agent, tool):
    return start_chat(agent, make_contact(agent.workspace))


@pytest.fixture(params=["openai", "anthropic", "compatible"])
def provider(request, model_server, settings):
    settings.DEFAULT_MODEL = f"{request.param}:test"
    return request.param
