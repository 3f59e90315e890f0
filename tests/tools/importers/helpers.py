import json
import re
from email import message_from_bytes
from urllib.parse import parse_qsl

from tools.calls.arguments import tool_arguments
from tools.calls.building import build_plan
from tools.importers import import_text
from tools.rules.names import validate_function_name
from tools.rules.settings import clean_settings
from tools.templating.placeholders import Values
from workspaces.validation import Problems

SERVER = "https://api.example.com"
TEXT = {"type": "string"}
LIST = {"type": "array", "items": TEXT}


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
    result = assert_passes_the_rules(import_text(format, text, **{"for_form": True} | options))
    assert not result.skipped, result.skipped
    (draft,) = result.drafts
    return draft


def only_reason(format, text):
    result = import_text(format, text)
    assert not result.drafts
    (skipped,) = result.skipped
    return skipped.reason


def plan_for(draft, arguments, **contact):
    settings = draft.values["settings"]
    values = Values(contact=contact, call={"idempotencyKey": "la-clave"}, secret=draft.secret or "el-secreto")
    return build_plan(settings, tool_arguments(json.dumps(arguments), settings, contact), {}, values)


def arguments_for(template, example):
    """What a model would write for the template to give this example."""
    if isinstance(template, str) and (name := re.fullmatch(r"\{\{arg\.(\w+)\}\}", template)):
        return {name[1]: example}
    if not isinstance(template, dict | list):
        return {}
    keys = template if isinstance(template, dict) else range(len(template))
    return {name: value for key in keys for name, value in arguments_for(template[key], example[key]).items()}


def grouped(pairs):
    values = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return values


def form_fields(content_type, body):
    """The names and values of a form, URL-encoded or multipart."""
    if not content_type.startswith("multipart/"):
        return parse_qsl(body.decode(), keep_blank_values=True)
    parts = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body).get_payload()
    if isinstance(parts, str):
        return []
    return [
        (part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True).decode()) for part in parts
    ]


def parameter(name, place="query", schema=TEXT, **rest):
    return {"name": name, "in": place, "schema": schema, **rest}


def large_order():
    """Expands past 64 KB."""
    options = {f"opcion{n}": TEXT | {"description": "x" * 900} for n in range(40)}
    extras = {name: {"type": "object", "properties": options} for name in ("envio", "pago")}
    order = {"type": "object", "required": ["sku"], "properties": {"sku": TEXT, "nota": TEXT, **extras}}
    return body({"required": ["pedido"], "properties": {"pedido": order, "cupon": TEXT}})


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


def swagger():
    sizes = {"name": "talle", "in": "query", "type": "array", "items": TEXT, "collectionFormat": "multi"}
    colors = {"name": "color", "in": "query", "type": "array", "items": TEXT}
    number = {"name": "numero", "in": "path", "required": True, "type": "integer"}
    note = {"name": "nota", "in": "formData", "required": True, "type": "string"}
    order = {"name": "pedido", "in": "body", "schema": {"$ref": "#/definitions/Pedido"}}
    paths = {
        "/pedidos": {"get": {"parameters": [sizes, colors]}, "post": {"parameters": [order]}},
        "/pedidos/{numero}": {"parameters": [{"$ref": "#/parameters/numero"}], "put": {"parameters": [note]}},
        "/fotos": {"post": {"consumes": ["multipart/form-data"], "parameters": [note | {"type": "file"}]}},
    }
    scheme = {"type": "oauth2", "flow": "application", "tokenUrl": f"{SERVER}/token"}
    root = {
        "swagger": "2.0",
        "host": "api.example.com",
        "basePath": "/v1",
        "schemes": ["http", "https"],
        "paths": paths,
    }
    root |= {"securityDefinitions": {"o": scheme}, "security": [{"o": ["pedidos"]}], "parameters": {"numero": number}}
    return json.dumps(root | {"definitions": {"Pedido": {"required": ["sku"], "properties": {"sku": TEXT}}}})


def rows(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


def collection(server=SERVER, **root):
    query = [*rows(detalle="true"), {"key": "viejo", "value": "1", "disabled": True}]
    url = {"raw": "{{baseUrl}}/pedidos/:numero?detalle=true", "query": query, "variable": rows(numero="7")}
    raw = {"mode": "raw", "raw": '{"sku": "{{sku}}", "cantidad": {{n}}}', "options": {"raw": {"language": "json"}}}
    graphql = {"mode": "graphql", "graphql": {"query": "query($n: Int) { pedido(n: $n) }", "variables": '{"n": 1}'}}
    form = {"mode": "urlencoded", "urlencoded": rows(texto="a & b")}
    key = {"type": "apikey", "apikey": rows(key="X-Key", value="{{falta}}")}
    file = {"mode": "formdata", "formdata": [{"key": "foto", "type": "file", "src": "foto.jpg"}]}

    def post(name, body, **rest):
        return {"name": name, "request": {"method": "POST", "url": "{{baseUrl}}/pedidos", "body": body, **rest}}

    orders = [
        {"name": "Consultar", "request": {"method": "GET", "url": url, "description": "Busca un pedido."}},
        post("Crear", raw, header=rows(**{"X-Sucursal": "{{sucursal}}", "X-Version": "{{version}}"})),
    ]
    items = [
        {"name": "Pedidos", "item": orders, "variable": rows(version="2")},
        {"name": "Notas", "auth": key, "item": [post("Anotar", form)]},
        post("Buscar", graphql, auth={"type": "noauth"}),
        post("Foto", file),
    ]
    variables = rows(baseUrl="{{host}}/v1", host=server, token="s3creto", version="1")
    auth = {"type": "bearer", "bearer": rows(token="{{token}}")}
    return json.dumps({"info": {"name": "Tienda"}, "item": items, "variable": variables, "auth": auth, **root})
