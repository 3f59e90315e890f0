"""OpenAPI's schemas as JSON Schema that the tool rules accept: references inlined and `allOf` merged."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from tools.importers.drafts import Unsupported, models_accept
from tools.importers.keys import names_something_private
from tools.importers.limits import MAX_REFERENCE_CHAIN
from tools.importers.openapi.document import Document, is_true, malformed, self_reference
from tools.importers.openapi.keywords import plain_keywords, unchecked_rule_note
from tools.limits import MAX_JSON_DEPTH
from tools.rules.basics import shorten
from tools.rules.parameter_schema import Schema

# Each level of fields takes two of JSON, and the tool's own schema wraps them.
_MAX_DEPTH = MAX_JSON_DEPTH // 2 - 2
_NOT_CARRIED = (
    *("not", "if", "dependentRequired", "dependentSchemas", "dependencies", "patternProperties", "propertyNames"),
    *("prefixItems", "contains", "unevaluatedProperties", "unevaluatedItems", "$dynamicRef"),
)
_NULL = {"type": "null"}


@dataclass(frozen=True)
class _Part:
    """One of the schemas that a value must satisfy, and the references followed to reach it."""

    node: Any
    trail: tuple[int, ...] = ()

    def child(self, node: Any) -> "_Part":
        return _Part(node, self.trail)


class Schemas:
    def __init__(self, document: Document, notes: list[str]) -> None:
        self._document, self._notes = document, notes

    def convert(self, node: Any, *, private: bool = False) -> Schema:
        return self._convert(self._flatten([_Part(node)]), 0, private)

    def _flatten(self, parts: list[_Part]) -> list[_Part]:
        flat, pending = [], parts[::-1]
        while pending:
            part = pending.pop()
            self._document.spend()
            if part.node is None or part.node is True:
                continue
            if not isinstance(part.node, dict):
                raise malformed("schema")
            flat.append(part)
            pending += map(part.child, reversed(self._document.sequence(part.node.get("allOf"), "allOf")))
            for keyword in ("anyOf", "oneOf"):
                if len(variants := self._variants(part, keyword)) == 1:
                    pending.append(part.child(variants[0]))
            if "$ref" in part.node:
                target = self._document.target(part.node["$ref"])
                if id(target) in part.trail or len(part.trail) >= MAX_REFERENCE_CHAIN:
                    raise self_reference()
                pending.append(_Part(target, (*part.trail, id(target))))
        return flat

    def _variants(self, part: _Part, keyword: str) -> list[Any]:
        return [node for node in self._document.sequence(part.node.get(keyword), keyword) if node != _NULL]

    def _convert(self, parts: list[_Part], depth: int, private: bool) -> Schema:
        if depth > _MAX_DEPTH:
            raise Unsupported(_("Anida más de %(limit)s niveles de campos.") % {"limit": _MAX_DEPTH})
        schema = plain_keywords([part.node for part in parts], self._document, self._notes, private=private)
        self._add_fields(schema, parts, depth, private)
        if "array" in types_of(schema):
            items = [part.child(part.node.get("items")) for part in parts if "prefixItems" not in part.node]
            schema["items"] = self._convert(self._flatten(items), depth + 1, private)
        for part in parts:
            self._add_variants(schema, part, depth, private)
            self._notes += [unchecked_rule_note(keyword) for keyword in _NOT_CARRIED if keyword in part.node]
        return schema

    def _add_variants(self, schema: Schema, part: _Part, depth: int, private: bool) -> None:
        for keyword in ("anyOf", "oneOf"):
            variants = self._variants(part, keyword)
            if len(variants) > 1 and ("anyOf" in schema or "oneOf" in schema):
                self._notes.append(unchecked_rule_note(keyword))
            elif len(variants) > 1:
                # Variants told apart by a discriminator often overlap, so no value would match exactly one.
                schema["anyOf" if "discriminator" in part.node else keyword] = [
                    self._convert(self._flatten([part.child(node)]), depth + 1, private) for node in part.node[keyword]
                ]
            elif variants and _NULL in part.node[keyword] and "type" not in part.node and "type" in schema:
                schema["type"] = list(dict.fromkeys([*types_of(schema), "null"]))
                if "enum" in schema and None not in schema["enum"]:
                    schema["enum"].append(None)

    def _add_fields(self, schema: Schema, parts: list[_Part], depth: int, private: bool) -> None:
        declared: dict[str, list[_Part]] = {}
        required: dict[str, None] = {}
        for part in parts:
            for name, node in self._document.mapping(part.node.get("properties"), "properties").items():
                declared.setdefault(self._document.text(name), []).append(part.child(node))
            # Many documents write `required: true` on a field, which means nothing there.
            if isinstance(names := part.node.get("required"), list):
                required |= dict.fromkeys(map(self._document.text, self._document.sequence(names, "required")))
        properties = {}
        for name in declared | required:
            try:
                field_parts = self._flatten(declared.get(name, []))
                if any(is_true(part.node.get("readOnly")) for part in field_parts):
                    continue
                if not models_accept(name):
                    raise refused_name()
                properties[name] = self._convert(field_parts, depth + 1, private or names_something_private(name))
            except Unsupported as error:
                leave_out(name, error, self._notes, required=name in required)
        if properties:
            schema["properties"] = properties
        if kept := [name for name in required if name in properties]:
            schema["required"] = kept
        others = [
            part.child(part.node["additionalProperties"]) for part in parts if "additionalProperties" in part.node
        ]
        if any(part.node is False for part in others):
            schema["additionalProperties"] = False
        elif others:
            schema["additionalProperties"] = self._convert(self._flatten(others), depth + 1, private) or True


def types_of(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else types


def leave_out(name: str, cause: Unsupported, notes: list[str], *, required: bool) -> None:
    """An optional field that cannot be represented costs a note; a required one costs whatever holds it."""
    values = {"name": shorten(name), "cause": cause}
    if required:
        raise Unsupported(_("Necesita «%(name)s». %(cause)s") % values) from None
    notes.append(_("Se omitió «%(name)s», que es opcional. %(cause)s") % values)


def refused_name() -> Unsupported:
    return Unsupported(_("Los modelos no aceptan ese nombre."))
