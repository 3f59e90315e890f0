"""The workspace's provider keys, and Probar conexión."""

import time
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from agents.model_access import (
    choose_model,
    effective_model,
    model_label,
    own_keys,
    provider_key_remove,
    provider_key_set,
)
from agents.models import KEYED_PROVIDERS
from agents.providers import PROVIDER_LABELS, SUGGESTED_MODELS, ModelChoice, ProviderError, check_tool_calling
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to
from tools.rules.basics import clean_text
from tools.rules.headers import clean_header_value
from workspaces.background.database import release_connection
from workspaces.encryption import MASK

CHECK_SECONDS = 45


@member_view
@never_cache
def model_settings(request: WorkspaceRequest) -> HttpResponse:
    errors: list[str] = []
    if request.method == "POST":
        provider = _provider(request)
        try:
            if "remove" in request.POST:
                provider_key_remove(workspace=request.workspace, provider=provider, actor=request.actor)
                message = _("Quitaste la clave de %(provider)s.")
            else:
                key = request.POST.get("key", "")
                provider_key_set(workspace=request.workspace, provider=provider, key=key, actor=request.actor)
                message = _("Guardaste la clave de %(provider)s. Pulsa Probar conexión para comprobarla.")
        except ValidationError as error:
            errors = error.messages
        else:
            messages.success(request, message % {"provider": PROVIDER_LABELS[provider]})
            return redirect_to(request, "model-settings")
    keys = own_keys()
    cards = [_card(provider, provider in keys) for provider in KEYED_PROVIDERS]
    for card in cards:
        if errors and card["provider"] == request.POST["provider"]:
            card.update(errors=errors, key=request.POST.get("key", ""), model=request.POST.get("model", ""))
    return render(request, "models/settings.html", {"cards": cards, "default": model_label(*effective_model("", keys))})


@admin_view
@require_POST
def check_connection(request: WorkspaceRequest) -> HttpResponse:
    """With the key in the box if one was typed, and otherwise with the one that agents would use."""
    provider, typed_key = _provider(request), request.POST.get("key", "").strip()
    try:
        model = clean_text(request.POST.get("model", ""), 200)
        if typed_key in ("", MASK):
            choice = choose_model(f"{provider}:{model}")
        else:
            choice = ModelChoice(provider, model, clean_header_value(typed_key), settings.PROVIDER_URLS[provider])
        release_connection()
        check_tool_calling(choice, deadline=time.monotonic() + CHECK_SECONDS)
    except (ProviderError, ValidationError) as error:
        return render(request, "models/check.html", {"error": error.message})
    return render(request, "models/check.html", {"model": choice.model, "unsaved": typed_key not in ("", MASK)})


def _provider(request: WorkspaceRequest) -> str:
    if (provider := request.POST.get("provider", "")) not in KEYED_PROVIDERS:
        raise Http404
    return provider


def _card(provider: str, has_own_key: bool) -> dict[str, Any]:
    default_provider, default_model = effective_model("", {})
    return {
        "provider": provider,
        "label": PROVIDER_LABELS[provider],
        "has_own_key": has_own_key,
        "has_operator_key": bool(settings.OPERATOR_PROVIDER_KEYS[provider]),
        "lacks_server": provider == "compatible" and not settings.PROVIDER_URLS[provider],
        "key": MASK if has_own_key else "",
        "model": default_model if provider == default_provider else next(iter(SUGGESTED_MODELS[provider]), ""),
    }


urlpatterns = [
    path("ajustes/modelos/", model_settings, name="model-settings"),
    path("ajustes/modelos/probar/", check_connection, name="model-check"),
]
