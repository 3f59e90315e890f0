"""The sample workspace. It is made once; from then on it is the admin's to change or delete."""

import secrets
from typing import Any
from uuid import UUID

import jwt
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from agents.channels.limits import MAX_TOKEN_LIFE
from agents.channels.models import Channel, Kind
from agents.channels.services import channel_create
from agents.channels.web.visitors import signing_secret, web_chat_rotate_secret
from agents.links import tool_create_linked
from agents.services import agent_create
from studio.demo.memory import Memory
from studio.demo.orders import CUSTOMER_EMAIL
from studio.demo.shop import LOOK_UP_PATH, RESCHEDULE_PATH, origin
from tools.models import Tool
from tools.services import tool_update
from workspaces.actors import SYSTEM
from workspaces.contacts.services import contact_create
from workspaces.encryption import UnreadableSecret
from workspaces.models import User, Workspace
from workspaces.scoping import across_workspaces
from workspaces.services import workspace_create

# Fixed, so that the account is recognised whatever its e-mail becomes.
USER_ID = UUID("de300000-0000-4000-8000-000000000001")
USER_EMAIL = "demo@example.com"

PROMPT = """\
Atiendes a los clientes de Café Aurora, una tienda de café en línea. Responde en español, con frases cortas y amables.

- Si preguntan por un pedido, pide su número y usa consultar_pedido.
- Si quieren recibirlo otro día, usa reprogramar_entrega con esa fecha.
- Si piden hablar con una persona, usa transfer_to_human.

Di solo lo que respondan las herramientas. Si una falla, explícalo y no inventes datos."""
GREETING = "¡Hola! Puedo decirte dónde está tu pedido o cambiar el día de entrega."


def sample_user() -> User | None:
    return User.objects.filter(pk=USER_ID).first()


@transaction.atomic
def create_once(memory: Memory) -> None:
    if sample_user() or Workspace.objects.filter(pk__in=memory.workspace_ids).exists():
        return
    is_taken = User.objects.filter(email=USER_EMAIL).exists()
    email = USER_EMAIL.replace("@", f"-{secrets.token_hex(2)}@") if is_taken else USER_EMAIL
    admin = User.objects.create_user(email, memory.password, id=USER_ID)
    workspace = workspace_create(values={"name": "Café Aurora", "country": "MX"}, admin=admin, actor=SYSTEM)
    assistant = {"name": "Asistente de pedidos", "prompt": PROMPT, "handoff": True}
    agent = agent_create(workspace=workspace, values=assistant, actor=SYSTEM)
    chat = {"kind": Kind.WEB, "agent_id": agent.pk, "greeting": GREETING, "merge_seconds": 1}
    web_chat_rotate_secret(channel=channel_create(workspace=workspace, values=chat, actor=SYSTEM), actor=SYSTEM)
    for values in _tools(origin(memory.shop_ports[-1]), memory.token):
        tool_create_linked(workspace=workspace, values=values, agent_ids=[agent.pk], actor=SYSTEM)
    contact = {"first_name": "Ana", "last_name": "Muñoz", "email": CUSTOMER_EMAIL}
    contact_create(workspace=workspace, values=contact, actor=SYSTEM)
    memory.remember_workspace(str(workspace.pk))


def sample_chat(memory: Memory) -> Channel | None:
    with across_workspaces():
        chats = Channel.objects.filter(workspace__in=[UUID(each) for each in memory.workspace_ids], kind=Kind.WEB)
        return chats.order_by("created_at").first()


def customers_token(chat: Channel) -> str | None:
    """What the shop's own site would sign for Ana once she had signed in."""
    claims = {"sub": "ana", "email": CUSTOMER_EMAIL, "exp": timezone.now() + MAX_TOKEN_LIFE}
    return (secret := signing_secret(chat)) and jwt.encode(claims, secret, "HS256")


def follow_shop(memory: Memory) -> list[str]:
    """Point every tool that calls an earlier port of the shop at today's. Return the names of those that refuse."""
    *earlier, current = map(origin, memory.shop_ports)
    refused = []
    for old in earlier:
        with across_workspaces():
            tools = [tool for tool in Tool.objects.all() if f"{tool.settings['endpointUrl']}/".startswith(f"{old}/")]
        for tool in tools:
            try:
                # Stored header values do not follow a tool to another port unless they are given again.
                headers = tool.header_values.reveal() if tool.header_values else {}
                url = tool.settings["endpointUrl"].replace(old, current, 1)
                tool_update(tool=tool, changes={"settings": {"endpointUrl": url, "headers": headers}}, actor=SYSTEM)
            except (ValidationError, UnreadableSecret):
                refused.append(tool.function_name)
    return refused


def _tools(shop: str, token: str) -> list[dict[str, Any]]:
    """One in each of the form's two parameter modes."""
    headers = {"Authorization": f"Bearer {token}"}
    number = {"type": "string", "description": "El número del pedido.", "examples": ["1042"]}
    look_up = {
        "name": "Consultar pedido",
        "function_name": "consultar_pedido",
        "description": "Devuelve el estado, los artículos y la fecha de entrega de un pedido a partir de su número.",
        "settings": {
            "endpointUrl": shop + LOOK_UP_PATH,
            "method": "GET",
            "headers": headers,
            "jsonSchema": {"type": "object", "properties": {"numero": number}, "required": ["numero"]},
        },
    }
    reschedule = {
        "name": "Reprogramar entrega",
        "function_name": "reprogramar_entrega",
        "description": "Cambia el día de entrega del pedido pendiente del cliente. Úsala cuando pida otra fecha.",
        "settings": {
            "endpointUrl": shop + RESCHEDULE_PATH,
            "method": "POST",
            "confirm": {"question": "¿Agendo la entrega de tu pedido para el {{arg.fecha}}?"},
            "headers": headers,
            "parameters": [
                {"name": "fecha", "type": "date", "description": "El nuevo día de entrega.", "required": True},
            ],
            # Left to the model, it could be anybody's address.
            "boundParameters": [{"name": "correo", "value": "{{contact.email}}", "required": True}],
        },
    }
    return [look_up, reschedule]
