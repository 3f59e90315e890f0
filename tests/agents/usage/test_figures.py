from collections import Counter
from datetime import datetime
from decimal import Decimal

import pytest

from agents.conversations.models import Conversation, Turn
from agents.conversations.services import conversation_start, conversation_update, turn_cancel
from agents.moving import agent_move
from agents.providers import ModelChoice, RequestReport, Usage
from agents.services import agent_delete, agent_update
from agents.usage import activity
from agents.usage.budgets import spending
from agents.usage.models import Activity, ModelRequest
from agents.usage.services import CheckRecorder, price_create
from agents.usage.tasks import fold_activity
from studio.operations.retention import enforce_retention
from tests.agents.conversations.helpers import answer, post
from tests.agents.usage.helpers import LISTED, spend
from tests.support.api_client import ApiClient, make_key
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.endpoint import Reply
from tests.support.model_server import call, fail, say
from tests.tools.helpers import at_once
from tools.models import ToolCall
from workspaces.actors import SYSTEM, Actor, Door
from workspaces.contacts.services import contact_delete
from workspaces.services import workspace_create, workspace_update

pytestmark = pytest.mark.both_databases
NUMBER = {"numero": "1"}


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


def usage(api, month=None):
    response = api.get(f"usage/?month={month}" if month else "usage/")
    assert response.status_code == 200, response.text
    return response.json()


def counted_by_hand(start, end, agent, is_test):
    """From the stored rows, at one dollar a million for input, a tenth of that from the cache, and five for output."""
    within = {"created_at__gte": datetime.fromisoformat(start), "created_at__lt": datetime.fromisoformat(end)}
    chats = Conversation.objects.filter(is_test=is_test, **({"agent": agent} if agent else {}))
    turns = Turn.objects.filter(conversation__in=chats, **within)
    calls = ToolCall.objects.filter(conversation_id__in=chats.values("pk"), **within).exclude(outcome="asked")
    written = [each for each in calls if each.outcome == "success" and each.method == "POST"]
    requests = ModelRequest.objects.filter(is_test=is_test, **within, **({"agent_id": agent.pk} if agent else {}))
    tokens = Counter()
    for each in requests.exclude(input_tokens=None).values("input_tokens", "cached_tokens", "output_tokens"):
        tokens.update(each)
    saved = tokens["cached_tokens"] * 0.9
    return {
        "conversations": chats.filter(**within).count(),
        "resumedConversations": chats.filter(turns__in=turns).exclude(**within).distinct().count(),
        "turns": turns.count(),
        "failedTurns": turns.filter(status="failed").count(),
        "handovers": calls.filter(function_name="transfer_to_human").count(),
        "calls": calls.count(),
        "failedCalls": calls.exclude(outcome="success").count(),
        "writes": len(written),
        "confirmedWrites": sum(each.confirmation_id is not None for each in written),
        "inputTokens": tokens["input_tokens"],
        "cachedTokens": tokens["cached_tokens"],
        "outputTokens": tokens["output_tokens"],
        "estimatedCost": pytest.approx((tokens["input_tokens"] - saved + 5 * tokens["output_tokens"]) / 1e6),
        "cacheSavings": pytest.approx(saved / 1e6),
    }


@pytest.mark.parametrize(("zone", "offset"), [("America/Bogota", "-05:00"), ("Asia/Kolkata", "+05:30")])
def test_a_months_figures_equal_the_stored_rows_and_outlive_them(
    zone, offset, transactional_db, workspace, api, endpoint, model_server, go_to, monkeypatch
):
    workspace = workspace_update(workspace=workspace, changes={"time_zone": zone}, actor=SYSTEM)
    price_create(
        workspace=workspace, values={"model": "openai:x", "input": 1, "cached": 0.1, "output": 5}, actor=SYSTEM
    )
    sales, clinic = (
        make_agent(workspace, name=name, model="openai:x", prompt="Atiendes. " * 600, handoff=True)
        for name in ("Ventas", "Agenda")
    )
    endpoint.handler = lambda received: Reply({}, 503 if received.path == "/stock" else 200)
    make_tool(workspace, endpoint.url("/ver"), agent=sales, function_name="ver", method="GET")
    make_tool(workspace, endpoint.url("/stock"), agent=sales, function_name="stock", method="GET")
    make_tool(workspace, endpoint.url("/anotar"), agent=sales, function_name="anotar")
    make_tool(workspace, endpoint.url("/reservar"), agent=clinic, function_name="reservar", confirm={})

    def talk(chat, *steps, text="Hola"):
        model_server.script(*steps)
        answer(chat, text)

    go_to(f"2027-01-31T23:55{offset}")
    ana = make_contact(workspace)
    long_chat, booking = start_chat(sales, ana), start_chat(clinic)
    talk(long_chat, call("ver", NUMBER), call("anotar", NUMBER), say("Listo"))
    talk(booking, call("reservar", NUMBER))
    talk(start_chat(sales), fail(401))
    talk(conversation_start(agent=sales, contact=None, is_test=True, actor=SYSTEM), call("anotar", NUMBER), say("Sí"))
    go_to(f"2027-02-01T00:01{offset}")
    talk(booking, say("Reservado"), text="sí")
    talk(long_chat, call("stock", NUMBER), say("No pude"))
    talk(long_chat, call("transfer_to_human", {"reason": "Lo pide"}))
    talk(start_chat(clinic), say("Hola"))

    edges = [f"2027-0{month}-01T00:00{offset}" for month in (1, 2, 3)]
    months = {month: usage(api, month) for month in ("2027-01", "2027-02")}
    for shown, start, end in zip(months.values(), edges, edges[1:], strict=False):
        assert [each["name"] for each in shown["agents"]] == ["Agenda", "Ventas"]
        for agent, figures in zip((None, clinic, sales), (shown, *shown["agents"]), strict=True):
            for is_test, side in [(False, figures), (True, figures["tests"])]:
                expected = counted_by_hand(start, end, agent, is_test)
                assert {name: side[name] for name in expected} == expected
    january, february = months.values()
    assert all(january[name] or february[name] for name in expected)
    assert (january["conversations"], january["tests"]["writes"], february["resumedConversations"]) == (3, 1, 2)
    assert january["writesByFunction"] == [{"functionName": "anotar", "writes": 1, "confirmedWrites": 0}]
    assert february["writesByFunction"] == [{"functionName": "reservar", "writes": 1, "confirmedWrites": 1}]

    contact_delete(contact=ana, actor=SYSTEM)
    assert {month: usage(api, month) for month in months} == months

    go_to(f"2027-03-10T12:00{offset}")
    monkeypatch.setattr(activity, "BATCH_ROWS", 7)
    events = Activity.objects.count()
    fold_activity()
    workspace_update(workspace=workspace, changes={"retention_days": 7}, actor=SYSTEM)
    enforce_retention()
    assert not any(model.objects.exists() for model in (Conversation, Turn, ToolCall, ModelRequest))
    assert Activity.objects.exclude(day=None).count() == Activity.objects.count() < events
    assert {month: usage(api, month) for month in months} == months

    agent_delete(agent=clinic, actor=SYSTEM)
    assert usage(api, "2027-02")["agents"] == [february["agents"][0] | {"isGone": True}, february["agents"][1]]


def test_a_moved_agent_leaves_its_figures_under_the_name_that_it_had_here(workspace, owner, api):
    agent, target = make_agent(workspace), workspace_create(values={"name": "Otro"}, admin=owner, actor=SYSTEM)
    start_chat(agent)
    moved = agent_move(agent=agent, target=target, actor=Actor(Door.STUDIO, owner)).agent
    agent_update(agent=moved, changes={"name": "Nombre ajeno"}, actor=SYSTEM)

    assert [(each["name"], each["isGone"], each["conversations"]) for each in usage(api)["agents"]] == [
        ("Ventas", True, 1)
    ]
    assert usage(ApiClient(make_key(target)))["agents"] == []


def test_a_cancelled_turn_is_no_failure_and_taking_over_twice_is_one_handover(workspace, api):
    chat = start_chat(make_agent(workspace))
    turn_cancel(turn=post(chat), actor=SYSTEM)
    post(chat)
    for _again in range(2):
        conversation_update(conversation=chat, changes={"mode": "human"}, actor=SYSTEM)
    assert [usage(api)[name] for name in ("turns", "failedTurns", "handovers")] == [2, 0, 1]


def test_a_saved_tests_requests_stand_apart_and_count_for_the_budget(workspace, api):
    agent = make_agent(workspace)
    report = RequestReport(ModelChoice(*LISTED.split(":")), Usage(50_000, 0, 0, 0), 1, "")
    CheckRecorder(workspace.pk, agent.pk).requested(report)
    shown = usage(api)
    assert (shown["estimatedCost"], shown["agents"][0]["tests"]["estimatedCost"]) == (0, 0.1)
    assert spending(workspace).budget.spent == Decimal("0.1")


def test_workers_that_record_and_fold_at_once_lose_nothing(transactional_db, workspace, api, go_to, monkeypatch):
    go_to("2027-01-15T12:00Z")
    agent = make_agent(workspace)
    for _each in range(12):
        start_chat(agent)
    go_to("2027-01-15T12:05Z")
    monkeypatch.setattr(activity, "BATCH_ROWS", 2)

    def work():
        spend(workspace)
        fold_activity()

    at_once(4, work)
    assert [usage(api)[name] for name in ("conversations", "requests", "estimatedCost")] == [12, 4, 0.4]
    assert Activity.objects.count() == 1


@pytest.mark.parametrize("month", ["2027-13", "2027-1", "enero", "0000-01", "2027-01-01", "%20"])
def test_a_malformed_month_is_refused(api, month):
    assert api.get(f"usage/?month={month}").json()["error"]["fields"][0]["field"] == "month"
