"""The buttons of an MCP tool's server card: looking for changes, and deciding on one."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from studio.access.waiting import TooManyWaiting, place_to_wait
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.tools.pages import tool_form_url
from tools.mcp.checking import tool_check_server
from tools.mcp.review import Status, review_of, tool_review_change
from tools.models import Tool


@admin_view
@require_POST
def server_check(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    tool, back_url = Tool.objects.get(pk=tool_id), tool_form_url(request, tool_id)
    try:
        with place_to_wait(request.workspace.pk):
            review = review_of(tool_check_server(tool=tool))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    except TooManyWaiting:
        messages.error(request, _("Hay demasiadas llamadas en espera. Prueba en un momento."))
    else:
        # The card tells of any other finding.
        if review.status is Status.SAME:
            messages.success(request, _("El servidor no tiene cambios para esta herramienta."))
    return redirect(back_url)


@admin_view
@require_POST
def server_review(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    tool, back_url = Tool.objects.get(pk=tool_id), tool_form_url(request, tool_id)
    accept = request.POST.get("decision") == "accept"
    try:
        tool_review_change(tool=tool, stamp=request.POST.get("stamp", ""), accept=accept, actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join([_("No se guardó nada."), *error.messages]))
    else:
        kept = _("La herramienta sigue como estaba. Te avisaremos si el servidor vuelve a cambiarla.")
        messages.success(request, _("Aprobaste el cambio. El modelo ya ve la versión nueva.") if accept else kept)
    return redirect(back_url)


urlpatterns = [
    path("herramientas/<uuid:tool_id>/servidor/consultar/", server_check, name="tool-server-check"),
    path("herramientas/<uuid:tool_id>/servidor/revisar/", server_review, name="tool-server-review"),
]
