import pytest

from agents.conversations.services import conversation_delete
from agents.model_access import provider_key_set
from agents.usage.models import ModelRequest
from tests.agents.conversations.helpers import ORDER, answer
from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_agent, make_tool, start_chat
from tests.support.model_server import fail, say
from tests.support.pages import url
from workspaces.actors import SYSTEM


@pytest.fixture
def chat(workspace, endpoint, model_server):
    agent = make_agent(workspace, prompt="Atiendes la tienda. " * 400)
    make_tool(workspace, endpoint.url(), agent=agent)
    return start_chat(agent)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "compatible"])
def test_every_request_is_recorded_and_a_turn_has_their_sum(provider, workspace, chat, model_server, settings):
    settings.DEFAULT_MODEL = f"{provider}:test"
    model_server.script(ORDER, fail(529), say(""), say("Listo"))
    turn = answer(chat)

    rows = ModelRequest.objects.order_by("created_at")
    assert list(rows.values_list("step", "error_code")) == [(1, ""), (2, "unavailable"), (2, "empty_answer"), (2, "")]
    assert set(rows.values_list("model", "paid_by", "agent_id")) == {(f"{provider}:test", "operator", chat.agent_id)}
    reported = [request.tokens for request in model_server.requests if request.tokens]
    expected = {
        f"{kind}Tokens": sum(getattr(each, kind) for each in reported) for kind in ("input", "cached", "output")
    }
    assert (turn.reply, len(reported), expected["cachedTokens"] > 0) == ("Listo", 3, True)
    api = ApiClient(make_key(workspace))
    assert api.get(f"turns/{turn.pk}/").json()["usage"] == expected
    assert [each["usage"] for each in api.get(f"conversations/{chat.pk}/turns/").json()["results"]] == [expected]


def test_usage_that_was_not_reported_is_unknown_and_not_zero(workspace, chat, model_server):
    model_server.script(say("Hola", reports_usage=False))
    assert ApiClient(make_key(workspace)).get(f"turns/{answer(chat).pk}/").json()["usage"] is None
    assert ModelRequest.objects.get().input_tokens is None


def test_a_request_says_whose_key_paid_and_outlives_its_conversation(workspace, chat, model_server, settings):
    settings.DEFAULT_MODEL = "openai:test"
    provider_key_set(workspace=workspace, provider="openai", key="sk-propia", actor=SYSTEM)
    model_server.script(fail(401))
    answer(chat)
    conversation_delete(conversation=chat, actor=SYSTEM)
    assert list(ModelRequest.objects.values_list("paid_by", "error_code")) == [("workspace", "bad_key")]


def test_a_connection_check_is_recorded_as_a_test(studio, workspace, model_server):
    studio.post(url(workspace, "model-check"), {"provider": "openai", "key": "sk-propia", "model": "test"})
    recorded = ModelRequest.objects.values_list("model", "paid_by", "is_test", "turn_id")
    assert list(recorded) == [("openai:test", "workspace", True, None)]


def test_the_second_model_answers_while_the_first_is_down_and_each_is_recorded(workspace, model_server):
    model_server.default = lambda request: fail(529) if "anthropic" in request.path else say("Hola")
    turn = answer(start_chat(make_agent(workspace, model="anthropic:uno", fallback_model="openai:dos")))
    assert (turn.reply, turn.model, turn.steps.get().model) == ("Hola", "OpenAI · dos", "openai:dos")
    assert set(ModelRequest.objects.values_list("model", "error_code")) == {
        ("anthropic:uno", "unavailable"),
        ("openai:dos", ""),
    }
