import pytest

from tests.agents.checks.helpers import save, talk
from tests.agents.conversations.conftest import agent, chat, provider, tool  # noqa: F401
from tests.agents.conversations.helpers import ORDER
from tests.support.model_server import say
from tests.support.services import *  # noqa: F403


@pytest.fixture
def saved(chat, model_server, endpoint):  # noqa: F811
    """One turn, which looks order 1042 up."""
    endpoint.respond({"estado": "enviado"})
    talk(chat, model_server, "¿Dónde está mi pedido 1042?", ORDER, say("Ya salió."))
    return save(chat)
