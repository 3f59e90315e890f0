"""Making tools from a cURL command or an OpenAPI document."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.shared.forms import add_service_errors, submitted
from studio.web.shared.rows import CODE_INPUT
from studio.web.tools.editor import origin_agent, render_prefilled, tools_url
from studio.web.tools.import_review import ReviewForm, matching_credential
from tools.importers import Draft, ImportResult, import_text
from tools.importers.importing import too_large
from tools.importers.limits import MAX_DOCUMENT_BYTES, MEGABYTE
from tools.models import Credential

_CURL_EXAMPLE = "curl 'https://api.example.com/pedidos?numero=1042' \\\n  -H 'Authorization: Bearer …'"
_SOURCE_SALT = "openapi-import"


class CurlForm(forms.Form):
    text = forms.CharField(
        label=_("Comando cURL"),
        strip=False,
        widget=forms.Textarea({**CODE_INPUT, "rows": 10, "placeholder": _CURL_EXAMPLE, "autofocus": True}),
        help_text=_("Cópialo de la documentación de tu API, de Postman o del navegador. Solo se lee: no se ejecuta."),
    )


class OpenApiForm(forms.Form):
    file = forms.FileField(
        label=_("Archivo"),
        required=False,
        widget=forms.FileInput({"accept": ".json,.yaml,.yml,.txt"}),
        error_messages={"empty": _("El archivo está vacío.")},
        help_text=_("OpenAPI 3.0 o 3.1, en JSON o YAML, de hasta %(limit)s MB. Si eliges uno, reemplaza al texto.")
        % {"limit": MAX_DOCUMENT_BYTES // MEGABYTE},
    )
    text = forms.CharField(
        label=_("O pega el documento"),
        required=False,
        strip=False,
        widget=forms.Textarea({**CODE_INPUT, "rows": 12, "wrap": "off", "placeholder": "openapi: 3.1.0"}),
    )
    base_url = forms.CharField(
        label=_("URL base (opcional)"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "inputmode": "url", "placeholder": "https://api.example.com/v1"}),
        help_text=_("Escríbela si el documento no indica su servidor, o para usar otro."),
    )

    def clean_file(self) -> str | None:
        if (upload := self.cleaned_data["file"]) is None:
            return None
        if upload.size > MAX_DOCUMENT_BYTES:
            raise too_large()
        try:
            return upload.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ValidationError(_("El archivo no es texto UTF-8. Guárdalo con esa codificación.")) from None

    def clean(self) -> None:
        # A browser forgets the chosen file, so after an error its text is found in the box.
        if text := self.cleaned_data.get("file"):
            self.cleaned_data["text"] = text
            self.data = {"text": text, "base_url": self.data.get("base_url", "")}


@sensitive_post_parameters()
@never_cache
@admin_view
def import_curl(request: WorkspaceRequest) -> HttpResponse:
    agent, form = origin_agent(request), CurlForm(submitted(request))
    if form.is_valid():
        try:
            draft = _only_draft(import_text("curl", form.cleaned_data["text"]))
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            return _prefilled(request, draft, agent)
    return _render(request, "imports/curl.html", agent, form=form)


@sensitive_post_parameters()
@never_cache
@admin_view
def import_openapi(request: WorkspaceRequest) -> HttpResponse:
    agent, source = origin_agent(request), _carried_source(request)
    if source and "back" in request.POST:
        return _render(request, "imports/openapi.html", agent, form=OpenApiForm(initial=source))
    form = OpenApiForm(source or submitted(request), request.FILES or None)
    if form.is_valid():
        typed = {name: form.cleaned_data[name] for name in ("text", "base_url")}
        try:
            result = import_text("openapi", **typed)
            if result.server_problem and not result.drafts:
                raise ValidationError({"base_url": result.server_problem})
            review = ReviewForm(request.POST if source else None, result.drafts)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            if review.is_valid() and (count := review.create_tools(request, agent)):
                message = ngettext("Creaste %(count)s herramienta.", "Creaste %(count)s herramientas.", count)
                messages.success(request, message % {"count": count})
                return redirect(tools_url(request, agent))
            packed = request.POST["source"] if source else signing.dumps(typed, salt=_SOURCE_SALT, compress=True)
            return _render(request, "imports/review.html", agent, form=review, result=result, source=packed)
    return _render(request, "imports/openapi.html", agent, form=form)


def _only_draft(result: ImportResult) -> Draft:
    if (count := len(result.drafts) + len(result.skipped)) > 1:
        raise ValidationError({"text": _("Hay %(count)s comandos cURL. Deja solo uno.") % {"count": count}})
    if result.skipped:
        raise ValidationError({"text": result.skipped[0].reason})
    return result.drafts[0]


def _prefilled(request: WorkspaceRequest, draft: Draft, agent: Agent | None) -> HttpResponse:
    values, notes = draft.values, list(draft.notes)
    if draft.credential and (saved := matching_credential(draft.credential, Credential.objects.order_by("name"))):
        values = values | {"settings": values["settings"] | {"credentialId": str(saved.pk)}}
        notes.append(str(_("Ya tenías una credencial para esta API, y quedó elegida: «%(name)s».") % {"name": saved}))
    notes.append(str(_("Revisa el nombre y escribe la descripción: con ella el modelo decide cuándo usarla.")))
    return render_prefilled(request, values, agent, notes)


def _carried_source(request: WorkspaceRequest) -> dict[str, str] | None:
    """The review page carries the document compressed, since form encoding could triple its size."""
    try:
        return signing.loads(request.POST.get("source", ""), salt=_SOURCE_SALT)
    except signing.BadSignature:
        return None


def _render(request: WorkspaceRequest, template: str, agent: Agent | None, **context: Any) -> HttpResponse:
    return render(request, template, {"agent": agent, "back_url": tools_url(request, agent), **context})


urlpatterns = [
    path("herramientas/importar/curl/", import_curl, name="tool-import-curl"),
    path("herramientas/importar/openapi/", import_openapi, name="tool-import"),
]
