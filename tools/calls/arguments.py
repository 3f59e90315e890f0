"""From the text that a model wrote to the arguments that are sent."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from jsonschema import ValidationError
from referencing.exceptions import Unresolvable

from tools import bounded_json
from tools.calls.mending import mend
from tools.calls.results import CallRefused
from tools.cpu_budget import TooCostly
from tools.limits import MAX_JSON_BYTES, MAX_JSON_DEPTH, MAX_PARAMETERS
from tools.models import Outcome
from tools.rules.names import METADATA_KEY
from tools.rules.parameter_schema import Schema, body_format, declared_schema, model_schema
from tools.rules.urls import own_query_keys, path_parameter_names
from tools.schema_validation import bounded_validator
from tools.templating.placeholders import names_in, templates_of
from workspaces.contacts.placeholders import PLACEHOLDER, fill
from workspaces.text import storable

Arguments = dict[str, Any]

_MAX_REPORTED_ERRORS = 5
_FORMAT_HINTS = {
    "date": "an ISO 8601 date, such as 2026-12-25",
    "date-time": "ISO 8601, such as 2026-12-25T10:30:00-03:00",
}


def tool_arguments(text: str, settings: Mapping[str, Any], contact_values: Mapping[str, str]) -> Arguments:
    """The model's arguments, filled in and checked, with the bound parameters on top."""
    bound = _bound_arguments(settings, contact_values)
    schema = model_schema(settings)
    structured = "jsonSchema" not in settings
    written = parse_arguments(text)
    allowed = {name: written[name] for name in _allowed_names(written, settings)}
    return checked_arguments(allowed, schema, contact_values, dates_may_have_time=structured) | bound


def dropped_arguments(text: str, settings: Mapping[str, Any]) -> list[str]:
    """The arguments that were given a value, and for which the request has no place."""
    try:
        names = [name for name, value in parse_arguments(text).items() if value is not None]
    except CallRefused:
        return []
    url, templates = settings["endpointUrl"], templates_of(settings)
    in_path, in_query = path_parameter_names(url), settings.get("queryParameters", [])
    # The URL's own query wins over an argument of the same name.
    taken = own_query_keys(url) if not (templates or body_format(settings)) else own_query_keys(url) & set(in_query)
    sent = set(_allowed_names(names, settings)) - taken.difference(in_path)
    if templates:
        sent &= {*names_in(templates, "arg"), *in_path, *in_query}
    return [storable(name[:64]) for name in names if name not in sent][:MAX_PARAMETERS]


def _allowed_names(names: Iterable[str], settings: Mapping[str, Any]) -> list[str]:
    declared, structured = model_schema(settings)["properties"], "jsonSchema" not in settings
    # Many servers match names without regard to case, or read `telefono[]` as `telefono`.
    protected = [METADATA_KEY, *own_query_keys(settings["endpointUrl"])]
    protected += [row["name"] for row in settings.get("boundParameters", [])]
    protected_stems = set(map(_stem, protected))
    return [name for name in names if name in declared or not (structured or _stem(name) in protected_stems)]


def parse_arguments(text: str) -> Arguments:
    try:
        # Some model servers send no text at all for a function without parameters.
        arguments = bounded_json.load(text, bounded_json.WrittenFloat) if text.strip() else {}
    except ValueError as error:
        raise _unreadable(error) from None
    if not isinstance(arguments, dict):
        raise _invalid("they must be a JSON object")
    return arguments


def checked_arguments(
    arguments: Arguments, schema: Schema, contact_values: Mapping[str, str], *, dates_may_have_time: bool = False
) -> Arguments:
    """Fill placeholders, mend lossless slips and validate. The refusal never quotes a value."""
    filled = fill(arguments, contact_values)
    try:
        bounded_json.check(filled)
        with bounded_validator(schema, dates_may_have_time=dates_may_have_time) as validator:
            if validator.is_valid(filled):
                return filled
            mended = mend(filled, schema, validator)
            errors = list(islice(validator.iter_errors(mended), _MAX_REPORTED_ERRORS))
    except (TooCostly, Unresolvable):
        raise _unchecked() from None
    except ValueError as error:
        raise _unreadable(error) from None
    if errors:
        raise _invalid("; ".join(dict.fromkeys(map(_describe, errors))))
    return mended


def _bound_arguments(settings: Mapping[str, Any], contact_values: Mapping[str, str]) -> Arguments:
    bound: Arguments = {}
    for row in settings.get("boundParameters", []):
        missing = [name for name in PLACEHOLDER.findall(str(row["value"])) if not contact_values.get(name)]
        if missing and row["required"]:
            sentence = (
                f"Nothing was sent: '{row['name']}' comes from the customer's contact record, which has no "
                f"{' or '.join(missing)}. It cannot be passed as an argument; the record must be completed first"
            )
            raise CallRefused(Outcome.MISSING_CONTACT_DATA, sentence)
        bound[row["name"]] = fill(row["value"], contact_values)
    if not bound:
        return bound
    # Declaring a bound parameter as well is how it gets a type other than text.
    schema = declared_schema(settings)
    rules = schema.get("properties", {})
    try:
        with bounded_validator(schema, dates_may_have_time=True) as validator:
            return {name: mend(value, rules.get(name), validator) for name, value in bound.items()}
    except TooCostly:
        raise _unchecked() from None


def _stem(name: str) -> str:
    return name.partition("[")[0].strip().casefold()


def _invalid(reason: str) -> CallRefused:
    return CallRefused(Outcome.INVALID_ARGUMENTS, f"Invalid arguments, so nothing was sent: {reason}")


def _unchecked() -> CallRefused:
    return _invalid("they could not be checked against this tool's schema")


def _unreadable(error: ValueError) -> CallRefused:
    if isinstance(error, bounded_json.TooLarge):
        return _invalid(f"they exceed {MAX_JSON_BYTES // 1024} KB")
    if isinstance(error, bounded_json.TooDeep):
        return _invalid(f"they are nested deeper than {MAX_JSON_DEPTH} levels")
    return _invalid("they are not valid JSON")


def _describe(error: ValidationError) -> str:
    """Built from the schema and the keys alone: a value may hold contact data."""
    path = [str(step)[:64] for step in error.absolute_path]
    rule: Any = error.validator_value
    instance: Any = error.instance
    schema: Any = error.schema
    if error.validator == "required":
        return "; ".join(f"'{'.'.join([*path, name])}' is required" for name in rule if name not in instance)
    if error.validator == "additionalProperties":
        extra = [name[:64] for name in instance if name not in schema.get("properties", {})]
        return "; ".join(f"'{'.'.join([*path, name])}' is not allowed" for name in extra[:_MAX_REPORTED_ERRORS])
    subject = f"'{'.'.join(path)}'" if path else "the arguments"
    shown_rule = bounded_json.compact(rule)[:300]
    match error.validator:
        case "type":
            return f"{subject} must be of type {rule if isinstance(rule, str) else ' or '.join(rule)}"
        case "enum":
            return f"{subject} must be one of {shown_rule}"
        case "format":
            return f"{subject} must be {_FORMAT_HINTS[rule]}"
        case None:
            return f"{subject} is not allowed"
    return f"{subject} must satisfy {error.validator}: {shown_rule}"
