"""Judges a request against an OpenAPI document, sharing no code with the importer."""

import json
import re
from urllib.parse import parse_qs, unquote, urlsplit

from jsonschema import Draft4Validator, Draft202012Validator

from tests.tools.importers.helpers import form_fields, grouped

_FORMATS = {"date": "2026-12-25", "date-time": "2026-12-25T10:30:00Z"}


def sample(schema, *, everything):
    """A value for one of our own schemas, with every field or only the required ones."""
    if "enum" in schema:
        return schema["enum"][0]
    if variants := schema.get("oneOf") or schema.get("anyOf"):
        return sample(variants[0], everything=everything)
    kind = schema.get("type", "string")
    match kind if isinstance(kind, str) else kind[0]:
        case "object":
            fields = schema.get("properties", {})
            names = fields if everything else schema.get("required", [])
            return {name: sample(fields[name], everything=everything) for name in names}
        case "array":
            return [sample(schema["items"], everything=everything)] * schema.get("minItems", 1)
        case "integer" | "number":
            return schema.get("minimum", 1)
        case "boolean":
            return True
    texts = [_FORMATS.get(schema.get("format"), "año 1/2&x"), "10:30", "America/Lima", *_FORMATS.values()]
    return next(text for text in texts if re.search(schema.get("pattern", ""), text))


def check_request(root, path, method, plan, headers):
    item = root["paths"][path]
    operation, url = item[method], urlsplit(plan.url)
    in_path = re.search(re.sub(r"\\{(.+?)\\}", "([^/]+)", re.escape(path)) + "$", url.path)
    assert plan.method == method.upper() and in_path
    sent = {
        "path": {
            name: [unquote(text)] for name, text in zip(re.findall("{(.+?)}", path), in_path.groups(), strict=True)
        },
        "query": parse_qs(url.query),
        "header": {name: [value] for name, value in headers.items()},
    }
    for parameter in (_resolved(root, row) for row in item.get("parameters", []) + operation.get("parameters", [])):
        if texts := sent[parameter["in"]].pop(parameter["name"], None):
            _validate(root, parameter["schema"], _from_texts(root, parameter["schema"], texts))
        else:
            assert not parameter.get("required"), parameter["name"]
    assert not sent["query"] and not sent["header"]

    if "requestBody" not in operation:
        assert plan.body is None
        return
    media_type = plan.headers["Content-Type"].partition(";")[0]
    schema = _resolved(root, operation["requestBody"])["content"][media_type]["schema"]
    if media_type == "application/json":
        fields = json.loads(plan.body)
    else:
        rules = _resolved(root, schema)["properties"]
        sent = grouped(form_fields(plan.headers["Content-Type"], plan.body.encode()))
        fields = {name: _from_texts(root, rules[name], texts) for name, texts in sent.items()}
    assert "_metadata" not in plan.body
    _validate(root, schema, fields)


def _resolved(root, node):
    while "$ref" in node:
        steps, node = node["$ref"].split("/")[1:], root
        for step in steps:
            node = node[step]
    return node


def _from_texts(root, schema, texts):
    schema = _resolved(root, schema)
    if schema.get("type") == "array":
        assert not any(text.startswith("[") for text in texts)
        return [_from_texts(root, schema["items"], [text]) for text in texts]
    (text,) = texts
    return json.loads(text) if schema.get("type") in ("integer", "number", "boolean", "object") else text


def _validate(root, schema, value):
    validator = Draft4Validator if root["openapi"].startswith("3.0") else Draft202012Validator
    validator({"allOf": [schema], "components": root.get("components", {})}).validate(value)
