"""OpenAPI's schemas as JSON Schema that the tool rules accept: references inlined and `allOf` merged."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.translation import gettext as _

from tools import bounded_json
from tools.importers.drafts import Unsupported, models_accept
from tools.importers.keys import names_something_private
from tools.importers.limits import MAX_FIELD_LEVELS, MAX_REFERENCE_CHAIN
from tools.importers.openapi.document import Document, is_true, malformed, self_reference
from tools.importers.openapi.keywords import plain_keywords, unchecked_rule_note
from tools.rules.basics import shorten
from tools.rules.parameter_schema import Schema
from workspaces.text import is_storable

_NOT_CARRIED = (
    *("not", "if", "dependentRequired", "dependentSchemas", "dependencies", "patternProperties", "propertyNames"),
    *("prefixItems", "contains", "unevaluatedProperties", "unevaluatedItems", "$dynamicRef"),
)
_NULL = {"type": "null"}


@dataclass
class Selection:
    """Which optional fields of an operation to keep. A field is named by its path, such as `pedido.envio`."""

    picked: Collection[str] | None = None
    """None keeps them all."""
    levels_under_a_pick: int = MAX_FIELD_LEVELS
    levels: int = MAX_FIELD_LEVELS
    offered: dict[str, None] = field(default_factory=dict)
    """The optional fields that were met, and can be picked."""

    def keeps(self, path: tuple[str, ...]) -> bool:
        if self.picked is None:
            return True
        for length in range(1, len(path)):
            if ".".join(path[:length]) in self.picked:
                return len(path) - length <= self.levels_under_a_pick
        self.offered[".".join(path)] = None
        return ".".join(path) in self.picked


@dataclass(frozen=True)
class _Part:
    """One of the schemas that a value must satisfy."""

    node: Any
    trail: tuple[int, ...] = ()
    """The references followed to reach it."""
    owners: frozenset[int] = frozenset()
    """For a variant, the schemas that it is a variant of. It often extends them, and they already apply."""

    def beside(self, node: Any) -> "_Part":
        return replace(self, node=node)

    def inside(self, node: Any) -> "_Part":
        return _Part(node, self.trail, frozenset())


@dataclass(frozen=True)
class _Place:
    path: tuple[str, ...]
    depth: int = 0
    private: bool = False

    def deeper(self, name: str | None = None) -> "_Place":
        if name is None:
            return replace(self, depth=self.depth + 1)
        return _Place((*self.path, name), self.depth + 1, self.private or names_something_private(name))


class _Recursion(Exception):
    """A schema that holds a value of its own kind."""


class Schemas:
    def __init__(self, document: Document, selection: Selection, notes: list[str]) -> None:
        self._document, self._selection, self._notes = document, selection, notes

    def convert(self, node: Any, name: str | None = None) -> Schema:
        """A body's schema, or a named parameter's. Fields keep the API's names: see `with_accepted_names`."""
        place = _Place(()) if name is None else _Place((f"?{name}",), private=names_something_private(name))
        try:
            return self._convert(self._flatten([_Part(node)]), place)
        except _Recursion:
            raise self_reference() from None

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
            pending += map(part.beside, reversed(self._document.sequence(part.node.get("allOf"), "allOf")))
            for keyword in ("anyOf", "oneOf"):
                if len(variants := self._variants(part, keyword)) == 1:
                    pending.append(part.beside(variants[0]))
            if "$ref" in part.node:
                target = self._document.target(part.node["$ref"])
                if id(target) in part.owners:
                    continue
                if id(target) in part.trail or len(part.trail) >= MAX_REFERENCE_CHAIN:
                    raise _Recursion
                pending.append(_Part(target, (*part.trail, id(target)), part.owners))
        return flat

    def _variants(self, part: _Part, keyword: str) -> list[Any]:
        return [node for node in self._document.sequence(part.node.get(keyword), keyword) if node != _NULL]

    def _inner(self, parts: list[_Part], place: _Place) -> Schema | None:
        """None for a value that only the API writes."""
        try:
            flat = self._flatten(parts)
        except _Recursion:
            return {"description": "Has the same form as the enclosing value of its kind."}
        return None if any(is_true(part.node.get("readOnly")) for part in flat) else self._convert(flat, place)

    def _convert(self, parts: list[_Part], place: _Place) -> Schema:
        schema = plain_keywords([part.node for part in parts], self._document, self._notes, private=place.private)
        is_list = "array" in types_of(schema)
        if place.depth >= self._selection.levels:
            if is_list or "object" in types_of(schema):
                self._notes.append(_("Los campos más anidados no se detallan al modelo; los comprobará tu API."))
            return schema | ({"items": {}} if is_list else {})
        self._add_fields(schema, parts, place)
        if is_list:
            items = [part.inside(part.node.get("items")) for part in parts if "prefixItems" not in part.node]
            schema["items"] = self._inner(items, place.deeper()) or {}
        for part in parts:
            self._add_variants(schema, part, parts, place)
            self._notes += [unchecked_rule_note(keyword) for keyword in _NOT_CARRIED if keyword in part.node]
        return schema

    def _add_variants(self, schema: Schema, part: _Part, parts: list[_Part], place: _Place) -> None:
        listed = {keyword: self._variants(part, keyword) for keyword in ("anyOf", "oneOf")}
        for keyword, variants in listed.items():
            if len(variants) > 1 and variants_of(schema):
                self._notes.append(unchecked_rule_note(keyword))
            elif len(variants) > 1:
                self._set_variants(schema, keyword, part.node[keyword], part, parts, place)
            elif variants and _NULL in part.node[keyword] and "type" not in part.node and "type" in schema:
                schema["type"] = list(dict.fromkeys([*types_of(schema), "null"]))
                if "enum" in schema and None not in schema["enum"]:
                    schema["enum"].append(None)
        # A base names its variants only in its mapping. Where something extends it, the variant is already chosen.
        references = dict.fromkeys(self._mapping(part).values())
        if references and not any(listed.values()) and not variants_of(schema) and not self._is_extended(part, parts):
            self._set_variants(schema, "anyOf", [{"$ref": name} for name in references], part, parts, place)

    def _is_extended(self, base: _Part, parts: list[_Part]) -> bool:
        mapped = {id(self._document.target(reference)) for reference in self._mapping(base).values()}
        return any("properties" in part.node or id(part.node) in mapped for part in parts if part is not base)

    def _set_variants(
        self, schema: Schema, keyword: str, nodes: list[Any], part: _Part, parts: list[_Part], place: _Place
    ) -> None:
        owners = part.owners | {id(owner.node) for owner in parts}
        mapping = self._mapping(part)
        # Reached from one of its own variants, which is then the one that applies.
        references = [node["$ref"] for node in nodes if isinstance(node, dict) and "$ref" in node]
        if any(id(self._document.target(name)) in owners - {id(part.node)} for name in references):
            return
        variants = []
        for node in nodes:
            variant = self._inner([_Part(node, part.trail, owners)], place.deeper()) or {}
            if tags := [tag for tag, name in mapping.items() if isinstance(node, dict) and node.get("$ref") == name]:
                _tag(variant, self._document.text(part.node["discriminator"].get("propertyName")), tags)
            variants.append(variant)
        if "properties" in schema:
            # The fields are split between the two, so neither may refuse the other's.
            for closed in (schema, *variants):
                closed.pop("additionalProperties", None)
        # Variants of one type often overlap, so no value would match exactly one.
        kinds = [kind.replace("integer", "number") for variant in variants for kind in types_of(variant)]
        are_distinct = all(map(types_of, variants)) and len(set(kinds)) == len(kinds)
        schema[keyword if are_distinct else "anyOf"] = variants

    def _mapping(self, part: _Part) -> dict[str, str]:
        """A discriminator's values, and the reference that each stands for."""
        if not isinstance(discriminator := part.node.get("discriminator"), dict):
            return {}
        written = self._document.mapping(discriminator.get("mapping"), "mapping")
        names = {tag: self._document.text(name) for tag, name in written.items() if is_storable(tag)}
        return {tag: name if "/" in name else f"#/components/schemas/{name}" for tag, name in names.items()}

    def _add_fields(self, schema: Schema, parts: list[_Part], place: _Place) -> None:
        declared: dict[str, list[_Part]] = {}
        required: dict[str, None] = {}
        for part in parts:
            for name, node in self._document.mapping(part.node.get("properties"), "properties").items():
                declared.setdefault(self._document.text(name), []).append(part.inside(node))
            # Many documents write `required: true` on a field, which means nothing there.
            if isinstance(names := part.node.get("required"), list):
                required |= dict.fromkeys(map(self._document.text, self._document.sequence(names, "required")))
        properties, is_partial = {}, False
        for name in declared | required:
            field_parts = declared.get(name, [])
            if not is_storable(name):
                raise malformed("properties")
            if any(isinstance(part.node, dict) and is_true(part.node.get("readOnly")) for part in field_parts):
                continue
            if name not in required and not self._selection.keeps((*place.path, name)):
                is_partial = True
                continue
            try:
                if (converted := self._inner(field_parts, place.deeper(name))) is not None:
                    properties[name] = converted
            except Unsupported as error:
                leave_out(name, error, self._notes, required=name in required)
        if properties or is_partial:
            schema["properties"] = properties
        if kept := [name for name in required if name in properties]:
            schema["required"] = kept
        others = [
            part.inside(part.node["additionalProperties"]) for part in parts if "additionalProperties" in part.node
        ]
        if any(part.node is False for part in others):
            schema["additionalProperties"] = False
        elif others:
            schema["additionalProperties"] = self._inner(others, place.deeper()) or True


def _tag(variant: Schema, name: str, tags: list[str]) -> None:
    if name and is_storable(name):
        variant.setdefault("properties", {})[name] = {"type": "string", "enum": tags}
        variant["required"] = list(dict.fromkeys([*variant.get("required", []), name]))


def with_accepted_names(schema: Any) -> Any:
    """Models refuse a schema that declares a name such as `page-size`, but they can write one that is described."""
    if not isinstance(schema, dict):
        return schema
    schema = dict(schema)
    for keyword in ("items", "additionalProperties"):
        if keyword in schema:
            schema[keyword] = with_accepted_names(schema[keyword])
    for keyword in ("anyOf", "oneOf"):
        if keyword in schema:
            schema[keyword] = list(map(with_accepted_names, schema[keyword]))
    fields, required = schema.pop("properties", {}), schema.pop("required", [])
    if accepted := {name: with_accepted_names(rule) for name, rule in fields.items() if models_accept(name)}:
        schema["properties"] = accepted
    if kept := [name for name in required if name in accepted]:
        schema["required"] = kept
    for name in (name for name in fields if name not in accepted):
        schema.pop("additionalProperties", None)
        need = "Needs" if name in required else "May have"
        sentence = f"{need} the key {bounded_json.compact(name)}: {bounded_json.compact(fields[name])}."
        schema["description"] = f"{schema.get('description', '')} {sentence}".strip()
    return schema


def types_of(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else types


def variants_of(schema: Schema) -> list[Schema]:
    return schema.get("oneOf") or schema.get("anyOf") or []


def leave_out(name: str, cause: Unsupported, notes: list[str], *, required: bool) -> None:
    """An optional field that cannot be represented costs a note; a required one costs whatever holds it."""
    values = {"name": shorten(name), "cause": cause}
    if required:
        raise Unsupported(_("Necesita «%(name)s». %(cause)s") % values) from None
    notes.append(_("Se omitió «%(name)s», que es opcional. %(cause)s") % values)
