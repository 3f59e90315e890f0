import pytest
from cryptography.fernet import Fernet

from agents.model_access import choose_model, provider_key_remove, provider_key_set
from agents.models import ProviderKey
from agents.providers import SUGGESTED_MODELS, ProviderError
from tests.agents.conversations.helpers import answer
from tests.support.builders import make_agent, start_chat
from tests.tools.helpers import codes
from workspaces.actors import SYSTEM
from workspaces.scoping import in_workspace


def set_key(workspace, provider, key):
    provider_key_set(workspace=workspace, provider=provider, key=key, actor=SYSTEM)


def chosen(named=""):
    choice = choose_model(named)
    return choice.provider, choice.model, choice.api_key


def test_the_order_in_which_a_model_is_chosen(workspace, settings):
    assert chosen() == ("simulator", "simulator", "")
    settings.OPERATOR_PROVIDER_KEYS = {"openai": "del-operador"}
    assert chosen() == ("openai", SUGGESTED_MODELS["openai"][0], "del-operador")
    set_key(workspace, "anthropic", " propia\n")
    assert chosen() == ("anthropic", SUGGESTED_MODELS["anthropic"][0], "propia")
    settings.DEFAULT_MODEL = "openai:ft:modelo"
    assert chosen() == ("openai", "ft:modelo", "del-operador")
    assert chosen("anthropic:otro") == ("anthropic", "otro", "propia")


@pytest.mark.parametrize("model", ["openai:x", "anthropic:x", "compatible:x"])
def test_a_named_model_never_falls_back_to_the_simulator(workspace, model):
    turn = answer(start_chat(make_agent(workspace, model=model)))
    assert (turn.status, turn.error_code) == ("failed", "no_model")


@pytest.mark.parametrize("provider", ["openai", "anthropic", "compatible"])
def test_a_workspaces_key_is_used_for_its_turns_alone(workspace, other_workspace, model_server, provider):
    def key_sent_for(owner):
        with in_workspace(owner.pk):
            answer(start_chat(make_agent(owner, model=f"{provider}:x")))
        headers = model_server.requests[-1].headers
        return headers["x-api-key"] or headers["Authorization"].removeprefix("Bearer ")

    set_key(workspace, provider, "clave-propia")
    set_key(workspace, provider, "********")
    assert "clave-propia" not in ProviderKey.objects.get().key.ciphertext
    assert (key_sent_for(workspace), key_sent_for(other_workspace)) == ("clave-propia", f"operator-{provider}-key")
    provider_key_remove(workspace=workspace, provider=provider, actor=SYSTEM)
    assert key_sent_for(workspace) == f"operator-{provider}-key"


def test_an_unreadable_key_does_not_fall_back_to_the_operators(workspace, model_server, settings):
    set_key(workspace, "openai", "clave")
    settings.ENCRYPTION_KEYS = [Fernet.generate_key().decode()]
    with pytest.raises(ProviderError, match="ya no se puede leer"):
        choose_model("openai:x")


def test_a_bad_key_is_refused(workspace):
    assert codes(set_key, workspace, "simulator", "a\nb") == {"provider": "invalid_choice", "key": "invalid_characters"}
