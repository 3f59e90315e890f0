"""One way to ask any model, or the simulator, for its next answer."""

from .asking import ask, check_tool_calling
from .catalog import PROVIDER_LABELS, SERVER_PRESETS, SUGGESTED_MODELS
from .errors import ProviderError
from .examples import BLANK, simulator_command
from .protocol import (
    Answer,
    CustomerText,
    Entry,
    FunctionCall,
    FunctionResult,
    FunctionSpec,
    ModelChoice,
    Note,
    Photo,
    Prompt,
    RequestReport,
    Usage,
    Watcher,
)

__all__ = [
    "BLANK",
    "PROVIDER_LABELS",
    "SERVER_PRESETS",
    "SUGGESTED_MODELS",
    "Answer",
    "CustomerText",
    "Entry",
    "FunctionCall",
    "FunctionResult",
    "FunctionSpec",
    "ModelChoice",
    "Note",
    "Photo",
    "Prompt",
    "ProviderError",
    "RequestReport",
    "Usage",
    "Watcher",
    "ask",
    "check_tool_calling",
    "simulator_command",
]
