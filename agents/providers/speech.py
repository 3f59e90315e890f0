"""Speech to text, through OpenAI's route, which other servers copy."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from tools import bounded_json

from .attempt import MAX_TOKENS, send, what_is_missing
from .errors import AttemptFailed, failure_inside_answer
from .protocol import ModelChoice, RequestReport, Usage

OPENAI_TRANSCRIBER = "gpt-transcribe"
# The name that servers which copy the route tend to answer to.
USUAL_TRANSCRIBER = "whisper-1"


@dataclass(frozen=True)
class Heard:
    text: str = ""
    error_code: str = ""
    may_pass: bool = False
    """Whether trying again can help."""


def transcribe(
    choice: ModelChoice, file: tuple[str, bytes, str], deadline: float, record: Callable[[RequestReport], None]
) -> Heard:
    """One request. `file` is a name, whose ending tells OpenAI the format, the audio and its content type."""
    if code := what_is_missing(choice):
        return Heard(error_code=code)

    def create(sdk: ModuleType, options: dict[str, Any]) -> Any:
        transcriptions = sdk.OpenAI(**options).audio.transcriptions
        return transcriptions.with_raw_response.create(file=file, model=choice.model, response_format="json")

    usage, started = None, time.monotonic()
    try:
        match bounded_json.parse(send(choice, create, deadline)):
            case {"error": error} if error:
                raise failure_inside_answer(error)
            case {"text": str(text)} as body:
                heard, usage = Heard(text.strip()), body.get("usage")
            case _:
                heard = Heard(error_code="malformed_answer")
    except AttemptFailed as failure:
        heard = Heard(error_code=failure.code, may_pass=failure.transient)
    except (ValueError, RecursionError):
        heard = Heard(error_code="malformed_answer")
    record(RequestReport(choice, _tokens(usage), time.monotonic() - started, heard.error_code, _seconds(usage)))
    return heard


def _tokens(usage: Any) -> Usage | None:
    match usage:
        case {"input_tokens": int(read), "output_tokens": int(written)} if _are_sane(read, written):
            return Usage(read, 0, 0, written)
    return None


def _seconds(usage: Any) -> float | None:
    match usage:
        case {"seconds": int(seconds) | float(seconds)} if _are_sane(seconds):
            return seconds
    return None


def _are_sane(*counts: float) -> bool:
    return all(0 <= count <= MAX_TOKENS for count in counts)
