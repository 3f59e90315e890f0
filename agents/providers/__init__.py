"""One way to ask any model, or the simulator, for its next answer."""

from .asking import ask, check_tool_calling
from .catalog import PROVIDER_LABELS, SUGGESTED_MODELS
from .errors import ProviderError
from .examples import simulator_command
from .protocol import Answer, CustomerText, Entry, FunctionCall, FunctionResult, FunctionSpec, ModelChoice, Prompt

__all__ = [
    "PROVIDER_LABELS",
    "SUGGESTED_MODELS",
    "Answer",
    "CustomerText",
    "Entry",
    "FunctionCall",
    "FunctionResult",
    "FunctionSpec",
    "ModelChoice",
    "Prompt",
    "ProviderError",
    "ask",
    "check_tool_calling",
    "simulator_command",
]
