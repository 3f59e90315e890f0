"""How long a workspace keeps its conversations and calls."""

import re
from datetime import timedelta

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from studio.web.shared.access import WorkspaceRequest, member_view, redirect_to, workspace_url
from studio.web.shared.editing import EditForm
from studio.web.shared.forms import add_service_errors, make_read_only, submitted
from workspaces.models import MAX_RETENTION_DAYS
from workspaces.services import workspace_update

# Not an IntegerField, which would read "1.000" as one day.
_DAYS = re.compile(r"(\d{1,9})\s*(d[ií]as?)?", re.IGNORECASE)


class RetentionForm(EditForm):
    retention_days = forms.CharField(
        label=_("Días de conservación"),
        required=False,
        widget=forms.TextInput({"inputmode": "numeric", "placeholder": _("Sin límite")}),
        help_text=_("Déjalo vacío para conservarlo todo."),
    )

    def clean_retention_days(self) -> int | None:
        if not (text := self.cleaned_data["retention_days"]):
            return None
        if not (match := _DAYS.fullmatch(text)) or not 1 <= int(match[1]) <= MAX_RETENTION_DAYS:
            message = _("Escribe un número de días entre 1 y %(limit)s, sin puntos ni comas.")
            raise ValidationError(message % {"limit": MAX_RETENTION_DAYS}, code="invalid")
        return int(match[1])


@member_view
def retention_settings(request: WorkspaceRequest) -> HttpResponse:
    current = request.workspace.retention_days
    form = RetentionForm(submitted(request), initial={"retention_days": current}, row=request.workspace)
    if not request.can_edit:
        make_read_only(form)
    if form.is_valid():
        days = form.cleaned_data["retention_days"]
        if days and (current is None or days < current) and "confirmed" not in request.POST:
            return _confirm_shortening(request, days, form.seen)
        try:
            with form.saving():
                workspace_update(workspace=request.workspace, changes=form.cleaned_data, actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Guardaste el periodo de conservación."))
            return redirect_to(request, "retention-settings")
    return render(request, "conversations/retention.html", {"form": form})


def _confirm_shortening(request: WorkspaceRequest, days: int, seen: str) -> HttpResponse:
    cutoff = timezone.localtime(timezone.now() - timedelta(days=days))
    context = {
        "hidden": {"retention_days": days, "seen": seen, "confirmed": 1},
        "title": ngettext("¿Conservar solo %(days)s día?", "¿Conservar solo %(days)s días?", days) % {"days": days},
        "message": _(
            "Desde ahora, los mensajes, las llamadas y los envíos de acciones se borrarán al cumplir ese plazo."
        ),
        "consequences": [
            _("En unos minutos se borrará lo anterior al %(date)s. No se puede deshacer.")
            % {"date": date_format(cutoff, "DATETIME_FORMAT")}
        ],
        "confirm_label": _("Guardar y borrar lo anterior"),
        "cancel_url": workspace_url(request, "retention-settings"),
    }
    return render(request, "confirm.html", context)


urlpatterns = [path("ajustes/conservacion/", retention_settings, name="retention-settings")]
