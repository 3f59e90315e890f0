"""How drf-spectacular turns the resources into an OpenAPI document."""

from http import HTTPStatus
from typing import Any

from drf_spectacular.openapi import AutoSchema

from studio.errors import ERROR_SCHEMA
from studio.shapes.schema import Json

_ERRORS = {
    400: "Refused input: `invalid`, `malformed_json` or `too_deep`.",
    401: "No valid key.",
    403: "The key is read-only.",
    404: "The workspace has no such object.",
    413: "The body is too large.",
    415: "The body is not JSON.",
    429: "The key is over its rate limit.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}}


class ResourceSchema(AutoSchema):
    def get_operation(self, path: str, path_regex: str, path_prefix: str, method: str, registry: Any) -> Json | None:
        if not (operation := super().get_operation(path, path_regex, path_prefix, method, registry)):
            return None
        for status, response in operation["responses"].items():
            response["description"] = HTTPStatus(int(status)).phrase
        if "requestBody" in operation:
            operation["requestBody"]["required"] = True
        statuses = [400, 401, 429, *([404] if "{" in path else []), *([403, 413, 415] if method != "GET" else [])]
        for status in sorted(statuses):
            operation["responses"][str(status)] = {
                "description": _ERRORS[status],
                "content": {"application/json": {"schema": ERROR_SCHEMA}},
                **({"headers": _RETRY_AFTER} if status == 429 else {}),
            }
        return operation

    def get_auth(self) -> list[Json]:
        return [{"apiKey": []}]

    def _is_list_view(self, serializer: Any = None) -> bool:
        # A listing's schema is already the whole page.
        return False


def name_schemas(result: Json, **kwargs: Any) -> Json:
    """Move every schema that has a title to `components`, where client generators look for names."""
    named: Json = {}

    def hoist(node: Any) -> Any:
        if isinstance(node, list):
            return [hoist(item) for item in node]
        if not isinstance(node, dict):
            return node
        node = {key: hoist(value) for key, value in node.items()}
        if not isinstance(title := node.get("title"), str):
            return node
        if named.setdefault(title, node) != node:
            raise ValueError(f"Two different schemas are titled {title}.")
        return {"$ref": f"#/components/schemas/{title}"}

    result["paths"] = hoist(result["paths"])
    result["components"]["schemas"] = dict(sorted(named.items()))
    return result
