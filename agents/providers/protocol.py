"""What goes to a model and what comes back, in no provider's format."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class FunctionSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class FunctionCall:
    id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, so it may be invalid."""


@dataclass(frozen=True)
class CustomerText:
    text: str


@dataclass(frozen=True)
class Answer:
    text: str
    calls: tuple[FunctionCall, ...] = ()
    echo: Any = None
    """The provider's own form of this answer. Its reasoning is tied to the exact prompt, so keep it one turn only."""


@dataclass(frozen=True)
class FunctionResult:
    call_id: str
    content: str
    is_error: bool


Entry = CustomerText | Answer | FunctionResult


@dataclass(frozen=True)
class Prompt:
    system: str
    entries: Sequence[Entry]
    functions: Sequence[FunctionSpec]
    allow_calls: bool = True


@dataclass(frozen=True)
class ModelChoice:
    provider: str
    model: str
    api_key: str = field(default="", repr=False)
    base_url: str | None = None
