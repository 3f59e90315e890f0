"""Every check on an agent, most serious first."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from django.conf import settings
from django.utils.translation import gettext as _

from agents.contact_data import SaveFunction
from agents.diagnostics.contacts import ineffective_saves, unverified_identities
from agents.diagnostics.mentions import Word, is_typo, unknown_functions, words_of
from agents.diagnostics.placeholders import attempts_in, meant_name
from agents.diagnostics.problems import Action, Place, Problem, Remedy
from agents.functions import load_functions
from agents.limits import MAX_LOADED_TOOLS
from agents.links import linked_tools
from agents.model_access import choose_model
from agents.models import SIMULATOR, Agent
from agents.providers import ProviderError
from agents.transfer import TransferFunction
from tools.calls.call import Function
from tools.integrations.function import NativeFunction
from tools.integrations.natives import PROVIDER_OF_FUNCTION
from tools.integrations.status import status_of
from tools.locations import is_apps_script
from tools.mcp.review import Status, review_of
from tools.models import Tool
from tools.rules.json_schema import schema_slips
from tools.rules.names import SAVE_CONTACT_DATA
from tools.rules.parameter_schema import model_schema
from tools.rules.response_filter import has_placeholder
from tools.rules.templates import contact_names_by_setting, shadowed_parameters, widening_arguments
from tools.securing import movable_secret
from tools.stats.health import health_by_tool
from tools.templating.placeholders import TEMPLATE_SETTINGS
from workspaces.contacts.placeholders import PLACEHOLDER, placeholder, placeholder_labels

_MAX_UNKNOWN_PROPERTIES = 20


@dataclass(frozen=True)
class _Setup:
    agent: Agent
    words: list[Word]
    loaded: Mapping[str, Function]
    linked: Mapping[str, Tool]
    library: Mapping[str, Tool]
    """Every tool of the workspace, with only its name loaded."""
    property_labels: Mapping[str, str]


def diagnose(agent: Agent) -> list[Problem]:
    """`agent` may carry a prompt and a model that are not saved yet."""
    setup = _Setup(
        agent=agent,
        words=words_of(agent.prompt),
        loaded=load_functions(agent),
        linked={tool.function_name: tool for tool in linked_tools(agent)},
        library={tool.function_name: tool for tool in Tool.objects.only("function_name")},
        property_labels=placeholder_labels(),
    )
    checks = (
        _model,
        _unknown,
        _not_loaded,
        _integrations,
        _left_behind,
        _exposing,
        _contact_data,
        _secrets,
        _servers,
        _schemas,
        _unfollowed,
        _failing,
        _placeholders,
        _dropped,
        _not_mentioned,
    )
    return [problem for check in checks for problem in check(setup)]


def _model(setup: _Setup) -> Iterator[Problem]:
    remedy = Remedy(_("Ir a Modelos"), place=Place.MODELS)
    try:
        choice = choose_model(setup.agent.model)
    except ProviderError as error:
        yield Problem("no_model", error.message, remedy)
    else:
        if choice.provider == SIMULATOR and not (setup.agent.model or settings.DEFAULT_MODEL):
            message = _(
                "No hay ninguna clave de un proveedor de IA, así que responde el simulador, que no entiende texto."
            )
            yield Problem("no_model", message, remedy)
    if setup.agent.fallback_model:
        try:
            choose_model(setup.agent.fallback_model)
        except ProviderError as error:
            message = _("El modelo de respaldo no se puede usar. %(reason)s") % {"reason": error.message}
            yield Problem("no_fallback_model", message, remedy)
    if len(setup.loaded) > MAX_LOADED_TOOLS:
        message = _("El agente tiene más de %(limit)s herramientas activas y no podrá responder.")
        remedy = Remedy(_("Ver herramientas"), place=Place.TOOLS)
        yield Problem("too_many_tools", message % {"limit": MAX_LOADED_TOOLS}, remedy)


def _unknown(setup: _Setup) -> Iterator[Problem]:
    # Parameter names, allowed values and whatever else a definition spells out are the tool's data.
    definitions = json.dumps(
        [[function.schema() for function in setup.loaded.values()], [t.settings for t in setup.linked.values()]]
    )
    data_names = {*setup.property_labels, *re.findall(r'"([\w-]+)"', definitions)}
    functions = {*setup.loaded, *setup.library, *PROVIDER_OF_FUNCTION, SAVE_CONTACT_DATA}
    unknown = unknown_functions(setup.words, functions, data_names)
    named = {word.text for word in setup.words if word.is_code}
    unknown |= {name: None for name in setup.agent.left_behind if name in named and name not in functions}
    for name, nearest in unknown.items():
        message = _("El prompt nombra %(name)s, pero no existe ninguna función con ese nombre.") % {"name": name}
        remedy = Remedy(_("Ver herramientas"), place=Place.TOOLS)
        if nearest and is_typo(name, nearest):
            message += " " + _("¿Quisiste decir %(name)s?") % {"name": nearest}
            remedy = Remedy(_("Corregir el nombre"), Action.RENAME_FUNCTION, old_text=name, new_text=nearest)
        elif nearest:
            message += " " + _("La más parecida es %(name)s.") % {"name": nearest}
        yield Problem("unknown_function", message, remedy, name, nearest)


def _not_loaded(setup: _Setup) -> Iterator[Problem]:
    for name in dict.fromkeys(word.text for word in setup.words if word.is_code and word.text not in setup.loaded):
        if name in setup.linked:
            message = _("El prompt nombra %(name)s, pero esa herramienta está desactivada.")
            remedy = Remedy(_("Activarla"), Action.ENABLE, row_id=setup.linked[name].pk)
            if setup.linked[name].missing_secrets:
                remedy = Remedy(_("Completarla"), place=Place.TOOL, row_id=setup.linked[name].pk)
            yield Problem("disabled", message % {"name": name}, remedy, name)
        elif name in setup.library:
            message = _("El prompt nombra %(name)s, pero esa herramienta no está vinculada a este agente.")
            remedy = Remedy(_("Vincularla"), Action.LINK, row_id=setup.library[name].pk)
            yield Problem("not_linked", message % {"name": name}, remedy, name)
        elif name in PROVIDER_OF_FUNCTION:
            message = _("El prompt nombra %(name)s, pero su integración no está conectada o tiene un paso pendiente.")
            remedy = Remedy(_("Ir a Integraciones"), place=Place.INTEGRATIONS)
            yield Problem("not_connected", message % {"name": name}, remedy, name)


def _integrations(setup: _Setup) -> Iterator[Problem]:
    natives = [function for function in setup.loaded.values() if isinstance(function, NativeFunction)]
    for connection in dict.fromkeys(function.connection for function in natives if function.connection.problem):
        name = next(function.function_name for function in natives if function.connection == connection)
        remedy = Remedy(_("Ir a Integraciones"), place=Place.INTEGRATIONS)
        yield Problem("integration_problem", status_of(connection).message, remedy, name)


def _left_behind(setup: _Setup) -> Iterator[Problem]:
    for name in setup.agent.left_behind:
        if name in setup.loaded:
            continue
        message = _("El agente cambió de espacio de trabajo y ahora funciona sin %(name)s.") % {"name": name}
        remedy = Remedy(_("Ya no la necesita"), Action.DISMISS)
        if (copy := setup.linked.get(name)) and copy.missing_secrets:
            lacks = _("Su copia está desactivada hasta que vuelvas a escribir lo que no se copió: %(missing)s.")
            message += " " + lacks % {"missing": ", ".join(copy.missing_secrets)}
            remedy = Remedy(_("Abrir la copia"), place=Place.TOOL, row_id=copy.pk)
        elif copy:
            message += " " + _("Su copia está desactivada, y no le falta ningún secreto.")
            remedy = Remedy(_("Activarla"), Action.ENABLE, row_id=copy.pk)
        yield Problem("left_behind", message, remedy, name)


def _exposing(setup: _Setup) -> Iterator[Problem]:
    """Tools that look as if they kept each customer to their own data, and do not."""
    for name, tool in setup.linked.items():
        remedy = Remedy(_("Abrir la herramienta"), place=Place.TOOL, row_id=tool.pk)
        if shadowed := shadowed_parameters(tool.settings, model_schema(tool.settings)["properties"]):
            message = _(
                "La URL de %(name)s ya trae un valor para %(parameters)s. Ese valor se envía siempre, pida lo que pida "
                "el cliente. Quítalo de la URL."
            )
            message %= {"name": name, "parameters": ", ".join(shadowed)}
            yield Problem("parameter_in_url", message, remedy, name)
        if arguments := widening_arguments(tool.settings):
            message = _(
                "En %(name)s, el modelo escribe texto libre (%(arguments)s) junto a un dato del contacto. Si ese texto "
                "es una búsqueda, un cliente podría ampliarla y ver datos de otros. En el parámetro, pulsa "
                "«Exigir un formato», o en Respuesta marca el campo que «Dice de quién es». Si el texto va entre "
                "comillas, también sirve |escape."
            )
            yield Problem(
                "unguarded_argument", message % {"name": name, "arguments": ", ".join(arguments)}, remedy, name
            )
        if has_placeholder(tool.settings.get("responseFilter", "")):
            message = _(
                "El filtro de la respuesta de %(name)s lleva un marcador, y ahí nunca se completa. Para que cada "
                "cliente vea solo sus datos, marca en Respuesta el campo que «Dice de quién es»."
            )
            yield Problem("placeholder_in_filter", message % {"name": name}, remedy, name)


def _secrets(setup: _Setup) -> Iterator[Problem]:
    for name, tool in setup.linked.items():
        # For a copy that is still switched off, `left_behind` says it.
        if (tool.enabled or name not in setup.agent.left_behind) and (missing := tool.missing_secrets):
            message = _("A %(name)s le falta %(missing)s.") % {"name": name, "missing": ", ".join(missing)}
            yield Problem("missing_secret", message, Remedy(_("Completarla"), place=Place.TOOL, row_id=tool.pk), name)
        if secret := movable_secret(tool):
            message = _("%(name)s guarda sin cifrar lo que parece una clave: %(secret)s.")
            remedy = Remedy(_("Pasarla a una credencial"), Action.SECURE_SECRET, row_id=tool.pk)
            yield Problem("unencrypted_secret", message % {"name": name, "secret": secret.label}, remedy, name)


def _contact_data(setup: _Setup) -> Iterator[Problem]:
    yield from unverified_identities(setup.agent, setup.loaded, setup.linked)
    is_named = any(word.text == SAVE_CONTACT_DATA for word in setup.words)
    in_vain = is_named and SAVE_CONTACT_DATA not in {*setup.loaded, *setup.library}
    yield from ineffective_saves(setup.agent, setup.linked, setup.property_labels, is_named_in_vain=in_vain)


def _servers(setup: _Setup) -> Iterator[Problem]:
    """What the last check of each MCP tool's server found."""
    for name, tool in setup.linked.items():
        if not (tool.is_mcp and tool.enabled):
            continue
        review, remedy = review_of(tool), Remedy(_("Abrir la herramienta"), place=Place.TOOL, row_id=tool.pk)
        if review.status is Status.GONE:
            message = _("El servidor MCP ya no ofrece %(name)s, así que sus llamadas fallarán.")
            yield Problem("mcp_tool_gone", message % {"name": name}, remedy, name)
        elif review.status is Status.CHANGED:
            labels = {"description": _("la descripción"), "jsonSchema": _("los parámetros")}
            message = _("El servidor MCP cambió %(parts)s de %(name)s. El modelo sigue viendo lo que aprobaste.")
            message %= {"name": name, "parts": _(" y ").join(labels[part] for part in review.changed)}
            yield Problem("mcp_tool_changed", message, replace(remedy, label=_("Revisar el cambio")), name)
        if review.problem and not tool.missing_secrets:
            message = _("No se pudo comprobar %(name)s en su servidor MCP.") % {"name": name}
            yield Problem("mcp_check_failed", f"{message} {review.problem}", remedy, name)


def _schemas(setup: _Setup) -> Iterator[Problem]:
    for name, tool in setup.linked.items():
        if slips := schema_slips(tool.settings.get("jsonSchema", {})):
            message = _("Revisa el JSON Schema de %(name)s.") % {"name": name}
            remedy = Remedy(_("Abrir la herramienta"), place=Place.TOOL, row_id=tool.pk)
            yield Problem("schema_slip", " ".join([message, *slips]), remedy, name)


def _unfollowed(setup: _Setup) -> Iterator[Problem]:
    for name, tool in setup.linked.items():
        if is_apps_script(tool.settings["endpointUrl"]) and not (tool.is_mcp or tool.settings.get("followRedirects")):
            message = _(
                "%(name)s llama a Google Apps Script, que ejecuta el script y luego redirige a su respuesta. "
                "La herramienta no sigue redirecciones, así que el modelo verá un error aunque todo haya salido bien."
            )
            remedy = Remedy(_("Seguir redirecciones"), Action.FOLLOW_REDIRECTS, row_id=tool.pk)
            yield Problem("redirect_not_followed", message % {"name": name}, remedy, name)


def _failing(setup: _Setup) -> Iterator[Problem]:
    names = {tool.pk: name for name, tool in setup.linked.items() if tool.enabled}
    for tool_id, health in health_by_tool(names).items():
        if health.mostly_fails:
            message = _("%(name)s falló en %(failures)s de sus últimas %(calls)s llamadas.")
            message %= {"name": names[tool_id], "failures": health.failures, "calls": health.calls}
            remedy = Remedy(_("Ver el último fallo"), place=Place.CALL, row_id=health.last_failure_id)
            yield Problem("failing_tool", message, remedy, names[tool_id])


def _placeholders(setup: _Setup) -> Iterator[Problem]:
    texts: list[tuple[Tool | None, str]] = [(None, setup.agent.prompt)]
    texts += [(tool, _text_with_placeholders(tool)) for tool in setup.linked.values()]
    right = set(map(placeholder, setup.property_labels))
    wrong = [(tool, *found) for tool, text in texts for found in attempts_in(text).items() if found[0] not in right]
    for tool, written, name in wrong[:_MAX_UNKNOWN_PROPERTIES]:
        # A template's property existed when it was saved, so it was deleted and not misspelt.
        was_deleted = tool is not None and name in _needed_properties(tool)
        yield _unknown_property(written, name if was_deleted else meant_name(name, setup.property_labels), tool)


def _text_with_placeholders(tool: Tool) -> str:
    """Templates were checked on save and have a syntax of their own, so only a property deleted since matters."""
    strict = (*TEMPLATE_SETTINGS, "ownerCheck", "confirm")
    others = {name: value for name, value in tool.settings.items() if name not in strict}
    needed = [placeholder(name) for name in _needed_properties(tool) if name != "id"]
    return " ".join([tool.description, json.dumps(others, ensure_ascii=False), *needed])


def _needed_properties(tool: Tool) -> list[str]:
    return [name for names in contact_names_by_setting(tool.settings).values() for name in names]


def _unknown_property(written: str, meant: str, tool: Tool | None) -> Problem:
    if tool and written in map(placeholder, _needed_properties(tool)):
        message = _("%(where)s usa %(placeholder)s, pero los contactos no tienen esa propiedad: nunca enviará nada.")
    elif PLACEHOLDER.fullmatch(written):
        message = _("%(where)s usa %(placeholder)s, pero los contactos no tienen esa propiedad: siempre llegará vacía.")
    else:
        message = _("%(where)s usa %(placeholder)s, pero escrito así no se completa: llegará ese mismo texto.")
    function_name = tool.function_name if tool else None
    message %= {"where": function_name or _("El prompt"), "placeholder": written}
    if placeholder(meant) == written:
        remedy = Remedy(_("Crear la propiedad"), Action.CREATE_PROPERTY, old_text=meant)
        return Problem("unknown_property", message, remedy, function_name)
    message += " " + _("¿Quisiste decir %(name)s?") % {"name": placeholder(meant)}
    remedy = Remedy(
        _("Corregir el marcador"), Action.RENAME_PLACEHOLDER, None, tool.pk if tool else None, written, meant
    )
    return Problem("unknown_property", message, remedy, function_name, meant)


def _dropped(setup: _Setup) -> Iterator[Problem]:
    for name, tool in setup.linked.items():
        if tool.dropped_settings:
            lost = _(" y ").join(f"{key}: {json.dumps(value)}" for key, value in tool.dropped_settings.items())
            message = _("Al guardar %(name)s en Studio se descartó %(lost)s, y nadie lo volvió a aplicar.")
            remedy = Remedy(_("Volver a aplicarlo"), Action.REAPPLY_SETTINGS, row_id=tool.pk)
            yield Problem("dropped_settings", message % {"name": name, "lost": lost}, remedy, name)


def _not_mentioned(setup: _Setup) -> Iterator[Problem]:
    named = {word.text for word in setup.words}
    for name, function in setup.loaded.items():
        # Its own description says when to call it.
        if name not in named and not isinstance(function, SaveFunction | TransferFunction):
            tool = setup.linked.get(name)
            sentence = _(
                "Cuando el cliente necesite «%(purpose)s», llama a %(name)s y responde solo con lo que devuelva. "
                "Si devuelve un error, díselo al cliente y no inventes el resultado."
            ) % {"purpose": tool.name if tool else getattr(setup.loaded[name], "name", name), "name": name}
            message = _("El prompt nunca nombra %(name)s, así que el modelo podría no llamarla.") % {"name": name}
            remedy = Remedy(_("Agregar esta frase"), Action.ADD_SENTENCE, new_text=sentence)
            yield Problem("not_mentioned", message, remedy, name, sentence)
