"""Short ways to set up tools, agents and chats through the real services."""

import json

from agents.conversations.services import conversation_start, message_post, turn_wait
from agents.links import tool_create_linked
from agents.services import agent_create
from tools.direct_calls import run_start, run_wait
from tools.models import Source
from workspaces.actors import SYSTEM
from workspaces.contacts.services import contact_create


def make_agent(workspace, **values):
    values = {"name": "Ventas", "prompt": "Atiendes a los clientes de la tienda.", **values}
    return agent_create(workspace=workspace, values=values, actor=SYSTEM)


def make_contact(workspace, **values):
    return contact_create(workspace=workspace, values=values or {"first_name": "Ana"}, actor=SYSTEM)


def make_tool(workspace, url, *, agent=None, name="Consultar pedido", function_name="consultar_pedido", **settings):
    """Keyword arguments are settings. Without any parameters given, the tool takes the text `numero`."""
    if "jsonSchema" not in settings:
        settings.setdefault("parameters", [{"name": "numero", "type": "string"}])
    values = {
        "name": name,
        "function_name": function_name,
        "description": "Busca un pedido por su número.",
        "settings": {"endpointUrl": url, **settings},
    }
    return tool_create_linked(workspace=workspace, values=values, agent_ids=[agent.pk] if agent else [], actor=SYSTEM)


def run(tool, arguments=None, contact=None):
    """The ended call. Needs the `worker` fixture."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return run_wait(run_start(workspace=tool.workspace, tool=tool, arguments=text, contact=contact, source=Source.API))


def start_chat(agent, contact=None):
    return conversation_start(agent=agent, contact=contact, actor=SYSTEM)


def send_message(conversation, text="Hola"):
    """The ended turn. Needs the `worker` fixture."""
    turn = turn_wait(message_post(conversation=conversation, text=text, actor=SYSTEM), 60)
    assert turn.has_ended
    return turn
