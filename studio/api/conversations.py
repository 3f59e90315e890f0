from uuid import UUID

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from agents.conversations.models import Conversation
from agents.conversations.services import conversation_delete, conversation_start
from agents.models import Agent
from studio.api.base import Resource, operation
from studio.shapes.inputs import Input, as_boolean, as_id, referenced
from studio.shapes.listing import CREATED_FILTERS, Listing, by_id, where
from studio.shapes.schema import CREATED, ID, Shape, boolean, identifier, integer, moment, nullable, text
from workspaces.contacts.models import Contact

_CONTACT_ID = nullable(identifier("The customer, whose data fills `{{contact.*}}` placeholders."))
_IS_TEST = boolean("A test chat, made in Studio or through MCP.")
_CONVERSATION = Shape(
    "Conversation",
    {
        **ID,
        "agentId": nullable(identifier("Null once the agent is deleted or moved.")),
        "agentName": text("The agent's name when the conversation began."),
        "contactId": _CONTACT_ID,
        "isTest": _IS_TEST,
        "turnCount": integer("Messages that the customer has sent."),
        "lastMessageAt": moment("When the customer last wrote."),
        **CREATED,
    },
)
_CONVERSATIONS = Listing(
    _CONVERSATION,
    {
        "agentId": by_id("agent", "With this agent."),
        "contactId": by_id("contact", "With this contact."),
        "isTest": where("is_test", as_boolean(_IS_TEST)),
        **CREATED_FILTERS,
    },
    order=("last_message_at", "id"),
)
_NEW = Input(
    {"agentId": as_id(identifier("The agent that answers.")), "contactId": as_id(_CONTACT_ID)},
    ["agentId"],
    "NewConversation",
)


class ConversationList(Resource):
    @operation("listConversations", "List conversations", {200: _CONVERSATIONS.schema}, query=_CONVERSATIONS.input)
    def get(self, request: Request) -> Response:
        """The one with the latest message comes first."""
        return self.page(_CONVERSATIONS, Conversation.objects.all())

    @operation("createConversation", "Start a conversation", {201: _CONVERSATION.schema}, body=_NEW)
    def post(self, request: Request) -> Response:
        contact_id = self.values.get("contact_id")
        conversation = conversation_start(
            agent=referenced(Agent, self.values["agent_id"], "agentId"),
            contact=referenced(Contact, contact_id, "contactId") if contact_id else None,
            actor=self.caller.actor,
        )
        return Response(_CONVERSATION.of(conversation), 201)


class ConversationDetail(Resource):
    @operation("getConversation", "Read a conversation", {200: _CONVERSATION.schema})
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(_CONVERSATION.of(Conversation.objects.get(pk=pk)))

    @operation("deleteConversation", "Delete a conversation", {204: None})
    def delete(self, request: Request, pk: UUID) -> Response:
        """Its messages and logged calls are deleted with it."""
        conversation_delete(conversation=Conversation.objects.get(pk=pk), actor=self.caller.actor)
        return Response(status=204)


urlpatterns = [
    path("conversations/", ConversationList.as_view(), name="api-conversations"),
    path("conversations/<uuid:pk>/", ConversationDetail.as_view(), name="api-conversation"),
]
