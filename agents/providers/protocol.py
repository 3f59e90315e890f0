"""What goes to a model and what comes back, in no provider's format."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from tools.outbound import Request, Response

Guard = Callable[[Request, float], Response]

UNSEEN_PHOTO = "[You cannot see this message's photo. If it matters, ask the customer to describe it.]"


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
class Photo:
    id: str
    jpeg: bytes = field(repr=False)

    @property
    def base64(self) -> str:
        return b64encode(self.jpeg).decode()

    @property
    def data_url(self) -> str:
        return f"data:image/jpeg;base64,{self.base64}"


@dataclass(frozen=True)
class CustomerText:
    text: str
    sent_at: str = ""
    """The local time, already formatted."""
    photos: tuple[Photo, ...] = ()


@dataclass(frozen=True)
class Note:
    """A remark of the server to the model. A customer can imitate one, so it must authorise nothing."""

    text: str


@dataclass(frozen=True)
class Usage:
    """`input_tokens` includes those read from the cache and those written to it."""

    input_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Answer:
    text: str
    calls: tuple[FunctionCall, ...] = ()
    echo: Any = None
    """The provider's reasoning, for the rest of this turn. It is not stored."""
    echo_seal: str = ""
    """Stands for the model and the exact prompt that `echo` belongs to. With any other, it is left out."""
    kept: dict[str, Any] = field(default_factory=dict)
    """JSON to store with the answer and give back in later turns. Only the model that wrote it is sent it."""
    model: str = ""
    """The `provider:model` that answered."""
    usage: Usage | None = None


@dataclass(frozen=True)
class FunctionResult:
    call_id: str
    content: str
    is_error: bool


Entry = CustomerText | Answer | FunctionResult | Note


def has_photos(entries: Sequence[Entry]) -> bool:
    return any(isinstance(entry, CustomerText) and entry.photos for entry in entries)


def without_photos(entries: Sequence[Entry]) -> list[Entry]:
    return [
        replace(entry, text=f"{entry.text}\n{UNSEEN_PHOTO}", photos=())
        if isinstance(entry, CustomerText) and entry.photos
        else entry
        for entry in entries
    ]


@dataclass(frozen=True)
class Prompt:
    system: str
    entries: Sequence[Entry]
    functions: Sequence[FunctionSpec]
    allow_calls: bool = True
    cache_key: str = ""
    """The same for requests that begin alike, such as a conversation's id."""


@dataclass(frozen=True)
class ModelChoice:
    provider: str
    model: str
    api_key: str = field(default="", repr=False)
    base_url: str | None = None
    own_key: bool = False
    """Whether the workspace pays, and not the operator."""
    anthropic_workspace_id: str = ""
    guard: Guard | None = field(default=None, repr=False)
    """Sends under the address rule. A workspace's own server is reached in no other way."""

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model.strip()}"


@dataclass(frozen=True)
class RequestReport:
    choice: ModelChoice
    usage: Usage | None
    seconds: float
    error_code: str
    """Empty on success."""
    audio_seconds: float | None = None
    """For a transcription that is billed by its length."""


class Watcher(Protocol):
    """Either method may raise to stop the asking."""

    def requested(self, report: RequestReport) -> None:
        """After every request, failed ones too."""

    def waiting(self, seconds: float) -> None:
        """Before each pause for a retry."""
