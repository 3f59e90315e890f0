"""Tools and their `settings`, described for people and for models."""

from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from rest_framework import serializers
from rest_framework.serializers import BooleanField, ChoiceField, DictField, IntegerField, ListField, UUIDField

from studio.errors import Json
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, SchemaField, Serializer, Text
from studio.serializers.lists import Filter, FilterSet
from tools import limits
from tools.models import Tool, ToolType
from tools.rules.parameters import ITEM_TYPES, MAX_ENUM_VALUES, STRUCTURED_TYPES
from tools.rules.settings import BODY_FORMATS, METHODS
from tools.templating.encoding import LIST_STYLES
from workspaces.encryption import MASK

HeadersField = partial(
    SchemaField,
    {
        "type": "object",
        "additionalProperties": {"type": "string", "maxLength": limits.MAX_HEADER_VALUE_CHARS},
        "maxProperties": limits.MAX_HEADERS,
    },
    help_text=f"Values by header name. They are write-only: a read shows `{MASK}`, and writing that back keeps the "
    "stored value. The object is replaced whole, so a header left out is removed.",
    required=False,
)
_DROPPED = "Every save of the tool's form in Studio drops it; set it again afterwards."


class ParameterSerializer(Serializer):
    name = Text(help_text="The argument's name.")
    type = ChoiceField(
        STRUCTURED_TYPES, help_text="Defaults to `string`. A `date` is ISO 8601, with or without a time."
    )
    description = Text(help_text="Tells the model what to send.", max_length=limits.MAX_DESCRIPTION_CHARS)
    required = BooleanField(help_text="Defaults to false.")  # type: ignore[assignment]
    item_type = ChoiceField(ITEM_TYPES, help_text="The type of an array's items.")
    enum = ListField(
        child=SchemaField({"type": ["string", "number"]}),
        max_length=MAX_ENUM_VALUES,
        help_text="The only values allowed.",
    )
    pattern = Text(
        help_text="An RE2 expression that the whole of a string must match.", max_length=limits.MAX_PATTERN_CHARS
    )
    minimum = serializers.FloatField(help_text="The smallest number allowed.")
    maximum = serializers.FloatField(help_text="The largest number allowed.")

    class Meta:
        required = ["name"]


class BoundParameterSerializer(Serializer):
    name = Text(help_text="The argument's name.")
    value = SchemaField(
        {"type": ["string", "number", "boolean"]},
        help_text="A constant, a placeholder such as `{{contact.whatsappNumber}}`, or exactly `{{secret}}`.",
    )
    required = BooleanField(help_text="If the value comes out empty, send nothing. Defaults to true.")  # type: ignore[assignment]

    class Meta:
        required = ["name", "value"]


class OwnerCheckSerializer(Serializer):
    path = Text(help_text="A JMESPath expression that finds whose each record is.", max_length=limits.MAX_FILTER_CHARS)
    equals = Text(help_text="One contact placeholder, such as `{{contact.email}}`.")


class ConfirmSerializer(Serializer):
    question = Text(
        help_text="Text with `{{arg.NAME}}` and `{{contact.NAME}}`. By default, the tool's name and arguments.",
        max_length=limits.MAX_QUESTION_TEMPLATE_CHARS,
        required=False,
    )


class ToolSettingsSerializer(Serializer):
    """An optional key that is absent has its default. An MCP tool refuses those that shape an HTTP request."""

    endpoint_url = Text(
        help_text="A public HTTPS URL. The path may hold parameters, as in `/pedidos/{numero}`. Changing its host or "
        "port needs every header value again.",
        max_length=limits.MAX_URL_CHARS,
    )
    tool_name = Text(
        help_text="The tool's name on its MCP server. A tool of type `MCP` needs it, and no other may have it.",
        max_length=limits.MAX_MCP_NAME_CHARS,
    )
    method = ChoiceField(METHODS, help_text="Defaults to POST.")
    headers = HeadersField()
    parameters = ListField(
        child=ParameterSerializer(),
        help_text="The arguments that the model fills. Replaced whole. Not together with `jsonSchema`: to switch, set "
        "that to null.",
        max_length=limits.MAX_PARAMETERS,
    )
    json_schema = DictField(
        help_text="The arguments as a JSON Schema of type object, with local references only. Not together with "
        "`parameters`: to switch, set that to null."
    )
    timeout_ms = IntegerField(
        help_text=f"Time limit of the whole call, in milliseconds. Defaults to {limits.DEFAULT_TIMEOUT_MS}. {_DROPPED}",
        min_value=limits.MIN_TIMEOUT_MS,
        max_value=limits.MAX_TIMEOUT_MS,
    )
    metadata_in_body = BooleanField(
        help_text="True, the default, adds `_metadata` to a JSON body. False sends only the arguments, with the "
        f"metadata in the X-Tool-Metadata header: use it for an API that refuses unknown fields. {_DROPPED}"
    )
    bound_parameters = ListField(
        child=BoundParameterSerializer(),
        help_text="Arguments that the server fills. The model neither sees nor overrides them, so use them for the "
        "customer's identity. Replaced whole.",
        max_length=limits.MAX_PARAMETERS,
    )
    query_parameters = ListField(
        child=Text(), help_text="Names of parameters sent in the query string instead of the body."
    )
    body_format = ChoiceField(
        BODY_FORMATS,
        help_text="How the body is encoded; `none` sends no body. Defaults to `json`, and for a DELETE without a "
        "template to `none`.",
    )
    credential_id = UUIDField(help_text="A stored credential to authenticate with. It must list the URL's host.")
    response_filter = Text(
        help_text="A JMESPath expression applied to a successful JSON response before the model sees it.",
        max_length=limits.MAX_FILTER_CHARS,
    )
    follow_redirects = BooleanField(help_text=f"Follow up to {limits.MAX_REDIRECTS} redirects. Defaults to false.")
    sign = BooleanField(
        help_text="Send an HS256 JWT under the tool's signing secret in X-Tool-Signature. Defaults to false."
    )
    max_calls_per_contact_per_hour = IntegerField(
        help_text="Calls past this number send nothing. No limit by default.",
        min_value=1,
        max_value=limits.MAX_CALLS_PER_CONTACT_PER_HOUR,
    )
    body_template = SchemaField(
        {"type": ["object", "array", "string", "number", "boolean"]},
        help_text="The exact body, as any JSON value. Its strings may hold `{{arg.NAME}}`, `{{arg.NAME|escape}}`, "
        "`{{contact.NAME}}`, `{{call.idempotencyKey}}`, `{{call.conversationId}}`, `{{call.now}}` and `{{secret}}`. A "
        "string that is exactly one placeholder takes that value's type. With a template, every parameter must be "
        "placed in a template or in the URL's path.",
    )
    query_template = DictField(help_text="Keys added to the URL's query, with the placeholders of `bodyTemplate`.")
    list_style = ChoiceField(
        LIST_STYLES,
        help_text="Lists and objects in a query or a form: `json` (the default), `repeat` (`t=S&t=M`), `comma` "
        "(`t=S,M`) or `brackets` (`items[0][price]=1`).",
    )
    idempotency_header = Text(help_text="The header that carries the idempotency key, in place of Idempotency-Key.")
    read_only = BooleanField(  # type: ignore[assignment]
        help_text="Marks a POST that only reads, and so is as safe to repeat as a GET. Defaults to false."
    )
    error_when = Text(
        help_text="A JMESPath expression on a 2xx response. If it finds something, the outcome is `api_error`.",
        max_length=limits.MAX_FILTER_CHARS,
    )
    expected_statuses = ListField(
        child=IntegerField(min_value=300, max_value=599),
        help_text="Statuses such as 404 that the model gets as errors, but the tool's health does not count.",
        max_length=limits.MAX_EXPECTED_STATUSES,
    )
    owner_check = OwnerCheckSerializer(
        help_text="Unless `path` finds a value and all that it finds match the contact, the model is told only that "
        "nothing was found, and the outcome is `not_owner`. Only for a GET or a `readOnly` POST."
    )
    save_to_contact = DictField(
        child=Text(max_length=limits.MAX_FILTER_CHARS),
        help_text="By contact field or codename, a JMESPath expression whose value is saved after a success, before "
        "the filter. Never `whatsappNumber` or `instagramUsername`.",
    )
    confirm = ConfirmSerializer(help_text="In a chat, only the customer's yes sends the call. `{}` switches it on.")
    reviewed = DictField(
        child=Text(),
        help_text="For an MCP tool: digests of the server's description and schema as they were last reviewed. An "
        "import or a server check gives them.",
    )

    class Meta:
        required = ["endpoint_url"]

    def to_representation(self, settings: Json) -> Json:
        # They are stored in the form in which they are shown.
        return settings


class ToolSettingsChangesSerializer(ToolSettingsSerializer):
    """Merged key by key: a key left out keeps its value, and null removes it."""

    class Meta:
        required: list[str] = []
        nullable = True


class AgentIdsField(strict.UUIDListField):
    def get_attribute(self, tool: Any) -> list[UUID]:
        return sorted(link.agent_id for link in tool.links.all())


class ToolSerializer(ModelSerializer):
    type = strict.ChoiceField(
        ToolType.values, required=False, help_text="`CUSTOM_HTTP`, the default, or `MCP`. It cannot be changed."
    )
    function_name = serializers.RegexField(
        "^[a-z][a-z0-9_]{0,63}$", help_text="The name that the model calls, unique in the workspace."
    )
    agent_ids = AgentIdsField(required=False, help_text="The agents that it is linked to.")
    settings = ToolSettingsSerializer()
    dropped_settings = DictField(
        read_only=True, help_text="Values that a save in Studio dropped. Write them to `settings` to apply them again."
    )

    class Meta:
        model = Tool
        fields = ["id", "type", "name", "function_name", "description", "enabled", "agent_ids", "settings"]
        fields += ["dropped_settings", "created_at", "updated_at"]
        help_texts = {
            "name": "The name that people see.",
            "description": "The model reads it to decide when to call the tool.",
            "enabled": "No agent loads a disabled tool.",
        }


class ToolChangesSerializer(ToolSerializer):
    settings = ToolSettingsChangesSerializer()


class ToolFilters(FilterSet):
    agent_id = Filter(strict.UUIDField(help_text="Linked to this agent."), "links__agent")
    enabled = Filter(strict.BooleanField(help_text="Enabled, or disabled."))
    function_name = Filter(strict.CharField(help_text="Exactly this function name."))
    q = Filter(strict.CharField(help_text="Part of the name or the function name."), method="search")

    def search(self, tools: QuerySet[Tool], name: str, words: str) -> QuerySet[Tool]:
        return tools.filter(Q(name__icontains=words) | Q(function_name__icontains=words))
