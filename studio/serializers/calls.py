from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.conversations.models import Confirmation, Decision
from agents.conversations.transcripts import confirmations_of
from studio.errors import Json
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Serializer, Text
from studio.serializers.lists import CreatedFilterSet, Filter
from tools.models import Outcome, Source, ToolCall
from tools.models.call import SaveStatus

OUTCOME_HELP = "How the call ended. `queued` and `sending` mean that it has not."


class SavedValueSerializer(Serializer):
    field = Text(help_text="A contact's field name or codename.")
    value = Text(help_text="As it came, and cut if it is long. Empty if there was none.")
    status = serializers.ChoiceField(SaveStatus.values, help_text="`previewed` in Probar, which changes no contact.")
    reason = Text(help_text="Why it was not saved, in Spanish.")


class CallResultSerializer(ModelSerializer):
    saved_to_contact = SavedValueSerializer(many=True, help_text="What the call meant to save to the contact.")

    dropped_arguments = serializers.ListField(
        child=Text(), help_text="Arguments that the request left out, because the tool has no place for them."
    )

    class Meta:
        model = ToolCall
        fields = [
            "id",
            "outcome",
            "result",
            "sent",
            "status_code",
            "duration_ms",
            "dropped_arguments",
            "saved_to_contact",
        ]
        help_texts = {
            "id": "The call's row in the log.",
            "outcome": OUTCOME_HELP,
            "result": "The text that the model gets.",
            "sent": "The request left, or may have.",
            "status_code": "The endpoint's HTTP status.",
            "duration_ms": "Null until the call ends.",
        }


class ToolCallSerializer(CallResultSerializer):
    contact_id = serializers.UUIDField(allow_null=True, help_text="The customer, if any.")

    class Meta:
        model = ToolCall
        fields = [*CallResultSerializer.Meta.fields, "function_name", "arguments", "source", "tool_id", "agent_id"]
        fields += ["conversation_id", "turn_id", "contact_id", "confirmation_id", "method", "url", "created_at"]
        help_texts = {
            **CallResultSerializer.Meta.help_texts,
            **dict.fromkeys(["agent_id", "conversation_id", "turn_id"], "Null outside a chat."),
            "arguments": "As the model wrote them: placeholders unfilled, and maybe not JSON.",
            "source": "What made the call.",
            "tool_id": "Null unless a custom tool was called.",
            "confirmation_id": "The question that this call asked the customer, or whose yes it carried out.",
            "method": "Empty if no request was built.",
            "url": "With secrets masked.",
        }


class ConfirmationSerializer(ModelSerializer):
    status = serializers.ChoiceField(
        Decision.values, help_text="`dropped` means that the customer wrote something else."
    )

    class Meta:
        model = Confirmation
        fields = ["id", "question", "status", "expires_at", "answered_at", "by_button", "posted_by"]
        help_texts = {
            "by_button": "False for an answer in words.",
            "posted_by": "The API key that passed the answer on, or who wrote as the customer in a test chat.",
        }


class ToolCallDetailSerializer(ToolCallSerializer):
    confirmation = serializers.SerializerMethodField()
    request_headers = serializers.DictField(child=Text(), help_text="With secrets masked.")
    request_body = Text(help_text="As sent, with secrets masked.")
    response_body = Text(source="response_text", help_text="Before any filter, with secrets masked.")

    class Meta(ToolCallSerializer.Meta):
        fields = [*ToolCallSerializer.Meta.fields, "request_headers", "request_body", "response_body", "confirmation"]

    @extend_schema_field(ConfirmationSerializer(allow_null=True))
    def get_confirmation(self, call: ToolCall) -> Json | None:
        confirmation = confirmations_of([call]).get(call.confirmation_id)
        return ConfirmationSerializer(confirmation).data if confirmation else None


class ToolCallFilters(CreatedFilterSet):
    tool_id = Filter(strict.UUIDField(help_text="Calls of this tool."))
    agent_id = Filter(strict.UUIDField(help_text="Calls made by this agent."))
    conversation_id = Filter(strict.UUIDField(help_text="Calls made in this conversation."))
    contact_id = Filter(strict.UUIDField(help_text="Calls made for this contact."))
    function_name = Filter(strict.CharField(help_text="Exactly this function name."))
    outcome = Filter(strict.ChoiceField(Outcome.values, help_text=OUTCOME_HELP))
    source = Filter(strict.ChoiceField(Source.values, help_text="What made the call."))


def call_summaries() -> QuerySet[ToolCall]:
    return ToolCall.objects.defer("request_headers", "request_body", "response_body", "draft")
