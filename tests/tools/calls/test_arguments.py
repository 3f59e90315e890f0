import json

import pytest

from tests.support.builders import make_contact, make_tool
from tests.tools.helpers import (
    ANY_ARGUMENTS,
    URL,
    arguments_in,
    call_now,
    codes,
    error_of,
    metadata_of,
    rows,
    schema_of,
)
from tools.rules.parameter_schema import model_schema
from workspaces.actors import SYSTEM
from workspaces.contacts.services import property_definition_create

TYPED = rows(urgente="boolean", cantidad="number", codigo="string", dia="date", datos="object", talles="array")


def define(workspace, **types):
    for codename, kind in types.items():
        values = {"codename": codename, "label": codename, "type": kind}
        property_definition_create(workspace=workspace, values=values, actor=SYSTEM)


def test_every_name_is_filled_and_a_missing_one_is_empty(workspace, endpoint):
    define(workspace, dni="text", puntos="number", socio="boolean", alta="date", plan="text")
    contact = make_contact(
        workspace,
        whatsapp_number="+54 9 11 5555-0100",
        email="ana@example.com",
        first_name="Ana",
        last_name="Paz",
        phone_number="+5491155550101",
        instagram_username="ana.paz",
        properties={"dni": "007", "puntos": 0, "socio": False, "alta": "25/12/2026"},
    )
    expected = {
        "whatsappNumber": "+5491155550100",
        "email": "ana@example.com",
        "firstName": "Ana",
        "lastName": "Paz",
        "phoneNumber": "+5491155550101",
        "instagramUsername": "ana.paz",
        "dni": "007",
        "puntos": "0",
        "socio": "false",
        "alta": "2026-12-25",
        "plan": "",
        "inexistente": "",
    }
    tool = make_tool(workspace, endpoint.url(), jsonSchema=ANY_ARGUMENTS)
    for who in (contact, None):
        call_now(tool, {name: "{{contact." + name + "}}" for name in expected}, who)
    assert list(map(arguments_in, endpoint.requests)) == [expected, dict.fromkeys(expected, "")]


def test_one_pass_over_values_at_any_depth_and_never_keys(workspace, endpoint):
    contact = make_contact(workspace, first_name='Ana "Tita"\n\\1', last_name="{{contact.firstName}}")
    arguments = {"{{contact.firstName}}": [{"a": "Hola {{ contact.firstName }}"}, "{{contact.lastName}}"]}
    call_now(make_tool(workspace, endpoint.url(), jsonSchema=ANY_ARGUMENTS), arguments, contact)
    assert arguments_in(endpoint.requests[0]) == {
        "{{contact.firstName}}": [{"a": 'Hola Ana "Tita"\n\\1'}, "{{contact.firstName}}"]
    }


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ('{"urgente":"false","cantidad":"3","codigo":1042}', '{"urgente":false,"cantidad":3,"codigo":"1042"}'),
        ('{"codigo":10.10,"cantidad":"1.50"}', '{"codigo":"10.10","cantidad":1.5}'),
        ('{"dia":"2026-12-25"}', '{"dia":"2026-12-25"}'),
        ('{"dia":"2026-12-25 10:30:00-03:00"}', '{"dia":"2026-12-25T10:30:00-03:00"}'),
        ('{"codigo":null,"sobra":1,"_metadata":{}}', "{}"),
        ('{"datos":{"libre":"3"},"talles":[1,"M"]}', '{"datos":{"libre":"3"},"talles":[1,"M"]}'),
        ('{"cantidad":12345678901234567890123}', '{"cantidad":12345678901234567890123}'),
        ('{"cantidad":0.123456789012345678}', '{"cantidad":0.123456789012345678}'),
        ('{"cantidad":"0.12345678901234567890123"}', '{"cantidad":0.12345678901234567890123}'),
        ('{"talles":[0.00001,1E-7,2.0,1e-999999999]}', '{"talles":[0.00001,0.0000001,2.0,0.0]}'),
        ("", "{}"),
    ],
)
def test_lossless_slips_are_mended_and_nothing_else_changes(workspace, endpoint, written, sent):
    call_now(make_tool(workspace, endpoint.url(), parameters=TYPED, metadataInBody=False), written)
    assert endpoint.requests[0].body.decode() == sent


def test_an_invalid_argument_is_named_and_nothing_is_sent(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), parameters=TYPED)
    wrong = {
        "urgente": ["quizás", 1],
        "cantidad": ["007", "1,5", True],
        "codigo": [["a"]],
        "dia": ["25/12/2026", "2026-02-30", "20261225", 20261225],
        "datos": [[]],
        "talles": ["M"],
    }
    for name, values in wrong.items():
        for value in values:
            assert f"'{name}' must be" in error_of(call_now(tool, {name: value}))
    assert endpoint.requests == []


AT_MOST_TEN = {"type": "number", "maximum": 10}
TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("rule", "written"),
    [
        ({"maximum": 10}, "500"),
        ({"anyOf": [AT_MOST_TEN, TEXT]}, "500"),
        ({"oneOf": [TEXT, {"anyOf": [AT_MOST_TEN, {"type": "null"}]}]}, "500"),
        ({"allOf": [TEXT, {"maximum": 10}]}, "500"),
        ({"type": ["number", "string"], "maximum": 10}, "500"),
        ({"anyOf": [{"type": "array", "items": AT_MOST_TEN}, {"type": "array", "items": TEXT}]}, "[500]"),
        ({"anyOf": [{"enum": [1, 2]}, TEXT]}, "500"),
        ({"maxLength": 2}, '"500"'),
        ({"pattern": "^A"}, '"500"'),
        (AT_MOST_TEN, '"500"'),
        (AT_MOST_TEN, "10.00000000000000000001"),
        ({"type": "integer"}, "1.00000000000000000001"),
    ],
)
def test_a_value_does_not_escape_a_limit_by_another_type_or_by_rounding(workspace, endpoint, rule, written):
    tool = make_tool(workspace, endpoint.url(), jsonSchema=schema_of(a=rule))
    assert call_now(tool, f'{{"a":{written}}}').outcome == "invalid_arguments"
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("rule", "written", "sent"),
    [
        ({"anyOf": [AT_MOST_TEN, {"type": "null"}]}, "5", 5),
        ({"enum": ["3", 4]}, 3, "3"),
        ({"anyOf": [{"const": "a"}, {"const": "3"}]}, 3, "3"),
        ({"type": "number", "minimum": 0.1, "maximum": 0.1}, "0.10", 0.1),
    ],
)
def test_a_type_that_is_the_sole_fault_is_mended(workspace, endpoint, rule, written, sent):
    call_now(make_tool(workspace, endpoint.url(), jsonSchema=schema_of(a=rule)), {"a": written})
    assert arguments_in(endpoint.requests[0]) == {"a": sent}


def test_a_number_keeps_its_digits_in_the_path_the_query_and_a_template(workspace, endpoint):
    tool = make_tool(
        workspace,
        endpoint.url("/{a}"),
        parameters=rows(a="number", b="number"),
        queryTemplate={"b": "{{arg.b}}"},
        bodyTemplate={"a": "{{arg.a}}", "texto": "son {{arg.b}}"},
    )
    call_now(tool, '{"a":0.123456789012345678,"b":0.00001}')
    assert endpoint.requests[0].target == "/0.123456789012345678?b=0.00001"
    assert endpoint.requests[0].body == b'{"a":0.123456789012345678,"texto":"son 0.00001"}'


def test_an_error_never_quotes_contact_data(workspace, endpoint):
    rules = [{"type": "number"}, {"enum": ["x"]}, {"pattern": "^x"}, {"maxLength": 1}, {"anyOf": [{"type": "null"}]}]
    schema = schema_of(**dict(zip("abcde", rules, strict=True)))
    contact = make_contact(workspace, email="ana@example.com")
    tool = make_tool(workspace, endpoint.url(), jsonSchema=schema)
    error = error_of(call_now(tool, dict.fromkeys("abcde", "{{contact.email}}"), contact))
    assert all(f"'{name}'" in error for name in "abcde")
    assert "ana@" not in error


def test_a_json_schema_is_followed_through_references(workspace, endpoint):
    line = schema_of(n={"type": "integer"}, precio={"type": "number", "multipleOf": 0.01}) | {"required": ["n"]}
    schema = schema_of(lineas={"type": "array", "items": {"$ref": "#/$defs/linea"}}, iva={"default": 21})
    tool = make_tool(workspace, endpoint.url(), jsonSchema=schema | {"$defs": {"linea": line}})
    assert error_of(call_now(tool, {"lineas": [{"precio": 1}]})).endswith("'lineas.0.n' is required")
    assert "multipleOf" in error_of(call_now(tool, {"lineas": [{"n": 1, "precio": 19.999}]}))
    lines = [{"n": "2", "precio": 19.99}, {"n": 1, "precio": 10**400}]
    call_now(tool, {"lineas": lines, "extra": 1, "_metadata": {"toolId": "falso"}})
    [request] = endpoint.requests
    assert request.json == {"lineas": [lines[0] | {"n": 2}, lines[1]], "extra": 1, "_metadata": metadata_of(tool)}


def test_unreadable_arguments_send_nothing(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), jsonSchema=ANY_ARGUMENTS)
    reasons = {
        "hola": "they are not valid JSON",
        '{"numero": "10': "they are not valid JSON",
        '{"a": NaN}': "they are not valid JSON",
        '{"a": 1e999}': "they are not valid JSON",
        '{"a": "\\ud800"}': "they are not valid JSON",
        '{"a": "\x00"}': "they are not valid JSON",
        "[1]": "they must be a JSON object",
        json.dumps({"a": "x" * 65_536}): "they exceed 64 KB",
        '{"a":' + "[" * 32 + "]" * 32 + "}": "they are nested deeper than 32 levels",
        "[" * 100_000: "they are nested deeper than 32 levels",
    }
    for text, reason in reasons.items():
        assert error_of(call_now(tool, text)) == f"Invalid arguments, so nothing was sent: {reason}"
    assert endpoint.requests == []


def doubling_schema(times):
    steps = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(times)} | {f"d{times}": {}}
    return schema_of(a={"$ref": "#/$defs/d0"}) | {"$defs": steps}


def test_a_schema_that_asks_for_endless_work_is_refused_on_save(workspace, endpoint):
    make_tool(workspace, endpoint.url(), jsonSchema=doubling_schema(8))
    refused = codes(make_tool, workspace, endpoint.url(), function_name="otra", jsonSchema=doubling_schema(30))
    assert refused == {"settings.jsonSchema": "schema_too_costly"}


@pytest.mark.parametrize("bound", [[], [{"name": "a", "value": "1", "required": False}]])
def test_a_stored_schema_that_asks_for_endless_work_is_given_up(workspace, endpoint, monkeypatch, bound):
    monkeypatch.setattr("tools.cpu_budget.MAX_CPU_SECONDS", 0.05)
    tool = make_tool(workspace, endpoint.url(), jsonSchema=doubling_schema(1))
    tool.settings |= {"jsonSchema": doubling_schema(40), "boundParameters": bound}
    assert error_of(call_now(tool, {"a": 1})).endswith("they could not be checked against this tool's schema")


@pytest.mark.parametrize(
    "declared",
    [{"parameters": rows(telefono="string")}, {"jsonSchema": schema_of(telefono={}) | {"required": ["telefono"]}}],
)
def test_a_bound_parameter_is_hidden_from_the_model_and_overrides_it(workspace, endpoint, declared):
    bound = [{"name": "telefono", "value": "{{contact.whatsappNumber}}"}, {"name": "sede", "value": 3}]
    tool = make_tool(workspace, endpoint.url(), boundParameters=bound, **declared)
    contact = make_contact(workspace, whatsapp_number="+5491155550100")
    call_now(tool, {"telefono": "+1", "Telefono": "+2", "telefono[]": "+3", "sede": 9}, contact)
    assert arguments_in(endpoint.requests[0]) == {"telefono": "+5491155550100", "sede": 3}
    assert model_schema(tool.settings) == schema_of()


def test_a_required_bound_parameter_keeps_its_zeros_or_sends_nothing(workspace, endpoint):
    define(workspace, dni="text")
    bound = [
        {"name": "documento", "value": "{{contact.dni}}"},
        {"name": "correo", "value": "{{contact.email}}", "required": False},
    ]
    tool = make_tool(workspace, endpoint.url("/pacientes/{documento}"), method="GET", boundParameters=bound)
    call_now(tool, {}, make_contact(workspace, first_name="Ana", properties={"dni": "00000001"}))
    for contact in (make_contact(workspace), None):
        record = call_now(tool, {"documento": "2"}, contact)
        assert record.outcome == "missing_contact_data"
        assert "which has no dni" in error_of(record)
    assert [request.target for request in endpoint.requests] == ["/pacientes/00000001?correo="]


def test_a_constant_may_end_in_two_braces(workspace):
    bound = [{"name": "query", "value": "{shop{name}}", "required": True}]
    assert make_tool(workspace, URL, boundParameters=bound).settings["boundParameters"] == bound


def test_bound_parameters_that_could_not_work_are_refused(workspace):
    bound = [{"name": "tel", "value": "{{contact.phoneNumber}}"}]
    clash = {"settings.endpointUrl": "query_clash"}
    assert codes(make_tool, workspace, f"{URL}?tel=1", method="GET", boundParameters=bound) == clash
    assert codes(make_tool, workspace, f"{URL}?tel=1", queryParameters=["tel"], boundParameters=bound) == clash
    schema = schema_of(tel={"type": "string"}, otro={"$ref": "#/properties/tel"})
    assert codes(make_tool, workspace, URL, jsonSchema=schema, boundParameters=bound) == {
        "settings.jsonSchema": "invalid_reference"
    }
    for value in ("{{contacto.email}}", "{contact.email}", "{{contact.email}", "contact.email}}"):
        assert codes(make_tool, workspace, URL, boundParameters=[{"name": "a", "value": value}]) == {
            "settings.boundParameters.0.value": "invalid_placeholder"
        }
