"""Conversations, with their messages and turns."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from agents.conversations.models import Author, Conversation, Message, Mode, Turn, TurnStatus, load_usage
from agents.conversations.services import (
    conversation_delete,
    conversation_start,
    conversation_update,
    message_post,
    reply_post,
)
from agents.conversations.transcripts import lines_of
from agents.models import Agent
from studio.access.waiting import wait_if_room
from studio.api.base import CreateMixin, DestroyMixin, Operation, Resource, Services, UpdateMixin
from studio.errors import Json
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Serializer, Text, referenced
from studio.serializers.conversations import ButtonField, MessageCallSerializer, MessageField, TurnSerializer, WaitField
from studio.serializers.lists import CreatedFilterSet, Filter, FilterSet, make_cursor, page_response, read_cursor
from workspaces.contacts.models import Contact

_TURN_RESPONSES = {200: TurnSerializer, 202: TurnSerializer}


class NewConversationSerializer(Serializer):
    agent_id = strict.UUIDField(help_text="The agent that answers.")
    contact_id = strict.UUIDField(
        required=False, allow_null=True, help_text="The customer, whose data fills `{{contact.*}}` placeholders."
    )


class ConversationSerializer(ModelSerializer):
    agent_id = serializers.UUIDField(allow_null=True, help_text="Null once the agent is deleted or moved.")
    contact_id = serializers.UUIDField(allow_null=True, help_text="The customer, if any.")

    class Meta:
        model = Conversation
        fields = [
            "id",
            "agent_id",
            "agent_name",
            "contact_id",
            "is_test",
            "mode",
            "channel_id",
            "turn_count",
            "last_message_at",
            "created_at",
        ]
        help_texts = {
            "agent_name": "The agent's name when the conversation began.",
            "is_test": "A test chat, made in Studio or through MCP.",
            "turn_count": "One for each message, or burst of messages, that the agent was asked to answer.",
            "mode": "In `human` mode messages are stored, and the agent does not answer them.",
            "channel_id": "Null for a conversation that came through the API or a test.",
            "last_message_at": "When the customer last wrote.",
        }


class ConversationFilters(CreatedFilterSet):
    agent_id = Filter(strict.UUIDField(help_text="With this agent."))
    contact_id = Filter(strict.UUIDField(help_text="With this contact."))
    is_test = Filter(strict.BooleanField(help_text="A test chat, made in Studio or through MCP."))
    channel_id = Filter(strict.UUIDField(help_text="On this channel."))
    mode = Filter(strict.ChoiceField(Mode.values))


class ConversationChangesSerializer(Serializer):
    mode = strict.ChoiceField(Mode.values, required=False, help_text="`human` also stops a turn that is under way.")


class NewReplySerializer(Serializer):
    text = MessageField(help_text="What the person says.")
    external_id = strict.CharField(max_length=255, required=False, help_text="Repeating one sends nothing more.")


class ReplySerializer(ModelSerializer):
    conversation_id = serializers.UUIDField()

    class Meta:
        model = Message
        fields = ["id", "conversation_id", "author", "text", "created_at"]


class ConversationViewSet(ListModelMixin, CreateMixin, RetrieveModelMixin, UpdateMixin, DestroyMixin, Resource):
    model = Conversation
    services = Services("conversation", update=conversation_update, delete=conversation_delete)
    serializer_class = ConversationSerializer
    create_serializer_class = NewConversationSerializer
    update_serializer_class = ConversationChangesSerializer
    filterset_class = ConversationFilters
    descriptions = {
        "list": "The one with the latest message comes first.",
        "destroy": "Its messages and logged calls are deleted with it.",
    }
    ordering = ("-last_message_at", "-id")

    def perform_create(self, values: Json) -> Conversation:
        return conversation_start(
            agent=referenced(Agent, values["agent_id"], "agent_id"),
            contact=referenced(Contact, values["contact_id"], "contact_id") if "contact_id" in values else None,
            actor=self.actor,
        )

    @action(["post"], detail=True)
    @Operation("postReply", "Reply as a person", {201: ReplySerializer}, body=NewReplySerializer)
    def replies(self, request: Request, pk: UUID) -> Response:
        """Switches the conversation to `human`. Its channel, if it has one, delivers the reply."""
        message = reply_post(conversation=self.get_object(), actor=self.actor, **{"text": "", **self.values})
        return Response(ReplySerializer(message).data, 201)


class WaitSerializer(Serializer):
    wait = WaitField(help_text="Seconds to wait. The answer comes as soon as the turn ends.")


class NewMessageSerializer(Serializer):
    text = MessageField()
    confirmation = ButtonField()
    external_id = Text(
        help_text="The channel's id for it. Repeating one returns its first turn and runs nothing.",
        max_length=255,
        required=False,
        allow_null=True,
    )


class MessageSerializer(Serializer):
    id = serializers.UUIDField()
    turn_id = serializers.UUIDField(allow_null=True)
    author = serializers.ChoiceField(Author.values)
    text = Text(help_text="May be empty when the agent only calls tools.")
    calls = MessageCallSerializer(many=True, help_text="The calls that the agent made with it.")
    created_at = serializers.DateTimeField()


class MessageFilters(FilterSet):
    turn_id = Filter(strict.UUIDField(help_text="In this turn."))
    author = Filter(strict.ChoiceField(Author.values))


class MessageViewSet(Resource):
    model = Message
    serializer_class = MessageSerializer
    filterset_class = MessageFilters
    descriptions = {"list": "Oldest first, each reply after the message that it answers."}
    examples = {"create": {"text": "¿Dónde está mi pedido 1042?"}}

    def list(self, request: Request, pk: UUID) -> Response:
        # These come from two tables, so there is no queryset for the filters and the paginator to work on.
        conversation, size = Conversation.objects.get(pk=pk), self.query["limit"]
        filters: Json = {name: self.query.get(name) for name in MessageFilters.base_filters}
        lines = lines_of(conversation, limit=size + 1, after=read_cursor(Message, self.query), **filters)
        cursor = make_cursor(Message, lines[size - 1].place) if len(lines) > size else None
        return page_response(request, MessageSerializer(lines[:size], many=True).data, cursor)

    @Operation("postMessage", "Send a customer's message", _TURN_RESPONSES, WaitSerializer, NewMessageSerializer)
    def create(self, request: Request, pk: UUID) -> Response:
        """Returns the message's turn: 200 if it has ended, else 202. A conversation's turns run one at a time."""
        external_id = self.values.get("external_id")
        turn = message_post(
            conversation=Conversation.objects.get(pk=pk),
            text=self.values.get("text", ""),
            external_id="" if external_id is None else external_id,
            button=self.values.get("confirmation"),
            actor=self.actor,
        )
        return _waited(turn, self.query.get("wait", 0))


class TurnFilters(FilterSet):
    status = Filter(strict.ChoiceField(TurnStatus.values))
    external_id = Filter(strict.CharField(help_text="Exactly this external id."))


class ConversationTurnViewSet(ListModelMixin, Resource):
    model = Turn
    serializer_class = TurnSerializer
    filterset_class = TurnFilters
    descriptions = {"list": "Oldest first."}
    ordering = ("sequence", "id")

    def get_queryset(self) -> QuerySet[Turn]:
        return Turn.objects.filter(conversation=Conversation.objects.get(pk=self.kwargs["pk"])).select_related("asks")

    def paginate_queryset(self, queryset: Any) -> Any:
        load_usage(turns := super().paginate_queryset(queryset) or [])
        return turns


class TurnViewSet(Resource):
    model = Turn
    serializer_class = TurnSerializer

    @Operation("getTurn", "Read a turn, or wait for it", _TURN_RESPONSES, query=WaitSerializer)
    def retrieve(self, request: Request, pk: UUID) -> Response:
        """Without `wait`, always a 200. With it, a 202 if the turn has still not ended."""
        turn = self.get_object()
        return _waited(turn, self.query["wait"]) if "wait" in self.query else self.answer(turn)


def _waited(turn: Turn, seconds: float) -> Response:
    if seconds and not turn.has_ended:
        turn = wait_if_room(turn, seconds)
    return Response(TurnSerializer(turn).data, 200 if turn.has_ended else 202)
