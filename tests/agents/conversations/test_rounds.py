import json
import threading
from datetime import timedelta

from django.db import connection
from django.db.models import F

from agents.links import tool_unlink
from agents.models import Agent
from tests.agents.conversations.helpers import ORDER, answer
from tests.support.builders import make_tool, run, send_message, start_chat
from tests.support.call_rows import ago
from tests.support.endpoint import Endpoint, Reply, hang, hang_up
from tests.support.model_server import call, calls, say
from tests.tools.helpers import added_headers, metadata_of
from tools.models import Tool, ToolCall
from tools.services import tool_update
from workspaces.actors import SYSTEM
from workspaces.scoping import across_workspaces, in_workspace


def orders(count):
    return calls(*[("consultar_pedido", {"numero": str(number)}) for number in range(count)])


def test_chat_and_a_run_send_the_same_request_but_for_the_ids(worker, chat, tool, endpoint, model_server):
    arguments = {"numero": "{{contact.firstName}}"}
    model_server.script(call("consultar_pedido", arguments))
    send_message(chat)
    run(tool, arguments, chat.contact)
    by_chat, by_run = endpoint.requests
    assert by_chat.json == {"numero": "Ana", "_metadata": metadata_of(tool, chat)}
    assert by_run.json == {"numero": "Ana", "_metadata": metadata_of(tool)}
    assert added_headers(by_chat).keys() == added_headers(by_run).keys() == {"Content-Type", "Idempotency-Key"}


def test_only_linked_and_enabled_tools_are_loaded(chat, agent, workspace, endpoint, model_server):
    off, unlinked = (
        make_tool(workspace, endpoint.url(), agent=agent, function_name=name) for name in ("off", "suelta")
    )
    tool_update(tool=off, changes={"enabled": False}, actor=SYSTEM)
    tool_unlink(agent=agent, tool=unlinked, actor=SYSTEM)
    model_server.script(calls(("off", {}), ("suelta", {}), ("inventada", {})))
    assert answer(chat).status == "done"
    assert model_server.requests[0].function_names == ["consultar_pedido"]
    assert [json.loads(result) for result in model_server.requests[1].results] == [
        {"status": "error", "error": f"Unknown function '{name}': nothing was sent"}
        for name in ("off", "suelta", "inventada")
    ]
    assert endpoint.requests == []


def test_a_tool_switched_off_while_the_model_thinks_sends_nothing(transactional_db, chat, endpoint, model_server):
    def switch_off(request):
        with across_workspaces():
            Tool.objects.update(enabled=False)
        connection.close()
        return ORDER

    model_server.script(switch_off)
    answer(chat)
    assert (ToolCall.objects.get().outcome, endpoint.requests) == ("unknown_function", [])


def test_a_moved_agent_runs_without_its_tools(chat, agent, other_workspace, endpoint, model_server):
    waiting = start_chat(agent)
    Agent.objects.update(workspace=other_workspace)
    assert answer(waiting).error_code == "agent_gone"
    model_server.script(ORDER)
    with in_workspace(other_workspace.pk):
        assert answer(start_chat(Agent.objects.get())).status == "done"
    assert (model_server.requests[0].function_names, endpoint.requests) == ([], [])


def test_after_five_rounds_the_model_must_reply(provider, chat, endpoint, model_server):
    model_server.default = lambda request: ORDER if request.calls_allowed else say("No lo encontré.")
    assert answer(chat).reply == "No lo encontré."
    assert [request.calls_allowed for request in model_server.requests] == [True] * 5 + [False]
    assert len(endpoint.requests) == 5
    assert len({request.headers["Idempotency-Key"] for request in endpoint.requests}) == 1


def test_a_model_that_calls_although_forbidden_sends_nothing_more(chat, endpoint, model_server):
    model_server.default = ORDER
    assert answer(chat).reply.startswith("Lo siento")
    assert len(endpoint.requests) == 5


def test_sixteen_calls_run_at_once_and_each_gets_its_result(transactional_db, provider, chat, endpoint, model_server):
    together = threading.Barrier(16, timeout=20)

    def when_all_arrived(request):
        together.wait()
        return Reply(request.json["numero"])

    endpoint.handler = when_all_arrived
    model_server.script(orders(17))
    assert answer(chat).status == "done"
    *results, last = model_server.requests[1].results
    assert results == [str(number) for number in range(16)]
    assert "at most 16 calls" in last
    assert (len(endpoint.requests), ToolCall.objects.count()) == (16, 17)


def test_each_kind_of_failure_is_one_result_and_the_customer_gets_a_reply(
    transactional_db, provider, chat, endpoint, model_server
):
    replies = {"corte": hang_up, "bytes": lambda request: Reply(b"a\x00\xff"), "vacio": lambda request: Reply()}
    endpoint.handler = lambda request: replies[request.json["numero"]](request)
    written = ['{"numero": "10', "[1]", *({"numero": name} for name in replies)]
    model_server.script(calls(*[("consultar_pedido", arguments) for arguments in written]), say("Listo\x00"))
    turn = answer(chat)
    assert (turn.status, turn.reply) == ("done", "Listo\ufffd")
    cut_off, array, unanswered, raw, _empty = model_server.requests[1].results
    assert "Invalid arguments" in cut_off
    assert "Invalid arguments" in array
    assert "closed the connection" in unanswered
    assert (raw, len(endpoint.requests), ToolCall.objects.count()) == ("a\ufffd\ufffd", 3, 5)
    assert answer(chat).status == "done"


def test_a_write_of_unknown_outcome_keeps_its_key_for_a_day_in_its_conversation(chat, agent, endpoint, model_server):
    def key_of(conversation, step=ORDER):
        model_server.script(step, say("Listo"))
        answer(conversation)
        return endpoint.requests[-1].headers["Idempotency-Key"]

    answered = key_of(chat)
    endpoint.handler = hang_up
    unanswered = key_of(chat)
    ToolCall.objects.update(created_at=ago(hours=23))
    assert key_of(chat) == unanswered != answered
    ToolCall.objects.update(created_at=F("created_at") - timedelta(hours=2))
    endpoint.respond("ok")
    assert key_of(chat) == unanswered
    assert unanswered not in (key_of(chat, orders(1)), key_of(start_chat(agent, chat.contact)))
    ToolCall.objects.update(created_at=ago(hours=25))
    assert key_of(chat) != unanswered


def test_a_slow_endpoint_leaves_the_model_time_to_reply(chat, endpoint, model_server, monkeypatch):
    answer(chat)
    monkeypatch.setattr("agents.conversations.live_turn._SHARE_OF_TIME_FOR_CALLS", 0.05)
    monkeypatch.setattr("agents.conversations.live_turn.MAX_TURN_TIME", timedelta(seconds=20))
    endpoint.handler = hang
    model_server.script(ORDER)
    assert answer(chat).reply.startswith("Resultado: Request timed out after ")
    assert not model_server.requests[-1].calls_allowed


def test_a_name_that_resolves_to_loopback_is_refused_in_chat_and_in_a_run(worker, agent, model_server, lookups):
    with Endpoint() as server:
        tool = make_tool(agent.workspace, f"https://interno.example.com:{server.port}/", agent=agent)
        model_server.script(ORDER)
        assert "is not public" in send_message(start_chat(agent)).reply
        assert run(tool).outcome == "blocked"
        assert (server.connections, lookups.count("interno.example.com")) == (0, 2)


def test_the_simulator_goes_through_the_real_call_path(worker, chat, endpoint, model_server, settings):
    settings.DEFAULT_MODEL = "simulator"
    turn = send_message(chat, '/consultar_pedido {"numero": 1042}')
    assert (turn.model, turn.reply) == ("Simulador (sin IA)", 'consultar_pedido respondió:\n{"ok":true}')
    assert "no entiendo texto libre" in send_message(chat, "¿Y el 1043?").reply
    assert ([request.json["numero"] for request in endpoint.requests], model_server.requests) == (["1042"], [])
