"""Structured parameters, which the model fills, and bound parameters, which the server fills."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_DESCRIPTION_CHARS, MAX_PARAMETERS, MAX_PATTERN_CHARS, MAX_URL_CHARS
from tools.rules.basics import (
    clean_boolean,
    clean_choice,
    clean_list,
    clean_object,
    clean_text,
    refuse_unknown_keys,
    shorten,
)
from tools.rules.names import METADATA_KEY, validate_parameter_name
from tools.schema_validation import compile_pattern
from tools.templating.placeholders import SECRET
from workspaces.contacts.placeholders import PLACEHOLDER
from workspaces.contacts.values import parse_value
from workspaces.validation import Problems

STRUCTURED_TYPES = ("string", "number", "boolean", "object", "array", "date")
ITEM_TYPES = ("string", "number", "boolean", "object", "date")
MAX_ENUM_VALUES = 500

Row = dict[str, Any]

# The model never sees these names, so an API's own spelling, such as `filter[customer-id]`, is fine.
_BOUND_NAME = re.compile(r"[^\s{}/?&=#]+")


def clean_parameters(value: Any, path: str, problems: Problems) -> list[Row]:
    keys = ("name", "type", "description", "required", "itemType", "enum", "pattern", "minimum", "maximum")
    return _clean_rows(value, keys, _clean_parameter, path, problems)


def clean_bound_parameters(value: Any, path: str, problems: Problems) -> list[Row]:
    return _clean_rows(value, ("name", "value", "required"), _clean_bound_parameter, path, problems)


def _clean_rows(
    value: Any,
    keys: tuple[str, ...],
    clean_row: Callable[[Mapping[str, Any], str, Problems], Row],
    path: str,
    problems: Problems,
) -> list[Row]:
    rows: list[Row] = []
    for index, typed in enumerate(clean_list(value, MAX_PARAMETERS)):
        with problems.at(f"{path}.{index}"):
            refuse_unknown_keys(clean_object(typed), keys, f"{path}.{index}", problems)
            given = {key: item for key, item in typed.items() if item is not None}
            if not any(str(given.get(key, "")).strip() for key in ("name", "description", "value")):
                continue
            row = clean_row(given, f"{path}.{index}", problems)
            if "name" in row and any(other.get("name") == row["name"] for other in rows):
                problems.add(f"{path}.{index}.name", "duplicate", _("Este nombre está repetido."))
            rows.append(row)
    return rows


def _clean_parameter(typed: Mapping[str, Any], path: str, problems: Problems) -> Row:
    row: Row = {}
    with problems.at(f"{path}.name"):
        row["name"] = _required_name(typed)
        validate_parameter_name(row["name"])
    with problems.at(f"{path}.type"):
        row["type"] = clean_choice(typed.get("type", "string"), STRUCTURED_TYPES)
    with problems.at(f"{path}.description"):
        row["description"] = clean_text(typed.get("description", ""), MAX_DESCRIPTION_CHARS)
    with problems.at(f"{path}.required"):
        row["required"] = clean_boolean(typed.get("required", False))
    if typed.get("itemType", "") != "":
        with problems.at(f"{path}.itemType"):
            if row.get("type", "array") != "array":
                raise ValidationError(_("Solo un parámetro array lleva tipo de elementos."), code="invalid")
            row["itemType"] = clean_choice(typed["itemType"], ITEM_TYPES)
    if "type" not in row:
        return row
    value_type = row.get("itemType", "string") if row["type"] == "array" else row["type"]
    if typed.get("enum", []) != []:
        with problems.at(f"{path}.enum"):
            row["enum"] = _clean_enum(typed["enum"], value_type)
    with problems.at(f"{path}.pattern"):
        if pattern := _clean_pattern(typed.get("pattern", ""), value_type):
            row["pattern"] = pattern
    for name in ("minimum", "maximum"):
        if typed.get(name, "") != "":
            with problems.at(f"{path}.{name}"):
                row[name] = _clean_limit(typed[name], value_type)
    if row.get("minimum", -math.inf) > row.get("maximum", math.inf):
        problems.add(f"{path}.maximum", "out_of_range", _("El máximo no puede ser menor que el mínimo."))
    return row


def _clean_pattern(typed: Any, value_type: str) -> str:
    pattern = clean_text(typed, MAX_PATTERN_CHARS)
    if pattern and value_type != "string":
        raise ValidationError(_("Solo el tipo string admite un patrón."), code="invalid")
    if pattern and None in (compile_pattern(pattern), compile_pattern(f"^(?:{pattern})$")):
        message = _("No se admite esta expresión regular. Usa sintaxis RE2, como [A-Z0-9-]{1,20}.")
        raise ValidationError(message, code="invalid_pattern")
    return pattern


def _clean_limit(typed: Any, value_type: str) -> Any:
    if value_type != "number":
        raise ValidationError(_("Solo el tipo number admite un mínimo o un máximo."), code="invalid")
    if (number := parse_value("number", typed)) is None:
        raise ValidationError(_("Debe ser un número."), code="invalid")
    return number


def _clean_enum(typed: Any, value_type: str) -> list[Any]:
    if value_type not in ("string", "number"):
        raise ValidationError(_("Solo los tipos string y number admiten una lista de valores."), code="invalid")
    property_type = "text" if value_type == "string" else "number"
    values = [parse_value(property_type, item) for item in clean_list(typed, MAX_ENUM_VALUES)]
    if None in values:
        raise ValidationError(_("La lista no admite valores vacíos."), code="invalid")
    return list(dict.fromkeys(values))


def _clean_bound_parameter(typed: Mapping[str, Any], path: str, problems: Problems) -> Row:
    row: Row = {}
    with problems.at(f"{path}.name"):
        row["name"] = _required_name(typed)
        if row["name"] == METADATA_KEY or not _BOUND_NAME.fullmatch(row["name"]):
            message = _("«%(name)s» no sirve como nombre de parámetro.") % {"name": shorten(row["name"])}
            raise ValidationError(message, code="invalid_name")
    with problems.at(f"{path}.value"):
        row["value"] = _clean_bound_value(typed.get("value", ""))
    with problems.at(f"{path}.required"):
        row["required"] = clean_boolean(typed.get("required", True))
    return row


def _clean_bound_value(typed: Any) -> Any:
    if isinstance(typed, int) or (isinstance(typed, float) and math.isfinite(typed)):
        return typed
    text = clean_text(typed, MAX_URL_CHARS)
    if not text:
        raise ValidationError(_("Escribe un valor fijo o un marcador como {{contact.email}}."), code="required")
    if text == SECRET:
        return text
    # Sent as a constant, a mistyped placeholder would give every customer the same identity.
    if re.search(r"\{\{|\{\s*contact|contact\w*\.[\w-]+\s*\}", PLACEHOLDER.sub("", text), re.IGNORECASE):
        raise ValidationError(_("Un marcador se escribe así: {{contact.email}}"), code="invalid_placeholder")
    return text


def _required_name(typed: Mapping[str, Any]) -> str:
    name = clean_text(typed.get("name", ""), 200)
    if not name:
        raise ValidationError(_("Escribe el nombre del parámetro."), code="required")
    return name
