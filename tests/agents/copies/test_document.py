"""What an exported agent holds, and what a damaged one does."""

import json
import re

import pytest
from django.core.exceptions import ValidationError

from agents.copies.document import ACTION_FIELDS, AGENT_FIELDS, PROPERTY_FIELDS, TOOL_FIELDS
from agents.copies.exporting import agent_export
from agents.copies.importing import agent_import
from agents.models import Agent
from tests.agents.copies.shop import SECRETS
from tests.support.api_client import ApiClient, make_key, refusals
from tests.support.builders import make_agent, make_tool
from tests.support.stack import ROOT
from tests.tools.helpers import URL
from tools.actions.models import PropertyAction
from tools.models import Tool
from tools.rules.settings import SETTING_NAMES
from workspaces.actors import SYSTEM
from workspaces.contacts.models import PropertyDefinition
from workspaces.contacts.services import property_definition_create, property_definition_delete
from workspaces.scoping import in_workspace

OF_THE_ROW = {"id", "workspace", "created_at", "updated_at", "version"}
SECRET_COLUMNS = {"header_values", "signing_secret", "previous_signing_secret", "left_out"}
LEFT_OUT = {
    Agent: {"left_behind", "checklist"},
    PropertyDefinition: set(),
    PropertyAction: {*SECRET_COLUMNS, "signing_secret_shown_at"},
    Tool: {
        *SECRET_COLUMNS,
        *("credential", "signing_secret_changed_at", "header_values_changed_at", "header_changes", "dropped_settings"),
        *("server_report", "server_checked_at"),
    },
}
SETTINGS_LEFT_OUT = {"credentialId"}
# Between them, they use every other setting.
TOOLS = {
    "buscar": {
        "method": "GET",
        "headers": {"Accept": "application/json"},
        "jsonSchema": {"type": "object", "properties": {"z": {"type": "string"}, "a": {"type": "number"}}},
        "timeoutMs": 1234,
        "metadataInBody": False,
        "boundParameters": [{"name": "dni", "value": "{{contact.dni}}"}],
        "responseFilter": "pedidos",
        "followRedirects": True,
        "sign": True,
        "maxCallsPerContactPerHour": 3,
        "listStyle": "comma",
        "errorWhen": "errors",
        "expectedStatuses": [404],
        "ownerCheck": {"path": "email", "equals": "{{contact.email}}"},
        "saveToContact": {"dni": "dni"},
    },
    "crear": {
        "bodyTemplate": {"z": "{{arg.numero}}", "Teléfono": 1.5},
        "queryTemplate": {"v": "2"},
        "bodyFormat": "form",
        "idempotencyHeader": "X-Idempotency-Key",
        "confirm": {"question": "¿Creo el {{arg.numero}}?"},
    },
    "leer": {"queryParameters": ["numero"], "readOnly": True},
    "remota": {"toolName": "Pedidos.Buscar", "reviewed": {"description": "a" * 32, "jsonSchema": "b" * 32}},
}


def counts(workspace):
    with in_workspace(workspace.pk):
        return [model.objects.count() for model in LEFT_OUT]


@pytest.mark.parametrize(
    ("model", "exported"),
    [
        (Agent, AGENT_FIELDS),
        (Tool, TOOL_FIELDS),
        (PropertyDefinition, PROPERTY_FIELDS),
        (PropertyAction, ACTION_FIELDS),
    ],
)
def test_every_field_is_exported_or_deliberately_left_out(model, exported):
    """Add a new field to its tuple in agents/copies/document.py, or to LEFT_OUT."""
    assert {field.name for field in model._meta.fields} - OF_THE_ROW - set(exported) == LEFT_OUT[model]


@pytest.mark.both_databases
def test_every_tool_setting_and_agent_field_survives_or_is_deliberately_left_out(workspace, other_workspace):
    """Use a new setting in TOOLS. If it holds a secret or an id, take it out in `copied_settings` instead."""
    property_definition_create(workspace=workspace, values={"codename": "dni", "label": "DNI"}, actor=SYSTEM)
    values = {"model": "openai:gpt-5", "fallback_model": "anthropic:claude", "fallback_message": "Perdón"}
    values |= {"handoff": True, "handoff_on_failure": True, "handoff_message": "Ya va", "return_after_minutes": 5}
    values |= {"name": "Ñandú", "prompt": "Hola\n😀", "reads_contact": ["email", "dni"], "writes_contact": ["dni"]}
    agent = make_agent(workspace, **values)
    tools = [make_tool(workspace, URL, agent=agent, function_name=name, **TOOLS[name]) for name in TOOLS]
    assert {name for tool in tools for name in tool.settings} == set(SETTING_NAMES) - SETTINGS_LEFT_OUT

    copy = agent_import(
        workspace=other_workspace, document=json.loads(json.dumps(agent_export(agent=agent))), actor=SYSTEM
    )

    with in_workspace(other_workspace.pk):
        assert Agent.objects.values(*AGENT_FIELDS).get() == values
        copies = Tool.objects.filter(links__agent=copy, enabled=True).order_by("function_name")
        # As text, since the order of keys matters.
        assert [repr(tool.settings) for tool in copies] == [repr(tool.settings) for tool in tools]


def test_it_holds_no_secret_contact_or_id(document, workspace, shop):
    text = json.dumps(document)

    assert [each for each in (*SECRETS, "Anacleta", "tsec_", "whsec_") if each in text] == []
    assert not re.search(r"[0-9a-f]{8}-[0-9a-f]{4}", text)
    assert document["tools"][1]["settings"]["headers"] == {"Authorization": "********", "Accept": "application/json"}
    assert document["tools"][1]["credential"] == {"name": "Tienda", "kind": "header", "keyName": "X-Tienda"}
    reader = ApiClient(make_key(workspace, can_write=False))
    assert "application/json" not in reader.get(f"agents/{shop.pk}/export/").text


def test_it_can_leave_out_what_the_agent_does_not_use(shop, here):
    document = here.get(f"agents/{shop.pk}/export/", onlyUsed="true").json()

    assert ([each["codename"] for each in document["properties"]], document["actions"]) == (["dni"], [])


def test_an_incomplete_copy_exports_what_the_original_did(document, there):
    copy = there.post("agents/import/", document).json()

    assert there.get(f"agents/{copy['id']}/export/").json() == document


def test_an_agent_that_lost_a_property_can_still_be_imported(workspace, shop, here, there):
    make_tool(workspace, URL, agent=shop, function_name="canjear", saveToContact={"puntos": "total"})
    property_definition_delete(definition=PropertyDefinition.objects.get(codename="puntos"), actor=SYSTEM)

    document = here.get(f"agents/{shop.pk}/export/").json()

    assert document["actions"] == []
    assert there.post("agents/import/", document).status_code == 201


def test_the_example_in_the_docs_imports(there):
    [example] = re.findall(r"```json\n(.*?)```", (ROOT / "docs/copies.md").read_text(), re.DOTALL)

    missing = there.post("agents/import/", b"\xef\xbb\xbf" + example.encode()).json()["missing"]

    kinds = ["header", "credential", "signing_secret", "action_off", "model", "integration"]
    assert [each["kind"] for each in missing] == kinds


def test_a_damaged_or_newer_document_is_refused_whole_with_the_reason(document, there, other_workspace):
    damages = {
        ("version", "newer_version"): lambda it: it.update(version=2, novelty=[]),
        ("version", "invalid"): lambda it: it.update(version="1"),
        ("format", "invalid"): lambda it: it.pop("format"),
        ("tools", "required"): lambda it: it.pop("tools"),
        ("extra", "unknown"): lambda it: it.update(extra=1),
        ("agent.promt", "unknown"): lambda it: it["agent"].update(promt=""),
        ("agent.readsContact", "not_found"): lambda it: it["agent"].update(readsContact=["nada"]),
        ("tools.4.functionName", "duplicate"): lambda it: it["tools"].append(it["tools"][0]),
        ("tools.3.type", "invalid_choice"): lambda it: it["tools"][3].update(type="OTRO"),
        ("tools.3.settings.method", "invalid_choice"): lambda it: it["tools"][3]["settings"].update(method="X"),
        ("tools.0.settings.headers.Host", "reserved"): lambda it: it["tools"][0]["settings"].update(
            headers={"Host": "********"}
        ),
        ("tools", "too_many"): lambda it: it.update(tools=it["tools"] * 40),
        ("properties.1.codename", "reserved"): lambda it: it["properties"][1].update(codename="email"),
        ("actions.0.url", "not_https"): lambda it: it["actions"][0].update(url="ftp://example.com"),
    }
    for reason, damage in damages.items():
        damaged = json.loads(json.dumps(document))
        damage(damaged)
        assert refusals(there.post("agents/import/", damaged)) == {reason}
    assert counts(other_workspace) == [0, 0, 0, 0]


@pytest.mark.parametrize("has_namesakes", [False, True])
def test_no_wrong_value_does_worse_than_being_refused(document, workspace, other_workspace, has_namesakes):
    document |= {"tools": document["tools"][1:2]}
    [tool], [action], target = document["tools"], document["actions"], workspace if has_namesakes else other_workspace
    holders = [document, document["agent"], tool, tool["settings"], tool["credential"], action]
    before, refused = counts(target), 0
    for holder in [*holders, document["properties"][1], document["needs"]]:
        for key, right in list(holder.items()):
            for holder[key] in (None, -1, "\x00\ud800", [[]], {"a": {}}):
                try:
                    agent_import(workspace=target, document=document, actor=SYSTEM)
                except ValidationError:
                    refused += 1
                    assert counts(target) == before
                else:
                    before = counts(target)
            holder[key] = right
    assert refused > 200
