"""`transfer_to_human`, the function by which an agent hands its conversation to a person."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from tools.bounded_json import compact
from tools.calls.arguments import Arguments, parse_arguments
from tools.calls.context import CallContext
from tools.calls.results import Result
from tools.models import Outcome, ToolCall
from workspaces.text import storable

TRANSFER = "transfer_to_human"
MAX_REASON_CHARS = 300


def reason_in(arguments: str) -> str:
    """A missing or odd reason must not keep a customer from reaching a person."""
    reason = parse_arguments(arguments).get("reason")
    return storable(reason.strip()[:MAX_REASON_CHARS]) if isinstance(reason, str) else ""


@dataclass(frozen=True)
class TransferFunction:
    """It only records the wish. The turn hands over as it ends, together with telling the customer."""

    function_name: str = TRANSFER
    description: str = (
        "Hands this conversation to a person on the business's team, and ends your turn. The customer is told for you. "
        "Call it when they ask for a person, or need something that you cannot do."
    )
    tool_id: None = None
    enabled: bool = True
    writes: bool = False
    saves_to_contact: bool = False
    asks_first: bool = False
    version: str = ""

    @property
    def name(self) -> str:
        return _("Pasar a una persona")

    def schema(self) -> dict[str, Any]:
        reason = {"type": "string", "description": "What the customer needs, in one sentence in their language."}
        return {"type": "object", "properties": {"reason": reason}, "required": ["reason"]}

    def prepare(self, arguments: str, context: CallContext) -> Arguments:
        return {"reason": reason_in(arguments)}

    def execute(self, arguments: Arguments, record: ToolCall, context: CallContext) -> Result:
        return Result(Outcome.SUCCESS, compact({"status": "transferred"}))
