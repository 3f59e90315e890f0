"""A secret of every kind goes in through a door, is echoed by whoever receives it, and comes out nowhere."""

import base64
import json
import logging
from urllib.parse import quote

import pytest
from celery import signals

from studio.mcp.server import OPERATIONS
from studio.operations.alerts.watching import check as check_for_alerts
from tests.studio.doors.looking import addresses, admin_addresses, database_rows, whole
from tests.studio.doors.samples import MCP, MCP_WRITES, filled
from tests.support.endpoint import Reply
from tests.support.gohighlevel_server import GENERAL
from tests.support.meta_server import APP_SECRET, WhatsAppServer
from tests.support.model_server import calls, fail
from tests.support.pages import url
from tests.tools.integrations.calls import CHECK, SEARCH, authorize
from tools.actions.models import Delivery
from tools.integrations.models import Connection
from tools.models import Credential, Tool, ToolCall

KINDS = {
    "bearer": {},
    "basic": {"username": "tienda"},
    "header": {"keyName": "X-Api-Key"},
    "query": {"keyName": "api_key"},
    "oauth2": {"username": "cliente"},
}
PLANTED = {name: f"plantado/{name}+7391" for name in (*KINDS, "access", "tool", "action", "provider", "server")}


def echo(received, status=200):
    if received.path == "/token":
        return Reply({"access_token": PLANTED["access"], "expires_in": 600})
    return Reply({"eco": received.target, "query": received.query, "headers": dict(received.headers)}, status)


@pytest.fixture
def task_messages():
    seen = []

    def record(body, headers, **kwargs):
        seen.append(f"{body} {headers}")

    signals.before_task_publish.connect(record)
    yield seen
    signals.before_task_publish.disconnect(record)


@pytest.fixture
def log(caplog):
    """Every logger at DEBUG, but for the test's own MCP client, which logs what it sends."""
    for name in (None, *logging.root.manager.loggerDict):
        caplog.set_level(logging.WARNING if str(name).startswith("mcp.client") else logging.DEBUG, name)
    caplog.handler.setLevel(logging.DEBUG)
    return caplog


def test_no_planted_secret_is_found_anywhere(
    log,
    task_messages,
    fill,
    workspace,
    owner,
    studio,
    root,
    api,
    mcp,
    endpoint,
    model_server,
    ghl,
    store,
    settings,
    worker,
):
    ids, answers = fill(workspace, owner), []
    secrets = {**PLANTED, "api key": api.key, "ghl": ghl.TOKEN, "store": store.TOKEN, "app": ghl.CLIENT_SECRET}
    secrets |= {"basic pair": base64.b64encode(f"tienda:{PLANTED['basic']}".encode()).decode()}
    secrets |= {"meta token": WhatsAppServer.TOKEN, "meta app": APP_SECRET}
    secrets |= {name: ids[name] for name in ("link_token", "invitation_token")}

    def send(method, path, body=None, **query):
        response = api.request(method, path, body, query_params=query)
        assert response.status_code < 300, response.text
        answers.append(whole(response))
        return response.json()

    def chat(*steps):
        model_server.script(*steps)
        return send("POST", f"conversations/{ids['conversation']}/messages/", {"text": "Hola"}, wait=30)

    # Planting. The one answer that shows a signing secret is not searched.
    for kind, extra in KINDS.items():
        values = {"name": kind, "kind": kind, "hosts": [endpoint.host_port], "secret": PLANTED[kind], **extra}
        credential = send(
            "POST", "credentials/", values | ({"tokenUrl": endpoint.url("/token")} if kind == "oauth2" else {})
        )
        tool = {
            "name": kind,
            "functionName": kind,
            "description": "Devuelve lo que recibe.",
            "agentIds": [ids["agent"]],
        }
        options = {"endpointUrl": endpoint.url("/eco"), "credentialId": credential["id"], "sign": True}
        tool = send("POST", "tools/", tool | {"settings": options})
        secrets[f"{kind} signing"] = api.post(f"tools/{tool['id']}/signing-secret/").json()["secret"]
    answers.append(str(mcp.ok("update_tool", toolId=ids["tool"], settings={"headers": {"X-Key": PLANTED["tool"]}})))
    send("PATCH", f"property-actions/{ids['action']}/", {"headers": {"X-Key": PLANTED["action"]}})
    secrets["action signing"] = api.post(f"property-actions/{ids['action']}/signing-secret/").json()["secret"]
    secrets["alert signing"] = api.post(f"alert-destinations/{ids['destination']}/signing-secret/").json()["secret"]
    send("POST", f"alert-destinations/{ids['destination']}/test/")
    studio.post(url(workspace, "model-settings"), {"provider": "openai", "key": PLANTED["provider"]})
    server = {"provider": "own", "url": endpoint.url("/v1"), "key": PLANTED["server"], "model": "llama"}
    assert studio.post(url(workspace, "model-settings"), server).status_code == 302
    endpoint.handler = lambda received: Reply({"error": {"message": received.headers["Authorization"]}}, 400)
    answers.append(whole(studio.post(url(workspace, "model-check"), server | {"key": "********"})))
    send("PATCH", f"agents/{ids['agent']}/", {"model": "openai:gpt-test"})

    # Using each, with answers that repeat it.
    for status in (200, 401):
        endpoint.handler = lambda received, status=status: echo(received, status)
        chat(calls(*((name, {}) for name in (*KINDS, "consultar_pedido"))))
        send("POST", f"tools/{ids['tool']}/run/")
        answers.append(whole(studio.post(url(workspace, "tool-test", ids["tool"]))))
        send("PATCH", f"contacts/{ids['contact']}/", {"properties": {"etapa": str(status)}})
        worker.drain()
    endpoint.handler = echo
    store.fail("list_products", lambda received: echo(received, 500), times=3)
    ghl.fail("free_slots", lambda received: echo(received, 500), times=9)
    chat(calls((CHECK, {}), (SEARCH, {"query": "remera"})))
    settings.GOHIGHLEVEL = ghl.settings(oauth=True)
    connection = authorize(workspace, ghl)
    secrets |= {"ghl access": connection.access_token.reveal(), "ghl refresh": connection.refresh_token.reveal()}
    chat(calls((CHECK, {"calendarId": GENERAL})))
    assert chat(fail(400, {"error": {"message": f"Bad key {PLANTED['provider']}"}}))["status"] == "failed"
    check_for_alerts(workspace)
    worker.drain()

    sent = str([(each.query, dict(each.headers)) for each in endpoint.requests])
    assert all(
        secrets[name] in sent for name in ("bearer", "basic pair", "header", "query", "access", "tool", "action")
    )
    assert PLANTED["provider"] in model_server.requests[-1].headers["Authorization"]
    assert ToolCall.objects.filter(result__contains="eco").count() >= 18

    # Searching.
    models = {"tool": Tool, "credential": Credential, "call": ToolCall, "delivery": Delivery, "connection": Connection}
    each_row = [ids | {name: str(row.pk)} for name, model in models.items() for row in model.objects.all()]
    each_row = [row | {"link_token": "x", "invitation_token": "x"} for row in each_row]
    reads = {name: filled(MCP[name], ids) for name in OPERATIONS.keys() - MCP_WRITES}
    places = {
        "answers to writes": answers,
        "pages": [whole(studio.get(address)) for address in addresses("studio", *each_row)],
        "admin pages": [whole(root.get(address)) for address in admin_addresses()],
        "API": [whole(api.get(address)) for address in addresses("api", *each_row)],
        "MCP": [mcp.ok(name, **arguments) for name, arguments in reads.items()]
        + [mcp.ok("list_tool_calls", limit=200)],
        "model requests": [json.dumps(request.json) for request in model_server.requests],
        "task messages": task_messages,
        "database and history": list(database_rows()),
        "log": [log.text],
    }
    found = [
        (place, name, text[max(0, at - 200) : at + 50])
        for place, items in places.items()
        for text in map(str, items)
        for name, secret in secrets.items()
        for form in {secret, quote(secret, safe="")}
        if (at := text.find(form)) >= 0
    ]
    assert not found, "\n".join(map(str, found))
    assert all(places.values())
    assert "DEBUG" in log.text
