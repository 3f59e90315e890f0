from tests.support.builders import make_agent, make_contact, make_tool, run, send_message, start_chat
from tests.support.model_server import call


def test_the_agent_answers_from_the_endpoints_response(workspace, worker, endpoint, model_server):
    agent = make_agent(workspace)
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent, headers={"Authorization": "Bearer token-secreto"})
    endpoint.respond('{"estado":"enviado"}')
    model_server.script(call("consultar_pedido", {"numero": 1042}))

    turn = send_message(start_chat(agent, make_contact(workspace)), "¿Dónde está mi pedido 1042?")

    assert (turn.status, turn.reply) == ("done", 'Resultado: {"estado":"enviado"}')
    [request] = endpoint.requests
    assert request.json["numero"] == "1042"
    assert request.headers["Authorization"] == "Bearer token-secreto"


def test_a_tool_runs_outside_a_chat(workspace, worker, endpoint):
    record = run(make_tool(workspace, endpoint.url("/pedidos"), method="GET"), {"numero": "7"})

    assert (record.outcome, record.result) == ("success", '{"ok":true}')
    assert endpoint.requests[0].target == "/pedidos?numero=7"
