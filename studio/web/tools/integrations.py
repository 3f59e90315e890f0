"""The Integraciones page: connecting a service, seeing its state, testing it and disconnecting it."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.consequences import naming
from studio.web.shared.editing import EditForm
from studio.web.shared.forms import add_service_errors, make_read_only, submitted
from studio.web.tools.connect import TOKEN_FORMS, AuthorizeForm, announce_connected, begin_oauth, connect_with_token
from tools.integrations.gohighlevel.account import known_calendars
from tools.integrations.models import Connection, Provider, upcoming_bookings
from tools.integrations.providers import INTEGRATIONS
from tools.integrations.services import connection_delete, connection_test, connection_update
from tools.integrations.status import ALLOW_BOOKING_LABEL, State, Status, connection_status

_BADGES = {State.NOT_CONNECTED: "neutral", State.PENDING: "warning", State.CONNECTED: "ok"}
_LOOKS = {
    Provider.GOHIGHLEVEL: ("calendar", _("Consulta horarios libres y agenda, reprograma o cancela citas.")),
    Provider.TIENDANUBE: ("store", _("Busca productos en tu tienda y responde con precios y stock al día.")),
}


class BookingForm(EditForm):
    calendar_ids = forms.MultipleChoiceField(
        label=_("Calendarios"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Los agentes solo ven y cambian citas de los que marques."),
    )
    allow_chat_booking = forms.BooleanField(
        label=ALLOW_BOOKING_LABEL,
        required=False,
        help_text=_("Vale para todos los agentes de este espacio. Las citas del chat de prueba también son reales."),
    )
    confirm_writes = forms.BooleanField(
        label=_("Pedir confirmación al cliente"),
        required=False,
        help_text=_("Antes de agendar, reprogramar o cancelar, el cliente lee la fecha y responde sí o no."),
    )

    def __init__(self, connection: Connection, data: Any = None) -> None:
        initial = {name: getattr(connection, name) for name in self.base_fields}
        super().__init__(data, initial=initial, row=connection)
        self.calendars = known_calendars(connection)
        self.fields["calendar_ids"].choices = list(self.calendars.items())  # type: ignore[attr-defined]


@member_view
def integration_list(request: WorkspaceRequest) -> HttpResponse:
    return _page(request)


@admin_view
@never_cache
def integration_connect(request: WorkspaceRequest, provider: str) -> HttpResponse:
    status = _status(request, provider)
    form = _token_form(submitted(request), status)
    if connection := connect_with_token(form, provider, request.workspace, request.actor):
        announce_connected(request, connection)
        return redirect_to(request, "integration-list")
    return _connect_page(request, status, form, AuthorizeForm(None, provider))


@admin_view
@require_POST
def integration_authorize(request: WorkspaceRequest, provider: str) -> HttpResponse:
    if provider not in INTEGRATIONS or not INTEGRATIONS[provider].has_oauth:
        raise Http404
    form = AuthorizeForm(request.POST, provider)
    if form.is_valid():
        return begin_oauth(request, form, provider, request.workspace)
    status = _status(request, provider)
    return _connect_page(request, status, _token_form(None, status), form)


@admin_view
def integration_booking(request: WorkspaceRequest) -> HttpResponse:
    if submitted(request) is None:
        return redirect_to(request, "integration-list")
    connection = Connection.objects.get(provider=Provider.GOHIGHLEVEL)
    form = BookingForm(connection, request.POST)
    if form.is_valid():
        try:
            with form.saving():
                connection = connection_update(connection=connection, changes=form.cleaned_data, actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            _announce_saved(request, connection)
            return redirect_to(request, "integration-list")
    return _page(request, form)


@admin_view
@require_POST
def integration_test(request: WorkspaceRequest, provider: str) -> HttpResponse:
    try:
        connection = connection_test(connection=Connection.objects.get(provider=provider), actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        names = {"service": connection.get_provider_display()}
        if connection.awaits_a_write:
            message = _("%(service)s aceptó el token, pero esta prueba no comprueba el permiso que le faltaba.")
            messages.warning(request, message % names)
        else:
            messages.success(request, _("%(service)s aceptó el token, y actualizamos los datos de la cuenta.") % names)
    return redirect_to(request, "integration-list")


@admin_view
def integration_disconnect(request: WorkspaceRequest, provider: str) -> HttpResponse:
    connection = Connection.objects.get(provider=provider)
    names = {"service": connection.get_provider_display()}
    if request.method == "POST":
        connection_delete(connection=connection, actor=request.actor)
        messages.success(request, _("Desconectaste %(service)s.") % names)
        return redirect_to(request, "integration-list")
    context = {
        "title": _("¿Desconectar %(service)s?") % names,
        "message": _("Borramos el token guardado. En %(service)s no cambia nada: allí puedes revocarlo.") % names,
        "consequences": [
            _("Todos los agentes de este espacio pierden sus herramientas de %(service)s.") % names,
            *_what_breaks(connection),
        ],
        "confirm_label": _("Desconectar"),
        "cancel_url": workspace_url(request, "integration-list"),
    }
    return render(request, "confirm.html", context)


def _what_breaks(connection: Connection) -> list[str]:
    functions = INTEGRATIONS[connection.provider].function_names
    agents = [agent for agent in Agent.objects.order_by("name") if any(name in agent.prompt for name in functions)]
    broken = naming(_("El prompt de estos agentes las nombra: %(names)s."), agents)
    if count := upcoming_bookings().filter(customer__connection=connection).count():
        booked = ngettext(
            "Por el chat se agendó %(count)s cita que aún no llega. En el calendario no cambia, pero nadie podrá "
            "cancelarla ni reprogramarla por chat hasta que vuelvas a conectar esta cuenta.",
            "Por el chat se agendaron %(count)s citas que aún no llegan. En el calendario no cambian, pero nadie podrá "
            "cancelarlas ni reprogramarlas por chat hasta que vuelvas a conectar esta cuenta.",
            count,
        )
        broken.append(booked % {"count": count})
    return broken


def _status(request: WorkspaceRequest, provider: str) -> Status:
    if provider not in INTEGRATIONS:
        raise Http404
    return connection_status(workspace=request.workspace, provider=provider)


def _token_form(data: QueryDict | None, status: Status) -> forms.Form:
    initial = {INTEGRATIONS[status.provider].id_field: status.connection.account_id} if status.connection else {}
    return TOKEN_FORMS[status.provider](data, initial=initial)


def _connect_page(
    request: WorkspaceRequest, status: Status, form: forms.Form, authorize_form: AuthorizeForm
) -> HttpResponse:
    has_oauth = INTEGRATIONS[status.provider].has_oauth
    context = {"form": form, "authorize_form": authorize_form, "status": status, "has_oauth": has_oauth}
    return render(request, "integrations/connect.html", context)


def _announce_saved(request: WorkspaceRequest, connection: Connection) -> None:
    if not connection.allow_chat_booking:
        messages.success(request, _("Guardado. Los agentes no agendan en el chat."))
        return
    # The token may have been revoked since its last use. A check that fails records why.
    with suppress(ValidationError):
        connection_test(connection=connection, actor=request.actor)
    status = _status(request, connection.provider)
    if status.state == State.CONNECTED:
        messages.success(request, _("Los agentes ya pueden agendar."))
    else:
        messages.warning(request, f"{_('Guardado, pero los agentes aún no pueden agendar.')} {status.message}")


def _page(request: WorkspaceRequest, booking_form: BookingForm | None = None) -> HttpResponse:
    cards = []
    for provider, (icon, purpose) in _LOOKS.items():
        status, form = _status(request, provider), None
        if status.connection and provider == Provider.GOHIGHLEVEL:
            form = booking_form or BookingForm(status.connection)
            if not request.can_edit:
                make_read_only(form)
        badge = _BADGES.get(status.state, "danger")
        cards.append({"status": status, "icon": icon, "purpose": purpose, "badge": badge, "form": form})
    return render(request, "integrations/list.html", {"cards": cards})


urlpatterns = [
    path("integraciones/", integration_list, name="integration-list"),
    path("integraciones/agenda/", integration_booking, name="integration-booking"),
    path("integraciones/<slug:provider>/conectar/", integration_connect, name="integration-connect"),
    path("integraciones/<slug:provider>/autorizar/", integration_authorize, name="integration-authorize"),
    path("integraciones/<slug:provider>/probar/", integration_test, name="integration-test"),
    path("integraciones/<slug:provider>/desconectar/", integration_disconnect, name="integration-disconnect"),
]
