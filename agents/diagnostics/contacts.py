"""Checks on what an agent and its tools save to a contact."""

import json
from collections.abc import Collection, Iterator, Mapping

from django.utils.translation import gettext as _

from agents.contact_data import SaveFunction
from agents.diagnostics.problems import Action, Place, Problem, Remedy
from agents.models import Agent
from tools.calls.call import Function
from tools.integrations.function import NativeFunction
from tools.integrations.models import Provider
from tools.models import Tool
from tools.rules.names import SAVE_CONTACT_DATA
from tools.templating.placeholders import names_in, templates_of
from workspaces.contacts.models import PropertyType
from workspaces.contacts.placeholders import PLACEHOLDER

# In a tool that writes, these fill in a record. They do not pick one.
_NAMES = ("firstName", "lastName")
# GoHighLevel knows a customer who has no WhatsApp number by these.
_BOOKING_IDENTITIES = ("phoneNumber", "email")


def unverified_identities(
    agent: Agent, loaded: Mapping[str, Function], linked: Mapping[str, Tool]
) -> Iterator[Problem]:
    """Fields that a customer can set by saying so, and that also decide whose data a call reaches."""
    save = loaded.get(SAVE_CONTACT_DATA)
    if not isinstance(save, SaveFunction):
        return
    tools = {name: _deciding_names(tool) for name, tool in linked.items() if tool.enabled}
    in_prompt = PLACEHOLDER.findall(agent.prompt) if tools else []
    booking = [
        name
        for name, function in loaded.items()
        if isinstance(function, NativeFunction) and function.provider == Provider.GOHIGHLEVEL and function.writes
    ]
    for name, field in save.fields.items():
        if field.type == PropertyType.BOOLEAN:
            continue
        remedy = Remedy(_("Que no pueda guardarlo"), Action.STOP_SAVING, old_text=name)
        opening = _("El agente guarda «%(field)s» tal como lo diga el cliente, sin comprobarlo.") % {
            "field": field.label
        }
        users = [function_name for function_name, names in tools.items() if name in names]
        for function_name in users:
            risk = _("%(name)s usa ese dato: quien diga el de otra persona podría ver o cambiar lo de ella.")
            yield Problem("unverified_identity", f"{opening} {risk % {'name': function_name}}", remedy, function_name)
        if not users and name in in_prompt and name not in _NAMES:
            risk = _("El prompt lo pasa a las herramientas: quien diga el de otra persona podría ver lo de ella.")
            yield Problem("unverified_identity", f"{opening} {risk}", remedy)
        if booking and name in _BOOKING_IDENTITIES:
            risk = _(
                "GoHighLevel reconoce por ese dato a quien no tiene WhatsApp: "
                "quien diga el de otra persona agendaría en la ficha de ella."
            )
            yield Problem("unverified_identity", f"{opening} {risk}", remedy, booking[0])


def ineffective_saves(
    agent: Agent, linked: Mapping[str, Tool], known: Collection[str], *, is_named_in_vain: bool
) -> Iterator[Problem]:
    """`is_named_in_vain`: the prompt names `save_contact_data`, and nothing has that name."""
    if is_named_in_vain:
        message = _("El prompt nombra %(name)s, pero en «Datos del contacto» no hay ninguno que pueda guardar.")
        remedy = Remedy(_("Elegir los datos"), place=Place.CONTACT_DATA)
        yield Problem("nothing_to_save", message % {"name": SAVE_CONTACT_DATA}, remedy, SAVE_CONTACT_DATA)
    for function_name, tool in linked.items():
        remedy = Remedy(_("Abrir la herramienta"), place=Place.TOOL, row_id=tool.pk)
        if function_name == SAVE_CONTACT_DATA and agent.writes_contact:
            message = _(
                "Una de tus herramientas ya se llama %(name)s, así que el agente no puede guardar los datos "
                "del contacto que marcaste. Cámbiale el nombre de la función."
            )
            yield Problem("name_taken", message % {"name": function_name}, remedy, function_name)
        if missing := [name for name in tool.settings.get("saveToContact", {}) if name not in known]:
            message = _("%(name)s guarda en %(fields)s, pero los contactos ya no tienen esa propiedad.")
            message %= {"name": function_name, "fields": ", ".join(missing)}
            yield Problem("unknown_property", message, remedy, function_name)


def _deciding_names(tool: Tool) -> set[str]:
    """The contact's values that the tool sends, asks the model to send, or compares a response with."""
    settings = tool.settings
    described = [tool.description, *(settings.get(name) for name in ("boundParameters", "parameters", "jsonSchema"))]
    names = {*PLACEHOLDER.findall(json.dumps(described)), *names_in(templates_of(settings), "contact")}
    names.update(names_in(settings.get("ownerCheck", {}).get("equals"), "contact"))
    return names.difference(_NAMES) if tool.writes else names
