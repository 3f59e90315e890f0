"""The providers and models that Studio offers."""

from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

PROVIDER_LABELS: dict[str, Any] = {
    "openai": "OpenAI",
    "anthropic": "Anthropic",
    "compatible": _("Servidor compatible con OpenAI"),
    "own": _("Servidor propio"),
    "simulator": _("Simulador (sin IA)"),
}

# The first is the default. Only its operator knows which models a compatible server has.
SUGGESTED_MODELS: dict[str, tuple[str, ...]] = {
    "openai": ("gpt-6.1-terra", "gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra", "gpt-5.4-mini"),
    "anthropic": ("claude-sonnet-5-6", "claude-haiku-5-5", "claude-opus-5-6"),
    "compatible": (),
    "own": (),
    "simulator": ("simulator",),
}


class ServerPreset(NamedTuple):
    name: str
    url: str
    model: str


# Services that a workspace can pick as its own server, each with a model to start from.
SERVER_PRESETS = (
    ServerPreset("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-flash-latest"),
    ServerPreset("DeepSeek", "https://api.deepseek.com", "deepseek-flash"),
    ServerPreset("Groq", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
    ServerPreset("OpenRouter", "https://openrouter.ai/api/v1", "openrouter/auto"),
)
