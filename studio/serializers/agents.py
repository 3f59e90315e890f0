from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema_field
from rest_framework import serializers

from agents.contact_data import save_functions
from agents.diagnostics import Problem, diagnose, suggest
from agents.links import linked_tools
from agents.models import CONTACT_ACCESS_FIELDS, Agent
from agents.services import HANDOFF_FIELDS
from studio.errors import Json
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Serializer, Text
from studio.serializers.connections import NativeToolSerializer
from studio.serializers.lists import Filter, FilterSet
from studio.serializers.tools import ToolSerializer
from tools.integrations.natives import native_functions


class AgentSerializer(ModelSerializer):
    reads_contact = serializers.ListField(
        child=Text(), required=False, help_text="The contact's fields and codenames that the model is shown."
    )
    writes_contact = serializers.ListField(
        child=Text(),
        required=False,
        help_text="Those that it may save with `save_contact_data`. Never `whatsappNumber` or `instagramUsername`.",
    )

    class Meta:
        model = Agent
        fields = ["id", "name", "prompt", "model", "fallback_model", "created_at", "updated_at"]
        fields += [*HANDOFF_FIELDS, *CONTACT_ACCESS_FIELDS]
        help_texts = {
            "fallback_message": "What a channel's customer reads when a turn fails. Empty means the standard words.",
            "handoff": "Gives the agent the function `transfer_to_human`.",
            "handoff_on_failure": "A channel's conversation goes to a person when one of its turns fails.",
            "handoff_message": "What the customer reads when a person is called. Empty means the standard words.",
            "return_after_minutes": "The agent takes back a customer who has waited this long. Null means never.",
            "name": "The name that people see.",
            "prompt": "The agent's instructions.",
            "model": "`provider:model`, or `simulator`. Empty means the installation's default.",
            "fallback_model": "`provider:model`, asked only while the first model is down. Empty means none.",
        }


class AgentFilters(FilterSet):
    q = Filter(strict.CharField(help_text="Part of the name."), "name", "icontains")
    tool_id = Filter(strict.UUIDField(help_text="Linked to this tool."), "links__tool")


class AgentToolSerializer(ToolSerializer):
    class Meta(ToolSerializer.Meta):
        fields = ["id", "type", "name", "function_name", "description", "enabled", "settings", "dropped_settings"]


class AgentToolsSerializer(Serializer):
    tools = serializers.SerializerMethodField(help_text="Custom tools by function name, then native ones.")

    @extend_schema_field(
        PolymorphicProxySerializer(
            component_name="AnyTool",
            serializers=[AgentToolSerializer, NativeToolSerializer],
            resource_type_field_name=None,
            many=True,
        )
    )
    def get_tools(self, agent: Agent) -> list[Any]:
        custom = AgentToolSerializer(linked_tools(agent), many=True, context=self.context)
        natives = [*native_functions(), *save_functions(agent)]
        context = {"workspace_id": agent.workspace_id}
        return [*custom.data, *NativeToolSerializer(natives, many=True, context=context).data]


class ProblemSerializer(Serializer):
    code = Text(help_text="Stable, such as `unknown_function`, `not_linked`, `disabled` or `not_mentioned`.")
    function_name = Text(required=False, help_text="Absent when the problem is not about one function.")
    message = Text(help_text="In Spanish, as Studio shows it.")
    suggestion = Text(
        allow_null=True, help_text="The nearest name for a misspelt one, or a sentence to add to the prompt."
    )

    def to_representation(self, problem: Problem) -> Json:
        shown = super().to_representation(problem)
        return {name: value for name, value in shown.items() if value or name != "functionName"}


class DiagnosticsSerializer(Serializer):
    problems = ProblemSerializer(many=True, help_text="Empty when all is well.")
    suggestions = ProblemSerializer(many=True, help_text="Advice, such as `unconfirmed_write`. Nothing is wrong.")

    def to_representation(self, agent: Agent) -> Json:
        return super().to_representation({"problems": diagnose(agent), "suggestions": suggest(agent)})
