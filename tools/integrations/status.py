"""Where a workspace stands with a service, and what to do next."""

from dataclasses import dataclass

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from tools.integrations.checking import problem_message
from tools.integrations.gohighlevel.account import chosen_calendars
from tools.integrations.links import clean_provider
from tools.integrations.models import Connection, Problem, Provider
from tools.integrations.providers import INTEGRATIONS
from workspaces.models import Workspace
from workspaces.scoping import in_workspace

ALLOW_BOOKING_LABEL = gettext_lazy("Permitir que los agentes agenden directamente en el chat")


class State(models.TextChoices):
    NOT_CONNECTED = "not_connected", gettext_lazy("Sin conectar")
    PENDING = "pending", gettext_lazy("Falta un paso")
    CONNECTED = "connected", gettext_lazy("Conectada")
    NEEDS_RECONNECT = "needs_reconnect", gettext_lazy("Hay que reconectar")


@dataclass(frozen=True)
class Status:
    provider: Provider
    state: State
    # One of connect, reconnect, pay, choose_calendars and allow_chat_booking.
    pending_step: str | None
    message: str
    function_names: list[str]
    connection: Connection | None


def connection_status(*, workspace: Workspace, provider: str) -> Status:
    known = clean_provider(provider)
    with in_workspace(workspace.pk):
        connection = Connection.objects.filter(provider=known).first()
    if connection:
        return status_of(connection)
    message = _("Conecta %(service)s en Studio → Integraciones.") % {"service": known.label}
    return Status(known, State.NOT_CONNECTED, "connect", message, [], None)


def status_of(connection: Connection) -> Status:
    names = [function.function_name for function in INTEGRATIONS[connection.provider].functions(connection)]
    return Status(Provider(connection.provider), *_standing(connection), names, connection)


def _standing(connection: Connection) -> tuple[State, str | None, str]:
    if connection.problem == Problem.UNPAID:
        return State.PENDING, "pay", problem_message(connection.provider, connection.problem)
    if connection.problem:
        advice = _("Vuelve a conectar la cuenta.")
        if connection.awaits_a_write:
            advice = _("Conecta un token que los tenga. Si se los agregas a este, el aviso se irá con la próxima cita.")
        return (
            State.NEEDS_RECONNECT,
            "reconnect",
            f"{problem_message(connection.provider, connection.problem)} {advice}",
        )
    if connection.provider == Provider.GOHIGHLEVEL:
        label = {"label": ALLOW_BOOKING_LABEL}
        if not chosen_calendars(connection):
            message = _("En Studio → Integraciones, elige los calendarios y marca «%(label)s».")
            return State.PENDING, "choose_calendars", message % label
        if not connection.allow_chat_booking:
            return State.PENDING, "allow_chat_booking", _("En Studio → Integraciones, marca «%(label)s».") % label
    return State.CONNECTED, None, _("Todos los agentes de este espacio tienen sus herramientas.")
