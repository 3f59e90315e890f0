"""What starts each kind of alert, what does not, and where it leads."""

from decimal import ROUND_DOWN, Decimal

import pytest
from django.utils import timezone

from agents.channels.models import Address, Send
from agents.conversations.models import Conversation
from agents.conversations.services import conversation_update, reply_post
from agents.model_access import provider_key_set
from agents.services import agent_update
from agents.usage.budgets import spending
from agents.usage.models import DailySpend, ModelRequest
from agents.usage.services import budget_set, cap_set, price_create
from studio.operations.alerts import watching
from studio.operations.alerts.causes import survey
from tests.agents.channels import meta_helpers as meta
from tests.agents.conversations.helpers import answer
from tests.studio.operations.alerts.helpers import log_calls, seen, stay_calm
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.call_rows import ago
from tests.support.endpoint import Reply
from tests.support.meta_server import error, whatsapp_message, whatsapp_webhook
from tests.support.model_server import call, fail, say
from tests.support.pages import url
from tests.tools.actions.helpers import update
from tests.tools.integrations.calls import SEARCH
from tools.actions import tasks as actions
from tools.actions.models import Delivery
from tools.actions.services import action_create
from tools.integrations.services import connection_create, connection_delete
from tools.models import ToolCall
from tools.services import tool_update
from workspaces.actors import SYSTEM
from workspaces.alerts.models import Alert, open_alerts
from workspaces.scoping import in_workspace

pytestmark = pytest.mark.both_databases


@pytest.fixture
def channel(workspace, whatsapp, model_server):
    channel = meta.connect(make_agent(workspace), whatsapp, merge_seconds=0)
    meta.post(channel, whatsapp_webhook(whatsapp_message("Mi biopsia")))
    return channel


def cause_page(studio):
    page = studio.get(Alert.objects.get().path)
    assert page.status_code == 200
    return page


def reply(times=1):
    for _reply in range(times):
        meta.staff_says("Ya salió")
        meta.send_due()


def test_a_tool_that_mostly_fails_leads_to_its_failures(workspace, tool, studio):
    log_calls(tool, "http_error", 2, status_code=503)
    log_calls(tool, "timeout", source="test")
    assert seen(workspace) == []
    log_calls(tool, "http_error", 1, status_code=503, result="Zoraida no existe", arguments="Zoraida")
    assert seen(workspace) == ["tool_failing"]
    assert Alert.objects.get().detail.endswith("Error del endpoint (HTTP 503).")
    assert "Zoraida" not in str(Alert.objects.values())
    assert str(ToolCall.objects.latest("created_at").pk) in cause_page(studio).text


def test_an_expected_status_is_no_failure(workspace, endpoint):
    log_calls(make_tool(workspace, endpoint.url(), expectedStatuses=[404]), "http_error", status_code=404)
    assert seen(workspace) == []


def test_switching_a_tool_off_ends_its_alert_at_once(workspace, tool):
    log_calls(tool, "timeout")
    seen(workspace)
    tool_update(tool=tool, changes={"enabled": False}, actor=SYSTEM)
    assert (seen(workspace), Alert.objects.get().ending) == ([], "removed")


def test_a_refused_model_key_stays_refused_through_an_outage_and_another_providers_success(
    workspace, model_server, studio
):
    provider_key_set(workspace=workspace, provider="openai", key="sk-vencida", actor=SYSTEM)
    chat, other = (start_chat(make_agent(workspace, model=model)) for model in ("openai:gpt", "anthropic:claude"))
    model_server.script(fail(401, {"error": {"message": "Incorrect API key provided: sk-vencida"}}))
    answer(chat)
    assert seen(workspace) == ["model_key_refused"]
    assert "sk-vencida" not in str(Alert.objects.values())
    assert cause_page(studio).resolver_match.url_name == "model-settings"

    model_server.script(say("Hola"), fail(503, headers={"x-should-retry": "false"}), say("Hola"))
    assert [answer(other).status, answer(chat).status] == ["done", "failed"]
    assert seen(workspace) == ["model_key_refused"]
    answer(chat)
    assert seen(workspace) == []


def test_a_refusal_counts_only_for_the_key_that_agents_use_now(workspace, model_server):
    agent = make_agent(workspace, model="anthropic:claude", fallback_model="openai:gpt")
    refused = {"workspace": workspace, "model": "openai:gpt", "duration_ms": 1, "error_code": "no_quota"}
    ModelRequest.objects.create(paid_by="operator", **refused)
    assert seen(workspace) == []
    ModelRequest.objects.create(paid_by="operator", agent_id=agent.pk, **refused)
    assert seen(workspace) == ["model_key_refused"]
    assert "clave de la instalación" in Alert.objects.get().detail

    provider_key_set(workspace=workspace, provider="openai", key="sk-mia", actor=SYSTEM)
    assert seen(workspace) == []
    agent_update(agent=agent, changes={"fallback_model": ""}, actor=SYSTEM)
    assert (seen(workspace), Alert.objects.get().ending) == ([], "removed")


def test_an_integration_whose_token_is_refused_in_a_chat(workspace, store, model_server, studio):
    connected = connection_create(workspace=workspace, values=store.connection_values(), actor=SYSTEM)
    assert seen(workspace) == []
    store.fail("list_products", Reply({"code": 401, "message": "Unauthorized"}, 401), times=3)
    model_server.script(call(SEARCH, {"query": "remera"}))
    answer(start_chat(make_agent(workspace)))
    assert seen(workspace) == ["integration_refused"]
    assert "rechazó el token" in cause_page(studio).text
    connection_delete(connection=connected, actor=SYSTEM)
    assert (seen(workspace), Alert.objects.get().ending) == ([], "removed")


def test_a_refused_channel_is_one_alert_and_its_failed_replies_are_no_news_once_it_is_mended(
    workspace, channel, whatsapp, studio
):
    whatsapp.fail("send", error(190, 401), times=3)
    reply(3)
    assert seen(workspace) == ["channel_refused"]
    assert "Necesita atención" in cause_page(studio).text
    studio.post(url(workspace, "channel-check", channel.pk))
    assert seen(workspace) == []
    Send.objects.update(created_at=ago(minutes=20))
    stay_calm(workspace)
    assert (seen(workspace), Alert.objects.get().ending) == ([], "cleared")


def test_a_channel_whose_app_secret_changed(workspace, channel):
    meta.post(channel, whatsapp_webhook(whatsapp_message()), secret="otro")
    assert seen(workspace) == ["channel_refused"]
    meta.post(channel, whatsapp_webhook(whatsapp_message()))
    assert seen(workspace) == []


def test_three_replies_in_a_row_that_fail(workspace, channel, whatsapp, studio):
    whatsapp.fail("send", error(131026), times=3)
    reply(2)
    assert seen(workspace) == []
    reply()
    assert seen(workspace) == ["replies_failing"]
    assert "biopsia" not in str(Alert.objects.values())
    assert "No se entregó" in cause_page(studio).text
    reply()
    assert seen(workspace) == []


def test_one_reply_that_is_retried_for_long(workspace, channel, whatsapp):
    whatsapp.fail("send", error(130429), times=5)
    reply()
    for _retry in range(4):
        assert seen(workspace) == []
        Send.objects.update(due_at=timezone.now())
        meta.send_due()
    assert seen(workspace) == ["replies_failing"]


def test_replies_that_missed_the_customers_window_are_not_the_channels_fault(workspace, channel):
    for _reply in range(3):
        meta.staff_says("Ya salió")
    Address.objects.update(last_wrote_at=ago(days=2))
    meta.send_due()
    assert (meta.progress(), seen(workspace)) == (["failed"] * 3, [])


@pytest.mark.parametrize(("status", "attempts"), [(500, 3), (410, 1)])
def test_an_action_whose_deliveries_keep_failing(workspace, endpoint, studio, status, attempts):
    values = {"name": "Avisar al CRM", "codename": "firstName", "url": endpoint.url("/avisos")}
    action = action_create(workspace=workspace, values=values, actor=SYSTEM)
    make_contact(workspace)
    endpoint.respond("Ana no existe", status)
    for _attempt in range(attempts):
        assert seen(workspace) == []
        Delivery.objects.update(due_at=timezone.now())
        actions.deliver(str(workspace.pk), str(action.pk))
    assert seen(workspace) == ["action_failing"]
    assert "Ana" not in str(Alert.objects.values())
    assert cause_page(studio).context["action"] == action

    endpoint.respond()
    make_contact(workspace)
    actions.deliver(str(workspace.pk), str(action.pk))
    assert seen(workspace) == []
    update(action, enabled=False)
    assert (seen(workspace), Alert.objects.get().ending) == ([], "removed")


def test_customers_left_waiting_are_one_alert_until_the_last_is_answered(workspace, studio):
    chats = [start_chat(make_agent(workspace)) for _chat in range(3)]
    for chat in chats:
        conversation_update(conversation=chat, changes={"mode": "human"}, actor=SYSTEM)
    Conversation.objects.filter(pk=chats.pop().pk).update(is_test=True)
    Conversation.objects.update(waiting_since=ago(minutes=14))
    assert seen(workspace) == []
    Conversation.objects.update(waiting_since=ago(minutes=15))
    for chat in chats:
        assert seen(workspace) == ["customer_waiting"]
        assert str(chat.pk) in cause_page(studio).text
        reply_post(conversation=chat, text="Aquí estoy", actor=SYSTEM)
    assert seen(workspace) == []


def test_a_budget_at_80_and_at_100_percent_until_it_is_raised_or_the_month_ends(workspace, model_server, studio):
    def at(percent):
        budget = (spent * 100 / percent).quantize(Decimal("0.01"), ROUND_DOWN)
        budget_set(workspace=workspace, monthly_budget=budget, actor=SYSTEM)
        return seen(workspace)

    price = {"model": "compatible:test", "input": Decimal(10000), "output": Decimal(10000)}
    price_create(workspace=workspace, values=price, actor=SYSTEM)
    answer(start_chat(make_agent(workspace, prompt="Atiendes la tienda. " * 200)))
    spent = spending(workspace).budget.spent
    assert (seen(workspace), at(79), at(80)) == ([], [], ["budget_80"])
    assert cause_page(studio).resolver_match.url_name == "budget-settings"
    assert (at(100), at(90), at(50)) == (["budget_100", "budget_80"], ["budget_80"], [])
    assert at(100) == ["budget_100"]
    DailySpend.objects.update(day=ago(days=32).date())
    assert (seen(workspace), open_alerts().count(), Alert.objects.count()) == ([], 0, 3)


def test_the_operators_cap_matters_only_while_an_agent_uses_the_operators_key(workspace, model_server):
    cap_set(workspace=workspace, operator_cap=Decimal(0), actor=SYSTEM)
    assert seen(workspace) == []
    make_agent(workspace, model="openai:gpt")
    assert (seen(workspace), Alert.objects.get().subject) == (["budget_100"], "cap")
    provider_key_set(workspace=workspace, provider="openai", key="sk-mia", actor=SYSTEM)
    assert (seen(workspace), Alert.objects.get().ending) == ([], "removed")


def test_each_workspace_gets_its_own_alerts_even_if_anothers_check_breaks(
    workspace, other_workspace, tool, endpoint, monkeypatch, caplog
):
    log_calls(tool, "timeout")
    watching.watch()
    with in_workspace(other_workspace.pk):
        assert not Alert.objects.exists()
        log_calls(make_tool(other_workspace, endpoint.url()), "timeout")
        monkeypatch.setattr(watching, "survey", lambda each: survey(each) if each == other_workspace else 1 / 0)
        watching.watch()
        assert Alert.objects.count() == 1
    assert Alert.objects.get().ended_at is None
    assert f"{workspace.pk} was not checked" in caplog.text
