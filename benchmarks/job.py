"""The job that every side does, and what its right answer is. Peers import this, so it needs no library."""

import json
import uuid

PROMPT = "Atiendes a los clientes de la tienda."
FUNCTION = "consultar_pedido"
DESCRIPTION = "Busca un pedido por su número."
AUTHORIZATION = "Bearer token-de-la-tienda"
SLOW_SECONDS = 10


class WrongAnswer(Exception):
    """A side that fails must not be timed as a fast one."""


def new_number() -> str:
    return uuid.uuid4().hex[:12]


def question(number: str) -> str:
    return f"Hola, quiero saber dónde está mi pedido {number}"


def order(number: str) -> dict[str, str]:
    return {"numero": number, "estado": "enviado", "transportista": "Correo Central", "entrega": "el jueves"}


def reply(result: str, turns_shown: int) -> str:
    """Says how much history the model was shown, so that a side cannot win by forgetting."""
    found = json.loads(result)
    return f"Tu pedido {found['numero']} fue {found['estado']}. Turnos vistos: {turns_shown}."


def expected_reply(number: str, turns_shown: int) -> str:
    return reply(json.dumps(order(number)), turns_shown)


def check(actual: object, expected: object) -> None:
    if actual != expected:
        raise WrongAnswer(f"Expected {expected!r}, got {actual!r}")
