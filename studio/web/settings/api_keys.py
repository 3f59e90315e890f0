"""A workspace's API keys."""

import json
import shlex
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.timesince import timesince
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from studio.public_urls import public_url
from studio.web.shared.access import WorkspaceRequest, admin_view, redirect_to, workspace_url
from studio.web.shared.forms import Form, SegmentedRadio, add_service_errors, page_of, submitted
from studio.web.shared.repeats import render_once
from workspaces.api_keys import api_key_create, api_key_revoke
from workspaces.models import ApiKey


class ApiKeyForm(Form):
    name = forms.CharField(label=_("Nombre"), help_text=_("Dónde se va a usar. Aparece en el historial de cambios."))
    access = forms.ChoiceField(
        label=_("Permisos"),
        choices=[("read", _("Solo lectura")), ("write", _("Lectura y escritura"))],
        initial="write",
        widget=SegmentedRadio,
        help_text=_("Editar o probar herramientas y enviar mensajes requiere escritura."),
    )


@admin_view
@never_cache
def api_key_list(request: WorkspaceRequest) -> HttpResponse:
    form = ApiKeyForm(submitted(request))
    if form.is_valid():
        name, can_write = form.cleaned_data["name"], form.cleaned_data["access"] == "write"
        try:
            key, token = api_key_create(
                workspace=request.workspace, name=name, can_write=can_write, actor=request.actor
            )
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            return render_once(request, "team/api_key_created.html", {"key": key, **_ways_to_use(request, token)})
    keys = ApiKey.objects.order_by(F("revoked_at").desc(nulls_first=True), "-created_at")
    return render(request, "team/api_keys.html", {"form": form, "page": page_of(request, keys)})


@admin_view
def api_key_cancel(request: WorkspaceRequest, key_id: UUID) -> HttpResponse:
    key = ApiKey.objects.get(pk=key_id)
    if request.method == "POST":
        api_key_revoke(key=key, actor=request.actor)
        messages.success(request, _("Revocaste la clave «%(name)s».") % {"name": key.name})
        return redirect_to(request, "api-key-list")
    in_use = _("Algo la usó por última vez hace %(time)s.")
    context = {
        "title": _("¿Revocar la clave «%(name)s»?") % {"name": key.name},
        "message": _("Lo que use esta clave dejará de funcionar de inmediato. No se puede deshacer."),
        "consequences": [in_use % {"time": timesince(key.last_used_at, depth=1)}] if key.last_used_at else [],
        "confirm_label": _("Revocar clave"),
        "cancel_url": workspace_url(request, "api-key-list"),
    }
    return render(request, "confirm.html", context)


def _ways_to_use(request: WorkspaceRequest, token: str) -> dict[str, str]:
    address = public_url(request, "/mcp")
    server = {"type": "http", "url": address, "headers": {"Authorization": f"Bearer {token}"}}
    # Claude Desktop starts only local commands. The key goes in `env`, since it may split an argument at a space.
    arguments = ["-y", "mcp-remote", address, "--header", "Authorization:${AUTH}"]
    arguments += ["--allow-http"] if address.startswith("http:") else []
    bridge = {"command": "npx", "args": arguments, "env": {"AUTH": f"Bearer {token}"}}
    return {
        "token": token,
        "mcp_configuration": json.dumps({"mcpServers": {"puente-studio": server}}, indent=2),
        "desktop_configuration": json.dumps({"mcpServers": {"puente-studio": bridge}}, indent=2),
        "curl": f'curl {shlex.quote(public_url(request, "/api/v1/agents/"))} \\\n  -H "Authorization: Bearer {token}"',
    }


urlpatterns = [
    path("ajustes/claves/", api_key_list, name="api-key-list"),
    path("ajustes/claves/<uuid:key_id>/revocar/", api_key_cancel, name="api-key-revoke"),
]
