import json

import pytest
from django.contrib.admin.models import LogEntry
from django.core.exceptions import ValidationError
from django.utils.html import escape

from agents.models import Agent
from tests.studio.doors.spanish import slips_in
from tests.studio.support.pages import TOKEN, act, errors, log_call, open_form, url
from tests.support.builders import make_agent, make_contact
from tests.support.pages import form_data
from tools.actions.services import action_create
from tools.models import Tool, ToolCall
from tools.services import tool_update
from workspaces.actors import SYSTEM
from workspaces.api_keys import api_key_authenticate, api_key_create
from workspaces.contacts.services import contact_update, property_definition_create
from workspaces.models import Membership


def test_a_tool_edit_keeps_both_settings_and_removes_a_deleted_key(support, staff, tool):
    data = open_form(support, tool)
    typed = json.loads(data["settings"])
    del typed["sign"]
    assert support.post(url(tool), {**data, "name": "Catálogo Ñandú", "settings": json.dumps(typed)}).status_code == 302
    tool.refresh_from_db()
    assert (tool.name, tool.settings) == ("Catálogo Ñandú", typed)
    assert (tool.settings["timeoutMs"], tool.settings["metadataInBody"]) == (5000, False)
    assert tool.header_values.reveal() == {"Authorization": TOKEN}
    latest = tool.history.latest()
    assert (latest.history_door, latest.history_actor) == ("admin", staff.email)
    assert LogEntry.objects.get().user == staff
    assert staff.email in support.get(url(LogEntry), {"q": tool.pk}).text


@pytest.mark.parametrize(
    "changes",
    [
        {"name": "", "function_name": "Mal Nombre", "description": "corta"},
        {"name": "x" * 101},
        {"name": "a\x00b"},
        {"settings": {"endpointUrl": "https://localhost/"}},
        {"settings": {"endpointUrl": "https://otro.example.com/"}},
        {"settings": {"timeoutMs": 5, "timeout": 100}},
        {"settings": {"jsonSchema": {"type": "object"}}},
    ],
)
def test_a_bad_tool_gets_the_services_refusals_and_keeps_the_input(support, tool, changes):
    with pytest.raises(ValidationError) as refused:
        tool_update(tool=tool, changes=changes, actor=SYSTEM)
    expected = {}
    for name, found in refused.value.error_dict.items():
        expected.setdefault(name.partition(".")[0], []).extend((error.code, error.messages[0]) for error in found)
    data = {**open_form(support, tool), **changes, "settings": json.dumps(tool.settings | changes.get("settings", {}))}
    response = support.post(url(tool), data)
    assert errors(response) == expected
    assert all(escape(data[name]) in response.text for name in changes)
    assert Tool.objects.get().version == tool.version
    assert not LogEntry.objects.exists()


@pytest.mark.parametrize("text", ["", "{'a': 1}", "[]", "null", "[" * 100_000, '{"\\ud800": NaN}', "1" * 5000], ids=len)
def test_settings_that_are_not_an_object_are_refused(support, tool, text):
    assert list(errors(support.post(url(tool), {**open_form(support, tool), "settings": text}))) == ["settings"]


def test_a_refusal_inside_the_settings_names_its_key(support, tool):
    data = {**open_form(support, tool), "settings": json.dumps(tool.settings | {"timeoutMs": 5})}
    assert "<code>timeoutMs</code>: Debe ser un número entero" in support.post(url(tool), data).text


def test_a_stale_form_is_refused(support, workspace, tool):
    for row in (tool, make_agent(workspace)):
        data = open_form(support, row)
        support.post(url(row), {**data, "name": "Primero"})
        response = support.post(url(row), {**data, "name": "Segundo"})
        assert errors(response)["__all__"][0][0] == "stale"
        assert 'value="Segundo"' in response.text
    assert Tool.objects.get().name == Agent.objects.get().name == "Primero"


def test_an_open_form_does_not_undo_disabling(support, staff, tool):
    data = open_form(support, tool)
    act(support, "disable", tool)
    assert tool.history.latest().history_actor == staff.email
    support.post(url(tool), {**data, "name": "Otro nombre"})
    assert Tool.objects.values_list("name", "enabled").get() == ("Otro nombre", False)
    act(support, "enable", tool)
    assert Tool.objects.get().enabled


def test_revoking_a_key_asks_first_and_is_recorded(support, staff, workspace):
    key, token = api_key_create(workspace=workspace, name="Canal", actor=SYSTEM)
    asked = act(support, "revoke", key)
    assert "¿Quieres continuar?" in asked.text and api_key_authenticate(token)
    support.post(url(type(key)), form_data(asked))
    assert api_key_authenticate(token) is None
    assert LogEntry.objects.values_list("user", "object_id", "change_message").get() == (
        staff.pk,
        str(key.pk),
        "Revocar",
    )
    assert support.post(url(key), {}).status_code == 403


def test_a_contact_edit_writes_only_what_was_touched(support, workspace):
    for codename in ("dni", "plan", "sede"):
        property_definition_create(workspace=workspace, values={"codename": codename, "label": codename}, actor=SYSTEM)
    contact = make_contact(workspace, first_name="Ana", properties={"dni": "1", "plan": "oro"})
    data = open_form(support, contact)
    contact_update(
        contact=contact, changes={"last_name": "Ruiz", "properties": {"plan": "a", "sede": "b"}}, actor=SYSTEM
    )
    support.post(url(contact), {**data, "first_name": "Anita", "properties": '{"plan": "oro"}'})
    contact.refresh_from_db()
    assert (str(contact), contact.properties) == ("Anita Ruiz", {"plan": "a", "sede": "b"})


def test_an_actions_headers_do_not_follow_it_to_another_host(support, workspace):
    values = {"name": "CRM", "codename": "email", "url": "https://a.example.com/", "headers": {"X-Key": TOKEN}}
    action = action_create(workspace=workspace, values=values, actor=SYSTEM)
    assert "headers" in errors(
        support.post(url(action), {**open_form(support, action), "url": "https://b.example.com/"})
    )
    act(support, "disable", action)
    action.refresh_from_db()
    assert (action.url, action.enabled) == (values["url"], False)


def test_only_a_superuser_deletes_and_the_service_may_refuse(support, root, workspace, tool):
    assert support.post(url(tool, "delete"), {"post": "yes"}).status_code == 403
    last_admin = Membership.objects.get()
    assert "al menos un administrador" in root.post(url(last_admin, "delete"), {"post": "yes"}, follow=True).text
    assert (
        errors(root.post(url(last_admin), {**open_form(root, last_admin), "role": "viewer"}))["role"][0][0]
        == "last_admin"
    )
    assert not LogEntry.objects.exists()

    contact = make_contact(workspace)
    log_call(workspace, contact=contact)
    assert "También se borran sus conversaciones" in root.get(url(contact, "delete")).text
    for row in (tool, contact):
        root.post(url(row, "delete"), {"post": "yes"})
    assert not ToolCall.objects.exists()
    assert Tool.history.values_list("history_type", "history_actor").latest() == ("-", "raiz@example.com")
    assert LogEntry.objects.count() == 2


def test_a_tools_history_has_the_changes_of_every_door(support, tool, actor):
    tool_update(tool=tool, changes={"enabled": False}, actor=actor)
    versions = support.get(url(tool, "history"), follow=True).context["cl"].result_list
    assert list(versions) == list(tool.history.all()) and len(versions) == 2


def test_saving_and_deleting_are_reported_in_good_spanish(root, tool):
    pages = [
        root.post(url(tool), open_form(root, tool) | {"name": "Envíos"}, follow=True),
        root.post(url(tool, "delete"), {"post": "yes"}, follow=True),
        root.get(url(tool), follow=True),
    ]
    for page, said in zip(pages, ("Guardaste", "Eliminaste", "No se encontró"), strict=True):
        assert f"{said} herramienta" in page.text and not slips_in(page.text)
