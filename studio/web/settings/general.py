"""A workspace's front door and general settings."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _

from studio.places import country_choices, time_zone_choices
from studio.web.shared.access import WorkspaceRequest, member_view, redirect_to, team_view
from studio.web.shared.editing import EditForm
from studio.web.shared.forms import add_service_errors, make_read_only, submitted
from studio.web.shared.navigation import sections_for
from workspaces.members import workspaces_administered_by
from workspaces.models import User
from workspaces.services import workspace_update


def can_create_workspaces(user: User) -> bool:
    return user.is_superuser or workspaces_administered_by(user).exists()


class WorkspaceForm(EditForm):
    name = forms.CharField(label=_("Nombre"), help_text=_("Por lo general, el nombre de tu negocio."))
    time_zone = forms.ChoiceField(
        label=_("Zona horaria"),
        initial="UTC",
        help_text=_("Las fechas y horas del espacio de trabajo se muestran en esta zona."),
    )
    country = forms.ChoiceField(
        label=_("País de los teléfonos"),
        choices=country_choices,
        required=False,
        help_text=_("Completa los números que se escriben sin código de país."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        zones = time_zone_choices(self.initial.get("time_zone", "UTC"))
        cast(forms.ChoiceField, self.fields["time_zone"]).choices = zones


@team_view
def workspace_home(request: WorkspaceRequest) -> HttpResponse:
    return redirect_to(request, sections_for(request.role)[0].url_name)


@member_view
def workspace_settings(request: WorkspaceRequest) -> HttpResponse:
    initial = {name: getattr(request.workspace, name) for name in WorkspaceForm.base_fields}
    form = WorkspaceForm(submitted(request), initial=initial, row=request.workspace)
    if not request.can_edit:
        make_read_only(form)
    if form.is_valid():
        try:
            with form.saving():
                workspace_update(workspace=request.workspace, changes=form.cleaned_data, actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Guardaste los ajustes."))
            return redirect_to(request, "workspace-settings")
    return render(request, "workspaces/settings.html", {"form": form})


urlpatterns = [
    path("", workspace_home, name="workspace-home"),
    path("ajustes/", workspace_settings, name="workspace-settings"),
]
