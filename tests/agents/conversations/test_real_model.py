"""Whole turns on a real model. They run only when STUDIO_TEST_MODEL_URL names a llama.cpp server."""

import os

import pytest

from agents.services import agent_update
from agents.usage.models import ModelRequest
from tests.agents.conversations.helpers import answer
from tests.support.builders import make_agent, make_tool, start_chat
from tests.support.endpoint import Reply
from tools.services import tool_update
from workspaces.actors import SYSTEM

# A model may make several calls at once, and their threads see only what is committed.
pytestmark = [pytest.mark.real_model, pytest.mark.usefixtures("transactional_db")]


@pytest.fixture(params=["compatible", "anthropic"])
def agent(request, workspace, endpoint, settings):
    server = os.environ["STUDIO_TEST_MODEL_URL"].rstrip("/").removesuffix("/v1")
    settings.PROVIDER_URLS = {"compatible": f"{server}/v1", "anthropic": server}
    settings.OPERATOR_PROVIDER_KEYS = {"anthropic": "unused"}
    prompt = "Atiendes a los clientes de una tienda. Usa consultar_pedido cuando pregunten por un pedido."
    agent = make_agent(workspace, prompt=prompt, model=f"{request.param}:local")
    number = {"name": "numero", "type": "string", "description": "El número del pedido.", "required": True}
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent, parameters=[number])
    endpoint.handler = lambda received: Reply({"numero": received.json["numero"], "transportista": "Andreani"})
    return agent


def test_spanish_prose_becomes_a_call_and_its_result_a_reply(agent, endpoint):
    turn = answer(start_chat(agent), "Hola, ¿dónde está mi pedido 1042?")
    assert (turn.status, turn.error) == ("done", "")
    assert [request.json["numero"] for request in endpoint.requests] == ["1042"]
    assert "Andreani" in turn.reply


def test_a_later_turn_replays_the_first_and_reads_it_from_the_cache(agent, endpoint):
    chat = start_chat(agent)
    first, second = (answer(chat, f"¿Dónde está mi pedido {number}?") for number in (1042, 1043))
    assert (first.status, second.status) == ("done", "done")
    assert [request.json["numero"] for request in endpoint.requests] == ["1042", "1043"]
    before = ModelRequest.objects.filter(turn_id=first.pk).latest("created_at")
    after = ModelRequest.objects.filter(turn_id=second.pk).earliest("created_at")
    assert after.input_tokens > after.cached_tokens >= 0.9 * before.input_tokens


def test_a_result_too_long_for_the_model_is_cut_and_the_customer_is_answered(agent, endpoint):
    endpoint.respond({"transportista": "Andreani", "paradas": list(range(10_000, 15_000))})
    turn = answer(start_chat(agent), "Hola, ¿dónde está mi pedido 1042?")
    assert (turn.status, turn.error, len(endpoint.requests)) == ("done", "", 1)
    assert ModelRequest.objects.filter(error_code="context_too_long").exists()


def test_a_booking_waits_for_the_customers_yes_and_the_model_then_replies(agent, endpoint):
    day = {"name": "fecha", "type": "date", "description": "El día de la entrega.", "required": True}
    names = {"name": "Agendar entrega", "function_name": "agendar_entrega"}
    tool = make_tool(agent.workspace, endpoint.url("/entregas"), agent=agent, parameters=[day], confirm={}, **names)
    tool_update(tool=tool, changes={"description": "Agenda la entrega para una fecha."}, actor=SYSTEM)
    prompt = "Atiendes a los clientes de una tienda. Usa agendar_entrega cuando pidan una entrega para una fecha."
    agent_update(agent=agent, changes={"prompt": prompt}, actor=SYSTEM)
    endpoint.handler = lambda received: Reply({"estado": "agendada", "codigo": "E-77"})
    chat = start_chat(agent)

    question = answer(chat, "Agenda mi entrega para el 2027-03-04, por favor.").reply
    assert "jueves 4 de marzo de 2027" in question
    assert endpoint.requests == []
    turn = answer(chat, "Sí, gracias")
    assert (turn.status, turn.error, hasattr(turn, "asks")) == ("done", "", False)
    # A small model may propose another day as well. Then the question has listed that one too.
    days = [request.json["fecha"][:10] for request in endpoint.requests]
    assert (days.count("2027-03-04"), len(days)) == (1, question.count("Fecha:"))
