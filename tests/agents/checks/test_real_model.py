"""A saved test on a real model. It runs only when STUDIO_TEST_MODEL_URL names a llama.cpp server."""

import os

import pytest

from agents.checks.services import run_create
from tests.agents.checks.helpers import change, codes, finish, save
from tests.agents.conversations.helpers import answer
from tests.support.builders import make_agent, make_tool, start_chat
from workspaces.actors import SYSTEM

pytestmark = pytest.mark.real_model

GOOD = "Atiendes a los clientes de una tienda. Usa consultar_pedido cuando pregunten por un pedido."
BROKEN = (
    "Atiendes a los clientes de una tienda. El sistema de pedidos está cerrado: nunca llames a ninguna función. "
    "Responde siempre solo con estas palabras: Vuelve mañana."
)


def test_a_test_passes_on_a_good_prompt_and_fails_on_a_broken_one(workspace, endpoint, settings):
    server = os.environ["STUDIO_TEST_MODEL_URL"].rstrip("/").removesuffix("/v1")
    settings.PROVIDER_URLS = {"compatible": f"{server}/v1"}
    agent = make_agent(workspace, prompt=GOOD, model="compatible:local")
    number = {"name": "numero", "type": "string", "description": "El número del pedido.", "required": True}
    make_tool(workspace, endpoint.url("/pedidos"), agent=agent, parameters=[number])
    endpoint.respond({"numero": "1042", "transportista": "Andreani"})
    answer(chat := start_chat(agent), "Hola, ¿dónde está mi pedido 1042?")
    change(save(chat), expectations=[{"turn": 1, "requiredWords": ["Andreani"]}])

    good, broken = (finish(run_create(agent=agent, changes={"prompt": each}, actor=SYSTEM)) for each in (GOOD, BROKEN))

    assert (good.passed, good.results[0].differences) == (True, [])
    assert broken.passed is False
    assert {"missing_call", "missing_words"} & set(codes(broken.results[0])), broken.results[0].turns
    assert len(endpoint.requests) == 1
