"""Making tools from a cURL command, an OpenAPI document or a Postman collection."""

from typing import Any
from uuid import UUID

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
from django.views.decorators.http import require_POST

from agents.models import Agent
from studio.access.waiting import TooManyWaiting, place_to_wait
from studio.web.shared.access import WorkspaceRequest, admin_view, workspace_url
from studio.web.shared.forms import Form, add_service_errors, submitted
from studio.web.shared.rows import CODE_INPUT
from studio.web.tools.editor import origin_agent, render_prefilled, tools_url
from studio.web.tools.import_review import CredentialChoiceForm, ReviewForm, matching_credential
from tools.importers import Draft, ImportResult, import_text
from tools.importers.conversion import tool_convert_to_template
from tools.importers.drafts import UniqueNames
from tools.importers.fetching import document_fetch, import_fetched
from tools.importers.importing import too_large
from tools.importers.limits import MAX_DOCUMENT_BYTES, MEGABYTE
from tools.models import Credential, Tool

_CURL_EXAMPLE = "curl 'https://api.example.com/pedidos?numero=1042' \\\n  -H 'Authorization: Bearer …'"
_SOURCE_SALT = "openapi-import"


class CurlForm(Form):
    text = forms.CharField(
        label=_("Comando cURL"),
        strip=False,
        widget=forms.Textarea({**CODE_INPUT, "rows": 10, "placeholder": _CURL_EXAMPLE, "autofocus": True}),
        help_text=_("Cópialo de la documentación de tu API, de Postman o del navegador. Solo se lee: no se ejecuta."),
    )


class DocumentForm(Form):
    format: str
    file = forms.FileField(
        label=_("Archivo"),
        required=False,
        widget=forms.FileInput({"accept": ".json,.yaml,.yml,.txt"}),
        error_messages={"empty": _("El archivo está vacío.")},
        help_text=_("De hasta %(limit)s MB.") % {"limit": MAX_DOCUMENT_BYTES // MEGABYTE},
    )
    url = forms.CharField(
        label=_("O escribe la URL del documento"),
        required=False,
        widget=forms.TextInput(
            {**CODE_INPUT, "inputmode": "url", "placeholder": "https://api.example.com/openapi.json"}
        ),
        help_text=_("HTTPS y pública. Se descarga una sola vez."),
    )
    text = forms.CharField(
        label=_("O pega el documento"),
        required=False,
        strip=False,
        widget=forms.Textarea({**CODE_INPUT, "rows": 8, "wrap": "off"}),
    )
    base_url = forms.CharField(
        label=_("URL base (opcional)"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "inputmode": "url", "placeholder": "https://api.example.com/v1"}),
        help_text=_("La dirección de la API. Escríbela si el documento no la indica, o para usar otra."),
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
            self.cleaned_data |= {"text": text, "url": ""}
            self.data = {"text": text, "base_url": self.data.get("base_url", "")}
        elif self.cleaned_data.get("url") and self.cleaned_data.get("text", "").strip():
            self.add_error("url", _("Hay una URL y también un documento pegado. Deja solo uno de los dos."))


class OpenApiForm(DocumentForm):
    format = "openapi"
    title = _("Importar desde OpenAPI")
    lead = _("Trae la descripción de tu API (OpenAPI 3 o Swagger 2.0, en JSON o YAML) y elige las operaciones.")


class PostmanForm(DocumentForm):
    format = "postman"
    title = _("Importar desde Postman")
    lead = _("En Postman, exporta tu colección como Collection v2.1. Aquí eliges qué solicitudes serán herramientas.")
    url = None  # type: ignore[assignment]  # How Django removes an inherited field.


@sensitive_post_parameters()
@never_cache
@admin_view
def import_curl(request: WorkspaceRequest) -> HttpResponse:
    agent, form = origin_agent(request), CurlForm(submitted(request))
    if form.is_valid() and "back" not in request.POST:
        try:
            draft = _only_draft(import_text("curl", form.cleaned_data["text"], for_form=True))
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            if draft.credential:
                return _credential_step(request, form, draft, agent)
            return _prefilled(request, draft, agent)
    return _render(request, "imports/curl.html", agent, form=form)


@sensitive_post_parameters()
@never_cache
@admin_view
def import_document(request: WorkspaceRequest, form_class: type[DocumentForm]) -> HttpResponse:
    agent, source = origin_agent(request), _carried_source(request)
    if source and "back" in request.POST:
        return _render(request, "imports/document.html", agent, form=form_class(initial=_as_typed(source)))
    form = form_class(_as_typed(source) if source else submitted(request), request.FILES or None)
    if form.is_valid():
        try:
            typed = source or _source_of(request, form)
            result = _imported(form.format, typed)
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
    return _render(request, "imports/document.html", agent, form=form)


@admin_view
@require_POST
def convert_to_template(request: WorkspaceRequest, tool_id: UUID) -> HttpResponse:
    tool, agent = Tool.objects.get(pk=tool_id), origin_agent(request)
    try:
        tool_convert_to_template(tool=tool, actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        message = _("«%(name)s» ya usa una plantilla: guardarla no cambia lo que envía.")
        messages.success(request, message % {"name": tool.name})
    return redirect(workspace_url(request, "tool-edit", tool.pk) + (f"?agente={agent.pk}" if agent else ""))


def _source_of(request: WorkspaceRequest, form: DocumentForm) -> dict[str, str]:
    """A URL is fetched once, so that what is created is what was reviewed."""
    source = {name: form.cleaned_data.get(name, "") for name in ("text", "url", "base_url")}
    if source["url"]:
        try:
            with place_to_wait(request.workspace.pk):
                source["text"] = document_fetch(workspace=request.workspace, url=source["url"])
        except TooManyWaiting:
            raise ValidationError({"url": _("Hay demasiadas llamadas en espera. Prueba en un momento.")}) from None
    return source


def _as_typed(source: dict[str, str]) -> dict[str, str]:
    return source | {"text": ""} if source.get("url") else source


def _imported(format: str, source: dict[str, str]) -> ImportResult:
    if url := source.get("url"):
        result = import_fetched(format, source["text"], url=url, base_url=source["base_url"])
    else:
        result = import_text(format, source["text"], base_url=source["base_url"])
    if result.server_problem and not result.drafts:
        raise ValidationError({"base_url": result.server_problem})
    return result


def _only_draft(result: ImportResult) -> Draft:
    if (count := len(result.drafts) + len(result.skipped)) > 1:
        raise ValidationError({"text": _("Hay %(count)s comandos cURL. Deja solo uno.") % {"count": count}})
    if result.skipped:
        raise ValidationError({"text": result.skipped[0].reason})
    return result.drafts[0]


def _credential_step(request: WorkspaceRequest, form: CurlForm, draft: Draft, agent: Agent | None) -> HttpResponse:
    """Between the command and the tool's form, unless a saved credential already fits."""
    suggested, saved = draft.credential or {}, list(Credential.objects.order_by("name"))
    is_answer = "credential-choice" in request.POST
    if not is_answer and (match := matching_credential(suggested, saved)):
        note = _("Ya tenías una credencial para esta API, y quedó elegida: «%(name)s».") % {"name": match}
        return _prefilled(request, draft, agent, str(match.pk), note)
    name = UniqueNames(row.name for row in saved).claim(suggested["name"])
    choice = CredentialChoiceForm(request.POST if is_answer else None, "credential", draft, saved, name)
    if choice.is_valid():
        try:
            return _prefilled(request, draft, agent, choice.credential_id(request, [draft]))
        except ValidationError as error:
            add_service_errors(choice, error)
    return _render(request, "imports/curl_credential.html", agent, form=form, credential=choice)


def _prefilled(
    request: WorkspaceRequest, draft: Draft, agent: Agent | None, credential_id: str | None = None, *notes: str
) -> HttpResponse:
    settings = draft.values["settings"]
    headers = settings.get("headers", {}) | dict.fromkeys(draft.headers_to_fill, "")
    values = draft.values | {"settings": settings | {"headers": headers, "credentialId": credential_id}}
    advice = _("Revisa el nombre y escribe la descripción: con ella el modelo decide cuándo usarla.")
    return render_prefilled(request, values, agent, [*draft.notes, *notes, str(advice)])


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
    path("herramientas/importar/openapi/", import_document, {"form_class": OpenApiForm}, name="tool-import"),
    path("herramientas/importar/postman/", import_document, {"form_class": PostmanForm}, name="tool-import-postman"),
    path("herramientas/<uuid:tool_id>/convertir/", convert_to_template, name="tool-convert"),
]
