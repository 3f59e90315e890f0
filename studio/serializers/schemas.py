"""JSON Schemas of serializers, made by drf-spectacular for the OpenAPI document and for MCP."""

import re
from functools import cache
from typing import Any

from django.urls import path
from drf_spectacular.extensions import OpenApiSerializerFieldExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from rest_framework.generics import CreateAPIView

from studio.errors import Json
from studio.serializers.base import SchemaField, Serializer

REF = "#/components/schemas/"
# A serializer's extension, for rows that do not all have the same keys.
ALWAYS_PRESENT = "x-always-present"


class SchemaFieldExtension(OpenApiSerializerFieldExtension):
    target_class = SchemaField

    def map_serializer_field(self, auto_schema: AutoSchema, direction: str) -> Json:
        return dict(self.target.schema)


def finish_components(result: Json, **kwargs: Any) -> Json:
    """A postprocessing hook: no object has unknown keys, a row has all its keys, and inputs get their names."""
    schemas = result["components"]["schemas"]
    for schema in schemas.values():
        if "properties" in schema:
            schema["additionalProperties"] = False
        always = schema.pop(ALWAYS_PRESENT, None)
        if "id" in schema.get("properties", ()):
            schema["required"] = always or list(schema["properties"])

    def renamed(name: str) -> str:
        """`AgentRequest` is `NewAgent` and `PatchedAgentRequest` is `AgentChanges`, if there is also an `Agent`."""
        if not (match := re.fullmatch("(Patched)?(.+)Request", name)):
            return name
        return match[2] if match[2] not in schemas else f"{match[2]}Changes" if match[1] else f"New{match[2]}"

    def finish(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: finish(value) for key, value in node.items() if key != "x-spec-enum-id"}
        if isinstance(node, str) and node.startswith(REF):
            return REF + renamed(node.removeprefix(REF))
        return list(map(finish, node)) if isinstance(node, list) else node

    result["components"]["schemas"] = dict(sorted({renamed(name): each for name, each in schemas.items()}.items()))
    return finish(result)


@cache
def input_schema(serializer: type[Serializer]) -> Json:
    """What the serializer takes, with no `$ref`, which some MCP clients cannot follow."""
    # drf-spectacular describes only views, so it is given one that is never served.
    view = CreateAPIView.as_view(serializer_class=serializer, schema=AutoSchema())
    document = SchemaGenerator(patterns=[path("", view)]).get_schema(public=True)

    def inline(node: Any) -> Any:
        if not isinstance(node, dict):
            return list(map(inline, node)) if isinstance(node, list) else node
        if "$ref" in node:
            return inline(document["components"]["schemas"][node["$ref"].removeprefix(REF)])
        # A reference that has a description of its own comes inside `allOf`.
        described = inline(node["allOf"][0]) if "allOf" in node else {}
        return described | {key: inline(value) for key, value in node.items() if key != "allOf"}

    return inline(document["paths"]["/"]["post"]["requestBody"]["content"]["application/json"]["schema"])
