from django.db.models import QuerySet

from agents.conversations.transcripts import CallEntry
from studio.shapes.inputs import as_choice, as_text
from studio.shapes.listing import CREATED_FILTERS, Listing, by_id, where
from studio.shapes.schema import (
    CREATED,
    ID,
    Json,
    Shape,
    boolean,
    choice,
    identifier,
    integer,
    mapping,
    nullable,
    record,
    text,
)
from tools.models import Outcome, Source, ToolCall

_OUTCOME = choice("How the call ended. `queued` and `sending` mean that it has not.", Outcome.values)
_SOURCE = choice("What made the call.", Source.values)

_RESULT = {
    "id": identifier("The call's row in the log."),
    "outcome": _OUTCOME,
    "result": text("The text that the model gets."),
    "sent": boolean("The request left, or may have."),
    "statusCode": nullable(integer("The endpoint's HTTP status.")),
    "durationMs": nullable(integer("Null until the call ends.")),
}
_ASKED = {
    "functionName": text("The name that was called."),
    "arguments": text("As the model wrote them: placeholders unfilled, and maybe not JSON."),
}
_SUMMARY = {
    **ID,
    **_ASKED,
    **_RESULT,
    "source": _SOURCE,
    "toolId": nullable(identifier("Null unless a custom tool was called.")),
    "agentId": nullable(identifier("Null outside a chat.")),
    "conversationId": nullable(identifier("Null outside a chat.")),
    "turnId": nullable(identifier("Null outside a chat.")),
    "contactId": nullable(identifier("The customer, if any.")),
    "method": text("Empty if no request was built."),
    "url": text("With secrets masked."),
    **CREATED,
}

CALL = Shape("ToolCall", _SUMMARY)
CALL_DETAIL = Shape(
    "ToolCallDetail",
    {
        **_SUMMARY,
        "requestHeaders": mapping("With secrets masked.", {"type": "string"}),
        "requestBody": text("As sent, with secrets masked."),
        "responseBody": text("Before any filter, with secrets masked."),
    },
    responseBody=lambda call: call.response_text,
)
CALLS = Listing(
    CALL,
    {
        "toolId": by_id("tool_id", "Calls of this tool."),
        "agentId": by_id("agent_id", "Calls made by this agent."),
        "conversationId": by_id("conversation_id", "Calls made in this conversation."),
        "contactId": by_id("contact", "Calls made for this contact."),
        "functionName": where("function_name", as_text(text("Exactly this function name."))),
        "outcome": where("outcome", as_choice(_OUTCOME)),
        "source": where("source", as_choice(_SOURCE)),
        **CREATED_FILTERS,
    },
)

CALL_RESULT = Shape("CallResult", _RESULT)
_NOT_STARTED = dict.fromkeys(_RESULT)
MESSAGE_CALL_SCHEMA = record(
    {**_ASKED, **{name: nullable(rule) for name, rule in _RESULT.items()}},
    [*_ASKED, *_RESULT],
    title="MessageCall",
    description="Only the name and arguments are set until the call starts.",
)


def message_call(entry: CallEntry) -> Json:
    ending = CALL_RESULT.of(entry.record) if entry.record else _NOT_STARTED
    return {"functionName": entry.name, "arguments": entry.arguments, **ending}


def call_summaries() -> QuerySet[ToolCall]:
    return ToolCall.objects.defer("request_headers", "request_body", "response_body", "draft")
