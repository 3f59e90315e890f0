"""The answer to a request for something that was deleted elsewhere."""

import re

from django.core.exceptions import ObjectDoesNotExist
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext_lazy as _

from studio.web.shared.addresses import nearest_list
from studio.web.shared.tickets import ticket_holder
from studio.web.shared.unsaved import keep, show_again

_HEADINGS = {
    "agent": _("Este agente ya no está en este espacio de trabajo"),
    "alertdestination": _("Este destino ya no existe"),
    "channel": _("Este canal ya no existe"),
    "connection": _("Este servicio ya no está conectado"),
    "contact": _("Este contacto ya no existe"),
    "contactimport": _("Esta importación ya no existe"),
    "conversation": _("Esta conversación ya no existe"),
    "credential": _("Esta credencial ya no existe"),
    "delivery": _("Este envío ya no existe"),
    "membership": _("Esta persona ya no es parte del equipo"),
    "price": _("Este precio ya no existe"),
    "propertyaction": _("Esta acción ya no existe"),
    "propertydefinition": _("Esta propiedad ya no existe"),
    "savedtest": _("Esta prueba ya no existe"),
    "savedtestrun": _("Esta ejecución de pruebas ya no existe"),
    "tool": _("Esta herramienta ya no existe"),
    "toolcall": _("Esta llamada ya no está en el registro"),
    "turn": _("Este mensaje ya no existe"),
}


def answer_gone(request: HttpRequest, error: ObjectDoesNotExist) -> HttpResponse:
    """Another workspace's row gets the same answer, since it is simply not found."""
    # Django names each model's exception `Model.DoesNotExist`.
    heading = _HEADINGS.get(type(error).__qualname__.partition(".")[0].lower(), _("Lo que buscas ya no existe"))
    if "HX-Request" in request.headers:
        # studio.js shows it, and the page stays as it is.
        notice = _("%(heading)s. Si escribiste algo, cópialo antes de salir de la página.") % {"heading": heading}
        return HttpResponse(notice, status=404, content_type="text/plain; charset=utf-8")
    if ticket_holder(request) and (address := _page_to_create_it(request)):
        # As if the form had opened empty, so that every value counts as typed.
        typed = {name: [""] if name.startswith("initial-") else values for name, values in request.POST.lists()}
        keep(request, address, typed)
        unsaved = _("%(heading)s, así que no se guardó nada. Lo que escribiste sigue abajo, por si quieres usarlo.")
        return show_again(request, address, unsaved % {"heading": heading})
    text = request.POST.get("text") or request.POST.get("name")
    context = {"heading": heading, "text": text, "back_url": nearest_list(request)}
    return render(request, "errors/gone.html", context, status=404)


def _page_to_create_it(request: HttpRequest) -> str | None:
    """`tool-create`, for `tool-edit` or `tool-create-for-agent`."""
    match = request.resolver_match
    if match is None or not (edited := re.fullmatch(r"(.+)-(edit|create-.+)", match.url_name or "")):
        return None
    try:
        return reverse(f"{edited[1]}-create", args=[match.kwargs["workspace_id"]])
    except NoReverseMatch:
        return None
