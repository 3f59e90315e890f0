"""Generated requests against the running server. Nothing they store can be called: see `only_our_servers`."""

import hypothesis
import pytest
import schemathesis
from schemathesis import checks

from agents.channels.services import channel_create
from agents.checks.services import run_create, saved_test_create
from agents.conversations.services import message_post, turn_wait
from agents.usage.services import price_create
from studio.api.reference import openapi_document
from studio.operations.alerts.destinations import destination_create
from tests.support.api_client import make_key
from tests.support.builders import make_agent, make_contact, make_tool, run, start_chat
from tools.actions.services import action_create
from tools.credentials.services import credential_create
from tools.integrations.services import connection_create
from tools.outbound.client import Client
from tools.outbound.messages import Failure, OutboundError
from workspaces.actors import SYSTEM
from workspaces.alerts.models import Alert
from workspaces.contacts.services import property_definition_create

EXAMPLES = 10
# They need a WhatsApp channel or an MCP tool, and here the channel is a web chat and the tool an HTTP one.
ONLY_REFUSED = {
    "GET /api/v1/channels/{id}/templates/",
    "POST /api/v1/channels/{id}/send/",
    "POST /api/v1/tools/{id}/server-check/",
}


@pytest.fixture
def only_our_servers(endpoint, ghl, store, monkeypatch):
    """Stop any other destination before its name is looked up."""
    send = Client.send

    def confined(self, request, *, deadline):
        if not request.url.startswith((endpoint.url("/"), f"{ghl.url}/", f"{store.url}/")):
            raise OutboundError(Failure.BLOCKED, "Not one of the test's servers")
        return send(self, request, deadline=deadline)

    monkeypatch.setattr(Client, "send", confined)


@pytest.fixture
def ids(workspace, endpoint, ghl, model_server, worker):
    """A real id for each route's first segment."""
    action = {"name": "Avisar", "codename": "firstName", "url": endpoint.url("/avisos")}
    action = action_create(workspace=workspace, values=action, actor=SYSTEM)
    agent, contact = make_agent(workspace, model="simulator"), make_contact(workspace)
    tool = make_tool(workspace, endpoint.url("/pedidos"), agent=agent)
    chat = start_chat(agent, contact)
    credential = {"name": "Tienda", "kind": "bearer", "hosts": [endpoint.host_port], "secret": "secreto"}
    definition = {"codename": "dni", "label": "DNI"}
    hook = {"url": endpoint.url("/alertas")}
    rows = {
        "agents": agent,
        "alert-destinations": destination_create(workspace=workspace, values=hook, actor=SYSTEM)[0],
        "alerts": Alert.objects.create(workspace=workspace, kind="customer_waiting", title="Esperan", path="/"),
        "channels": channel_create(workspace=workspace, values={"kind": "web", "agent_id": agent.pk}, actor=SYSTEM),
        "connections": connection_create(workspace=workspace, values=ghl.connection_values(), actor=SYSTEM),
        "contacts": contact,
        "conversations": chat,
        "credentials": credential_create(workspace=workspace, values=credential, actor=SYSTEM),
        "deliveries": action.deliveries.get(),
        "prices": price_create(workspace=workspace, values={"model": "own:x", "input": 1, "output": 2}, actor=SYSTEM),
        "property-actions": action,
        "property-definitions": property_definition_create(workspace=workspace, values=definition, actor=SYSTEM),
        "tool-calls": run(tool),
        "tools": tool,
        "turns": turn_wait(message_post(conversation=chat, text="/consultar_pedido {}", actor=SYSTEM), 30),
    }
    rows["tests"] = saved_test_create(agent=agent, conversation=chat, name="Pedido", actor=SYSTEM)
    rows["test-runs"] = run_create(agent=agent, actor=SYSTEM)
    worker.drain()
    return {name: str(row.pk) for name, row in rows.items()}


def in_safe_order(operation):
    """Use the rows before changing them, and delete first those that another row would take along."""
    first = ["/tests/" not in operation.path, "conversations" not in operation.path]
    return ["post", "get", "patch", "delete"].index(operation.method.lower()), first


@pytest.mark.hypothesis
def test_no_request_crashes_the_server_or_gets_an_undocumented_answer(
    only_our_servers, site, http, ids, endpoint, workspace, other_workspace
):
    schema = schemathesis.openapi.from_dict(openapi_document())
    checks.load_all_checks()
    # Not the two checks that expect the schema to be the judge: the services are both stricter and more forgiving.
    wanted = checks.CHECKS.get_by_names(
        [
            "not_a_server_error",
            "status_code_conformance",
            "content_type_conformance",
            "response_headers_conformance",
            "response_schema_conformance",
        ]
    )
    operations = sorted((result.ok() for result in schema.get_all_operations()), key=in_safe_order)
    succeeded = set()

    def send(case):
        if "{id}" in case.path:
            case.path_parameters = {"id": ids[case.path.split("/")[3]]}
        if isinstance(case.body, dict) and case.meta.generation.mode.is_positive:
            real = {"agentId": ids["agents"], "agentIds": [ids["agents"]], "contactId": ids["contacts"]}
            real["conversationId"] = ids["conversations"]
            case.body |= {name: value for name, value in real.items() if name in case.body}
            if case.path.endswith("/merge/"):
                case.body["contactId"] = str(make_contact(workspace).pk)
            if "targetKey" in case.body:
                case.path_parameters = {"id": str(make_agent(workspace).pk)}
                case.body["targetKey"] = make_key(other_workspace)
        response = case.call_and_validate(base_url=site.url, session=http, checks=wanted)
        if response.status_code < 300:
            succeeded.add(case.operation.label)

    for operation in operations:
        for mode in schemathesis.GenerationMode:
            if mode.is_negative and operation.method.lower() == "delete":
                continue
            if mode.is_negative and not (operation.query or operation.body):
                continue
            options = hypothesis.settings(
                max_examples=EXAMPLES,
                phases=[hypothesis.Phase.generate],
                suppress_health_check=list(hypothesis.HealthCheck),
            )
            options(hypothesis.given(operation.as_strategy(generation_mode=mode))(send))()

    with_an_id = {operation.label for operation in operations if "{id}" in operation.path}
    assert with_an_id - succeeded == ONLY_REFUSED
    assert len(endpoint.requests) > 2
