"""An agent that has a secret in every place where one can be."""

from tests.support.builders import make_agent, make_contact, make_tool
from tools.actions.services import action_create, action_rotate_secret
from tools.credentials.services import credential_create
from workspaces.actors import SYSTEM
from workspaces.contacts.services import property_definition_create

BOT = "123456789:AAx7Kq92LmPz04vBn81RtY5wEs"
SECRETS = ["secreto-header", "secreto-credencial", "secreto-query", "secreto-cuerpo", "secreto-crm", "secreto-url", BOT]


def make_shop(workspace, endpoint):
    by = {"workspace": workspace, "actor": SYSTEM}
    for codename, kind in (("dni", "text"), ("puntos", "number")):
        property_definition_create(values={"codename": codename, "label": codename.title(), "type": kind}, **by)
    make_contact(workspace, first_name="Anacleta")
    prompt = "Usa consultar_pedido, ver_stock y avisar_equipo. Para reservar, llama a `reservar`."
    agent = make_agent(workspace, prompt=prompt, model="simulator", reads_contact=["dni"], handoff=True)
    credential = {"name": "Tienda", "kind": "header", "key_name": "X-Tienda", "hosts": [endpoint.host_port]}
    credential_id = str(credential_create(values=credential | {"secret": "secreto-credencial"}, **by).pk)
    make_tool(
        workspace,
        endpoint.url("/pedidos"),
        agent=agent,
        headers={"Authorization": "Bearer secreto-header", "Accept": "application/json"},
        credentialId=credential_id,
        timeoutMs=9000,
        metadataInBody=False,
        sign=True,
    )
    make_tool(
        workspace,
        endpoint.url("/stock"),
        agent=agent,
        name="Stock",
        function_name="ver_stock",
        credentialId=credential_id,
    )
    make_tool(
        workspace,
        endpoint.url(f"/bot{BOT}/enviar?api_key=secreto-query"),
        agent=agent,
        name="Avisar al equipo",
        function_name="avisar_equipo",
        bodyTemplate={"texto": "{{arg.numero}}", "auth": {"password": "secreto-cuerpo"}},
    )
    make_tool(workspace, endpoint.url("/reservas"), agent=agent, name="Reservar", function_name="reservar")
    action = {"name": "Avisar al CRM", "codename": "puntos", "when_value": 10, "headers": {"X-Key": "secreto-crm"}}
    action = action_create(values=action | {"url": endpoint.url("/avisos?token=secreto-url")}, **by)
    action_rotate_secret(action=action, actor=SYSTEM)
    return agent
