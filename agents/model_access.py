"""Which model an agent runs on, and with whose key."""

from collections.abc import Mapping

from django.conf import settings
from django.utils.translation import gettext as _

from agents.models import KEYED_PROVIDERS, SIMULATOR, ProviderKey, split_model
from agents.providers import PROVIDER_LABELS, SUGGESTED_MODELS, ModelChoice, ProviderError
from tools.rules.basics import clean_choice
from tools.rules.headers import clean_header_value
from workspaces.actors import Actor
from workspaces.encryption import MASK, Secret, UnreadableSecret
from workspaces.models import Workspace
from workspaces.scoping import writing_in
from workspaces.validation import Problems

OwnKeys = Mapping[str, Secret]


def own_keys() -> dict[str, Secret]:
    """The current workspace's keys, by provider."""
    return dict(ProviderKey.objects.values_list("provider", "key"))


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
        usable = [name for name in KEYED_PROVIDERS if SUGGESTED_MODELS[name] and is_available(name, keys)]
        provider, model = min(usable, key=lambda name: name not in keys, default=SIMULATOR), ""
    return provider, model or next(iter(SUGGESTED_MODELS.get(provider, ())), "")


def model_label(provider: str, model: str) -> str:
    label = str(PROVIDER_LABELS.get(provider, provider))
    return label if provider == SIMULATOR else f"{label} · {model}"


def choose_model(named: str) -> ModelChoice:
    """What a turn needs in order to ask the model. Raises ProviderError when it cannot be used."""
    keys = own_keys()
    provider, model = effective_model(named, keys)
    if not is_available(provider, keys):
        if provider == "compatible":
            raise ProviderError("no_model", _("Esta instalación no tiene configurado un servidor compatible."))
        message = _("Falta la clave de %(provider)s. Agrégala en Ajustes → Modelos o elige otro modelo.")
        raise ProviderError("no_model", message % {"provider": PROVIDER_LABELS.get(provider, provider)})
    try:
        key = keys[provider].reveal() if provider in keys else settings.OPERATOR_PROVIDER_KEYS.get(provider, "")
    except UnreadableSecret:
        message = _("La clave guardada ya no se puede leer. Escríbela de nuevo en Ajustes → Modelos.")
        raise ProviderError("no_model", message) from None
    return ModelChoice(provider, model, key, settings.PROVIDER_URLS.get(provider))


def provider_key_set(*, workspace: Workspace, provider: str, key: str, actor: Actor) -> None:
    problems = Problems()
    with problems.at("provider"):
        provider = clean_choice(provider, KEYED_PROVIDERS)
    with problems.at("key"):
        key = clean_header_value(key)
    problems.raise_if_any()
    if key != MASK:
        with writing_in(workspace.pk):
            ProviderKey.objects.update_or_create(
                workspace=workspace, provider=provider, defaults={"key": Secret.seal(key)}
            )


def provider_key_remove(*, workspace: Workspace, provider: str, actor: Actor) -> None:
    with writing_in(workspace.pk):
        ProviderKey.objects.filter(provider=provider).delete()
