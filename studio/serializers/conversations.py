from functools import partial
from typing import Any, TypedDict

from rest_framework import serializers

from agents.conversations.confirmations import Button
from agents.conversations.models import Turn, TurnStatus
from agents.limits import MAX_MESSAGE_CHARS, MAX_TURN_TIME
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Serializer, Text
from studio.serializers.calls import OUTCOME_HELP
from tools.models import Outcome
from tools.rules.basics import clean_object

MessageField = partial(serializers.CharField, help_text="What the customer says.", max_length=MAX_MESSAGE_CHARS)
WaitField = partial(strict.SecondsField, min_value=0, max_value=int(MAX_TURN_TIME.total_seconds()), required=False)


class Failure(TypedDict):
    code: str
    message: str


class _OfEndedTurn(Serializer):
    def get_attribute(self, turn: Turn) -> Any:
        # An open turn is described with no query, so a wait that outlasts the database still gives its 202.
        return super().get_attribute(turn) if turn.has_ended else None


class UsageSerializer(_OfEndedTurn):
    input_tokens = serializers.IntegerField(help_text="Including the cached ones.")
    cached_tokens = serializers.IntegerField(help_text="Read from the provider's prompt cache, at a lower price.")
    output_tokens = serializers.IntegerField()


class QuestionSerializer(_OfEndedTurn):
    id = serializers.UUIDField()
    expires_at = serializers.DateTimeField(help_text="After this, a yes sends nothing.")


class ButtonSerializer(strict.Field, Serializer):
    id = strict.UUIDField(help_text="From the `confirmation` of the turn that asked.")
    accept = strict.BooleanField(help_text="True for yes.")

    def to_internal_value(self, data: Any) -> Any:
        values = Serializer.to_internal_value(self, clean_object(data))
        return Button(values["id"], values["accept"])


ButtonField = partial(
    ButtonSerializer, required=False, help_text="The button that the customer pressed. With it, `text` may be empty."
)


class TurnSerializer(ModelSerializer):
    id = serializers.UUIDField(allow_null=True, help_text="Null in `human` mode, where a message gets no turn.")
    confirmation = QuestionSerializer(
        source="asks", allow_null=True, help_text="Set when `reply` is a question that the customer must confirm."
    )
    usage = UsageSerializer(
        allow_null=True, help_text="The tokens of its model requests, once it ends. Null if none were reported."
    )
    error = serializers.SerializerMethodField(
        help_text="Why the turn failed: a stable code, and a Spanish message for an admin and not for the customer."
    )
    conversation_id = serializers.UUIDField()

    class Meta:
        model = Turn
        fields = ["id", "status", "reply", "error", "conversation_id", "sequence", "external_id"]
        fields += ["confirmation", "usage", "created_at", "finished_at"]
        help_texts = {
            "status": "A turn has ended once it is `done` or `failed`.",
            "reply": "The agent's answer. Empty unless the turn is `done`.",
            "sequence": "Its place in the conversation, from 1.",
            "external_id": "As posted with the message, or empty.",
        }

    def get_error(self, turn: Turn) -> Failure | None:
        return {"code": turn.error_code, "message": turn.error} if turn.status == TurnStatus.FAILED else None


class MessageCallSerializer(Serializer):
    """Only the name and arguments are set until the call starts."""

    function_name = Text(source="name", help_text="The name that was called.")
    arguments = Text(help_text="As the model wrote them: placeholders unfilled, and maybe not JSON.")
    id = serializers.UUIDField(source="record.id", allow_null=True, help_text="The call's row in the log.")
    outcome = serializers.ChoiceField(Outcome.values, source="record.outcome", allow_null=True, help_text=OUTCOME_HELP)
    result = Text(source="record.result", allow_null=True, help_text="The text that the model gets.")
    sent = serializers.BooleanField(source="record.sent", allow_null=True, help_text="The request left, or may have.")
    status_code = serializers.IntegerField(source="record.status_code", allow_null=True)
    duration_ms = serializers.IntegerField(source="record.duration_ms", allow_null=True)
