"""Building blocks for shapes. A shape's JSON Schema only describes it: the services judge every value."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from operator import attrgetter
from typing import Any
from uuid import UUID

Json = dict[str, Any]


def text(description: str, **rules: Any) -> Json:
    return {"type": "string", "description": description, **rules}


def integer(description: str, **rules: Any) -> Json:
    return {"type": "integer", "description": description, **rules}


def boolean(description: str) -> Json:
    return {"type": "boolean", "description": description}


def identifier(description: str) -> Json:
    return text(description, format="uuid")


def moment(description: str) -> Json:
    return text(description, format="date-time")


def choice(description: str, values: Iterable[str]) -> Json:
    return text(description, enum=list(values))


def array(description: str, items: Json, **rules: Any) -> Json:
    return {"type": "array", "description": description, "items": items, **rules}


def mapping(description: str, values: Json | bool = True, **rules: Any) -> Json:
    return {"type": "object", "description": description, "additionalProperties": values, **rules}


def record(properties: Mapping[str, Json], required: Iterable[str] = (), **rules: Any) -> Json:
    schema = {"type": "object", "properties": dict(properties), "additionalProperties": False, **rules}
    return schema | ({"required": names} if (names := list(required)) else {})


def nullable(schema: Json) -> Json:
    if "null" in schema["type"]:
        return schema
    return schema | {"type": [schema["type"], "null"]} | ({"enum": [*schema["enum"], None]} if "enum" in schema else {})


def to_snake(name: str) -> str:
    return re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", name)


def to_camel(name: str) -> str:
    return re.sub("_([a-z])", lambda match: match[1].upper(), name)


class Shape:
    """What is read back. A key holds the attribute of its name in snake case, unless `computed` says otherwise."""

    def __init__(self, title: str, properties: Mapping[str, Json], **computed: Callable[[Any], Any]) -> None:
        self.schema = record(properties, required=properties, title=title)
        self._getters = {name: computed.get(name) or attrgetter(to_snake(name)) for name in properties}

    def of(self, row: Any) -> Json:
        return {name: _plain(get(row)) for name, get in self._getters.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return str(value) if isinstance(value, UUID) else value


ID = {"id": identifier("Assigned by the server.")}
CREATED = {"createdAt": moment("When it was created.")}
TIMES = {**CREATED, "updatedAt": moment("When it last changed.")}
