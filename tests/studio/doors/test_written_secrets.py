"""Secrets that an admin wrote where nothing encrypts them: a URL, a bound parameter or a template."""

from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test import Client
from django.urls import reverse

from agents.diagnostics import apply_fix, diagnose
from studio.mcp.server import OPERATIONS
from tests.studio.doors.looking import addresses, admin_addresses, database_rows, whole
from tests.studio.doors.samples import MCP, MCP_WRITES, filled
from tests.support.api_client import ApiClient, McpClient, make_key, refusals
from tests.support.builders import make_agent, make_tool
from tests.support.endpoint import Reply
from tests.support.pages import form_data, resubmit, url
from tests.tools.helpers import URL, call_now, change
from tools.actions.models import Attempt
from tools.models import Credential, Source, Tool, ToolCall
from tools.securing import tool_secure_secret
from tools.services import tool_delete
from workspaces.actors import SYSTEM, Actor, Door

BOT = "123456789:AAx7Kq92LmPz04vBn81RtY5wEs"
TOKEN = [{"name": "token", "value": "abc777xyz"}]
PLACES = {
    "query": ("/p?v=1&api_key=abc777xyz", {}),
    "path": (f"/bot{BOT}/send", {}),
    "bound in the body": ("/p", {"boundParameters": TOKEN}),
    "bound in the query": ("/p", {"method": "GET", "boundParameters": TOKEN}),
    "bound in a form": ("/p", {"bodyFormat": "form", "boundParameters": TOKEN}),
    "body template": ("/p", {"bodyTemplate": {"n": "{{arg.numero}}", "auth": {"password": "abc777xyz"}}}),
    "query template": ("/p", {"method": "GET", "queryTemplate": {"n": "{{arg.numero}}", "token": "abc777xyz"}}),
}


def echo(received):
    return Reply({"eco": received.target, "cuerpo": received.body.decode()})


def upgrade():
    loader = MigrationLoader(None)
    [key] = [key for key in loader.disk_migrations if key[1].endswith("mask_logged_secrets")]
    for step in loader.disk_migrations[key].operations:
        step.code(apps, SimpleNamespace(connection=connection))


def test_neither_a_viewer_nor_a_read_only_key_nor_support_sees_one(
    fill, workspace, owner, viewer, root, api, site, endpoint, worker
):
    ids = fill(workspace, owner) | {"link_token": "x", "invitation_token": "x"}
    endpoint.handler = echo
    for key in ("sk_live_98", "sk_live_99"):
        settings = {"endpointUrl": endpoint.url(f"/bot{BOT}/p?api_key={key}"), "boundParameters": TOKEN}
        assert api.patch(f"tools/{ids['tool']}/", {"settings": settings}).status_code == 200
    ids["call"] = api.post(f"tools/{ids['tool']}/run/", {"arguments": {"numero": "1"}}).json()["id"]
    api.patch(f"property-actions/{ids['action']}/", {"url": endpoint.url("/aviso?token=sk_live_97")})
    api.patch(f"contacts/{ids['contact']}/", {"properties": {"etapa": "nueva"}})
    worker.drain()
    assert all(key in str([each.target for each in endpoint.requests]) for key in ("sk_live_99", "sk_live_97", BOT))
    assert Attempt.objects.filter(response__contains="token=********").exists()
    Attempt.objects.update(response="Logged by an earlier version: sk_live_97")
    upgrade()

    reader, key = Client(), make_key(workspace, can_write=False)
    reader.force_login(viewer)
    mcp = McpClient(site.url, key)
    seen = {address: whole(reader.get(address)) for address in addresses("studio", ids)}
    seen |= {address: whole(ApiClient(key).get(address)) for address in addresses("api", ids)}
    support = [address for address in admin_addresses() if "/tools/" in address or "/actions/" in address]
    seen |= {address: whole(root.get(address)) for address in support}
    seen |= {name: str(mcp.ok(name, **filled(MCP[name], ids))) for name in OPERATIONS.keys() - MCP_WRITES}

    assert [
        place for place, text in seen.items() if any(key in text for key in ("sk_live_9", "abc777", BOT[12:]))
    ] == []
    assert "api_key=********" in seen[url(workspace, "call-detail", ids["call"])]
    assert "Cambió «api_key» en la URL" in seen[url(workspace, "tool-history", ids["tool"])]


def test_a_script_or_support_can_write_back_what_it_read(workspace, api, root):
    tool = make_tool(workspace, URL + "?api_key=sk_live_99", boundParameters=TOKEN)
    path, page = f"tools/{tool.pk}/", reverse("admin:tools_tool_change", args=[tool.pk])
    assert api.get(path).json()["settings"] == tool.settings
    hidden = ApiClient(make_key(workspace, can_write=False)).get(path).json()["settings"]

    for settings in (tool.settings, hidden):
        assert api.patch(path, {"settings": settings}).json()["settings"] == tool.settings
    typed = form_data(root.get(page))["settings"].replace('"POST"', '"PUT"')
    assert resubmit(root, page, settings=typed).status_code == 302
    assert Tool.objects.get().settings == tool.settings | {"method": "PUT"}

    elsewhere = hidden | {"endpointUrl": "https://otro.example.com/?api_key=********"}
    assert refusals(api.patch(path, {"settings": elsewhere})) == {("settings.endpointUrl", "retype")}


@pytest.mark.parametrize("place", PLACES)
def test_one_click_moves_it_into_a_credential_and_the_request_stays_the_same(studio, workspace, endpoint, place):
    target, settings = PLACES[place]
    tool, endpoint.handler = make_tool(workspace, endpoint.url(target), timeoutMs=9000, **settings), echo
    call_now(tool, {"numero": "1"})
    button = url(workspace, "tool-secure-secret", tool.pk)
    assert button in studio.get(url(workspace, "tool-edit", tool.pk)).text

    assert "La clave quedó cifrada" in studio.post(button, follow=True).text
    assert "ya no tiene ninguna clave" in studio.post(button, follow=True).text

    call_now(Tool.objects.get(), {"numero": "1"})
    before, after = ((request.target, request.body) for request in endpoint.requests)
    assert before == after
    assert (Credential.objects.count(), Tool.objects.get().timeout_ms) == (1, 9000)
    assert [table for table, row in database_rows() if "abc777xyz" in str(row) or BOT in str(row)] == []


def test_diagnosis_moves_it_and_tools_with_one_key_share_the_credential(workspace, owner):
    agent = make_agent(workspace)
    for name in ("uno", "dos"):
        make_tool(workspace, URL + "?consumer_key=ck_12345&consumer_secret=cs_12345", agent=agent, function_name=name)

    for problem in [problem for problem in diagnose(agent) if problem.code == "unencrypted_secret"]:
        assert "12345" not in problem.message
        assert apply_fix(agent=agent, key=problem.key, actor=Actor(Door.STUDIO, owner))

    assert (Credential.objects.get().key_name, Credential.objects.get().tools.count()) == ("consumer_secret", 2)
    assert "unencrypted_secret" not in [problem.code for problem in diagnose(agent)]


def test_saving_the_form_offers_to_move_it(studio, workspace):
    address = url(workspace, "tool-edit", make_tool(workspace, URL).pk)
    saved = resubmit(studio, address, endpointUrl=URL + "?api_key=sk_live_99")
    assert "Pasarla a una credencial" in studio.get(saved.url).text


def test_restoring_a_version_from_before_the_move_asks_for_the_secret(studio, workspace):
    tool = tool_secure_secret(tool=make_tool(workspace, URL + "?api_key=sk_live_99"), actor=SYSTEM)
    page = studio.post(url(workspace, "tool-restore", tool.pk, tool.history.last().history_id))
    assert "Completa «api_key» en la URL" in page.text
    assert "en lugar de los asteriscos" in studio.post(url(workspace, "tool-edit", tool.pk), form_data(page)).text


def test_the_upgrade_masks_what_was_logged_before(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url("/p?api_key=sk_live_99"), boundParameters=TOKEN)
    saved, draft = call_now(tool), call_now(tool, source=Source.TEST)
    tool_delete(tool=change(tool, endpointUrl=URL, boundParameters=None), actor=SYSTEM)
    logged = {"url": URL + "?api_key=sk_live_99", "request_body": '{"token":"abc777xyz"}', "result": "Mal: abc777xyz"}
    ToolCall.objects.update(**logged)
    ToolCall.objects.filter(pk=draft.pk).update(tool_id=None)

    upgrade()

    expected = (URL + "?api_key=********", '{"token":"********"}', "Mal: ********")
    assert list(ToolCall.objects.filter(pk__in=[saved.pk, draft.pk]).values_list(*logged)) == [expected] * 2
