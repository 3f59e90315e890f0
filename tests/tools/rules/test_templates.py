import pytest

from tests.support.builders import make_tool
from tests.tools.helpers import URL, change, codes
from tools.credentials.services import credential_create
from tools.services import tool_update
from workspaces.actors import SYSTEM, Actor, Door

USED = {"n": "{{arg.numero}}"}
OWNER = {"path": "email", "equals": "{{contact.email}}"}


@pytest.mark.parametrize(
    ("settings", "field", "code"),
    [
        ({"bodyTemplate": '{"n": {{arg.numero}}}'}, "bodyTemplate", "invalid_json"),
        ({"queryTemplate": ["{{arg.numero}}"]}, "queryTemplate", "invalid"),
        ({"bodyTemplate": ["{{arg.numero}}"], "bodyFormat": "form"}, "bodyTemplate", "invalid"),
        ({"bodyTemplate": USED, "method": "GET"}, "bodyTemplate", "no_body"),
        ({"bodyTemplate": USED, "bodyFormat": "none"}, "bodyTemplate", "no_body"),
        ({"bodyTemplate": {"{{arg.numero}}": 1}}, "bodyTemplate", "misplaced_placeholder"),
        ({"bodyTemplate": {"fijo": 1}}, "bodyTemplate", "unused_parameter"),
        ({"queryTemplate": USED, "boundParameters": [{"name": "b", "value": 1}]}, "queryTemplate", "unused_parameter"),
        ({"bodyTemplate": ["x" * 40_000], "queryTemplate": USED | {"x": "x" * 40_000}}, "bodyTemplate", "too_large"),
        ({"queryTemplate": USED, "endpointUrl": URL + "?n=1"}, "queryTemplate", "query_clash"),
        ({"bodyTemplate": USED | {"k": "{{secret}}"}}, "bodyTemplate", "placeholder"),
        ({"endpointUrl": URL + "/{{secret}}"}, "endpointUrl", "placeholder"),
        ({"endpointUrl": URL + "?k={{secret}}"}, "endpointUrl", "placeholder"),
        ({"endpointUrl": "https://{{secret}}.example.com/a"}, "endpointUrl", "placeholder"),
        ({"endpointUrl": URL + "/{{contact.email}}"}, "endpointUrl", "placeholder"),
        ({"listStyle": "pipes"}, "listStyle", "invalid_choice"),
        ({"idempotencyHeader": "Host"}, "idempotencyHeader", "reserved"),
        ({"idempotencyHeader": "X-Key", "headers": {"x-key": "1"}}, "idempotencyHeader", "header_clash"),
        ({"readOnly": True, "method": "DELETE"}, "readOnly", "not_post"),
        ({"errorWhen": "errors["}, "errorWhen", "invalid_filter"),
        ({"errorWhen": "email != '{{contact.email}}'"}, "errorWhen", "placeholder"),
        ({"expectedStatuses": [200]}, "expectedStatuses", "out_of_range"),
        ({"ownerCheck": OWNER}, "ownerCheck", "writes"),
        ({"method": "GET", "ownerCheck": OWNER | {"path": ""}}, "ownerCheck.path", "required"),
        (
            {"method": "GET", "ownerCheck": OWNER | {"equals": "{{arg.numero}}"}},
            "ownerCheck.equals",
            "invalid_placeholder",
        ),
        (
            {"method": "GET", "ownerCheck": OWNER | {"equals": "{{contact.dni}}"}},
            "ownerCheck.equals",
            "unknown_placeholder",
        ),
        ({"parameters": [{"name": "a", "pattern": "a)|(b"}]}, "parameters.0.pattern", "invalid_pattern"),
        ({"parameters": [{"name": "a", "type": "number", "pattern": "1"}]}, "parameters.0.pattern", "invalid"),
        ({"parameters": [{"name": "a", "minimum": 1}]}, "parameters.0.minimum", "invalid"),
        (
            {"parameters": [{"name": "a", "type": "number", "minimum": 2, "maximum": 1}]},
            "parameters.0.maximum",
            "out_of_range",
        ),
    ],
)
def test_a_refusal_names_its_setting(workspace, settings, field, code):
    assert codes(make_tool, workspace, URL, **settings) == {f"settings.{field}": code}


@pytest.mark.parametrize(
    "text",
    [
        "{{numero}}",
        "{{arg.otro}}",
        "{{arg.numero|upper}}",
        "{{contact.correo}}",
        "{{call.today}}",
        "{{secret|escape}}",
        "email:{contact.email}",
        "{{contact.email}",
        "contact.email}}",
    ],
)
def test_an_unknown_or_mistyped_placeholder_is_refused(workspace, text):
    refusals = codes(make_tool, workspace, URL, bodyTemplate=USED | {"q": [text]})
    assert refusals == {"settings.bodyTemplate": "unknown_placeholder"}


def test_a_template_may_come_as_text_and_hold_a_query_languages_braces(workspace):
    text = '{"query": "{orders{nodes{contact{id}}}}", "f": "{{{arg.numero}}}=1"}'
    stored = make_tool(workspace, URL, bodyTemplate=text).settings["bodyTemplate"]
    assert stored == {"query": "{orders{nodes{contact{id}}}}", "f": "{{{arg.numero}}}=1"}


def test_a_credential_must_fit_the_templates(workspace):
    def credential(kind, **values):
        values = {"name": kind, "kind": kind, "hosts": [URL], "secret": "secreto", **values}
        return str(credential_create(workspace=workspace, values=values, actor=SYSTEM).pk)

    unused = codes(make_tool, workspace, URL, credentialId=credential("placeholder"))
    clash = codes(make_tool, workspace, URL, credentialId=credential("query", key_name="n"), queryTemplate=USED)
    assert (unused, clash) == ({"settings.credentialId": "unused_secret"}, {"settings.credentialId": "query_clash"})


def test_a_tool_that_is_switched_off_may_wait_for_its_credential(workspace):
    changes = {"enabled": False, "settings": {"endpointUrl": URL + "/{{secret}}"}}
    tool = tool_update(tool=make_tool(workspace, URL), changes=changes, actor=SYSTEM)
    assert tool.settings["endpointUrl"].endswith("/{{secret}}")


@pytest.mark.parametrize(
    ("setting", "value", "code"),
    [
        ("responseFilter", "[?email=='{{contact.email}}']", "placeholder"),
        ("boundParameters", [{"name": "dni", "value": "{{contact.dni}}", "required": True}], "unknown_placeholder"),
    ],
)
def test_only_studios_form_refuses_what_the_api_has_always_accepted(workspace, owner, setting, value, code):
    tool = make_tool(workspace, URL, **{setting: value})
    assert tool.settings[setting] == value
    assert codes(change, tool, Actor(Door.STUDIO_TOOL_FORM, owner)) == {f"settings.{setting}": code}
