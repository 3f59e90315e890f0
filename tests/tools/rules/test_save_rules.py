import json

import pytest

from tests.support.builders import make_tool
from tests.tools.helpers import URL, change, codes, refused, rows, schema_of
from tools.models import Tool
from tools.rules.parameter_schema import model_schema
from tools.services import tool_update
from workspaces.actors import SYSTEM
from workspaces.scoping import in_workspace

pytestmark = pytest.mark.both_databases


def nested(levels):
    schema = {}
    for _ in range(levels - 3):
        schema = {"items": schema}
    return schema_of(a=schema)


def test_a_tool_stores_only_what_was_given(workspace):
    assert make_tool(workspace, URL).settings == {
        "endpointUrl": URL,
        "method": "POST",
        "headers": {},
        "parameters": [{"name": "numero", "type": "string", "description": "", "required": False}],
    }


@pytest.mark.parametrize(("length", "code"), [(9, "min_length"), (10, None), (1024, None), (1025, "max_length")])
def test_a_description_has_a_least_and_a_most_length(workspace, length, code):
    write = {"tool": make_tool(workspace, URL), "changes": {"description": f" {'ñ' * length} "}, "actor": SYSTEM}
    if code:
        assert codes(tool_update, **write) == {"description": code}
    else:
        assert tool_update(**write).description == "ñ" * length


def test_urls_that_are_refused(workspace):
    private = ["localhost", "127.0.0.1", "10.0.0.8", "192.168.1.1", "[::1]", "2130706433", "0x7f.1", "erp.internal"]
    expected = {f"https://{host}/x": "not_public" for host in private} | {
        "": "required",
        "http://api.example.com": "not_https",
        "api.example.com": "not_https",
        "https://": "invalid",
        "https://api.example.com:99999": "invalid",
        "https://api.example.com/a\nb": "invalid",
        "https://api.example.com\\@example.org": "userinfo",
        "https://ana:clave@api.example.com": "userinfo",
        "https://api.example.com/#/x": "fragment",
        "https://{numero}.example.com": "misplaced_parameter",
        "https://api.example.com/?n={numero}": "misplaced_parameter",
        "https://api.example.com/pedidos/:numero": "misplaced_parameter",
        "https://api.example.com/{otro}": "undeclared_parameter",
        "https://api.example.com/{{contact.email}}": "placeholder",
        "https://api.example.com/?e=%7B%7Bcontact.email%7D%7D": "placeholder",
        "https://api.example.com/" + "ñ" * 400: "max_length",
    }
    assert {url: codes(make_tool, workspace, url)["settings.endpointUrl"] for url in expected} == expected


def test_saving_looks_no_name_up(workspace, lookups):
    make_tool(workspace, "https://interno.example.com/x")
    assert "interno.example.com" not in lookups


@pytest.mark.parametrize("pad", [" ", "\r\n", "\u00a0", "\u200b", "\ufeff "])
def test_typed_input_saves_as_the_clean_form(workspace, pad):
    clean = make_tool(workspace, "https://api.example.com/x", headers={"Authorization": "Bearer abc"})
    typed = make_tool(
        workspace,
        f"{pad}HTTPS://Api.Example.com:443/x{pad}",
        name=f"{pad}Consultar pedido{pad}",
        function_name=f"{pad}otra{pad}",
        method=f"{pad}post{pad}",
        headers={f"{pad}Authorization:{pad}": f"{pad}Bearer abc{pad}", "": ""},
        parameters=[{"name": f"{pad}numero{pad}", "type": "String"}, {"name": "", "type": "string"}],
    )
    assert (typed.name, typed.function_name, typed.settings) == (clean.name, "otra", clean.settings)
    assert typed.header_values.reveal() == {"Authorization": "Bearer abc"}


@pytest.mark.parametrize("typed", ["Consultar Pedido", "consultar-pedido", "consultarPedido", "1_consultar_pedido"])
def test_a_bad_function_name_gets_a_suggestion(workspace, typed):
    [message] = refused(make_tool, workspace, URL, function_name=typed).message_dict["function_name"]
    assert message.endswith("Prueba con consultar_pedido.")


def test_a_function_name_is_unique_in_its_workspace_and_not_native(workspace, other_workspace):
    make_tool(workspace, URL)
    assert codes(make_tool, workspace, URL) == {"function_name": "unique"}
    assert codes(make_tool, workspace, URL, function_name="search_tiendanube_products") == {"function_name": "reserved"}
    assert codes(make_tool, workspace, URL, function_name="a" * 65) == {"function_name": "invalid"}
    make_tool(other_workspace, URL)
    with in_workspace(other_workspace.pk):
        assert Tool.objects.count() == 1


def test_a_tool_may_have_no_parameters(workspace):
    assert model_schema(make_tool(workspace, URL, parameters=[]).settings) == {"type": "object", "properties": {}}


def test_the_schema_of_each_structured_type(workspace):
    parameters = rows(a="string", b="number", c="boolean", d="object", talles="array", f="date")
    parameters.append({"name": "g", "type": "array", "itemType": "number", "enum": ["1,5", 2], "required": True})
    schema = model_schema(make_tool(workspace, URL, parameters=parameters).settings)
    assert "ISO 8601" in schema["properties"]["f"].pop("description")
    assert schema == schema_of(
        a={"type": "string"},
        b={"type": "number"},
        c={"type": "boolean"},
        d={"type": "object"},
        talles={"type": "array", "items": {}},
        f={"type": "string", "format": "date"},
        g={"type": "array", "items": {"type": "number", "enum": [1.5, 2]}},
    ) | {"required": ["g"]}


def test_structured_and_json_schema_never_together(workspace):
    tool, schema = make_tool(workspace, URL), schema_of(z={}, a={})
    assert codes(change, tool, jsonSchema=schema) == {"settings.parameters": "both_modes"}
    change(tool, jsonSchema=schema, parameters=None)
    stored = Tool.objects.get().settings
    assert "parameters" not in stored
    assert list(stored["jsonSchema"]["properties"]) == ["z", "a"]


def test_a_parameter_with_an_accent_gets_a_suggestion(workspace):
    for settings in ({"parameters": rows(año="number")}, {"jsonSchema": schema_of(año={})}):
        assert refused(make_tool, workspace, URL, **settings).messages[0].endswith("Prueba con anio.")


@pytest.mark.parametrize(
    ("schema", "code"),
    [
        ({"type": "array", "items": {}}, "root_not_object"),
        ({"type": "object", "anyOf": [{}]}, "root_keyword"),
        (schema_of(a={"type": "array"}), "array_without_items"),
        (schema_of(a={"type": "date"}), "invalid_schema"),
        (schema_of(a={"type": ["string", None]}), "invalid_schema"),
        (schema_of(a={"type": [[n] for n in range(9000)]}), "invalid_schema"),
        (schema_of(a={"properties": [1]}), "invalid_schema"),
        (schema_of(_metadata={}), "reserved"),
        (schema_of(a={"$ref": "https://example.com/s.json"}), "invalid_reference"),
        (schema_of(a={"$ref": "#/properties/a"}), "invalid_reference"),
        (schema_of(a={"patternProperties": {}}), "unsupported_keyword"),
        (schema_of(a={"$schema": "http://json-schema.org/draft-07/schema#"}), "unsupported_keyword"),
        (schema_of(a={"pattern": "(?=a)"}), "invalid_pattern"),
        (schema_of(**{f"p{n}": {} for n in range(101)}), "too_many"),
        (schema_of(a={"description": "x" * 65_536}), "too_large"),
        (nested(33), "too_deep"),
        ('{"type": "object", "default": NaN}', "invalid_json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_schema_that_would_fail_a_turn_is_refused(workspace, schema, code):
    assert codes(make_tool, workspace, URL, jsonSchema=schema) == {"settings.jsonSchema": code}


def test_json_schema_with_a_bom_crlf_and_draft_07_is_accepted(workspace):
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", **nested(32)}
    typed = "\ufeff" + json.dumps(schema, indent=2).replace("\n", "\r\n")
    assert model_schema(make_tool(workspace, URL, jsonSchema=typed).settings) == nested(32)


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("{\n  “type”: “object”\n}", "línea 2, columna 3. Usa comillas rectas"),
        ('{"type": "object",}', "Sobra una coma"),
        ('{"type": "function", "function": {"name": "f", "parameters": {}}}', "«function.parameters»"),
        ('{"type": "function", "name": "f", "parameters": {}}', "«parameters»"),
        ('{"name": "f", "input_schema": {}}', "«input_schema»"),
    ],
)
def test_pasted_json_schema_mistakes_are_named(workspace, typed, said):
    assert said in refused(make_tool, workspace, URL, jsonSchema=typed).messages[0]


def test_settings_at_their_limits_save(workspace):
    parameters = rows(**{f"p{n}": "string" for n in range(100)})
    tool = make_tool(workspace, URL, parameters=parameters, headers={f"X-{n}": "v" for n in range(30)}, timeoutMs=100)
    assert (tool.timeout_ms, change(tool, timeoutMs=120_000).timeout_ms) == (100, 120_000)


@pytest.mark.parametrize(
    ("name", "value", "limit"),
    [
        ("parameters", rows(**{f"p{n}": "string" for n in range(101)}), "100"),
        ("headers", {f"X-{n}": "v" for n in range(31)}, "30"),
        ("timeoutMs", 99, "100"),
        ("timeoutMs", 120_001, "120000"),
        ("maxCallsPerContactPerHour", 0, "10000"),
        ("responseFilter", "a" * 1001, "1000"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_setting_past_its_limit_is_refused_by_naming_it(workspace, name, value, limit):
    assert limit in refused(make_tool, workspace, URL, **{name: value}).message_dict[f"settings.{name}"][0]


def test_every_problem_is_reported_at_once_and_nothing_is_saved(workspace):
    parameters = rows(a="texto") + rows(a="string")
    assert codes(make_tool, workspace, "http://x", name="a\x00", method="HEAD", parameters=parameters, timeout=5) == {
        "name": "invalid_characters",
        "settings.timeout": "unknown",
        "settings.endpointUrl": "not_https",
        "settings.method": "invalid_choice",
        "settings.parameters.0.type": "invalid_choice",
        "settings.parameters.1.name": "duplicate",
    }
    assert not Tool.objects.exists()


def test_a_stale_write_is_refused_and_an_empty_one_leaves_no_history(workspace):
    tool = change(make_tool(workspace, URL, headers={"X-Key": "secreto"}), method="GET")
    assert codes(tool_update, tool=tool, changes={"name": "B"}, actor=SYSTEM, expected_version=1) == {
        "__all__": "stale"
    }
    assert (change(tool, **tool.settings).version, tool.history.count()) == (2, 2)
