import json

from tools.calls.arguments import tool_arguments
from tools.calls.building import build_plan
from tools.importers import import_text
from tools.rules.names import validate_function_name
from tools.rules.settings import clean_settings
from workspaces.validation import Problems

SERVER = "https://api.example.com"


def assert_passes_the_rules(result):
    """Everything `tool_create` checks, without a database."""
    for draft in result.drafts:
        values, problems = draft.values, Problems()
        clean_settings(values["settings"], stored={}, stored_headers=None, allow=[], problems=problems)
        problems.raise_if_any()
        validate_function_name(values["function_name"])
        assert 0 < len(values["name"].strip()) <= 100
        assert 10 <= len(values["description"].strip()) <= 1024
        json.dumps([values, draft.notes, draft.credential], ensure_ascii=False, allow_nan=False).encode()
    assert len({draft.values["function_name"] for draft in result.drafts}) == len(result.drafts)
    assert all(skipped.reason for skipped in result.skipped)
    return result


def only_draft(format, text, **options):
    result = assert_passes_the_rules(import_text(format, text, **options))
    assert not result.skipped, result.skipped
    (draft,) = result.drafts
    return draft


def only_reason(format, text):
    result = import_text(format, text)
    assert not result.drafts
    (skipped,) = result.skipped
    return skipped.reason


def plan_for(draft, arguments):
    settings = draft.values["settings"]
    return build_plan(settings, tool_arguments(json.dumps(arguments), settings, {}), {})


def document(operation=None, *, path="/pedidos", method="post", **root):
    operation = {"operationId": "crearPedido", "summary": "Crea un pedido nuevo", **(operation or {})}
    return json.dumps({"openapi": "3.0.3", "servers": [{"url": SERVER}], "paths": {path: {method: operation}}, **root})


def body(schema, media_type="application/json"):
    return {"requestBody": {"content": {media_type: {"schema": schema}}}}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def shop_document():
    order = {"type": "object", "required": ["producto"], "properties": {"producto": {"type": "string"}}}
    number = {"name": "numero", "in": "path", "required": True, "schema": {"type": "string"}}
    paths = {
        "/pedidos": {"post": {"operationId": "crearPedido", "summary": "Crear un pedido", **body(order)}},
        "/pedidos/{numero}": {
            "parameters": [number],
            "get": {"operationId": "consultarPedido", "summary": "Consultar un pedido"},
            "delete": {"operationId": "cancelarPedido", "summary": "Anular un pedido", "deprecated": True},
        },
        "/fotos": {"post": {"summary": "Subir una foto", **body({}, "multipart/form-data")}},
    }
    components = {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}
    return document(paths=paths, components=components, security=[{"token": []}])
