import json

import pytest

from tests.support.api_client import refusals
from tests.tools.importers.helpers import document, large_order, parameter
from tools.importers.limits import MAX_DOCUMENT_BYTES

DOCUMENT = {
    "openapi": "3.1.0",
    "servers": [{"url": "https://api.example.com"}],
    "security": [{"clave": []}],
    "components": {"securitySchemes": {"clave": {"type": "apiKey", "in": "header", "name": "X-Key"}}},
    "paths": {"/pedidos": {"get": {"operationId": "listOrders", "summary": "Lista pedidos"}, "head": {}}},
}


@pytest.mark.parametrize(
    "source",
    [
        {"format": "curl", "text": "curl https://api.example.com/pedidos -H 'X-Key: abc' --json '{\"n\": 1}'"},
        {"format": "openapi", "text": json.dumps(DOCUMENT)},
        {"format": "postman", "text": '{"item": [{"name": "Pedidos", "request": "https://api.example.com/pedidos"}]}'},
    ],
)
def test_a_draft_is_not_saved_and_can_be_posted_as_it_is_even_a_second_time(api, source):
    for saved in range(2):
        [draft] = api.post("tools/import/", source).json()["drafts"]
        assert len(api.ids("tools/")) == saved
        assert api.post("tools/", draft).status_code == 201


def test_credentials_and_reasons_stand_beside_the_drafts(api):
    result = api.post("tools/import/", {"format": "openapi", "text": json.dumps(DOCUMENT)}).json()

    [advice], [skipped] = result["advice"], result["skipped"]
    assert advice["functionName"] == result["drafts"][0]["functionName"]
    assert api.post("credentials/", advice["credential"] | {"secret": "abc"}).json()["keyName"] == "X-Key"
    assert "HEAD" in skipped["reason"]


def test_a_large_operation_offers_its_other_fields_and_takes_them(api):
    header = parameter("X-Sucursal", "header", required=True)
    source = {"format": "openapi", "text": document({"parameters": [header], **large_order()})}
    [advice] = api.post("tools/import/", source).json()["advice"]
    assert (advice["headersToFill"], advice["otherFields"][-1]) == (["X-Sucursal"], "cupon")

    [draft] = api.post("tools/import/", source | {"optionalFields": {"crear_pedido": ["cupon"]}}).json()["drafts"]
    assert list(draft["settings"]["bodyTemplate"]) == ["pedido", "cupon"]
    unknown = api.post("tools/import/", source | {"optionalFields": {"crear_pedido": ["otro"]}})
    assert refusals(unknown) == {("optionalFields", "unknown_field")}


def test_a_document_comes_as_text_or_by_its_url(api, endpoint, worker):
    endpoint.respond(DOCUMENT)
    source = {"format": "openapi", "url": endpoint.url("/openapi.json")}
    assert api.post("tools/import/", source).json()["drafts"][0]["functionName"] == "list_orders"
    assert refusals(api.post("tools/import/", source | {"text": "a"})) == {("url", "invalid")}
    assert refusals(api.post("tools/import/", {"format": "openapi"})) == {("text", "required")}


def test_the_limit_is_the_documents_and_not_that_of_its_escaped_text(api):
    def post(letters):
        text = json.dumps(DOCUMENT | {"info": {"description": "ñ" * letters}}, ensure_ascii=False)
        return api.post("tools/import/", {"format": "openapi", "text": text})

    assert post(MAX_DOCUMENT_BYTES // 2 - 1000).json()["drafts"]
    assert refusals(post(MAX_DOCUMENT_BYTES // 2)) == {("text", "too_large")}
    assert refusals(api.post("tools/import/", {"format": "har", "text": {}})) == {
        ("format", "invalid_choice"),
        ("text", "invalid"),
    }
