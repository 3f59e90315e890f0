"""Copying in Studio, from the file to a tool that works."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from agents.copies.checklist import missing_from
from agents.copies.importing import agent_import
from agents.models import Agent
from tests.agents.copies.shop import BOT
from tests.support.builders import make_agent
from tests.support.mcp_servers import ScriptedMcp, make_mcp_tool
from tests.support.pages import form_data, resubmit, url
from tests.tools.helpers import URL, call_now, change
from tools.actions.models import PropertyAction
from tools.models import Credential, Tool
from workspaces.actors import SYSTEM
from workspaces.models import Membership, Role
from workspaces.scoping import in_workspace


@pytest.fixture
def target(document, other_workspace, owner):
    Membership.objects.create(workspace=other_workspace, user=owner, role=Role.ADMIN)
    with in_workspace(other_workspace.pk):
        yield other_workspace


@pytest.fixture
def copy(document, target):
    return agent_import(workspace=target, document=document, actor=SYSTEM)


def upload(studio, workspace, content):
    return studio.post(url(workspace, "agent-import"), {"file": SimpleUploadedFile("a.json", content)}, follow=True)


def key_of(copy, name):
    return next(each.key for each in missing_from(copy) if name in each.name)


def test_a_duplicate_elsewhere_is_completed_from_its_checklist(studio, workspace, shop, target, endpoint):
    checklist = resubmit(studio, url(workspace, "agent-copy", shop.pk), target=target.pk).url
    copy, page = Agent.objects.get(), studio.get(checklist)
    assert "le faltan 11 cosas" in page.text
    assert checklist in studio.get(url(target, "agent-edit", copy.pk)).text

    [new_credential] = re.findall(r'href="([^"]*/credencial/)"', page.text)
    assert resubmit(studio, new_credential, secret="mi-credencial").url == checklist
    typed = {
        "Authorization": "Bearer mio",
        "ruta": BOT,
        "api_key": "a&b c+d",
        "password": 'mi "clave"',
        "X-Key": "crm-1",
    }
    page = studio.get(resubmit(studio, checklist, **{key_of(copy, name): typed[name] for name in typed}).url)
    assert "Completaste 5 datos" in page.text
    assert "Bearer mio" not in page.text
    resubmit(studio, checklist, **{key_of(copy, "token"): "mi-token"})

    for name in ("consultar_pedido", "avisar_equipo", "ver_stock"):
        call_now(Tool.objects.get(function_name=name, enabled=True), {"numero": "7"})
    order, notice, stock = endpoint.requests
    sent = [order.headers[name] for name in ("Authorization", "Accept", "X-Tienda")]
    assert sent == ["Bearer mio", "application/json", stock.headers["X-Tienda"]]
    assert json.loads(order.body) == {"numero": "7"}
    assert Tool.objects.get(function_name="consultar_pedido").timeout_ms == 9000
    assert notice.target == f"/bot{BOT}/enviar?api_key=a%26b%20c%2Bd"
    assert json.loads(notice.body)["auth"] == {"password": 'mi "clave"'}
    action = PropertyAction.objects.get()
    assert (action.url, action.header_values.reveal()) == (endpoint.url("/avisos?token=mi-token"), {"X-Key": "crm-1"})
    assert [each.kind for each in missing_from(copy)] == ["signing_secret", "signing_secret", "action_off"]

    studio.post(url(target, "agent-checklist-close", copy.pk))
    assert checklist not in studio.get(url(target, "agent-edit", copy.pk)).text


def test_an_mcp_tool_is_copied_and_reaches_its_server_only_once_it_is_complete(studio, workspace, target, endpoint):
    server, agent = ScriptedMcp(endpoint), make_agent(workspace)
    address = server.url + "/s/ZjQ3YTk4MDItNmM1ZS00YjEx/mcp"
    original = make_mcp_tool(workspace, address, agent=agent, headers={"Authorization": "Bearer ajeno"}, timeoutMs=9000)
    download = studio.get(url(workspace, "agent-export", agent.pk))
    assert not re.search("ajeno|ZjQ3", download.text)

    upload(studio, target, download.content)
    copy, server.token = Agent.objects.get(), "mio"
    call_now(Tool.objects.get(), {"numero": "1"})
    assert endpoint.requests == []
    typed = {key_of(copy, "Authorization"): "Bearer mio", key_of(copy, "ruta"): "ZjQ3YTk4MDItNmM1ZS00YjEx"}
    resubmit(studio, url(target, "agent-checklist", copy.pk), **typed)

    tool = Tool.objects.get()
    assert (tool.type, tool.enabled, tool.settings) == ("MCP", True, original.settings)
    assert call_now(tool, {"numero": "1"}).outcome == "success"


def test_one_choice_gives_a_saved_credential_to_every_tool_that_shared_it(studio, copy, target, there, endpoint):
    for name, host in (("Sirve", endpoint.host_port), ("Ajena", "api.example.com")):
        there.post("credentials/", {"name": name, "kind": "query", "keyName": "k", "hosts": [host], "secret": "x"})
    checklist, credential = url(target, "agent-checklist", copy.pk), Credential.objects.get(name="Sirve")
    assert "Ajena" not in studio.get(checklist).text

    resubmit(studio, checklist, **{key_of(copy, "Tienda"): credential.pk})

    assert credential.tools.count() == 2


def test_a_refused_value_saves_nothing_and_loses_nothing(studio, copy, target):
    before, typed = missing_from(copy), {key_of(copy, "X-Key"): "ñandú", key_of(copy, "password"): "mi-clave"}

    page = resubmit(studio, url(target, "agent-checklist", copy.pk), **typed)

    assert "sin acentos" in page.text
    assert typed.items() <= form_data(page).items()
    assert missing_from(copy) == before


def test_a_page_left_open_does_not_send_a_secret_to_a_host_that_it_did_not_show(studio, copy, target):
    checklist = url(target, "agent-checklist", copy.pk)
    typed = form_data(studio.get(checklist)) | {key_of(copy, "Authorization"): "Bearer mio"}
    change(Tool.objects.get(function_name="consultar_pedido"), endpointUrl=URL, headers={})

    assert "la lista cambió" in studio.post(checklist, typed, follow=True).text
    assert Tool.objects.get(function_name="consultar_pedido").header_values is None


def test_the_usual_forms_complete_a_copy_too(studio, copy, target, document, endpoint):
    action, tool = PropertyAction.objects.get(), Tool.objects.get(function_name="consultar_pedido")
    switch = url(target, "action-switch", action.pk)
    assert "completa lo que le falta" in studio.post(switch, {"enabled": "true"}, follow=True).text

    resubmit(studio, url(target, "action-edit", action.pk), url=endpoint.url("/a"), **{"headers-0-value": "crm-1"})
    studio.post(switch, {"enabled": "true"})
    resubmit(studio, url(target, "tool-edit", tool.pk), needs_no_credential="on", **{"headers-1-value": "Bearer mio"})

    assert (PropertyAction.objects.get().enabled, Tool.objects.get(pk=tool.pk).enabled) == (True, True)
    assert [each.kind for each in missing_from(copy) if each.row in (tool, action)] == ["signing_secret"] * 2


def test_a_tool_saved_in_the_form_is_still_the_same_tool(studio, workspace, document):
    for tool in Tool.objects.all():
        assert resubmit(studio, url(workspace, "tool-edit", tool.pk)).status_code == 302

    agent_import(workspace=workspace, document=document, actor=SYSTEM)

    assert Tool.objects.count() == 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_opens_after_an_editor_saved_it(studio, workspace, shop, target, encoding):
    download = studio.get(url(workspace, "agent-export", shop.pk))
    assert download["Content-Disposition"] == 'attachment; filename="ventas.puente.json"'

    page = upload(studio, target, download.text.replace("\n", "\r\n").encode(encoding))

    assert "Importaste el agente «Ventas»" in page.text
    assert {tool.description for tool in Tool.objects.all()} == {"Busca un pedido por su número."}


def test_a_bad_file_is_refused_with_its_reason(studio, target, document):
    text = json.dumps(document, ensure_ascii=False)
    reasons = {
        b"": "está vacío",
        text[:300].encode(): "dañado o incompleto",
        text.encode("cp1252"): "no es texto UTF-8",
        text.replace("9000", "NaN").encode(): "está dañado",
        b"[" * 100_000: "está dañado",
        b" " * (5 * 1024 * 1024 + 1): "más de 5 MB",
        b'{"openapi": "3.0.0"}': "no es un agente exportado",
        b"[]": "no es un agente exportado",
        json.dumps(document | {"version": 2}).encode(): "versión más nueva",
        text.replace("9000", "1").encode(): "Herramienta «Consultar pedido», settings.timeoutMs: Debe ser",
        json.dumps(document | {"tools": [7]}).encode(): "Herramienta 1: Debe ser un objeto",
    }
    for content, reason in reasons.items():
        assert reason in upload(studio, target, content).text
    assert not Agent.objects.exists()


def test_only_a_workspace_that_the_person_administers_takes_a_duplicate(studio, workspace, shop, target, owner):
    Membership.objects.filter(user=owner).update(role=Role.VIEWER)

    page = resubmit(studio, url(workspace, "agent-copy", shop.pk), target=target.pk)

    assert "Ya no administras" in page.text
    assert not Agent.objects.exists()
