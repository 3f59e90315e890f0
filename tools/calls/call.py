"""Running one call, of a custom tool or a native one, to exactly one logged result."""

import logging
import time
from dataclasses import replace
from typing import Any, Protocol
from uuid import UUID

from tools import bounded_json
from tools.calls.arguments import Arguments
from tools.calls.confirming import NeedsConfirmation
from tools.calls.context import CallContext, Proposal
from tools.calls.log import AlreadyHandled, record_result
from tools.calls.results import CallRefused, Result, error_text, result_of_interruption
from tools.credentials.tokens import CredentialError
from tools.models import Outcome, ToolCall
from workspaces.encryption import UnreadableSecret

logger = logging.getLogger(__name__)


class Function(Protocol):
    """Something that a model can call. `agents/functions.py` lists the kinds."""

    @property
    def function_name(self) -> str: ...

    @property
    def name(self) -> str:
        """The name that people see."""

    @property
    def description(self) -> str: ...

    @property
    def tool_id(self) -> UUID | None: ...

    @property
    def enabled(self) -> bool: ...

    @property
    def writes(self) -> bool:
        """Whether a call may change something at the far side."""

    @property
    def saves_to_contact(self) -> bool:
        """Whether a call may change the contact, in which case the calls after it wait for it."""

    @property
    def asks_first(self) -> bool:
        """Whether `execute`, in a chat, raises NeedsConfirmation in place of writing."""

    @property
    def version(self) -> str:
        """Changes whenever a yes given earlier should no longer count."""

    def schema(self) -> dict[str, Any]: ...

    def prepare(self, arguments: str, context: CallContext) -> Arguments:
        """Check what the model wrote, and add what the server fills in. Sends nothing, and may raise CallRefused."""

    def execute(self, arguments: Arguments, record: ToolCall, context: CallContext) -> Result:
        """Takes what `prepare` gave. Calls `log.record_sending` before it sends anything."""


def call(function: Function, arguments: str, record: ToolCall, context: CallContext) -> Proposal | None:
    """Complete `record` with the outcome and the text for the model. A tool's failure is a result, never raised.

    A call that the customer must confirm is returned as a proposal, and `record` is left for whoever asks them.
    """
    started = time.monotonic()
    try:
        agreed = context.agreed
        # Frozen arguments include the bound ones, so they may be past the limit on what a model writes.
        prepared = bounded_json.parse(agreed.arguments) if agreed else function.prepare(arguments, context)
        result = function.execute(prepared, record, context)
    except AlreadyHandled:
        return None
    except NeedsConfirmation as held:
        return held.proposal
    except CallRefused as refusal:
        result = replace(refusal.result, sent=record.sent)
    except CredentialError as error:
        result = Result(Outcome.CREDENTIAL_ERROR, error_text(f"{error}, so nothing was sent"))
    except UnreadableSecret:
        logger.error("Call %s needs a secret that the configured encryption keys do not open.", record.pk)
        result = Result(Outcome.CREDENTIAL_ERROR, error_text("The tool's stored credentials cannot be read"))
    except Exception:
        logger.exception("Call %s failed unexpectedly.", record.pk)
        result = result_of_interruption(sent=record.sent, writes=record.writes)
    record_result(record, result, round((time.monotonic() - started) * 1000))
    return None
