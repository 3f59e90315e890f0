"""Open and past alerts, and where they are sent."""

from datetime import timedelta
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from studio.operations.alerts.destinations import (
    destination_create,
    destination_delete,
    destination_rotate_secret,
    destination_send_trial,
)
from studio.operations.mail import has_mail_server
from studio.web.shared.access import (
    WorkspaceRequest,
    admin_view,
    member_view,
    redirect_back,
    redirect_to,
    workspace_url,
)
from studio.web.shared.forms import Form, add_service_errors, page_of, submitted
from studio.web.shared.repeats import render_once
from tools.actions.signing import overlap_end
from workspaces.alerts.models import Alert, AlertDestination, AlertNotice, open_alerts

_SOON = timedelta(minutes=2)


class DestinationForm(Form):
    address = forms.CharField(
        label=_("Correo o URL"),
        widget=forms.TextInput(
            {"placeholder": "tu@example.com", "autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}
        ),
        help_text=_("Una URL empieza con https:// y recibe cada aviso como un webhook firmado."),
    )

    def service_values(self) -> dict[str, str]:
        address = self.cleaned_data["address"]
        return {"url" if "/" in address else "email": address}


@sensitive_post_parameters()
@member_view
def alert_list(request: WorkspaceRequest) -> HttpResponse:
    form = DestinationForm(submitted(request))
    if form.is_valid():
        try:
            destination, secret = destination_create(
                workspace=request.workspace, values=form.service_values(), actor=request.actor
            )
        except ValidationError as error:
            add_service_errors(form, error, dict.fromkeys(("email", "url", NON_FIELD_ERRORS), "address"))
        else:
            if secret:
                return render_once(request, "alerts/secret.html", {"destination": destination, "secret": secret})
            messages.success(request, _("Agregaste %(name)s como destino de las alertas.") % {"name": destination})
            return redirect_to(request, "alert-list")
    destinations = AlertDestination.objects.order_by("created_at")
    context = {
        "form": form,
        "destinations": destinations,
        "is_live": any(_changes_soon(each.last_notice) for each in destinations),
        "alerts": open_alerts(),
        "page": page_of(request, Alert.objects.exclude(ended_at=None).order_by("-ended_at", "-pk"), 10),
        "has_mail_server": has_mail_server(),
    }
    return render(request, "alerts/list.html", context)


@admin_view
@require_POST
def destination_trial(request: WorkspaceRequest, destination_id: UUID) -> HttpResponse:
    destination = AlertDestination.objects.get(pk=destination_id)
    try:
        destination_send_trial(destination=destination, actor=request.actor)
    except ValidationError as error:
        messages.error(request, error.messages[0])
    else:
        messages.info(request, _("Pediste una prueba para %(name)s. Abajo ves cómo salió.") % {"name": destination})
    return redirect_back(request, workspace_url(request, "alert-list"))


@admin_view
def destination_secret(request: WorkspaceRequest, destination_id: UUID) -> HttpResponse:
    destination = AlertDestination.objects.exclude(url="").get(pk=destination_id)
    if request.method != "POST":
        return render(request, "alerts/rotate.html", {"destination": destination})
    secret = destination_rotate_secret(destination=destination, actor=request.actor)
    destination.refresh_from_db()
    context = {"destination": destination, "secret": secret, "overlap_end": overlap_end(destination)}
    return render_once(request, "alerts/secret.html", context)


@admin_view
def destination_remove(request: WorkspaceRequest, destination_id: UUID) -> HttpResponse:
    destination = AlertDestination.objects.get(pk=destination_id)
    if request.method == "POST":
        destination_delete(destination=destination, actor=request.actor)
        messages.success(request, _("Quitaste %(name)s de los destinos.") % {"name": destination})
        return redirect_to(request, "alert-list")
    consequences = []
    if waiting := destination.notices.filter(due_at__isnull=False).count():
        loss = ngettext(
            "%(count)s aviso pendiente ya no saldrá.", "%(count)s avisos pendientes ya no saldrán.", waiting
        )
        consequences.append(loss % {"count": waiting})
    if not AlertDestination.objects.exclude(pk=destination.pk).exists():
        consequences.append(str(_("Es el único destino: las alertas solo se verán al entrar en Studio.")))
    context = {
        "title": _("¿Quitar %(name)s de los destinos?") % {"name": destination},
        "message": _("Dejará de recibir las alertas de este espacio de trabajo."),
        "consequences": consequences,
        "confirm_label": _("Quitar destino"),
        "cancel_url": workspace_url(request, "alert-list"),
    }
    return render(request, "confirm.html", context)


def _changes_soon(notice: AlertNotice | None) -> bool:
    return bool(notice and notice.due_at and notice.due_at < timezone.now() + _SOON)


urlpatterns = [
    path("ajustes/alertas/", alert_list, name="alert-list"),
    path("ajustes/alertas/destinos/<uuid:destination_id>/probar/", destination_trial, name="destination-trial"),
    path("ajustes/alertas/destinos/<uuid:destination_id>/secreto/", destination_secret, name="destination-secret"),
    path("ajustes/alertas/destinos/<uuid:destination_id>/quitar/", destination_remove, name="destination-delete"),
]
