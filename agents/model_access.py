"""Which model an agent runs on, and with whose key."""

import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from agents.models import KEYED_PROVIDERS, MAX_MODEL_CHARS, OWN_SERVER, SIMULATOR, Agent, ProviderKey, split_model
from agents.providers import PROVIDER_LABELS, SUGGESTED_MODELS, ModelChoice, ProviderError
from agents.providers.speech import OPENAI_TRANSCRIBER, USUAL_TRANSCRIBER
from tools import http_client
from tools.rules.basics import clean_choice, clean_text
from tools.rules.headers import clean_header_value
from tools.rules.urls import clean_url, encode_url, origin_of
from workspaces.actors import Actor
from workspaces.encryption import MASK, Secret, UnreadableSecret
from workspaces.models import Workspace
from workspaces.scoping import writing_in
from workspaces.validation import Problems

OwnKeys = Mapping[str, ProviderKey]


def own_keys() -> dict[str, ProviderKey]:
    """The current workspace's keys and its own server, by provider."""
    return {row.provider: row for row in ProviderKey.objects.all()}


def is_available(provider: str, keys: OwnKeys) -> bool:
    if provider == "compatible":
        return bool(settings.PROVIDER_URLS[provider])
    return provider == SIMULATOR or provider in keys or bool(settings.OPERATOR_PROVIDER_KEYS.get(provider))


def effective_model(named: str, keys: OwnKeys) -> tuple[str, str]:
    """The model named, else the operator's default, else a provider that has a key, else the simulator.

    A named model never falls back: a customer must not get the simulator because a key was removed.
    """
    if named or settings.DEFAULT_MODEL:
        provider, model = split_model(named or settings.DEFAULT_MODEL)
    else:
        usable = [name for name in ("openai", "anthropic", OWN_SERVER) if is_available(name, keys)]
        provider, model = min(usable, key=lambda name: name not in keys, default=SIMULATOR), ""
    if provider == OWN_SERVER and provider in keys:
        return provider, model or keys[provider].model
    return provider, model or next(iter(SUGGESTED_MODELS.get(provider, ())), "")


def is_simulated(agent: Agent) -> bool:
    return effective_model(agent.model, own_keys())[0] == SIMULATOR


def model_label(provider: str, model: str) -> str:
    label = str(PROVIDER_LABELS.get(provider, provider))
    return label if provider == SIMULATOR or not model else f"{label} · {model}"


def choose_model(named: str, keys: OwnKeys | None = None) -> ModelChoice:
    """What a turn needs in order to ask the model. Raises ProviderError when it cannot be used."""
    keys = own_keys() if keys is None else keys
    provider, model = effective_model(named, keys)
    if not is_available(provider, keys):
        raise ProviderError("no_model", _why_unavailable(provider))
    url = settings.PROVIDER_URLS.get(provider)
    if provider not in keys:
        workspace_id = settings.OPERATOR_ANTHROPIC_WORKSPACE_ID if provider == "anthropic" else ""
        key = settings.OPERATOR_PROVIDER_KEYS.get(provider, "")
        return ModelChoice(provider, model, key, url, anthropic_workspace_id=workspace_id)
    own = keys[provider]
    try:
        key = own.key.reveal() if own.key else ""
    except UnreadableSecret:
        message = _("La clave guardada ya no se puede leer. Escríbela de nuevo en Ajustes → Modelos.")
        raise ProviderError("no_model", message) from None
    if provider == OWN_SERVER:
        return ModelChoice(provider, model, key, encode_url(own.url), own_key=True, guard=http_client.send)
    return ModelChoice(provider, model, key, url, own_key=True, anthropic_workspace_id=own.anthropic_workspace_id)


def choose_fallback(named: str) -> ModelChoice | None:
    """An agent's second model. One that cannot be used does not stop the first; diagnosis reports it."""
    try:
        return choose_model(named) if named else None
    except ProviderError:
        return None


def choose_transcriber() -> ModelChoice | None:
    """The operator's speech-to-text server, else OpenAI. None when there is neither."""
    url, key, model = (settings.TRANSCRIPTION[name] for name in ("URL", "KEY", "MODEL"))
    if url:
        return ModelChoice("compatible", model or USUAL_TRANSCRIBER, key, url.removesuffix("/audio/transcriptions"))
    try:
        return choose_model(f"openai:{model or OPENAI_TRANSCRIBER}")
    except ProviderError:
        return None


def _why_unavailable(provider: str) -> str:
    if provider == "compatible":
        return _("Esta instalación no tiene configurado un servidor compatible.")
    if provider == OWN_SERVER:
        return _("Este espacio no tiene un servidor propio. Agrégalo en Ajustes → Modelos o elige otro modelo.")
    message = _("Falta la clave de %(provider)s. Agrégala en Ajustes → Modelos o elige otro modelo.")
    return message % {"provider": PROVIDER_LABELS.get(provider, provider)}


def provider_key_set(
    *, workspace: Workspace, provider: str, key: str, actor: Actor, anthropic_workspace_id: str | None = None
) -> None:
    """The mask keeps the stored key, and None keeps the stored workspace id."""
    with writing_in(workspace.pk):
        row = provider_key_draft(provider=provider, key=key, anthropic_workspace_id=anthropic_workspace_id)
        if row.key:
            _store(workspace, row)


def own_server_set(*, workspace: Workspace, url: str, key: str, model: str, actor: Actor) -> None:
    """The mask keeps the stored key while the host and port stay the same. An empty key means none."""
    with writing_in(workspace.pk):
        _store(workspace, own_server_draft(url=url, key=key, model=model))


def provider_key_draft(*, provider: str, key: str, anthropic_workspace_id: str | None = None) -> ProviderKey:
    """What `provider_key_set` would store, so that it can be tried first."""
    problems, row = Problems(), ProviderKey()
    with problems.at("provider"):
        provider = clean_choice(provider, KEYED_PROVIDERS)
        row = own_keys().get(provider) or ProviderKey(provider=provider)
    with problems.at("key"):
        if (key := clean_header_value(key)) != MASK:
            row.key = Secret.seal(key)
    with problems.at("anthropic_workspace_id"):
        if provider == "anthropic" and anthropic_workspace_id is not None:
            row.anthropic_workspace_id = _clean_workspace_id(anthropic_workspace_id)
    problems.raise_if_any()
    return row


def own_server_draft(*, url: str, key: str, model: str) -> ProviderKey:
    """What `own_server_set` would store, so that it can be tried first."""
    problems, row = Problems(), ProviderKey(provider=OWN_SERVER)
    with problems.at("url"):
        row.url = _clean_server_url(url)
    with problems.at("key"):
        key = "" if key == "" else clean_header_value(key)
        if key != MASK:
            row.key = Secret.seal(key) if key else None
        elif row.url:
            row.key = _kept_server_key(row.url)
    with problems.at("model"):
        row.model = clean_text(model, MAX_MODEL_CHARS)
        if not row.model:
            raise ValidationError(_("Falta el nombre del modelo."), code="required")
    problems.raise_if_any()
    return row


def provider_key_remove(*, workspace: Workspace, provider: str, actor: Actor) -> None:
    with writing_in(workspace.pk):
        ProviderKey.objects.filter(provider=provider).delete()


def _store(workspace: Workspace, row: ProviderKey) -> None:
    """Address and key are written together, so two saves at once cannot pair one's key with the other's host."""
    values = {name: getattr(row, name) for name in ("key", "url", "model", "anthropic_workspace_id")}
    ProviderKey.objects.update_or_create(workspace=workspace, provider=row.provider, defaults=values)


def _clean_workspace_id(typed: Any) -> str:
    text = clean_text(typed, 100)
    # Being strict also keeps a key that was pasted here from being stored unencrypted.
    if text and not re.fullmatch(r"wrkspc_[A-Za-z0-9]+", text):
        raise ValidationError(_("El ID empieza con wrkspc_ y sigue con letras y números."), code="invalid")
    return text


def _clean_server_url(typed: Any) -> str:
    url = clean_url(typed, settings.EGRESS_ALLOW)
    if "?" in url:
        raise ValidationError(_("Quita el signo ? y lo que le sigue. La clave va en su propio campo."), code="query")
    # Providers' examples often show the whole route, and the SDK adds its end.
    return url.rstrip("/").removesuffix("/chat/completions")


def _kept_server_key(url: str) -> Secret:
    stored = own_keys().get(OWN_SERVER)
    if not stored or not stored.key:
        raise ValidationError(_("No hay una clave guardada. Escríbela o deja el campo vacío."), code="required")
    if origin_of(stored.url) != origin_of(url):
        message = _("Cambió el dominio o el puerto de la dirección: vuelve a escribir la clave para enviarla allí.")
        raise ValidationError(message, code="retype")
    return stored.key
