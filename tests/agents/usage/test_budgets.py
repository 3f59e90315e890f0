from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.conversations.inbox import Tray, conversations_in
from agents.conversations.models import Attachment
from agents.conversations.services import conversation_start
from agents.model_access import choose_model, provider_key_set
from agents.models import STANDARD_HANDOFF
from agents.usage.budgets import refuse_past_limit
from agents.usage.models import DailySpend
from agents.usage.services import budget_set, cap_set
from tests.agents.channels.helpers import make_channel, run_turns, said, write
from tests.agents.channels.media_helpers import hear, read_all, voice_note
from tests.agents.channels.meta_helpers import connect
from tests.agents.conversations.helpers import ORDER, answer
from tests.agents.usage.helpers import LISTED, spend
from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_agent, make_tool, start_chat
from tests.support.model_server import fail, say
from tests.support.pages import url
from workspaces.actors import SYSTEM
from workspaces.services import workspace_update


@pytest.fixture
def agent(workspace, model_server):
    model_server.default = say("Hola")
    return make_agent(workspace, model=LISTED, fallback_message="Volvemos pronto")


@pytest.fixture
def exhausted(workspace):
    budget_set(workspace=workspace, monthly_budget=0.1, actor=SYSTEM)
    spend(workspace)


def test_past_the_budget_a_customer_gets_the_fallback_once_and_waits_in_the_inbox(
    agent, exhausted, owner, model_server
):
    channel = make_channel(agent)
    conversation = write(channel).conversation
    run_turns()
    write(channel, "¿Hola?")

    assert (run_turns(), model_server.requests) == ([], [])
    assert said(conversation)[1:] == [("agent", f"Volvemos pronto\n\n{STANDARD_HANDOFF}"), ("customer", "¿Hola?")]
    assert "presupuesto" not in conversations_in(Tray.WAITING, owner).get().handover_reason


def test_the_api_and_the_test_chat_say_why_and_a_higher_budget_applies_at_once(workspace, agent, exhausted, studio):
    api, chat = ApiClient(make_key(workspace)), start_chat(agent)
    turn = api.get(f"turns/{answer(chat).pk}/").json()
    assert (turn["status"], turn["error"]["code"]) == ("failed", "budget_reached")
    test_chat = conversation_start(agent=agent, contact=None, is_test=True, actor=SYSTEM)
    answer(test_chat)
    page = studio.get(url(workspace, "agent-chat", agent.pk), {"conversacion": test_chat.pk})
    assert "Se agotó el presupuesto" in page.text

    assert api.patch("budget/", {"monthlyBudget": 0.11}).json()["spent"] == 0.1
    assert answer(chat).reply == "Hola"
    assert api.patch("budget/", {}).json()["monthlyBudget"] == 0.11
    assert [api.patch("budget/", bad).status_code for bad in ({"monthlyBudget": 0}, {"operatorCap": 9})] == [400, 400]
    assert api.patch("budget/", {"monthlyBudget": None}).json()["monthlyBudget"] is None


def test_a_turn_that_crosses_the_budget_is_finished(workspace, agent, endpoint, model_server):
    make_tool(workspace, endpoint.url(), agent=agent)
    budget_set(workspace=workspace, monthly_budget=0.01, actor=SYSTEM)
    spend(workspace, (4999, 0, 0, 0))
    model_server.script(ORDER, say("Ya salió"))
    chat = start_chat(agent)
    assert (answer(chat).reply, answer(chat).error_code) == ("Ya salió", "budget_reached")


@pytest.mark.both_databases
def test_the_budget_starts_again_at_the_workspaces_midnight(workspace, agent, go_to):
    workspace = workspace_update(workspace=workspace, changes={"time_zone": "America/Bogota"}, actor=SYSTEM)
    budget_set(workspace=workspace, monthly_budget=0.1, actor=SYSTEM)
    go_to("2027-02-01T04:50Z")
    spend(workspace)
    assert answer(start_chat(agent)).error_code == "budget_reached"
    go_to("2027-02-01T05:00Z")
    assert answer(start_chat(agent)).reply == "Hola"


def test_the_simulator_is_never_stopped(workspace, exhausted):
    assert answer(start_chat(make_agent(workspace, model="simulator"))).status == "done"


def test_the_cap_stops_only_the_operators_key_and_a_workspaces_own_cap_wins(workspace, agent, settings):
    settings.OPERATOR_CAP, chat = Decimal("0.1"), start_chat(agent)
    spend(workspace, own_key=True)
    assert answer(chat).reply == "Hola"
    spend(workspace)
    assert answer(chat).error_code == "cap_reached"
    cap_set(workspace=workspace, operator_cap=5, actor=SYSTEM)
    assert answer(chat).reply == "Hola"
    cap_set(workspace=workspace, operator_cap=0, actor=SYSTEM)
    assert answer(chat).error_code == "cap_reached"
    provider_key_set(workspace=workspace, provider="openai", key="sk-propia", actor=SYSTEM)
    assert answer(chat).reply == "Hola"


def test_past_the_cap_nothing_else_uses_the_operators_key(workspace, model_server, studio, whatsapp):
    cap_set(workspace=workspace, operator_cap=0, actor=SYSTEM)
    provider_key_set(workspace=workspace, provider="anthropic", key="sk-propia", actor=SYSTEM)
    agent = make_agent(workspace, model="anthropic:uno", fallback_model=LISTED)
    model_server.default = fail(529)

    assert answer(start_chat(agent)).error_code == "unavailable"
    assert "tope" in studio.post(url(workspace, "model-check"), {"provider": "openai", "model": "gpt"}).text
    hear(connect(agent, whatsapp), voice_note(whatsapp))
    read_all()
    assert "límite de gasto" in Attachment.objects.get().error
    assert all("anthropic" in request.path for request in model_server.requests)


def test_the_check_is_free_without_a_limit_and_reads_as_much_in_a_busy_month(workspace, agent, go_to):
    def queries():
        with CaptureQueriesContext(connection) as made:
            refuse_past_limit(workspace, choice)
        return [query["sql"] for query in made]

    go_to("2027-01-15T12:00Z")
    choice = choose_model(LISTED)
    assert queries() == []
    workspace = budget_set(workspace=workspace, monthly_budget=100, actor=SYSTEM)
    for _request in range(30):
        spend(workspace)
    [query] = queries()
    assert "modelrequest" not in query
    assert DailySpend.objects.get().requests == 30
