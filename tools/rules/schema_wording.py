"""What is wrong with a JSON Schema and how to mend it, in Spanish."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from django.utils.translation import gettext as _
from jsonschema import Draft202012Validator, SchemaError

from tools.bounded_json import compact
from tools.rules.basics import shorten
from workspaces.text import fold

_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_OTHER_TYPE_NAMES = {
    "string": ("texto", "cadena", "text", "str", "email"),
    "number": ("numero", "decimal", "float", "double"),
    "integer": ("entero", "int", "long"),
    "boolean": ("booleano", "bool"),
    "object": ("objeto", "dict"),
    "array": ("lista", "arreglo", "list"),
}
_KEYWORDS = {*Draft202012Validator.VALIDATORS, "description", "title", "default", "examples", "$defs", "definitions"}
# Harmless, and near enough to a keyword to be taken for a slip.
_ANNOTATIONS = {"example", "minContains", "maxContains", "dependencies"}
_SPANISH_KEYWORDS = {
    "properties": ("propiedades", "campos", "parametros"),
    "required": ("requerido", "requeridos", "obligatorio", "obligatorios"),
    "type": ("tipo",),
    "description": ("descripcion",),
    "items": ("elementos",),
    "enum": ("valores", "opciones"),
    "minimum": ("minimo", "min"),
    "maximum": ("maximo", "max"),
    "pattern": ("patron",),
    "format": ("formato",),
}
_SIMILAR = 0.85
_MAX_COMPARED_CHARS = 30


def explain(error: SchemaError) -> str:
    """Why the metaschema refused the schema."""
    path, value = list(error.absolute_path), error.instance
    if len(path) > 1 and path[-2] in ("type", "required") and isinstance(path[-1], int):
        path.pop()
    keyword, is_name = str(path[-1]), len(path) > 1 and path[-2] in ("properties", "$defs", "definitions")
    names = {"place": _place(path[:-1]), "keyword": shorten(keyword), "value": shorten(compact(value))}
    if is_name and keyword == "required":
        return _('En %(place)s, "required" quedó dentro de "properties". Ponlo a su lado.') % {
            "place": _place(path[:-2])
        }
    if is_name or isinstance(path[-1], int):
        message = _('En %(place)s va un objeto entre llaves, como {"type": "string"}, y no %(value)s.')
        return message % (names | {"place": _place(path)})
    if keyword == "type":
        return _("En %(place)s, %(value)s no es un tipo válido.") % names + " " + _type_remedy(value)
    if keyword == "required" and isinstance(value, bool):
        message = _(
            'En %(place)s, "required" no puede ser %(value)s. Quítalo, y pon los nombres obligatorios en una lista '
            'al lado de "properties": "required": ["%(name)s"].'
        )
        return message % (names | {"name": shorten(str(path[-2])) if len(path) > 2 else "nombre"})
    if error.validator == "uniqueItems":
        return _('En %(place)s, la lista "%(keyword)s" tiene un valor repetido. Deja solo uno.') % names
    message = _('En %(place)s, "%(keyword)s" debe ser %(expected)s, y no %(value)s.')
    return message % (names | {"expected": _expected(keyword)})


def misspelt_keywords(pointer: str, node: Mapping[str, Any]) -> Iterator[str]:
    for key in node:
        if key not in _KEYWORDS and key not in _ANNOTATIONS and (meant := _meant_keyword(key[:_MAX_COMPARED_CHARS])):
            message = _('En %(place)s, "%(key)s" no existe en JSON Schema y no tendría efecto. Escribe "%(meant)s".')
            yield message % {"place": _place(pointer.split("/")[1:]), "key": shorten(key), "meant": meant}


def undeclared_names(pointer: str, node: Mapping[str, Any], declared: Collection[str]) -> Iterator[str]:
    for name in node.get("required", []):
        if name not in declared:
            message = _('En %(place)s, "required" nombra "%(name)s", que no está en "properties".')
            message %= {"place": _place(pointer.split("/")[1:]), "name": shorten(name)}
            near = difflib.get_close_matches(shorten(name), declared, 1)
            remedy = (
                _('¿Quisiste decir "%(name)s"?') % {"name": near[0]} if near else _("Agrégalo o quítalo de la lista.")
            )
            yield f"{message} {remedy}"


def _place(path: list[Any]) -> str:
    """`«cliente.email»` for `properties/cliente/properties/email`."""
    steps = [str(step) for step in path if step != "properties"]
    return f"«{shorten('.'.join(steps))}»" if steps else _("la raíz del esquema")


def _type_remedy(value: Any) -> str:
    typed = fold(value).strip() if isinstance(value, str) else ""
    if typed in ("date", "fecha", "datetime", "date-time"):
        return _('Para una fecha, escribe "type": "string", "format": "date".')
    if meant := next((name for name in _TYPES if typed in (name, *_OTHER_TYPE_NAMES.get(name, ()))), None):
        return _('Escribe "%(type)s".') % {"type": meant}
    return _("Los tipos son: %(types)s.") % {"types": ", ".join(_TYPES)}


def _expected(keyword: str) -> str:
    if keyword in ("required", "enum", "examples"):
        return _('una lista entre corchetes, como ["a", "b"]')
    if keyword in ("anyOf", "oneOf", "allOf", "prefixItems"):
        return _('una lista con al menos un esquema, como [{"type": "string"}]')
    if keyword in ("properties", "$defs", "definitions"):
        return _('un objeto entre llaves, como {"numero": {"type": "string"}}')
    if keyword in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"):
        return _("un número sin comillas")
    if keyword == "multipleOf":
        return _("un número mayor que cero, sin comillas")
    if keyword.startswith(("min", "max")):
        return _("un número entero desde cero, sin comillas")
    if keyword in ("uniqueItems", "deprecated", "readOnly", "writeOnly", "additionalProperties"):
        return _("true o false, sin comillas")
    if keyword in ("description", "title", "pattern", "format") or keyword.startswith("$"):
        return _("un texto válido entre comillas")
    return _('un objeto entre llaves, como {"type": "string"}')


@lru_cache(maxsize=1024)
def _meant_keyword(key: str) -> str | None:
    typed = fold(key).strip()
    if typed.startswith("x-"):
        return None
    spellings = {name: keyword for keyword, names in _SPANISH_KEYWORDS.items() for name in names}
    spellings |= {keyword.lower(): keyword for keyword in _KEYWORDS}
    # Two swapped letters are half of a short word, which is too much for a measure of likeness.
    near = [name for name in spellings if sorted(name) == sorted(typed)]
    near = near or difflib.get_close_matches(typed, spellings, 1, _SIMILAR)
    return spellings[near[0]] if near else None
