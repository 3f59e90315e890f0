"""Advice that an admin may well decline. It is kept apart from the problems, so it raises no warning anywhere."""

from django.utils.translation import gettext as _

from agents.diagnostics.problems import Action, Place, Problem, Remedy
from agents.functions import load_functions
from agents.models import Agent
from tools.integrations.function import NativeFunction


def suggest(agent: Agent) -> list[Problem]:
    unasked = [function for function in load_functions(agent).values() if function.writes and not function.asks_first]
    suggestions = []
    for function in unasked:
        if function.tool_id:
            message = _("%(name)s puede cambiar datos, y se envía sin preguntarle al cliente.")
            remedy = Remedy(_("Pedir confirmación"), Action.CONFIRM, row_id=function.tool_id)
            name = function.function_name
            suggestions.append(Problem("unconfirmed_write", message % {"name": name}, remedy, name))
    if any(isinstance(function, NativeFunction) for function in unasked):
        message = _("Las citas de GoHighLevel se agendan, cambian y cancelan sin preguntarle al cliente.")
        remedy = Remedy(_("Ir a Integraciones"), place=Place.INTEGRATIONS)
        suggestions.append(Problem("unconfirmed_write", message, remedy))
    return suggestions
