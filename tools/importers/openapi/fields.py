"""The fields of a query or a form. A document gives each its own style, while a tool has one `listStyle`."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from tools import bounded_json
from tools.importers.drafts import Unsupported
from tools.importers.openapi.document import Node, is_true, scalar_text
from tools.importers.openapi.schemas import leave_out, types_of, variants_of
from tools.rules.basics import shorten
from tools.rules.parameter_schema import Schema

_SEPARATORS = {"comma": "commas", "spaceDelimited": "spaces", "pipeDelimited": "|", "tabDelimited": "tabs"}
# From the one that is hardest to write in another way.
_LIST_STYLES = ("brackets", "repeat", "json", "comma")


@dataclass(frozen=True)
class Field:
    key: str
    schema: Schema
    required: bool
    style: str | None = None
    """How the API expects its lists and objects. None where that makes no difference."""
    in_body: bool = False


def styled(field: Field, written: Node, notes: list[str]) -> list[Field]:
    """`written` is the parameter or the form's encoding. An exploded object gives a field for each of its own."""
    if is_scalar(field.schema):
        return [replace(field, schema=without_null(field.schema))]
    style = scalar_text(written.get("style")) or "form"
    explodes = is_true(written.get("explode", style == "form"))
    is_object = any("object" in types_of(schema) for schema in (field.schema, *variants_of(field.schema)))
    # With no style given, a form carries an object as JSON.
    is_unstyled_object = field.in_body and is_object and not {"style", "explode"} & written.keys()
    if written.get("contentType") == "application/json" or is_unstyled_object:
        return [replace(field, style="json")]
    if style == "deepObject":
        return [replace(field, style="brackets")]
    if not explodes:
        return [replace(field, style=style if style in _SEPARATORS else "comma")]
    if not is_object:
        return [replace(field, style="repeat")]
    if "properties" not in field.schema:
        cause = Unsupported(_("Sus campos irían sueltos en la URL, y el documento no dice cuáles son."))
        leave_out(field.key, cause, notes, required=field.required)
    return [inner for member in _members(field, "{name}") for inner in styled(member, {}, notes)]


def in_one_style(fields: list[Field], notes: list[str]) -> tuple[list[Field], str | None]:
    """The fields, each in a form that the chosen style sends as the API expects it."""
    if any(field.style == "repeat" for field in fields):
        fields = [member for field in fields for member in _without_brackets(field)]
    wanted = {field.style for field in fields if not _is_joined_object(field)}
    chosen = next((style for style in _LIST_STYLES if style in wanted), None)
    return [_sent_as(field, chosen, notes) for field in fields], chosen


def as_joined_text(schema: Schema, style: str) -> Schema:
    what = "Keys and values in turn" if "object" in types_of(schema) else "One or more values"
    return _as_text(schema, f"{what}, separated by {_SEPARATORS[style]}")


def is_scalar(schema: Schema) -> bool:
    return not {"object", "array"}.intersection(types_of(schema)) and all(map(is_scalar, variants_of(schema)))


def without_null(schema: Schema) -> Schema:
    """A null is left out of a URL, which a required parameter must not be."""
    types = [kind for kind in types_of(schema) if kind != "null"]
    return schema | {"type": types[0]} if len(types) == 1 else schema


def _sent_as(field: Field, chosen: str | None, notes: list[str]) -> Field:
    if field.style is None or (field.style == chosen and not _is_joined_object(field)):
        return field
    if field.style in _SEPARATORS:
        return replace(field, schema=as_joined_text(field.schema, field.style))
    if field.style == "json":
        return replace(field, schema=_as_text(field.schema, "JSON, written as text"))
    notes.append(_("«%(name)s» es una lista, pero la herramienta envía un solo valor.") % {"name": shorten(field.key)})
    return replace(field, schema=_as_text(field.schema, "One value only"))


def _is_joined_object(field: Field) -> bool:
    return field.style in _SEPARATORS and "object" in types_of(field.schema)


def _without_brackets(field: Field) -> list[Field]:
    """`filtro[estado]` is also an ordinary name, which leaves the style free for another field."""
    members = _members(field, "{key}[{name}]") if field.style == "brackets" else []
    return members if members and all(is_scalar(member.schema) for member in members) else [field]


def _members(field: Field, key_format: str) -> list[Field]:
    required = field.schema.get("required", []) if field.required else []
    return [
        Field(key_format.format(key=field.key, name=name), schema, name in required, in_body=field.in_body)
        for name, schema in field.schema.get("properties", {}).items()
    ]


def _as_text(schema: Schema, how: str) -> Schema:
    rules = {keyword: rule for keyword, rule in schema.items() if keyword != "description"}
    description = f"{schema.get('description', '')} ({how}: {bounded_json.compact(rules)})"
    return {"type": "string", "description": description.strip()}
