from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from agents.conversations.models import Author, Conversation
from agents.conversations.services import message_post
from agents.conversations.transcripts import lines_of
from studio.api.base import Resource, operation
from studio.api.turns import WAIT, WAITED_RESPONSES, waited
from studio.shapes.calls import MESSAGE_CALL_SCHEMA, message_call
from studio.shapes.inputs import Input, as_choice
from studio.shapes.listing import DEFAULT_PAGE_SIZE, Listing, by_id, where
from studio.shapes.schema import CREATED, ID, Shape, array, choice, identifier, nullable, text
from studio.shapes.turns import MESSAGE_TEXT

_AUTHOR = choice("Who wrote it.", Author.values)
_MESSAGE = Shape(
    "Message",
    {
        **ID,
        "turnId": identifier("Its turn."),
        "author": _AUTHOR,
        "text": text("May be empty when the agent only calls tools."),
        "calls": array("The calls that the agent made with it.", MESSAGE_CALL_SCHEMA),
        **CREATED,
    },
    calls=lambda entry: [message_call(call) for call in entry.calls],
)
_MESSAGES = Listing(
    _MESSAGE,
    {"turnId": by_id("turn", "In this turn."), "author": where("author", as_choice(_AUTHOR))},
)
_EXTERNAL_ID = text("The channel's id for it. Repeating one returns its first turn and runs nothing.", maxLength=255)
_NEW = Input(
    {"text": MESSAGE_TEXT, "externalId": nullable(_EXTERNAL_ID)},
    ["text"],
    "NewMessage",
    {"text": "¿Dónde está mi pedido 1042?"},
)


class MessageList(Resource):
    @operation("listMessages", "List a conversation's messages", {200: _MESSAGES.schema}, query=_MESSAGES.input)
    def get(self, request: Request, pk: UUID) -> Response:
        """Oldest first, each reply after the message that it answers."""
        size, cursor = self.params.get("limit", DEFAULT_PAGE_SIZE), self.params.get("cursor")
        lines = lines_of(
            Conversation.objects.get(pk=pk),
            limit=size + 1,
            after=_MESSAGES.read_cursor(cursor) if cursor else None,
            turn_id=self.params.get("turn_id"),
            author=self.params.get("author"),
        )
        following = _MESSAGES.signer.sign_object(lines[size - 1].place) if len(lines) > size else None
        return self.respond_with({"results": [_MESSAGE.of(line) for line in lines[:size]], "next": following})

    @operation("postMessage", "Send a customer's message", WAITED_RESPONSES, query=WAIT, body=_NEW)
    def post(self, request: Request, pk: UUID) -> Response:
        """Returns the message's turn: 200 if it has ended, else 202. A conversation's turns run one at a time."""
        external_id = self.values.get("external_id")
        turn = message_post(
            conversation=Conversation.objects.get(pk=pk),
            text=self.values.get("text", ""),
            external_id="" if external_id is None else external_id,
            actor=self.caller.actor,
        )
        return waited(turn, self.params.get("wait", 0))


urlpatterns = [path("conversations/<uuid:pk>/messages/", MessageList.as_view(), name="api-messages")]
