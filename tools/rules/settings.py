"""A tool's `settings`: merging a change into them, and checking the whole."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_CALLS_PER_CONTACT_PER_HOUR, MAX_PARAMETERS, MAX_TIMEOUT_MS, MIN_TIMEOUT_MS
from tools.rules import mcp, templates
from tools.rules.basics import (
    clean_boolean,
    clean_choice,
    clean_integer,
    clean_list,
    clean_object,
    clean_text,
    refuse_unknown_keys,
    shorten,
)
from tools.rules.confirm import check_question_arguments, clean_confirm
from tools.rules.headers import clean_headers, header_value
from tools.rules.json_schema import clean_json_schema, within_limits
from tools.rules.parameter_schema import body_format, declared_schema, model_schema, parameter_names
from tools.rules.parameters import clean_bound_parameters, clean_parameters
from tools.rules.response_filter import clean_filter, clean_rule
from tools.rules.saving import clean_save_to_contact
from tools.rules.urls import clean_url, colon_segments, origin_of, path_parameter_names
from tools.rules.written_secrets import with_kept_secrets
from tools.templating.encoding import LIST_STYLES
from workspaces.encryption import MASK, Secret
from workspaces.validation import Problems

METHODS = ("POST", "GET", "PUT", "PATCH", "DELETE")
BODY_FORMATS = ("json", "form", "multipart", "none")
SETTING_NAMES = (
    "endpointUrl",
    "toolName",
    "method",
    "headers",
    "parameters",
    "jsonSchema",
    "timeoutMs",
    "metadataInBody",
    "boundParameters",
    "queryParameters",
    "bodyFormat",
    "credentialId",
    "responseFilter",
    "followRedirects",
    "sign",
    "maxCallsPerContactPerHour",
    "bodyTemplate",
    "queryTemplate",
    "listStyle",
    "idempotencyHeader",
    "readOnly",
    "errorWhen",
    "expectedStatuses",
    "ownerCheck",
    "saveToContact",
    "confirm",
    "reviewed",
)


@dataclass(frozen=True)
class CleanSettings:
    public: dict[str, Any]
    """What every door reads: header values are masked."""
    header_values: dict[str, str] = field(repr=False)


def clean_settings(
    changes: Any,
    *,
    stored: Mapping[str, Any],
    stored_headers: Secret | None,
    allow: Iterable[str],
    problems: Problems,
    is_mcp: bool = False,
) -> CleanSettings:
    """Merge `changes` into `stored` key by key, null removing a key. Refusals go under `settings.<key>`."""
    merged = {"endpointUrl": "", "method": "POST"}
    with problems.at("settings"):
        refuse_unknown_keys(clean_object(changes), SETTING_NAMES, "settings", problems)
        merged |= {name: value for name, value in {**stored, **changes}.items() if value is not None}
    if not isinstance(changes, Mapping):
        return CleanSettings(dict(stored), {})
    merged = mcp.fit_to_type(merged, problems, is_mcp=is_mcp)

    settings: dict[str, Any] = {}
    for name, clean in _cleaners(allow, problems).items():
        if name in merged:
            with problems.at(f"settings.{name}"):
                settings[name] = clean(merged[name])

    settings = {name: value for name, value in settings.items() if value != ""}
    if "endpointUrl" in settings:
        with problems.at("settings.endpointUrl"):
            settings = with_kept_secrets(settings, stored)
    old_url, url = stored.get("endpointUrl"), settings.get("endpointUrl")
    headers = clean_headers(
        merged.get("headers", {}),
        stored=stored_headers,
        host_changed=bool(old_url and url and origin_of(old_url) != origin_of(url)),
        path="settings.headers",
        problems=problems,
    )
    settings["headers"] = dict.fromkeys(headers, MASK)
    _choose_parameter_mode(settings, merged, problems)
    if not any(f"settings.{name}" in problems for name in ("parameters", "jsonSchema", "boundParameters")):
        _check_parameter_uses(settings, problems)
        check_question_arguments(settings, problems)
        if settings.get("boundParameters") and {"endpointUrl", "method"} <= settings.keys():
            _check_bound_parameters(settings, problems)
        if "endpointUrl" in settings:
            templates.check_arguments_placed(settings, problems)
    if {"endpointUrl", "method"} <= settings.keys():
        templates.check_together(settings, headers, problems)
    _check_content_type(settings, headers, problems)
    if is_mcp:
        mcp.check_headers(headers, problems)
    public = {name: settings[name] for name in SETTING_NAMES if name in settings}
    return CleanSettings(public, headers)


def _cleaners(allow: Iterable[str], problems: Problems) -> dict[str, Callable[[Any], Any]]:
    return {
        "endpointUrl": lambda value: clean_url(value, allow, path_parameters=True),
        "toolName": mcp.clean_tool_name,
        "reviewed": mcp.clean_reviewed,
        "method": lambda value: clean_choice(value, METHODS),
        "parameters": lambda value: clean_parameters(value, "settings.parameters", problems),
        "jsonSchema": clean_json_schema,
        "timeoutMs": lambda value: clean_integer(value, MIN_TIMEOUT_MS, MAX_TIMEOUT_MS),
        "metadataInBody": clean_boolean,
        "boundParameters": lambda value: clean_bound_parameters(value, "settings.boundParameters", problems),
        "queryParameters": _clean_names,
        "bodyFormat": lambda value: clean_choice(value, BODY_FORMATS),
        "credentialId": _clean_id,
        "responseFilter": clean_filter,
        "followRedirects": clean_boolean,
        "sign": clean_boolean,
        "maxCallsPerContactPerHour": lambda value: clean_integer(value, 1, MAX_CALLS_PER_CONTACT_PER_HOUR),
        "bodyTemplate": templates.clean_template,
        "queryTemplate": templates.clean_query_template,
        "listStyle": lambda value: clean_choice(value, LIST_STYLES),
        "idempotencyHeader": templates.clean_idempotency_header,
        "readOnly": clean_boolean,
        "errorWhen": clean_rule,
        "expectedStatuses": templates.clean_expected_statuses,
        "ownerCheck": lambda value: templates.clean_owner_check(value, "settings.ownerCheck", problems),
        "saveToContact": lambda value: clean_save_to_contact(value, problems),
        "confirm": lambda value: clean_confirm(value, problems),
    }


def _clean_names(value: Any) -> list[str]:
    names = (clean_text(name, 200) for name in clean_list(value, 2 * MAX_PARAMETERS))
    return list(dict.fromkeys(name for name in names if name))


def _clean_id(value: Any) -> str:
    try:
        return str(UUID(str(value).strip()))
    except ValueError:
        raise ValidationError(_("No existe esa credencial."), code="not_found") from None


def _choose_parameter_mode(settings: dict[str, Any], merged: Mapping[str, Any], problems: Problems) -> None:
    if "jsonSchema" not in merged:
        settings.setdefault("parameters", [])
    elif settings.pop("parameters", None):
        message = _("Usa Estructurado (parameters) o JSON Schema (jsonSchema), no ambos. Para quitar uno, envía null.")
        problems.add("settings.parameters", "both_modes", message)


def _check_parameter_uses(settings: Mapping[str, Any], problems: Problems) -> None:
    schema = declared_schema(settings)
    if "jsonSchema" not in settings:
        with problems.at("settings.parameters"):
            within_limits(schema)
    known = set(parameter_names(settings))
    for name in known.intersection(colon_segments(settings.get("endpointUrl", ""))):
        message = _("«:%(name)s» se enviaría tal cual. Para poner ahí el parámetro, escribe {%(name)s}.")
        problems.add("settings.endpointUrl", "misplaced_parameter", message % {"name": name})
    uses = {
        "endpointUrl": path_parameter_names(settings.get("endpointUrl", "")),
        "queryParameters": settings.get("queryParameters", []),
    }
    for setting, names in uses.items():
        for name in names:
            if name not in known:
                message = _("«%(name)s» no es un parámetro de esta herramienta. Agrégalo o corrige el nombre.")
                problems.add(f"settings.{setting}", "undeclared_parameter", message % {"name": shorten(name)})


def _check_bound_parameters(settings: Mapping[str, Any], problems: Problems) -> None:
    for name in templates.shadowed_parameters(settings, (row["name"] for row in settings["boundParameters"])):
        message = _("«%(name)s» es un parámetro fijo y también está escrito en la URL. Quítalo de la URL.")
        problems.add("settings.endpointUrl", "query_clash", message % {"name": shorten(name)})
    if "jsonSchema" in settings:
        try:
            clean_json_schema(model_schema(settings))
        except ValidationError as error:
            if error.code == "invalid_reference":
                message = _("Un $ref señala un parámetro fijo, que el modelo no ve. Mueve esa definición a $defs.")
                problems.add("settings.jsonSchema", "invalid_reference", message)


def _check_content_type(settings: Mapping[str, Any], headers: Mapping[str, str], problems: Problems) -> None:
    """People paste `Content-Type` from API docs; it is welcome as long as it tells the truth about the body."""
    typed = header_value(headers, "Content-Type")
    sent_as = body_format(settings) if "method" in settings else None
    if typed is None or sent_as is None:
        return
    media_type = typed.partition(";")[0].strip().lower()
    # Only the call knows a multipart body's boundary.
    if not media_type.endswith({"json": ("/json", "+json"), "form": ("/x-www-form-urlencoded",)}.get(sent_as, ())):
        name = next(name for name in headers if name.lower() == "content-type")
        message = _("El cuerpo se envía como %(format)s. Quita este header o cambia el formato del cuerpo.")
        problems.add(f"settings.headers.{name}", "content_type", message % {"format": sent_as})
