"""The workspace's provider keys, its own server, and Probar conexión."""

import time
from collections import defaultdict
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.model_access import (
    OwnKeys,
    choose_model,
    effective_model,
    is_available,
    model_label,
    own_keys,
    own_server_draft,
    own_server_set,
    provider_key_draft,
    provider_key_remove,
    provider_key_set,
)
from agents.models import KEYED_PROVIDERS, MAX_MODEL_CHARS, OWN_SERVER, Agent, ProviderKey
from agents.providers import (
    PROVIDER_LABELS,
    SERVER_PRESETS,
    SUGGESTED_MODELS,
    ModelChoice,
    ProviderError,
    check_tool_calling,
)
from agents.usage.budgets import refuse_past_limit
from agents.usage.services import CheckRecorder
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.editing import EditForm
from studio.web.shared.forms import add_service_errors, submitted
from studio.web.shared.rows import CODE_INPUT
from tools.rules.basics import clean_text
from workspaces.background.database import release_connection
from workspaces.encryption import MASK

CHECK_SECONDS = 45
# A turn's wording of these errors sends its reader to this page, or to the agent's.
_ON_THE_CARD = {
    "missing_model": _("Escribe un modelo en «Modelo para la prueba», aquí arriba."),
    "bad_workspace_id": _(
        "Esta clave necesita un ID de workspace válido. Escríbelo aquí arriba, o usa una creada para un solo workspace."
    ),
}


def _text_field(label: Any, help_text: Any = "", **attributes: Any) -> forms.CharField:
    widget = forms.TextInput(CODE_INPUT | attributes)
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class ProviderForm(EditForm):
    """One card of the page. It keeps the fields that its provider has."""

    unseen_columns = {"key": _("Clave de API")}

    url = _text_field(_("Dirección"), _("Debe ser HTTPS y pública."), placeholder="https://ia.example.com/v1")
    key = _text_field(_("Clave de API"), **{"data-secret": True})
    model = _text_field(_("Modelo para la prueba"))
    anthropic_workspace_id = _text_field(
        _("ID de workspace (opcional)"),
        _("Solo si tu clave sirve para varios."),
        placeholder="wrkspc_…",
    )

    def __init__(self, provider: str, stored: ProviderKey | None, data: QueryDict | None = None) -> None:
        default_provider, default_model = effective_model("", {})
        initial = {"model": default_model if provider == default_provider else "".join(SUGGESTED_MODELS[provider][:1])}
        if stored:
            initial = {
                "url": stored.url,
                "key": MASK if stored.key else "",
                "model": stored.model or initial["model"],
                "anthropic_workspace_id": stored.anthropic_workspace_id,
            }
        super().__init__(data, initial=initial, auto_id=f"{provider}-%s", row=stored or ProviderKey())
        self.provider, self.stored, self.title = provider, stored, PROVIDER_LABELS[provider]
        self.has_operator_key = bool(settings.OPERATOR_PROVIDER_KEYS.get(provider))
        if provider != "anthropic":
            del self.fields["anthropic_workspace_id"]
        if provider == OWN_SERVER:
            self.fields["key"].help_text = _("Déjala vacía si el servidor no pide una.")
            self.fields["model"].label = _("Modelo")
            self.fields["model"].help_text = _("Debe admitir herramientas.")
        else:
            del self.fields["url"]
            self.fields["model"].widget.attrs["data-only-tried"] = True

    def values(self) -> dict[str, Any]:
        """The arguments of this provider's service. Raises ValidationError."""
        if not self.is_valid():
            raise ValidationError(self.errors.as_data())
        if self.provider == OWN_SERVER:
            return self.cleaned_data
        return {"provider": self.provider} | {name: self.cleaned_data[name] for name in self.fields if name != "model"}


@member_view
@never_cache
def model_settings(request: WorkspaceRequest) -> HttpResponse:
    keys = own_keys()
    cards = {provider: ProviderForm(provider, keys.get(provider)) for provider in ("openai", "anthropic", OWN_SERVER)}
    if settings.PROVIDER_URLS["compatible"] or "compatible" in keys:
        cards["compatible"] = ProviderForm("compatible", keys.get("compatible"))
    if submitted(request) is not None:
        provider = _provider(request)
        form = cards[provider] = ProviderForm(provider, keys.get(provider), request.POST)
        if form.is_valid():
            try:
                with form.saving():
                    messages.success(request, _save(request, form) % {"provider": form.title})
            except ValidationError as error:
                add_service_errors(form, error)
            else:
                return redirect_to(request, "model-settings")
    context = {"cards": cards.values(), "presets": SERVER_PRESETS, "default": model_label(*effective_model("", keys))}
    return render(request, "models/settings.html", context)


def _save(request: WorkspaceRequest, form: ProviderForm) -> Any:
    if form.provider == OWN_SERVER:
        own_server_set(workspace=request.workspace, actor=request.actor, **form.values())
        return _("Guardaste el servidor propio. Pulsa Probar conexión para comprobarlo.")
    provider_key_set(workspace=request.workspace, actor=request.actor, **form.values())
    return _("Guardaste la clave de %(provider)s. Pulsa Probar conexión para comprobarla.")


@admin_view
def remove_key(request: WorkspaceRequest, model_provider: str) -> HttpResponse:
    if model_provider not in (*KEYED_PROVIDERS, OWN_SERVER):
        raise Http404
    is_server, keys, names = model_provider == OWN_SERVER, own_keys(), {"provider": PROVIDER_LABELS[model_provider]}
    if model_provider not in keys:
        messages.info(
            request, _("Ese servidor ya se había quitado.") if is_server else _("Esa clave ya se había quitado.")
        )
        return redirect_to(request, "model-settings")
    if request.method == "POST":
        provider_key_remove(workspace=request.workspace, provider=model_provider, actor=request.actor)
        done = _("Quitaste el servidor propio.") if is_server else _("Quitaste la clave de %(provider)s.")
        messages.success(request, done % names)
        return redirect_to(request, "model-settings")
    context = {
        "title": _("¿Quitar el servidor propio?") if is_server else _("¿Quitar la clave de %(provider)s?") % names,
        "message": _("No se puede deshacer: para volver atrás tendrás que escribir sus datos de nuevo."),
        "consequences": _left_without(model_provider, keys),
        "confirm_label": _("Quitar servidor") if is_server else _("Quitar clave"),
        "cancel_url": workspace_url(request, "model-settings"),
    }
    return render(request, "confirm.html", context)


def _left_without(provider: str, keys: OwnKeys) -> list[str]:
    """What becomes of each agent that uses the provider."""
    remaining = {name: key for name, key in keys.items() if name != provider}
    agents_by_fate = defaultdict(list)
    for agent in Agent.objects.only("name", "model", "fallback_model").order_by("name"):
        if effective_model(agent.model, keys)[0] == provider:
            after = effective_model(agent.model, remaining)
            if not is_available(after[0], remaining):
                fate = str(_("Dejarán de responder"))
            elif after[0] == provider:
                fate = str(_("Seguirán con lo que tenga configurado la instalación"))
            else:
                fate = _("Pasarán a usar %(model)s") % {"model": model_label(*after)}
        elif agent.fallback_model.partition(":")[0] == provider and not is_available(provider, remaining):
            fate = str(_("Se quedarán sin modelo de respaldo"))
        else:
            continue
        agents_by_fate[fate].append(agent.name)
    return [f"{fate}: {', '.join(names)}." for fate, names in agents_by_fate.items()]


@admin_view
@require_POST
def check_connection(request: WorkspaceRequest) -> HttpResponse:
    """With what is in the boxes. If they hold no key, with the one that agents would use."""
    provider = _provider(request)
    form = ProviderForm(provider, own_keys().get(provider), request.POST)
    # Nothing is saved, so a change made elsewhere does not matter.
    form.row = None
    try:
        choice = _typed_choice(form)
        # A key of its own may be checked whatever was spent, since adding one is the way past the cap.
        if not choice.own_key:
            refuse_past_limit(request.workspace, choice)
        release_connection()
        check_tool_calling(
            choice, deadline=time.monotonic() + CHECK_SECONDS, watcher=CheckRecorder(request.workspace.pk)
        )
    except ProviderError as error:
        return render(request, "models/check.html", {"error": _ON_THE_CARD.get(error.code, error.message)})
    except ValidationError as error:
        return render(request, "models/check.html", {"error": " ".join(error.messages)})
    unsaved = form.has_changed() if provider == OWN_SERVER else choice.own_key and set(form.changed_data) - {"model"}
    return render(request, "models/check.html", {"model": choice.model, "unsaved": unsaved})


def _typed_choice(form: ProviderForm) -> ModelChoice:
    values = form.values()
    if form.provider == OWN_SERVER:
        return choose_model(OWN_SERVER, {OWN_SERVER: own_server_draft(**values)})
    draft = provider_key_draft(**values | {"key": values["key"] or MASK})
    model = clean_text(form.cleaned_data["model"], MAX_MODEL_CHARS)
    if not (draft.key or form.has_operator_key or form.provider == "compatible"):
        raise ValidationError(_("Falta la clave de API. Escríbela aquí arriba."), code="required")
    return choose_model(f"{form.provider}:{model}", {form.provider: draft} if draft.key else {})


def _provider(request: WorkspaceRequest) -> str:
    if (provider := request.POST.get("provider", "")) not in (*KEYED_PROVIDERS, OWN_SERVER):
        raise Http404
    return provider


urlpatterns = [
    path("ajustes/modelos/", model_settings, name="model-settings"),
    path("ajustes/modelos/probar/", check_connection, name="model-check"),
    path("ajustes/modelos/<slug:model_provider>/quitar/", remove_key, name="model-remove"),
]
