import gzip
import json
import socket

import pytest
from cryptography.fernet import Fernet

from agents.diagnostics import diagnose
from agents.model_access import choose_fallback, choose_model, own_server_set, provider_key_remove, provider_key_set
from agents.models import ProviderKey
from agents.providers import SUGGESTED_MODELS, ProviderError
from tests.agents.conversations.helpers import answer
from tests.agents.providers.helpers import KEY, Watching, ask_with, error, failure
from tests.support.builders import make_agent, start_chat
from tests.support.model_server import drip, fail, raw
from tests.tools.helpers import codes
from workspaces.actors import SYSTEM
from workspaces.scoping import in_workspace


def set_key(workspace, provider, key):
    provider_key_set(workspace=workspace, provider=provider, key=key, actor=SYSTEM)


def set_server(workspace, url, key=KEY, model="llama"):
    own_server_set(workspace=workspace, url=url, key=key, model=model, actor=SYSTEM)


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


def test_the_operators_anthropic_workspace_goes_only_with_the_operators_key(workspace, model_server, settings):
    def access():
        choice = choose_model("anthropic:x")
        return choice.own_key, choice.anthropic_workspace_id

    settings.OPERATOR_ANTHROPIC_WORKSPACE_ID = "wrkspc_operador"
    assert access() == (False, "wrkspc_operador")
    assert choose_model("openai:x").anthropic_workspace_id == ""
    set_key(workspace, "anthropic", "propia")
    assert access() == (True, "")
    values = {"workspace": workspace, "provider": "anthropic", "key": "********", "actor": SYSTEM}
    provider_key_set(anthropic_workspace_id=" wrkspc_01 ", **values)
    set_key(workspace, "anthropic", "nueva")
    assert access() == (True, "wrkspc_01")
    assert codes(lambda: provider_key_set(anthropic_workspace_id=KEY, **values)) == {
        "anthropic_workspace_id": "invalid"
    }


def test_an_own_server_comes_before_the_operators_keys_and_serves_one_workspace(
    workspace, other_workspace, own_server, settings
):
    settings.OPERATOR_PROVIDER_KEYS = {"openai": "del-operador"}
    set_server(workspace, own_server.compatible_url + "/chat/completions/")
    assert chosen() == chosen("own") == ("own", "llama", KEY)
    assert chosen("own:otro") == ("own", "otro", KEY)
    assert answer(start_chat(make_agent(workspace, model="own"))).status == "done"
    with in_workspace(other_workspace.pk):
        assert answer(start_chat(make_agent(other_workspace, model="own"))).error_code == "no_model"
    assert [request.headers["Authorization"] for request in own_server.requests] == [f"Bearer {KEY}"]


def test_an_own_server_gets_nothing_of_the_operators(workspace, model_server, own_server, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "operator")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: operator\nX-Otro: operator")
    monkeypatch.setenv("https_proxy", model_server.origin)
    monkeypatch.setenv("no_proxy", "")
    set_server(workspace, own_server.compatible_url, key="")
    assert ask_with(choose_model("own")).model == "own:llama"
    (request,) = own_server.requests
    assert "operator" not in str(request.headers) and "Authorization" not in request.headers


def test_the_address_rule_is_checked_on_every_request(workspace, own_server, settings):
    set_server(workspace, own_server.compatible_url)
    settings.EGRESS_ALLOW = []
    assert failure(choose_model("own")).code == "blocked_address"
    assert own_server.requests == []


def test_a_public_name_that_resolves_to_a_private_address_is_blocked(workspace, own_server, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **options: look_up("127.0.0.1", *rest, **options))
    set_server(workspace, own_server.compatible_url.replace("127.0.0.1", "ia.example.com"))
    assert failure(choose_model("own")).code == "blocked_address"
    assert own_server.requests == []


def test_an_own_servers_failures_are_read_like_any_others(workspace, model_server, own_server):
    set_server(workspace, own_server.compatible_url)
    choice, watcher = choose_model("own"), Watching()
    body = gzip.compress(json.dumps({"choices": [{"message": {"content": "Ya"}}]}).encode())
    own_server.script(fail(429, headers={"Retry-After": "7", "X-Nota": "ñ"}), raw(body, {"Content-Encoding": "gzip"}))
    assert (ask_with(choice, watcher=watcher).text, watcher.pauses) == ("Ya", [pytest.approx(7)])

    own_server.script(fail(307, headers={"Location": model_server.compatible_url + "/chat/completions"}))
    assert (failure(choice).code, model_server.requests) == ("bad_base_url", [])
    own_server.script(fail(400, error(f"Mal {KEY}")), raw({"choices": [{"message": {"content": "a" * 2**21}}]}))
    assert KEY not in failure(choice).message
    assert failure(choice).code == "malformed_answer"
    own_server.script(drip("body"))
    assert failure(choice, seconds=0.5).code == "timeout"


def test_a_stored_key_does_not_follow_the_server_to_another_host(workspace):
    set_server(workspace, "https://ia.example.com/v1")
    set_server(workspace, "https://IA.example.com:443/v2", key="********", model="otro")
    for url in ("https://otra.example.com/v2", "https://ia.example.com:8443/v2"):
        assert codes(set_server, workspace, url, "********") == {"key": "retype"}
    assert (chosen("own"), choose_model("own").base_url) == (("own", "otro", KEY), "https://ia.example.com/v2")


def test_a_bad_own_server_is_refused(workspace, own_server, settings):
    settings.EGRESS_ALLOW = []
    assert codes(set_server, workspace, own_server.compatible_url, "a\nb", " ") == {
        "url": "not_public",
        "key": "invalid_characters",
        "model": "required",
    }
    assert codes(set_server, workspace, "http://ia.example.com") == {"url": "not_https"}
    assert codes(set_server, workspace, "https://ia.example.com/v1?key=a") == {"url": "query"}
    assert codes(set_server, workspace, "https://ia.example.com", "********") == {"key": "required"}
    assert codes(set_key, workspace, "own", KEY) == {"provider": "invalid_choice"}
    assert not ProviderKey.objects.exists()


def test_a_second_model_that_cannot_be_used_is_left_out_and_diagnosed(workspace):
    set_key(workspace, "openai", KEY)
    agent = make_agent(workspace, model="openai:x", fallback_model=" Anthropic: y ")
    assert (choose_fallback(""), choose_fallback(agent.fallback_model)) == (None, None)
    assert "no_fallback_model" in [problem.code for problem in diagnose(agent)]
    set_key(workspace, "anthropic", KEY)
    assert choose_fallback(agent.fallback_model).name == agent.fallback_model == "anthropic:y"
    assert "no_fallback_model" not in [problem.code for problem in diagnose(agent)]


def test_a_bad_key_is_refused(workspace):
    assert codes(set_key, workspace, "simulator", "a\nb") == {"provider": "invalid_choice", "key": "invalid_characters"}
