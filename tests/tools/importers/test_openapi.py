import json
from urllib.parse import unquote

import pytest
import yaml
from django.core.exceptions import ValidationError

from tests.tools.importers.helpers import (
    LIST,
    SERVER,
    TEXT,
    assert_passes_the_rules,
    body,
    document,
    form_fields,
    large_order,
    only_draft,
    only_reason,
    parameter,
    plan_for,
    ref,
    swagger,
)
from tools.importers import import_text

FILE = {"type": "string", "format": "binary"}


def draft_of(operation=None, base_url=None, **root):
    return only_draft("openapi", document(operation, **root), base_url=base_url)


def schema_of(schema, **schemas):
    return draft_of(body(schema), components={"schemas": schemas}).values["settings"]["jsonSchema"]


def refusal_code(text):
    with pytest.raises(ValidationError) as refusal:
        import_text("openapi", text)
    return refusal.value.error_dict["text"][0].code


def test_each_argument_goes_where_the_document_says():
    version = parameter("Version", "header", {"type": "string", "enum": ["2021-07-28"]}, required=True)
    operation = {
        "parameters": [parameter("avisar", schema={"type": "boolean"}), version],
        **body({"properties": {"id": TEXT, "hora": TEXT}}),
    }
    shared = [parameter("id", "path", required=True), parameter("avisar"), parameter("sede-id", "path", required=True)]
    draft = draft_of(paths={"/sedes/{sede-id}/turnos/{id}": {"parameters": shared, "put": operation}})
    plan = plan_for(draft, {"sede_id": "n", "id_path": "7", "id": "8", "hora": "10:00", "avisar": True})
    assert (plan.method, plan.url) == ("PUT", f"{SERVER}/sedes/n/turnos/7?avisar=true")
    assert json.loads(plan.body) == {"id": "8", "hora": "10:00"}
    assert draft.values["settings"]["headers"] == {"Version": "2021-07-28"}
    assert draft.values["settings"]["bodyTemplate"] == {"id": "{{arg.id}}", "hora": "{{arg.hora}}"}


@pytest.mark.parametrize(
    ("written", "converted"),
    [
        ({"type": "string", "nullable": True}, {"type": ["string", "null"]}),
        ({"anyOf": [TEXT, {"type": "null"}]}, {"type": ["string", "null"]}),
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, {"type": "number", "exclusiveMinimum": 0}),
        ({"type": "number", "maximum": 9, "exclusiveMaximum": False}, {"type": "number", "maximum": 9}),
        ({"type": "integer", "exclusiveMinimum": 1}, {"type": "integer", "exclusiveMinimum": 1}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"type": "string", "pattern": "^(?!x)", "xml": {}, "required": True}, TEXT),
        ({"type": "string", "enum": [0, 1]}, {"type": "string", "enum": ["0", "1"]}),
        ({"type": "string", "maxLength": "5", "minLength": "n/a"}, {"type": "string", "maxLength": 5}),
        ({"const": 3}, {"enum": [3]}),
        (
            {"allOf": [{"type": "number", "maximum": 5}, {"type": "integer", "maximum": 9}]},
            {"type": "integer", "maximum": 5},
        ),
        ({"oneOf": [TEXT, LIST]}, {"oneOf": [TEXT, LIST]}),
    ],
)
def test_schemas_are_converted(written, converted):
    assert schema_of({"properties": {"campo": written}})["properties"]["campo"] == converted


def test_all_of_is_merged_and_read_only_fields_are_left_out():
    base = {"type": "object", "properties": {"id": {**TEXT, "readOnly": True}, "nombre": TEXT}}
    owner = {"allOf": [ref("Base")]}
    schema = schema_of(
        {"allOf": [ref("Base"), {"required": ["id", "nombre"], "properties": {"dueno": owner}}]}, Base=base
    )
    assert schema == {
        "type": "object",
        "properties": {"nombre": TEXT, "dueno": {"type": "object", "properties": {"nombre": TEXT}}},
        "required": ["nombre"],
        "additionalProperties": False,
    }


OBJECT = {"type": "object", "properties": {"estado": TEXT}}
STYLES = {
    "exploded": (parameter("t", schema=LIST), ["S", "M"], "t=S&t=M"),
    "commas": (parameter("c", schema=LIST, explode=False), ["S", "M"], "c=S,M"),
    "pipes": (parameter("p", schema=LIST, style="pipeDelimited"), "S|M", "p=S|M"),
    "deep": (parameter("f", schema=OBJECT, style="deepObject"), {"estado": "a"}, "f[estado]=a"),
}


@pytest.mark.parametrize(("declared", "value", "sent"), STYLES.values(), ids=STYLES)
def test_a_list_or_an_object_is_sent_in_its_style(declared, value, sent):
    draft = draft_of({"parameters": [declared]}, method="get")
    assert unquote(plan_for(draft, {declared["name"]: value}).url) == f"{SERVER}/pedidos?{sent}"


def test_different_styles_are_sent_together():
    declared = [*(row[0] for row in STYLES.values()), parameter("o", schema=OBJECT)]
    arguments = {"t": ["S", "M"], "c": "S,M", "p": "S|M", "f_estado": "a", "estado": "b"}
    plan = plan_for(draft_of({"parameters": declared}, method="get"), arguments)
    assert unquote(plan.url) == f"{SERVER}/pedidos?t=S&t=M&c=S,M&p=S|M&f[estado]=a&estado=b"


def test_an_exploded_list_beside_a_nested_object_is_one_value_and_says_so():
    nested = parameter("f", schema={"properties": {"a": OBJECT}}, style="deepObject")
    draft = draft_of({"parameters": [nested, STYLES["exploded"][0]]}, method="get")
    assert unquote(plan_for(draft, {"f": {"a": {"estado": "x"}}, "t": "S"}).url).endswith("?f[a][estado]=x&t=S")
    assert "un solo valor" in draft.notes[0]


def test_a_multipart_form_is_sent_without_its_optional_file():
    draft = draft_of(body({"properties": {"nota": TEXT, "foto": FILE}}, "multipart/form-data"))
    plan = plan_for(draft, {"nota": 'a\r\n--"ñ'})
    assert form_fields(plan.headers["Content-Type"], plan.body.encode()) == [("nota", 'a\r\n--"ñ')]
    assert "«foto»" in draft.notes[0]


def test_a_query_parameter_declared_as_json_stays_a_list():
    declared = {"name": "talles", "in": "query", "content": {"application/json": {"schema": LIST}}}
    assert plan_for(draft_of({"parameters": [declared]}), {"talles": ["M"]}).url.endswith("?talles=%5B%22M%22%5D")


def test_a_required_constant_stays_in_the_url():
    draft = draft_of({"parameters": [parameter("api-version", schema={"enum": ["2"]}, required=True)]})
    assert draft.values["settings"]["endpointUrl"] == f"{SERVER}/pedidos?api-version=2"


def test_one_name_in_the_query_and_in_the_body_is_sent_in_both():
    draft = draft_of({"parameters": [parameter("nombre", required=True)], **body({"properties": {"nombre": TEXT}})})
    plan = plan_for(draft, {"nombre": "a", "nombre_query": "b"})
    assert (plan.url, plan.body) == (f"{SERVER}/pedidos?nombre=b", '{"nombre":"a"}')


def test_a_nested_name_that_models_refuse_is_described_and_can_be_sent():
    address = {"properties": {"código": TEXT, "calle": TEXT}, "required": ["código"], "additionalProperties": False}
    draft = draft_of(body({"properties": {"envio": address}}))
    assert 'Needs the key "código"' in draft.values["settings"]["jsonSchema"]["properties"]["envio"]["description"]
    assert plan_for(draft, {"envio": {"código": "1"}}).body == '{"envio":{"código":"1"}}'


@pytest.mark.parametrize(("place", "header"), [("header", "X-Sede"), ("cookie", "Cookie")])
def test_a_header_without_a_value_is_for_the_admin(place, header):
    optional, required = (
        draft_of({"parameters": [parameter("X-Sede", place, required=is_so)]}) for is_so in (False, True)
    )
    assert (optional.headers_to_fill, required.headers_to_fill) == ((), (header,))
    assert f"{header} es opcional" in optional.notes[0]


def test_a_required_accept_with_one_value_is_kept():
    accept = parameter("Accept", "header", {"enum": ["application/vnd.tienda.v2+json"]}, required=True)
    assert draft_of({"parameters": [accept]}).values["settings"]["headers"] == {"Accept": accept["schema"]["enum"][0]}


def test_a_second_key_is_a_header_to_fill_and_an_undefined_one_is_named():
    schemes = {"a": {"type": "apiKey", "in": "header", "name": "X-App"}, "b": {"type": "http", "scheme": "bearer"}}
    draft = draft_of(security=[{"a": [], "b": [], "falta": []}], components={"securitySchemes": schemes})
    assert (draft.credential["kind"], draft.headers_to_fill) == ("bearer", ("X-App",))
    assert "«falta»" in draft.notes[0]


def test_a_key_and_an_idempotency_key_in_the_body_are_the_servers():
    draft = draft_of(body({"properties": {"api_key": TEXT, "idempotency_key": TEXT}}))
    assert plan_for(draft, {}).body == '{"api_key":"el-secreto","idempotency_key":"la-clave"}'
    assert draft.credential["kind"] == "placeholder"


def test_a_large_operation_starts_with_its_required_fields_and_takes_others():
    draft = draft_of({"parameters": [parameter("idioma")], **large_order()})
    assert draft.other_fields == ("?idioma", "pedido.nota", "pedido.envio", "pedido.pago", "cupon")
    assert list(draft.values["settings"]["jsonSchema"]["properties"]) == ["pedido"]

    fitting, too_many = draft.adding(["?idioma", "pedido.envio"]), draft.adding(["pedido.envio", "pedido.pago"])
    properties = fitting.values["settings"]["jsonSchema"]["properties"]
    assert len(properties["pedido"]["properties"]["envio"]["properties"]) == 40 and "idioma" in properties
    assert (fitting.is_abridged, too_many.is_abridged) == (False, True)
    assert fitting.values["function_name"] == draft.values["function_name"]


def test_more_fields_than_a_tool_takes_are_offered_and_cannot_all_be_picked():
    draft = draft_of(body({"properties": {f"p{n}": TEXT for n in range(101)}}))
    with pytest.raises(ValidationError, match="100 parámetros"):
        draft.adding(draft.other_fields)
    with pytest.raises(ValidationError, match="«otro» no es un campo"):
        draft.adding(["otro"])


def test_swagger_2_gives_the_requests_that_it_describes():
    result = assert_passes_the_rules(import_text("openapi", swagger()))
    arguments = [{"talle": ["S", "M"], "color": "a,b"}, {"sku": "A1"}, {"numero": 7, "nota": "té"}]
    assert [(plan.method, plan.url, plan.body) for plan in map(plan_for, result.drafts, arguments)] == [
        ("GET", f"{SERVER}/v1/pedidos?talle=S&talle=M&color=a%2Cb", None),
        ("POST", f"{SERVER}/v1/pedidos", '{"sku":"A1"}'),
        ("PUT", f"{SERVER}/v1/pedidos/7", "nota=t%C3%A9"),
    ]
    assert result.drafts[0].credential.items() >= {"token_url": f"{SERVER}/token", "scope": "pedidos"}.items()
    assert "scope pedidos" in result.drafts[0].notes[0] and "archivo" in result.skipped[0].reason


@pytest.mark.parametrize(
    ("operation", "named"),
    [
        (body({}, "application/xml"), "application/xml"),
        (body({"properties": {"foto": FILE}, "required": ["foto"]}, "multipart/form-data"), "archivo"),
        (body({}, "multipart/form-data"), "multipart/form-data"),
        (body({"required": [f"p{n}" for n in range(101)]}), "100 parámetros"),
        (body({"$ref": "otro.yaml#/Pedido"}), "otro archivo"),
        (body(ref("Falta")), "no existe"),
        ({"parameters": "numero"}, "parameters"),
    ],
)
def test_an_operation_we_cannot_send_has_a_reason(operation, named):
    assert named in only_reason("openapi", document(operation))


def test_a_path_cannot_change_the_host():
    assert "empezar con /" in only_reason("openapi", document(path=".otro.example.test/pedidos"))


VARIABLE = {"url": "https://{sede}.example.com/v2/", "variables": {"sede": {"default": "norte"}}}


@pytest.mark.parametrize(
    ("servers", "base_url", "expected"),
    [
        ([VARIABLE], None, "https://norte.example.com/v2"),
        ([{"url": "http://localhost:8000"}, {"url": SERVER}], None, SERVER),
        ([{"url": "http://api.example.com"}], None, SERVER),
        ([{"url": "/v1"}], " api.example.com/ ", f"{SERVER}/v1"),
        ([{"url": "/v1"}], f"{SERVER}/v1", f"{SERVER}/v1"),
        ([], SERVER, SERVER),
        ([VARIABLE], SERVER, SERVER),
    ],
)
def test_the_server(servers, base_url, expected):
    assert draft_of(servers=servers, base_url=base_url).values["settings"]["endpointUrl"] == f"{expected}/pedidos"


@pytest.mark.parametrize(
    "servers", [[], [{"url": "/v1"}], [{"url": "https://{x}.example.com"}], [{"url": "https://localhost"}]]
)
def test_without_a_usable_server_a_base_url_is_asked_for(servers):
    result = import_text("openapi", document(servers=servers))
    assert not result.drafts
    assert "URL base" in result.server_problem


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ({"type": "http", "scheme": "Bearer"}, {"kind": "bearer"}),
        ({"type": "http", "scheme": "basic"}, {"kind": "basic"}),
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, {"kind": "header", "key_name": "X-Key"}),
        ({"type": "apiKey", "in": "query", "name": "k"}, {"kind": "query", "key_name": "k"}),
        ({"type": "oauth2", "flows": {"authorizationCode": {}}}, {"kind": "bearer"}),
        (
            {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
            {"kind": "oauth2", "token_url": f"{SERVER}/token", "scope": "leer"},
        ),
    ],
)
def test_authentication_becomes_a_credential(scheme, expected):
    schemes = {"digest": {"type": "http", "scheme": "digest"}, "acceso": scheme}
    root = {"components": {"securitySchemes": schemes}, "security": [{"digest": []}, {"acceso": ["leer"]}]}
    assert draft_of(**root).credential == {"name": "api.example.com", "hosts": ["api.example.com"], **expected}
    assert draft_of({"security": []}, **root).credential is None


def test_a_key_declared_as_a_parameter_is_not_shown_to_the_model():
    draft = draft_of({"parameters": [parameter("api_key", required=True)]})
    assert (draft.credential["kind"], draft.credential["key_name"]) == ("query", "api_key")
    assert "jsonSchema" not in draft.values["settings"]


def test_an_optional_key_is_a_credential_and_a_customers_token_is_not():
    draft = draft_of({"parameters": [parameter("access_token"), parameter("token_reserva")]})
    assert draft.credential["key_name"] == "access_token"
    assert list(draft.values["settings"]["jsonSchema"]["properties"]) == ["token_reserva"]
    assert "«token_reserva» parece una clave" in draft.notes[-1]


def test_examples_of_keys_and_of_peoples_data_do_not_reach_the_model():
    fields = {
        "password": TEXT | {"default": "hunter22"},
        "contacto": TEXT | {"example": "ana@example.com"},
        "telefonos": {"type": "array", "items": TEXT | {"example": "5550100"}},
        "talle": TEXT | {"example": "M", "default": "S"},
    }
    assert schema_of({"properties": fields})["properties"] == {
        "password": TEXT,
        "contacto": TEXT,
        "telefonos": LIST,
        "talle": TEXT | {"description": "(Example: M)", "default": "S"},
    }


def test_a_header_that_must_change_is_never_fixed():
    key = parameter("X-Idempotency-Key", "header", TEXT | {"default": "1"}, required=True)
    draft = draft_of({"parameters": [key]})
    assert "headers" not in draft.values["settings"] and plan_for(draft, {}).headers["X-Idempotency-Key"] == "la-clave"


@pytest.mark.parametrize("media_type", ["application/*+json", "application/*", "*/*"])
def test_a_range_of_media_types_is_sent_as_json(media_type):
    assert draft_of(body({"properties": {"a": TEXT}}, media_type)) == draft_of(body({"properties": {"a": TEXT}}))


def test_json_that_opens_with_a_comment_is_not_taken_for_yaml():
    with pytest.raises(ValidationError, match="JSON no admite comentarios"):
        import_text("openapi", f"// tienda\n{document()}")


def test_function_names_are_unique_and_never_native():
    paths = {
        f"/p{n}": {"get": {"operationId": name}} for n, name in enumerate(["aB", "a-b", "ghlBookAppointment", "¿?"])
    }
    names = [draft.values["function_name"] for draft in import_text("openapi", document(paths=paths)).drafts]
    assert names == ["a_b", "a_b_2", "ghl_book_appointment_2", "get_p3"]


def test_yaml_is_read_as_version_1_2():
    text = f"""\ufeff---
openapi: 3.0
servers: [{{url: "{SERVER}"}}]
x-text: &text {{type: string, maxLength: 9}}
paths:
  /pedidos:
    get:
      parameters:
        - {{name: Version, in: header, required: yes, schema: {{enum: [2021-07-28]}}}}
        - {{name: X-Api-Version, in: header, required: true, schema: {{type: string, default: 1.10}}}}
        - {{name: on, in: query, schema: {{maxLength: 5, <<: *text, enum: [no, off, 10:30, 007, 1.10, true]}}}}
      responses:
        200: {{description: ok}}
"""
    settings = only_draft("openapi", text.replace("\n", "\r\n")).values["settings"]
    assert settings["headers"] == {"Version": "2021-07-28", "X-Api-Version": "1.10"}
    assert settings["jsonSchema"]["properties"] == {
        "on": {"type": "string", "maxLength": 5, "enum": ["no", "off", "10:30", "007", "1.10", "true"]}
    }


@pytest.mark.parametrize(
    "copied",
    [lambda text: f"\n```yaml\n{text}\n```\n", lambda text: text.replace(": ", ":\xa0").replace("  ", "\xa0\xa0")],
    ids=["fenced", "no-break spaces"],
)
@pytest.mark.parametrize("write", [yaml.safe_dump, json.dumps])
def test_a_document_copied_from_a_web_page_gives_the_same_draft(copied, write):
    assert only_draft("openapi", copied(write(json.loads(document())))) == draft_of()


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 80))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('swagger: "1.2"', "swagger_2"),
        ('{"item": []}', "not_openapi"),
        ("openapi: 4.0.0", "unsupported_version"),
        ("openapi: 3.1.0", "no_operations"),
        ("hola", "not_openapi"),
        (f"curl {SERVER} \\\n -H 'A: b'", "not_openapi"),
        (f"{SERVER}/openapi.json", "not_openapi"),
        ('{"openapi": "3.1.0",}', "invalid_syntax"),
        ("openapi: [3", "invalid_syntax"),
        ("openapi: 3.1.0\n---\nopenapi: 3.1.0", "invalid_syntax"),
        ("a: &a [*a]", "invalid_alias"),
        (ALIAS_BOMB, "too_large"),
        ("a: " + "[" * 1_000_000, "too_deep"),
        ("- " * 1_000_000, "too_deep"),
        ("[" * 1_000_000, "too_deep"),
        (document(paths={f"/{n}": {"get": {}} for n in range(20_001)}), "too_many"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_unreadable_documents_are_refused(text, code):
    assert refusal_code(text) == code


@pytest.mark.parametrize("schema", [ref("A"), {"allOf": [ref("A")]}])
def test_a_schema_that_needs_itself_is_skipped(schema):
    assert "a sí mismas" in only_reason("openapi", document(body(ref("A")), components={"schemas": {"A": schema}}))


def test_a_parameter_that_refers_to_itself_is_skipped():
    loop = {"$ref": "#/components/parameters/A"}
    assert "a sí mismas" in only_reason(
        "openapi", document({"parameters": [loop]}, components={"parameters": {"A": loop}})
    )


def test_a_field_that_refers_to_its_owner_can_be_sent():
    schemas = {"A": {"properties": {"nombre": TEXT, "hijos": {"type": "array", "items": ref("A")}}}}
    family = {"nombre": "a", "hijos": [{"nombre": "b", "hijos": [{"nombre": "c"}]}]}
    assert json.loads(plan_for(draft_of(body(ref("A")), components={"schemas": schemas}), family).body) == family


def test_references_that_multiply_stop_at_the_limits():
    schemas = {f"S{n}": {"allOf": [ref(f"S{n + 1}")] * 2} for n in range(40)} | {"S40": TEXT}
    paths = {f"/{n}": {"post": body(ref("S0"))} for n in range(500)}
    skipped = import_text("openapi", document(paths=paths, components={"schemas": schemas})).skipped
    assert (len(skipped), "256 KB" in skipped[0].reason, "20 MB" in skipped[-1].reason) == (500, True, True)
