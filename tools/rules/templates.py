"""Request templates and response rules, as they are checked on save."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.bounded_json import compact
from tools.limits import MAX_EXPECTED_STATUSES, MAX_TEMPLATE_BYTES
from tools.rules.basics import clean_integer, clean_list, clean_object, clean_text, refuse_unknown_keys, shorten
from tools.rules.headers import clean_header_name, header_value
from tools.rules.json_schema import parse_typed_json, schema_slips, within_limits
from tools.rules.parameter_schema import body_format, model_schema, parameter_names, writes
from tools.rules.response_filter import clean_rule
from tools.rules.urls import own_query_keys, path_parameter_names
from tools.templating.placeholders import (
    CALL_NAMES,
    PLACEHOLDER,
    TEMPLATE_SETTINGS,
    names_in,
    placeholders_in,
    strings_in,
    templates_of,
    whole_placeholder,
)
from workspaces.contacts import placeholders as contact_placeholders
from workspaces.text import validate_storable
from workspaces.validation import Problems

IDEMPOTENCY_HEADER = "Idempotency-Key"

# What is left of a placeholder with a wrong name or a missing brace. Sent as a constant, it would go unnoticed.
_MISTYPED = re.compile(
    r"\{\{[^{}]*\}\}|\{\{?\s*(?:arg|contact|call)\.[^{}]*\}*|\b(?:arg|contact|call)\.[\w|]+\s*\}\}|\{\{\s*secret\b\}?"
)


def clean_template(value: Any) -> Any:
    """`value` is the template. An object or a list may also come as its JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")) and not PLACEHOLDER.match(value.lstrip()):
        value = parse_typed_json(value)
    within_limits(value)
    for key in _keys_in(value):
        validate_storable(key)
        if PLACEHOLDER.search(key) or _MISTYPED.search(key):
            message = _("Un marcador solo puede ir en un valor, no en el nombre de un campo: %(key)s")
            raise ValidationError(message % {"key": shorten(key)}, code="misplaced_placeholder")
    for text in strings_in(value):
        validate_storable(text)
        if mistyped := mistyped_placeholder(text):
            raise _unknown_placeholder(mistyped)
    for name in names_in(value, "call"):
        if name not in CALL_NAMES:
            raise _unknown_placeholder("{{call." + name + "}}")
    return value


def mistyped_placeholder(text: str) -> str:
    found = _MISTYPED.search(PLACEHOLDER.sub("\0", text))
    return found[0] if found else ""


def clean_query_template(value: Any) -> Any:
    return value if value == "" else clean_object(clean_template(value))


def clean_idempotency_header(value: Any) -> str:
    name = clean_text(value, 200)
    if not name or name.lower() == IDEMPOTENCY_HEADER.lower():
        return name
    name = clean_header_name(name)
    if name.lower() in ("authorization", "content-type"):
        raise ValidationError(_("El header %(name)s tiene otro uso.") % {"name": name}, code="reserved")
    return name


def clean_expected_statuses(value: Any) -> list[int]:
    return sorted({clean_integer(status, 300, 599) for status in clean_list(value, MAX_EXPECTED_STATUSES)})


def clean_owner_check(value: Any, path: str, problems: Problems) -> dict[str, str]:
    refuse_unknown_keys(clean_object(value), ("path", "equals"), path, problems)
    check = {}
    with problems.at(f"{path}.path"):
        check["path"] = clean_rule(value.get("path") or "")
        if not check["path"]:
            raise ValidationError(_("Indica qué campo de la respuesta dice de quién son los datos."), code="required")
    with problems.at(f"{path}.equals"):
        check["equals"] = clean_text(value.get("equals") or "", 200)
        found = whole_placeholder(check["equals"])
        if not found or found.source != "contact" or found.escaped:
            message = _("Debe ser un solo dato del contacto, como {{contact.email}}.")
            raise ValidationError(message, code="invalid_placeholder")
    return check


def check_together(settings: Mapping[str, Any], headers: Mapping[str, str], problems: Problems) -> None:
    """The rules that span settings, each of them already clean."""
    if sum(len(compact(template).encode()) for template in templates_of(settings).values()) > MAX_TEMPLATE_BYTES:
        message = _("Entre las dos plantillas se admiten hasta %(limit)s KB.") % {"limit": MAX_TEMPLATE_BYTES // 1024}
        problems.add("settings.bodyTemplate", "too_large", message)
    if "bodyTemplate" in settings:
        _check_body(settings, problems)
    taken = own_query_keys(settings["endpointUrl"]).union(settings.get("queryParameters", []))
    for key in sorted(taken.intersection(settings.get("queryTemplate", {}))):
        message = _("«%(name)s» ya va en la URL. Déjalo en un solo lugar.") % {"name": shorten(key)}
        problems.add("settings.queryTemplate", "query_clash", message)
    if settings.get("readOnly") and settings["method"] not in ("GET", "POST"):
        message = _("Un %(method)s cambia datos: solo un POST puede marcarse como de solo lectura.")
        problems.add("settings.readOnly", "not_post", message % {"method": settings["method"]})
    elif "ownerCheck" in settings and writes(settings):
        message = _(
            "Comprobar de quién son los datos solo sirve en herramientas que leen, porque al llegar la respuesta un "
            "cambio ya estaría hecho. Si este POST solo consulta, marca «Solo lee datos» en Solicitud."
        )
        problems.add("settings.ownerCheck", "writes", message)
    if (name := settings.get("idempotencyHeader")) and header_value(headers, name):
        message = _("%(name)s también está en los headers personalizados. Quítalo de allí.") % {"name": name}
        problems.add("settings.idempotencyHeader", "header_clash", message)


def check_arguments_placed(settings: Mapping[str, Any], problems: Problems) -> None:
    """With a template, an argument goes only where it is placed, so both lists must agree."""
    templates = templates_of(settings)
    if not templates or any(f"settings.{name}" in problems for name in (*TEMPLATE_SETTINGS, "queryParameters")):
        return
    declared = parameter_names(settings)
    for setting, template in templates.items():
        for name in [name for name in names_in(template, "arg") if name not in declared][:20]:
            message = _("«%(name)s» no es un parámetro de esta herramienta. Agrégalo o corrige el nombre.")
            problems.add(f"settings.{setting}", "unknown_placeholder", message % {"name": shorten(name)})
    placed = {
        *names_in(templates, "arg"),
        *path_parameter_names(settings["endpointUrl"]),
        *settings.get("queryParameters", []),
    }
    for name in declared:
        if name not in placed:
            message = _("El parámetro «%(name)s» no se enviaría. Ponlo en la plantilla como %(placeholder)s o quítalo.")
            message %= {"name": name, "placeholder": "{{arg." + name + "}}"}
            problems.add(f"settings.{next(iter(templates))}", "unused_parameter", message)


def contact_names_by_setting(settings: Mapping[str, Any]) -> dict[str, list[str]]:
    """The contact values without which a call sends nothing."""
    sources = {
        **templates_of(settings),
        "ownerCheck.equals": settings.get("ownerCheck", {}).get("equals"),
        "confirm.question": settings.get("confirm"),
    }
    return {setting: names for setting, source in sources.items() if (names := names_in(source, "contact"))}


def check_contact_names(settings: Mapping[str, Any], known: Collection[str], problems: Problems) -> None:
    for setting, names in contact_names_by_setting(settings).items():
        for name in [name for name in names if name != "id" and name not in known][:20]:
            problems.add(f"settings.{setting}", "unknown_placeholder", _no_such_property(name))


def check_slips(settings: Mapping[str, Any], known: Collection[str], problems: Problems) -> None:
    """Mistakes that the API has always accepted, and so still does. Only Studio's form refuses them."""
    with problems.at("settings.responseFilter"):
        clean_rule(settings.get("responseFilter", ""))
    for slip in schema_slips(settings.get("jsonSchema", {})):
        problems.add("settings.jsonSchema", "schema_slip", slip)
    for row in settings.get("boundParameters", []):
        for name in contact_placeholders.PLACEHOLDER.findall(str(row.get("value"))):
            if name not in known:
                problems.add("settings.boundParameters", "unknown_placeholder", _no_such_property(name))
    needed = ("endpointUrl", "method", "parameters", "jsonSchema", "boundParameters")
    if "endpointUrl" in settings and not any(f"settings.{name}" in problems for name in needed):
        for name in shadowed_parameters(settings, model_schema(settings)["properties"]):
            message = _(
                "«%(name)s» es un parámetro y también está escrito en la URL, así que siempre se enviaría ese valor. "
                "Quítalo de la URL."
            )
            problems.add("settings.endpointUrl", "query_clash", message % {"name": shorten(name)})


def shadowed_parameters(settings: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    """Those of `names` that would go in the query, where the URL's own value wins for every customer."""
    url, in_query = settings["endpointUrl"], set(names)
    if body_format(settings) or templates_of(settings):
        in_query.intersection_update(settings.get("queryParameters", []))
    return sorted(in_query.intersection(own_query_keys(url)).difference(path_parameter_names(url)))


def widening_arguments(settings: Mapping[str, Any]) -> list[str]:
    """Free-text arguments in one string with contact data, where `1 OR email:*` could undo what that data narrows."""
    if "ownerCheck" in settings:
        return []
    rules = model_schema(settings)["properties"]
    from_contact = {
        row["name"]
        for row in settings.get("boundParameters", [])
        if contact_placeholders.PLACEHOLDER.search(str(row["value"]))
    }
    names = []
    for text in strings_in(templates_of(settings)):
        if names_in(text, "contact") or from_contact.intersection(names_in(text, "arg")):
            unescaped = [found.name for found in placeholders_in(text) if found.source == "arg" and not found.escaped]
            names += [name for name in unescaped if name in rules and _is_free_text(rules[name])]
    return list(dict.fromkeys(names))


def _is_free_text(rule: Any) -> bool:
    if not isinstance(rule, dict):
        return bool(rule)
    if rule.keys() & {"enum", "const"}:
        return False
    if options := rule.get("anyOf") or rule.get("oneOf"):
        return any(map(_is_free_text, options))
    types = rule.get("type", ["string"])
    types = {types} if isinstance(types, str) else set(types)
    is_narrow = "pattern" in rule or rule.get("format") in ("date", "date-time")
    has_free_items = "array" in types and _is_free_text(rule.get("items", True))
    return "object" in types or has_free_items or ("string" in types and not is_narrow)


def _check_body(settings: Mapping[str, Any], problems: Problems) -> None:
    sent_as = body_format(settings)
    if sent_as is None:
        message = _("Esta solicitud no lleva cuerpo. Cambia el método o el formato del cuerpo, o quita la plantilla.")
        problems.add("settings.bodyTemplate", "no_body", message)
    elif sent_as != "json" and not isinstance(settings["bodyTemplate"], dict):
        problems.add("settings.bodyTemplate", "invalid", _("La plantilla de un formulario debe ser un objeto."))


def _keys_in(template: Any) -> Iterator[str]:
    if isinstance(template, dict):
        yield from clean_object(template)
    if isinstance(template, dict | list):
        for item in template.values() if isinstance(template, dict) else template:
            yield from _keys_in(item)


def _unknown_placeholder(text: str) -> ValidationError:
    message = _(
        "No existe el marcador %(text)s. Puedes usar {{arg.nombre}}, {{arg.nombre|escape}}, {{contact.email}}, "
        "{{call.idempotencyKey}}, {{call.conversationId}}, {{call.now}} y {{secret}}."
    )
    return ValidationError(message % {"text": shorten(text)}, code="unknown_placeholder")


def _no_such_property(name: str) -> str:
    message = _("Los contactos no tienen el dato «%(name)s». Corrige el nombre o crea esa propiedad.")
    return message % {"name": shorten(name)}
