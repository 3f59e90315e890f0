from agents.conversations.services import message_post
from agents.conversations.tasks import run_turn
from tests.support.model_server import call
from workspaces.actors import SYSTEM

ORDER = call("consultar_pedido", {"numero": "1042"})


def post(conversation, text="Hola", **values):
    return message_post(conversation=conversation, text=text, actor=SYSTEM, **values)


def deliver(turn):
    """Run the turn's task in this thread."""
    run_turn(str(turn.workspace_id), str(turn.pk))
    turn.refresh_from_db()
    return turn


def answer(conversation, text="Hola"):
    return deliver(post(conversation, text))
