from agents.conversations.models import TurnStatus
from agents.limits import MAX_MESSAGE_CHARS, MAX_TURN_TIME
from studio.shapes.schema import CREATED, ID, Shape, choice, identifier, integer, moment, nullable, record, text

MAX_WAIT_SECONDS = int(MAX_TURN_TIME.total_seconds())

MESSAGE_TEXT = text("What the customer says.", minLength=1, maxLength=MAX_MESSAGE_CHARS)
TURN_STATUS = choice("A turn has ended once it is `done` or `failed`.", TurnStatus.values)
_FAILURE = {"code": text("Stable."), "message": text("In Spanish, for an admin and not for the customer.")}

TURN = Shape(
    "Turn",
    {
        **ID,
        "status": TURN_STATUS,
        "reply": text("The agent's answer. Empty unless the turn is `done`."),
        "error": nullable(record(_FAILURE, _FAILURE, description="Why the turn failed.")),
        "conversationId": identifier("Its conversation."),
        "sequence": integer("Its place in the conversation, from 1."),
        "externalId": text("As posted with the message, or empty."),
        **CREATED,
        "finishedAt": nullable(moment("Null until it ends.")),
    },
    error=lambda turn: {"code": turn.error_code, "message": turn.error} if turn.status == TurnStatus.FAILED else None,
)
