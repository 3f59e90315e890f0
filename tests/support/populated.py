"""A workspace with one of everything, made through the services and real calls.

from tests.support.populated import page_addresses, populate
from tests.support.services import *  # The `ghl` and `store` fixtures.

ids = populate(workspace, owner, endpoint=endpoint, ghl=ghl, store=store, worker=worker)
for name, address in page_addresses(ids, studio): ...
"""

import json
from datetime import timedelta

from django.utils import timezone

from agents.channels.inbound import receive_message
from agents.channels.models import Batch, Channel, Send
from agents.channels.protocol import Incoming, Sender
from agents.channels.services import channel_create
from agents.checks.services import run_create, saved_test_create
from agents.conversations.models import Confirmation
from agents.conversations.services import conversation_start
from agents.model_access import provider_key_set
from agents.providers import ModelChoice, RequestReport, Usage
from agents.services import agent_update
from agents.usage.services import price_create, request_record
from tests.support.builders import make_agent, make_contact, make_tool, run, send_message, start_chat
from tests.support.endpoint import Reply
from tests.support.meta_server import APP_SECRET, BUSINESS, NUMBER, WhatsAppServer
from tests.support.people import PASSWORD
from tests.support.routes import routes
from tools.actions.models import Delivery
from tools.actions.services import action_create
from tools.credentials.services import credential_create
from tools.direct_calls import run_start, run_wait
from tools.integrations.links import connect_link_create
from tools.integrations.models import Connection
from tools.integrations.services import connection_create
from tools.models import Source, ToolCall
from tools.services import tool_update
from workspaces.actors import Actor, Door
from workspaces.alerts.models import Alert, AlertDestination, AlertNotice
from workspaces.api_keys import api_key_create
from workspaces.contacts.models import DeletedProperty
from workspaces.contacts.services import contact_update, property_definition_create
from workspaces.encryption import Secret
from workspaces.invitations import invitation_create
from workspaces.models import Membership, Role, User
from workspaces.scoping import in_workspace
from workspaces.sheets.models import ContactImport, Upload
from workspaces.sheets.services import contact_import_create

# They answer a GET with a piece of a page, or with a file.
FRAGMENTS = {"attachment", "contact-options", "tool-function-name", "turn-progress", "web-chat-widget"}
FRAGMENTS |= {"agent-export", "contact-export", "contact-import-rejected", "test-run-progress", "usage-csv"}


def populate(workspace, admin, *, endpoint, ghl, store, worker, mark=""):
    """Return the rows' ids as text, by name. `mark` ends every name, message and response."""
    actor = Actor(Door.STUDIO, admin)
    by = {"workspace": workspace, "actor": actor}

    def marked(text):
        return f"{text} {mark}".strip()

    endpoint.handler = lambda received: (
        Reply({"error": marked("Sin servicio")}, 503) if received.path == "/stock" else Reply({"estado": marked("ok")})
    )
    workspace.name = marked(workspace.name)
    workspace.save()
    with in_workspace(workspace.pk):
        rows = {"workspace": workspace, **_team(workspace, actor, marked)}
        rows["connection"] = connection_create(values=ghl.connection_values(), **by)
        connection_create(values=store.connection_values(), **by)
        Connection.objects.update(account_name=marked("Cuenta"))
        link = connect_link_create(provider="gohighlevel_booking", base_url="", **by)
        provider_key_set(provider="openai", key="sk-de-la-tienda", **by)

        rows["definition"] = property_definition_create(values={"codename": "etapa", "label": marked("Etapa")}, **by)
        action = {"name": marked("Avisar al CRM"), "codename": "etapa", "url": endpoint.url("/avisos")}
        rows["action"] = action_create(values=action | {"headers": {"X-Key": "clave-del-crm"}}, **by)
        contact = make_contact(workspace, first_name=marked("Ana"), whatsapp_number="+573001112233")
        rows["contact"] = contact_update(contact=contact, changes={"properties": {"etapa": marked("va")}}, actor=actor)
        rows["second_contact"] = make_contact(workspace, last_name=marked("Paz"))

        credential = {"name": marked("Tienda"), "kind": "bearer", "hosts": [endpoint.host_port], "secret": "de-la-api"}
        rows["credential"] = credential_create(values=credential, **by)
        rows |= _agent_and_tools(workspace, rows["credential"], endpoint, actor, marked)
        rows |= _activity(rows, ghl.at(2 + len(ghl.booked), "10:00"), actor, marked)
        web = {"kind": "web", "agent_id": rows["agent"].pk, "name": marked("Sitio"), "merge_seconds": 0}
        rows["channel"] = channel_create(values=web | {"title": "Tienda"}, **by)
        visitor = Sender(key="visitante", contact_id=rows["second_contact"].pk)
        rows["channel_chat"] = receive_message(
            rows["channel"], Incoming(visitor, "1", marked("Hola"), timezone.now())
        ).conversation
        rows |= _meta_channels(rows, marked)
        rows |= _alerts(workspace, endpoint, marked)
        photo = {"kind": "image", "content": marked("foto").encode(), "content_type": "image/jpeg"}
        rows["attachment"] = (
            rows["channel_chat"].messages.earliest("sequence").attachments.create(workspace=workspace, **photo)
        )
        report = RequestReport(ModelChoice("own", marked("gpt"), own_key=True), Usage(9000, 4000, 0, 500), 1, "")
        request_record(workspace_id=workspace.pk, report=report, agent_id=rows["agent"].pk)
        rows["price"] = price_create(values={"model": report.choice.name, "input": 1, "output": 5}, **by)
        saved = {"agent": rows["agent"], "actor": actor}
        rows["test"] = saved_test_create(conversation=rows["conversation"], name=marked("Pedido"), **saved)
        rows["run"] = run_create(**saved)
        worker.drain()
        rows["delivery"] = Delivery.objects.get()
        rows |= _imports(worker, marked, by)
        question = {"question": marked("¿Confirmas?"), "calls": Secret.seal([]), "expires_at": timezone.now()}
        Confirmation.objects.create(
            workspace=workspace, conversation=rows["conversation"], turn=rows["turn"], **question
        )
        DeletedProperty.objects.create(workspace=workspace, codename="antigua")
    others = {"provider": "tiendanube", "link_token": link.url.split("/")[-2], "reset_user": "1", "reset_token": "x"}
    others["model_provider"] = "openai"
    others["recipe"] = "mercado-pago"
    others["event"] = "store-redact"
    return {name: str(getattr(row, "pk", row)) for name, row in (rows | others).items()}


def page_addresses(ids, client):
    """`(url name, address)` of every whole Studio page that `client`, a test client, can open."""
    for route in routes():
        if route.door == "studio" and route.name not in FRAGMENTS:
            address = route.address(ids)
            if client.get(address).status_code == 200:
                yield route.name, address


def _meta_channels(rows, marked):
    """Stored directly, so that no stand-in for Meta is needed."""
    secrets = Secret.seal({"access_token": WhatsAppServer.TOKEN, "app_secret": APP_SECRET})
    shared = {"workspace": rows["workspace"], "agent": rows["agent"], "name": marked("Meta"), "secrets": secrets}
    number = {"businessAccountId": BUSINESS, "displayPhoneNumber": "+54 9 11 0000-0000"}
    whatsapp = Channel.objects.create(kind="whatsapp", account_id=NUMBER, settings=number, **shared)
    instagram = Channel.objects.create(kind="instagram", account_id="1784", settings={"username": "aurora"}, **shared)
    sender, long_ago = Sender(phone=rows["contact"].whatsapp_number), timezone.now() - timedelta(days=2)
    chat = receive_message(whatsapp, Incoming(sender, "wamid.1", marked("Hola"), long_ago)).conversation
    Send.objects.create(workspace=chat.workspace, address=chat.address, message=chat.messages.get(), progress="read")
    Batch.objects.create(workspace=chat.workspace, channel=whatsapp, payload={}, due_at=long_ago + timedelta(days=9))
    return {"whatsapp_channel": whatsapp, "instagram_channel": instagram, "whatsapp_chat": chat}


def _alerts(workspace, endpoint, marked):
    """Stored directly, so that nothing is sent."""
    ours = {"workspace": workspace}
    signed = {"signing_secret": Secret.seal("whsec_ZGUtbGFzLWFsZXJ0YXM="), "signing_secret_shown_at": timezone.now()}
    destination = AlertDestination.objects.create(url=endpoint.url("/alertas"), **signed, **ours)
    title, path = marked("Hay clientes que esperan"), f"/w/{workspace.pk}/bandeja/"
    alert = Alert.objects.create(kind="customer_waiting", title=title, path=path, **ours)
    sent = {"event": "started", "status": "delivered", "attempts": 1, "tried_at": timezone.now()}
    AlertNotice.objects.create(alert=alert, destination=destination, **sent, **ours)
    return {"alert": alert, "destination": destination}


def _imports(worker, marked, by):
    file = {"content": f"Nombre,Correo\n{marked('Eva')},sin-arroba".encode(), "name": marked("clientes.csv")}
    ended = contact_import_create(**file, **by, unattended=True)
    waiting = contact_import_create(**file, **by)
    worker.drain()
    # As if its worker had not come yet.
    unread = ContactImport.objects.create(workspace=by["workspace"], due_at=timezone.now() + timedelta(days=1))
    Upload.objects.create(workspace=by["workspace"], contact_import=unread, content=b"")
    return {"import": waiting, "ended_import": ended}


def _team(workspace, actor, marked):
    colleague = User.objects.create_user(f"colega@{workspace.pk.hex[:8]}.example.com", PASSWORD)
    invitation, token = invitation_create(workspace=workspace, email="nueva@example.com", role=Role.VIEWER, actor=actor)
    return {
        "membership": Membership.objects.create(workspace=workspace, user=colleague, role=Role.ADMIN),
        "invitation": invitation,
        "invitation_token": token,
        "key": api_key_create(workspace=workspace, name=marked("Canal"), actor=actor)[0],
    }


def _agent_and_tools(workspace, credential, endpoint, actor, marked):
    agent = make_agent(workspace, name=marked("Ventas"), model="simulator")
    tool = make_tool(
        workspace,
        endpoint.url("/pedidos"),
        agent=agent,
        name=marked("Consultar pedido"),
        parameters=[{"name": "numero", "type": "string", "description": marked("El número")}],
        headers={"X-Key": "clave-de-pedidos"},
        credentialId=str(credential.pk),
        sign=True,
    )
    make_tool(workspace, endpoint.url("/stock"), agent=agent, name=marked("Stock"), function_name="ver_stock")
    unlinked = make_tool(workspace, endpoint.url("/envios"), name=marked("Envíos"), function_name="cotizar_envio")
    versions = {"agent_version": agent.history.get(), "tool_version": tool.history.get()}
    prompt = marked("Usa consultar_pedido, consultar_pedidos o cotizar_envio.")
    return {
        **versions,
        "agent": agent_update(agent=agent, changes={"prompt": prompt}, actor=actor),
        "tool": tool_update(tool=tool, changes={"description": marked("Busca un pedido del cliente.")}, actor=actor),
        "unlinked_tool": unlinked,
        "mcp_tool": make_tool(workspace, endpoint.url("/mcp"), name=marked("MCP"), function_name="mcp", toolName="a"),
    }


def _activity(rows, free_slot, actor, marked):
    agent, contact, arguments = rows["agent"], rows["contact"], {"numero": marked("1042")}
    earlier = run(rows["tool"], arguments, contact)
    ToolCall.objects.filter(pk=earlier.pk).update(created_at=timezone.now() - timedelta(hours=5))

    conversation = start_chat(agent, contact)
    turn = send_message(conversation, f"/consultar_pedido {json.dumps(arguments)}")
    send_message(conversation, f'/ver_stock {{}}\n/ghl_book_appointment {{"startTime": "{free_slot}"}}')
    test_chat = conversation_start(agent=agent, contact=contact, is_test=True, actor=actor)
    tests = {"test_chat": test_chat, "test_turn": send_message(test_chat, marked("Hola"))}
    call = ToolCall.objects.get(turn_id=turn.pk)
    trial = run_start(workspace=agent.workspace, tool=rows["tool"], arguments="{}", contact=None, source=Source.TEST)
    return {"trial": run_wait(trial), "conversation": conversation, "turn": turn, "call": call, **tests}
