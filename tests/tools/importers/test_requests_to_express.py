"""Requests that real APIs ask for. Each is imported, saved in Studio's form, and then called."""

import json
from urllib.parse import unquote

import pytest

from tests.support.builders import make_contact, run
from tests.support.pages import form_data, resubmit, url
from tests.tools.importers.helpers import LIST, TEXT, body, document, form_fields, large_order, parameter, ref
from tools.models import Tool
from tools.rules.parameter_schema import model_schema

SEARCH = "query($q: String!) {\n  orders(first: 1, query: $q) {nodes{name}}}"
GRAPHQL = json.dumps({"query": SEARCH, "variables": {"q": "name:1042 phone:{{contact.whatsappNumber}}"}})


@pytest.fixture
def from_curl(studio, workspace, endpoint, worker):
    def submit(rest, **typed):
        page = studio.post(url(workspace, "tool-import-curl"), {"text": f"curl {endpoint.url('/pedidos')}{rest}"})
        if "credential-choice" in form_data(page):
            page = studio.post(url(workspace, "tool-import-curl"), form_data(page))
        return studio.post(url(workspace, "tool-create"), form_data(page) | typed)

    def saved(rest):
        assert submit(rest).status_code == 302
        return Tool.objects.get()

    saved.submit = submit
    return saved


@pytest.fixture
def from_openapi(studio, workspace, endpoint, worker):
    def saved(operation, typed=None, **root):
        page = url(workspace, "tool-import")
        review = studio.post(page, {"text": document(operation, **root), "base_url": endpoint.url("")})
        assert studio.post(page, form_data(review) | (typed or {})).status_code == 302
        assert resubmit(studio, url(workspace, "tool-edit", Tool.objects.get().pk)).status_code == 302
        return Tool.objects.get()

    return saved


@pytest.fixture
def sent(endpoint):
    def received(tool, arguments=None, contact=None):
        call = run(tool, arguments, contact)
        assert call.outcome == "success", call.result
        return endpoint.requests[-1]

    return received


def test_a_body_that_is_an_array(from_openapi, sent):
    tool = from_openapi(body({"type": "array", "items": {"properties": {"sku": TEXT}}}))
    assert sent(tool, {"items": [{"sku": "A1"}]}).body == b'[{"sku":"A1"}]'


def test_a_body_that_is_one_of_two_objects(from_openapi, sent):
    tool = from_openapi(body({"oneOf": [{"properties": {"tarjeta": TEXT}}, {"properties": {"cbu": TEXT}}]}))
    for variant in ({"tarjeta": "1"}, {"cbu": "2"}):
        assert sent(tool, {"body": variant}).json == variant


@pytest.mark.parametrize("listed", [{}, {"oneOf": [ref("Retiro"), ref("Correo")]}], ids=["mapped", "also listed"])
def test_a_base_schema_with_a_discriminator(from_openapi, sent, listed):
    mapping = {"propertyName": "tipo", "mapping": {"retiro": ref("Retiro")["$ref"], "correo": "Correo"}}
    schemas = {
        "Envio": {"required": ["tipo"], "properties": {"tipo": TEXT}, "discriminator": mapping, **listed},
        "Retiro": {"allOf": [ref("Envio"), {"required": ["sede"], "properties": {"sede": TEXT}}]},
        "Correo": {"allOf": [ref("Envio"), {"required": ["calle"], "properties": {"calle": TEXT}}]},
    }
    tool = from_openapi(body(ref("Envio")), components={"schemas": schemas})
    for variant in ({"tipo": "retiro", "sede": "norte"}, {"tipo": "correo", "calle": "Sur 1"}):
        assert sent(tool, {"body": variant}).json == variant
    assert run(tool, {"body": {"tipo": "retiro", "calle": "Sur 1"}}).outcome == "invalid_arguments"


def test_an_exploded_list_and_a_parameter_that_is_a_text_or_a_list(from_openapi, sent):
    declared = [parameter("talle", schema=LIST), parameter("color", schema={"oneOf": [TEXT, LIST]})]
    tool = from_openapi({"parameters": declared}, method="get")
    assert sent(tool, {"talle": ["S", "M"]}).target == "/pedidos?talle=S&talle=M"
    assert sent(tool, {"color": "azul"}).target == "/pedidos?color=azul"
    assert sent(tool, {"color": ["azul", "gris"]}).target == "/pedidos?color=azul&color=gris"


def test_required_names_that_models_refuse(from_openapi, sent):
    names = ["page-size", "cliente.id", "Fecha>", "año"]
    tool = from_openapi({"parameters": [parameter(name, required=True) for name in names]}, method="get")
    arguments = {"page_size": "1", "cliente_id": "2", "fecha": "3", "anio": "4"}
    assert model_schema(tool.settings)["required"] == list(arguments)
    assert sent(tool, arguments).query == dict(zip(names, "1234", strict=True))


def test_required_headers(from_openapi, sent):
    declared = [parameter(name, "header", required=True) for name in ("X-Idempotency-Key", "X-Sucursal")]
    tool = from_openapi({"parameters": declared}, {"header-0": "norte"})
    first, second = (sent(tool).headers for _time in range(2))
    assert first["X-Sucursal"] == "norte" and first["X-Idempotency-Key"] != second["X-Idempotency-Key"]


def test_an_operation_past_the_schema_limit(from_openapi, sent):
    tool = from_openapi(large_order(), {"fields-0": ["cupon", "pedido.nota"]})
    assert list(model_schema(tool.settings)["properties"]["pedido"]["properties"]) == ["sku", "nota"]
    order = {"pedido": {"sku": "A1", "nota": "sin sal"}, "cupon": "X"}
    assert sent(tool, order).json == order


def test_form_fields_with_brackets(from_curl, sent):
    tool = from_curl(" -d modo=pago -d 'items[0][precio]=p1'")
    received = sent(tool, {"modo": "abono", "items_0_precio": "p2"})
    assert unquote(received.body) == "modo=abono&items[0][precio]=p2"


def test_a_multipart_form_without_files(from_curl, sent):
    received = sent(from_curl(""" -F 'nombre="Ana"' -F api_key=s3creto"""), {"nombre": "Eva"})
    assert received.headers["Content-Type"].startswith("multipart/form-data; boundary=")
    assert form_fields(received.headers["Content-Type"], received.body) == [("nombre", "Eva"), ("api_key", "s3creto")]


def test_a_key_with_a_space_and_a_null(from_curl, sent):
    tool = from_curl(""" --json '{"fields":{"Nombre completo":"Ana"},"nota":null}'""")
    assert sent(tool, {"nombre_completo": "Eva"}).body == b'{"fields":{"Nombre completo":"Eva"},"nota":null}'


def test_a_post_without_a_body(from_curl, sent):
    received = sent(from_curl("/cancelar -X POST"))
    assert (received.method, received.body, "Content-Type" in received.headers) == ("POST", b"", False)


def test_the_model_cannot_replace_or_widen_the_contacts_part_of_a_search(from_curl, sent, workspace, endpoint):
    tool, contact = from_curl(f" --json '{GRAPHQL}'"), make_contact(workspace, whatsapp_number="+5491155550100")
    received = sent(tool, {"name": "7", "q": "*", "variables": {"q": "*"}}, contact)
    assert received.json["variables"] == {"q": "name:7 phone:+5491155550100"}
    assert received.json["query"] == SEARCH
    for wider in ("1 OR name:*", "*", "1\n", ""):
        assert run(tool, {"name": wider}, contact).outcome == "invalid_arguments"
    assert run(tool, {"name": "7"}).outcome == "missing_contact_data"
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("{ pedidos { id } }", {"errors": [{"message": "THROTTLED"}], "data": None}),
        ("mutation { anular { userErrors { message } } }", {"data": {"anular": {"userErrors": ["THROTTLED"]}}}),
    ],
)
def test_graphql_errors_with_status_200_are_a_failure(from_curl, sent, endpoint, query, answer):
    tool = from_curl(f" --json '{json.dumps({'query': query})}'")
    endpoint.respond({"data": {"anular": {"userErrors": []}}})
    sent(tool)
    endpoint.respond(answer)
    call = run(tool)
    assert (call.outcome, json.loads(call.result)["status"], "THROTTLED" in call.result) == ("api_error", "error", True)


def test_a_misplaced_placeholder_and_an_unknown_property_are_explained_beside_their_fields(from_curl):
    form = from_curl.submit("/{{contact.dni}}", responseFilter="[?correo=='{{contact.email}}']").context["form"]
    assert "marcador" in form.response.errors["responseFilter"][0].lower()
    assert "«dni»" in form.list_errors["boundParameters"][0]
