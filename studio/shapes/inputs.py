"""Reading a body, a query string or an operation's arguments into what a service takes."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext as _

from studio.errors import field_error, field_errors, invalid
from studio.shapes.schema import Json, record, to_snake
from tools.rules.basics import clean_boolean, clean_choice, clean_integer, clean_list, clean_text, shorten
from workspaces.models import WorkspaceOwned

Row = TypeVar("Row", bound=WorkspaceOwned)

MAX_IDS = 1000
MAX_FILTER_CHARS = 500
_MAX_REPORTED_KEYS = 20


class Parsed(dict[str, Any]):
    """The schema of a value that the door itself needs, such as an id or a filter, with the way to read it."""

    def __init__(self, schema: Json, parse: Callable[[Any], Any], *, null_is_absent: bool = True) -> None:
        super().__init__(schema)
        self.parse = parse
        self.null_is_absent = null_is_absent


class Input:
    """Renames known keys to snake case and refuses the rest. Only `Parsed` values are looked at."""

    def __init__(
        self, properties: Mapping[str, Json], required: Iterable[str] = (), title: str = "", example: Json | None = None
    ) -> None:
        self.properties = properties
        self.required = tuple(required)
        self.schema = record({name: dict(rule) for name, rule in properties.items()}, self.required)
        if title:
            self.schema["title"] = title
        if example:
            self.schema["examples"] = [example]

    def read(self, given: Mapping[str, Any]) -> Json:
        errors = [
            self._unknown(name) for name in [key for key in given if key not in self.properties][:_MAX_REPORTED_KEYS]
        ]
        values = {}
        for name, rule in self.properties.items():
            if not isinstance(rule, Parsed):
                if name in given:
                    values[to_snake(name)] = given[name]
            elif name in given and not (given[name] is None and rule.null_is_absent):
                try:
                    values[to_snake(name)] = rule.parse(given[name])
                except ValidationError as error:
                    errors += field_errors(name, error.error_list)
            elif name in self.required:
                errors.append(field_error(name, "required", _("Este campo es obligatorio.")))
        if errors:
            raise invalid(*errors)
        return values

    def _unknown(self, name: str) -> Json:
        message = _("Este campo no existe o no se puede cambiar.")
        if holder := next((key for key, rule in self.properties.items() if name in rule.get("properties", ())), None):
            message = _("Este campo va dentro de %(name)s.") % {"name": holder}
        elif near := difflib.get_close_matches(shorten(name), self.properties, n=1):
            message += " " + _("¿Quisiste decir %(name)s?") % {"name": near[0]}
        return field_error(shorten(name), "unknown", message)


def referenced(model: type[Row], pk: UUID, field: str) -> Row:
    """The row that a field names. Another workspace's row is refused exactly as a missing one."""
    try:
        return model.objects.get(pk=pk)
    except model.DoesNotExist:
        raise invalid(field_error(field, "not_found", _("No existe en este espacio de trabajo."))) from None


def as_id(schema: Json) -> Parsed:
    return Parsed(schema, clean_id)


def as_ids(schema: Json) -> Parsed:
    # Null could mean "none" or "leave them", so it is refused.
    return Parsed(schema, lambda value: [clean_id(item) for item in clean_list(value, MAX_IDS)], null_is_absent=False)


def as_text(schema: Json) -> Parsed:
    return Parsed(schema, lambda value: clean_text(value, MAX_FILTER_CHARS))


def as_choice(schema: Json) -> Parsed:
    return Parsed(schema, lambda value: clean_choice(value, schema["enum"]))


def as_boolean(schema: Json) -> Parsed:
    def parse(value: Any) -> bool:
        return clean_choice(value, ("true", "false")) == "true" if isinstance(value, str) else clean_boolean(value)

    return Parsed(schema, parse)


def as_integer(schema: Json) -> Parsed:
    return Parsed(schema, lambda value: clean_integer(_number(value), schema["minimum"], schema["maximum"]))


def as_seconds(description: str, maximum: float) -> Parsed:
    def parse(value: Any) -> float:
        seconds = _number(value)
        if type(seconds) not in (int, float) or not 0 <= seconds <= maximum:
            message = _("Debe ser un número de segundos entre 0 y %(limit)g.") % {"limit": maximum}
            raise ValidationError(message, code="out_of_range")
        return seconds

    return Parsed({"type": "number", "description": description, "minimum": 0, "maximum": maximum}, parse)


def as_moment(schema: Json) -> Parsed:
    def parse(value: Any) -> Any:
        with suppress(ValueError, OverflowError):
            if parsed := parse_datetime(clean_text(value, MAX_FILTER_CHARS)):
                zone = timezone.get_default_timezone()
                return parsed.astimezone(zone) if parsed.tzinfo else parsed.replace(tzinfo=zone)
        message = _("Escribe una fecha como 2026-12-25T15:00:00Z. En una URL, el signo + se escribe %2B.")
        raise ValidationError(message, code="invalid")

    return Parsed(schema, parse)


def clean_id(value: Any) -> UUID:
    if isinstance(value, str):
        with suppress(ValueError):
            return UUID(value.strip())
    raise ValidationError(_("Debe ser un UUID."), code="invalid")


def _number(value: Any) -> Any:
    """A query string carries numbers as text."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value
