"""The parts of a Swagger 2.0 document, as OpenAPI 3 writes them. Its schemas and references need no change."""

from typing import Any

from tools.importers.openapi.document import Document, Node, is_true

_STYLES = {"csv": "form", "multi": "form", "ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_NOT_SCHEMA = ("name", "in", "required", "description", "collectionFormat", "allowEmptyValue")
_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


def as_openapi(document: Document, operation: Node, parameters: list[Any]) -> Node:
    """`parameters` are the path's and the operation's, in that order."""
    root = document.root
    consumes = operation.get("consumes") or root.get("consumes")
    media_types = [document.text(name) for name in document.sequence(consumes, "consumes")]
    converted = operation | {"servers": _servers(document, operation), "parameters": []}
    form: dict[str, Node] = {}
    for written in parameters:
        document.spend(nodes=2)
        parameter = document.resolved(written, "parameters")
        if parameter.get("in") == "body":
            content = {name: {"schema": parameter.get("schema")} for name in media_types or ["application/json"]}
            converted["requestBody"] = {"content": content, "required": parameter.get("required")}
        elif parameter.get("in") == "formData":
            form[document.text(parameter.get("name"))] = parameter
        else:
            converted["parameters"].append(parameter | {"schema": _schema(parameter)} | _style(document, parameter))
    if form:
        schema = {
            "properties": {name: _schema(row) | {"description": row.get("description")} for name, row in form.items()},
            "required": [name for name, row in form.items() if is_true(row.get("required"))],
        }
        media = {"schema": schema, "encoding": {name: _style(document, row) for name, row in form.items()}}
        media_type = _MULTIPART if _MULTIPART in media_types and _FORM not in media_types else _FORM
        converted["requestBody"] = {"content": {media_type: media}}
    return converted


def security_scheme(definition: Node) -> Node:
    if definition.get("type") == "oauth2" and definition.get("flow") == "application":
        return definition | {"flows": {"clientCredentials": {"tokenUrl": definition.get("tokenUrl")}}}
    return definition


def _servers(document: Document, operation: Node) -> list[Node]:
    root = document.root
    host, base_path = document.text(root.get("host")), document.text(root.get("basePath"))
    if not host:
        return [{"url": base_path}] if base_path else []
    schemes = document.sequence(operation.get("schemes") or root.get("schemes"), "schemes")
    scheme = "http" if "http" in schemes and "https" not in schemes else "https"
    return [{"url": f"{scheme}://{host}/{base_path.lstrip('/')}"}]


def _schema(parameter: Node) -> Node:
    # Many documents write a parameter's type as OpenAPI 3 does.
    if "type" not in parameter and isinstance(parameter.get("schema"), dict):
        return parameter["schema"]
    return {keyword: value for keyword, value in parameter.items() if keyword not in _NOT_SCHEMA}


def _style(document: Document, parameter: Node) -> Node:
    if parameter.get("type") != "array":
        return {}
    collection_format = document.text(parameter.get("collectionFormat"))
    return {"style": _STYLES.get(collection_format, "form"), "explode": collection_format == "multi"}
