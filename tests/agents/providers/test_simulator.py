import json
import time

import pytest
from jsonschema import Draft202012Validator, FormatChecker

from agents.providers import (
    BLANK,
    PROVIDER_LABELS,
    CustomerText,
    FunctionResult,
    FunctionSpec,
    ModelChoice,
    check_tool_calling,
    simulator_command,
)
from tests.agents.providers.helpers import ORDER, ask_with

SIMULATOR = ModelChoice("simulator", "simulator")


def typed(text, **options):
    return ask_with(SIMULATOR, [CustomerText(text)], **options)


def example(schema, description="", **options):
    return json.loads(simulator_command(FunctionSpec("f", description, schema), **options).removeprefix("/f "))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('/consultar_pedido {"numero": "1042"}', [("consultar_pedido", '{"numero": "1042"}')]),
        ("  /no_cargada  \n", [("no_cargada", "{}")]),
        ('/f{"a": 1}', [("f", '{"a": 1}')]),
        ("/f {roto “x”", [("f", "{roto “x”")]),
        ('/f {\n "a": "/b"\n}\r\n /g\n/f [1]', [("f", '{\n "a": "/b"\n}'), ("g", "{}"), ("f", "[1]")]),
        ("/f {“a”:\u00a0“dijo «hola»”}", [("f", '{"a": "dijo «hola»"}')]),
        ("/f {«a»: 1}", [("f", '{"a": 1}')]),
        ('/f {"a": "Ana “Tita”"}', [("f", '{"a": "Ana “Tita”"}')]),
    ],
)
def test_commands_become_calls(text, expected):
    calls = typed(text).calls
    assert [(call.name, call.arguments) for call in calls] == expected
    assert len({call.id for call in calls if call.id}) == len(expected)


@pytest.mark.parametrize("text", ["¿Dónde está mi pedido 1042?", "usa /consultar_pedido", "/", ""])
def test_prose_gets_instructions_and_no_call(text):
    answer = typed(text)
    assert not answer.calls
    assert "no tengo IA" in answer.text and '/consultar_pedido {"numero": "<completar>"}' in answer.text


def test_it_says_when_there_is_nothing_to_call():
    assert "no tiene herramientas" in typed("Hola", functions=()).text


def test_a_command_from_an_earlier_failed_turn_is_not_run_again():
    assert not ask_with(SIMULATOR, [CustomerText("/reservar"), CustomerText("Hola")]).calls


def test_it_makes_no_call_when_calls_are_forbidden():
    assert not typed("/f", allow_calls=False).calls


def test_it_quotes_the_latest_results_briefly():
    first = typed("/f\n/g")
    results = [FunctionResult(first.calls[0].id, "enviado", False), FunctionResult(first.calls[1].id, "x" * 9000, True)]
    text = ask_with(SIMULATOR, [FunctionResult("z", "viejo", False), CustomerText("/f\n/g"), first, *results]).text
    assert text == "f respondió:\nenviado\n\ng devolvió un error:\n" + "x" * 600 + "…"


def test_it_is_labelled_and_passes_the_connection_check():
    assert PROVIDER_LABELS["simulator"] == "Simulador (sin IA)"
    check_tool_calling(SIMULATOR, deadline=time.monotonic() + 1)


def test_an_example_has_the_required_properties_or_else_all():
    schema = {"type": "object", "properties": {"a": {"type": "boolean"}, "b": {"type": "integer"}}}
    assert example(schema) == {"a": True, "b": 1}
    assert example(schema | {"required": ["b"]}) == {"b": 1}
    assert example({"type": "object"}) == {}
    assert simulator_command(ORDER) == '/consultar_pedido {"numero": "<completar>"}'


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string", "examples": ["año"], "default": "b"}, "año"),
        ({"type": "boolean", "default": False}, False),
        ({"enum": [None, "M"]}, "M"),
        ({"const": 0}, 0),
        ({"type": "string", "description": "Envía {{ contact.email }} tal cual."}, "{{contact.email}}"),
        ({"type": "array", "items": {"properties": {"a": {"type": ["null", "number"]}}}}, [{"a": 1}]),
        ({"$ref": "#/$defs/a~1b"}, "M"),
        ({"type": "string", "description": "El id del pedido, por ejemplo A-1042."}, "A-1042"),
        ({"type": "string", "description": "Una ciudad (ej. «San Luis»)"}, "San Luis"),
        ({"type": "integer", "description": "Order id (Example: 77)"}, 77),
        ({"type": "string", "description": "Un código, por ejemplo el de la factura."}, BLANK),
        ({"type": "integer", "description": "El ID de la cita."}, BLANK),
        ({"type": "string", "format": "email"}, BLANK),
        ({"type": "string", "format": "uuid"}, BLANK),
    ],
)
def test_an_example_uses_the_schemas_hints(schema, value):
    assert example({"type": "object", "properties": {"x": schema}, "$defs": {"a/b": {"const": "M"}}}) == {"x": value}


@pytest.mark.parametrize(
    "schema",
    [
        True,
        {"type": "string", "format": "date"},
        {"type": "string", "minLength": 8},
        {"type": "string", "maxLength": 2},
        {"type": "integer", "exclusiveMinimum": 10, "multipleOf": 5},
        {"type": "integer", "exclusiveMaximum": 0},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "array", "items": {"type": "integer"}, "minItems": 2},
        {"anyOf": [{"type": "null"}, {"type": "integer", "minimum": 3}]},
        {"allOf": [{"type": "object", "required": ["a"]}, {"properties": {"b": {"const": 2}}, "required": ["b"]}]},
    ],
)
def test_an_example_is_valid(schema):
    root = {"type": "object", "properties": {"x": schema}, "required": ["x"]}
    Draft202012Validator(root, format_checker=FormatChecker()).validate(example(root, made_up=True))


def test_recursive_schemas_give_a_bounded_example():
    properties = {f"p{number}": {"$ref": "#"} for number in range(20)} | {"loop": {"$ref": "#/properties/loop"}}
    assert len(json.dumps(example({"type": "object", "properties": properties}))) < 10_000


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("Busca por numero. Envía siempre {{contact.email}}.", {"correo": "{{contact.email}}"}),
        ("Busca por numero y envía {{ contact.dni }} en doc.", {"doc": "{{contact.dni}}"}),
        ("Usa doc={{contact.dni}} y {{contact.email}}", {"doc": "{{contact.dni}}", "correo": "{{contact.email}}"}),
        ("Saluda a {{contact.firstName}}.", {}),
    ],
)
def test_an_example_has_the_placeholders_that_the_functions_description_asks_for(description, expected):
    schema = {"properties": {name: {"type": "string"} for name in ("numero", "correo", "doc")}, "required": ["numero"]}
    assert example(schema, description) == {"numero": BLANK} | expected


def test_an_only_parameter_takes_the_only_placeholder():
    assert example({"properties": {"q": {}}}, "Envía {{contact.dni}}.") == {"q": "{{contact.dni}}"}


def test_an_id_is_never_made_up_and_a_blank_is_never_sent():
    schema = {"properties": {"orderId": {"type": "integer"}, "cantidad": {"type": "integer"}}}
    assert example(schema) == {"orderId": BLANK, "cantidad": 1}
    answer = typed(simulator_command(FunctionSpec("f", "", schema)))
    assert not answer.calls and "No envié nada" in answer.text
