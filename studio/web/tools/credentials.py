"""The credentials that a workspace's tools share."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.forms import add_service_errors, page_of, submitted
from studio.web.tools.credential_form import CredentialForm
from tools.credentials.services import credential_create, credential_delete, credential_update
from tools.models import Credential, CredentialKind, Tool
from tools.rules.urls import origin_of
from tools.templating.placeholders import uses_secret


@member_view
def credential_list(request: WorkspaceRequest) -> HttpResponse:
    tools = Prefetch("tools", Tool.objects.only("name", "credential").order_by("name"))
    page = page_of(request, Credential.objects.order_by("name").prefetch_related(tools))
    return render(request, "credentials/list.html", {"page": page})


@never_cache
@sensitive_post_parameters()
@admin_view
def credential_form(request: WorkspaceRequest, credential_id: UUID | None = None) -> HttpResponse:
    credential = Credential.objects.get(pk=credential_id) if credential_id else None
    form = CredentialForm(submitted(request), credential)
    if form.is_valid():
        values = form.service_values()
        try:
            if credential:
                with form.saving():
                    saved = credential_update(credential=credential, changes=values, actor=request.actor)
            else:
                saved = credential_create(workspace=request.workspace, values=values, actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error, form.kind_fields)
        else:
            messages.success(request, _("Guardaste la credencial «%(name)s».") % {"name": saved})
            _warn_of_stranded_tools(request, saved)
            return redirect_to(request, "credential-list")
    context = {"form": form, "credential": credential, "tools": credential.tools.order_by("name") if credential else []}
    return render(request, "credentials/form.html", context)


@admin_view
def credential_remove(request: WorkspaceRequest, credential_id: UUID) -> HttpResponse:
    credential = Credential.objects.get(pk=credential_id)
    if request.method == "POST":
        try:
            credential_delete(credential=credential, actor=request.actor)
        except ValidationError:
            return redirect_to(request, "credential-delete", credential.pk)
        messages.success(request, _("Eliminaste la credencial «%(name)s».") % {"name": credential})
        return redirect_to(request, "credential-list")
    if tools := credential.tools.order_by("name"):
        return render(request, "credentials/in_use.html", {"credential": credential, "tools": tools})
    context = {
        "title": _("¿Eliminar la credencial «%(name)s»?") % {"name": credential},
        "message": _("Ninguna herramienta la usa. Su secreto se borra y no se puede recuperar."),
        "confirm_label": _("Eliminar credencial"),
        "cancel_url": workspace_url(request, "credential-list"),
    }
    return render(request, "confirm.html", context)


def _warn_of_stranded_tools(request: WorkspaceRequest, credential: Credential) -> None:
    tools = credential.tools.order_by("name")
    if names := [tool.name for tool in tools if origin_of(tool.settings["endpointUrl"]) not in credential.hosts]:
        message = _("Estas herramientas fallarán, porque su dominio ya no está permitido: %(names)s.")
        messages.warning(request, message % {"names": ", ".join(names)})
    is_placeholder = credential.kind == CredentialKind.PLACEHOLDER
    if names := [tool.name for tool in tools if uses_secret(tool.settings) != is_placeholder]:
        message = _("Estas herramientas fallarán, porque solo el tipo «%(kind)s» va en {{secret}}: %(names)s.")
        messages.warning(request, message % {"kind": CredentialKind.PLACEHOLDER.label, "names": ", ".join(names)})


urlpatterns = [
    path("herramientas/credenciales/", credential_list, name="credential-list"),
    path("herramientas/credenciales/nueva/", credential_form, name="credential-create"),
    path("herramientas/credenciales/<uuid:credential_id>/", credential_form, name="credential-edit"),
    path("herramientas/credenciales/<uuid:credential_id>/eliminar/", credential_remove, name="credential-delete"),
]
