from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.usage.budgets import spending
from agents.usage.models import RATE_FIELDS, Price
from agents.usage.months import Month
from agents.usage.report import monthly_report
from agents.usage.services import budget_set, price_create, price_delete, price_update
from studio.api.base import ModelResource, Operation, Resource, Services
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, Serializer, Text


def _count(help_text: str) -> serializers.IntegerField:
    return serializers.IntegerField(help_text=help_text)


def _dollars(help_text: str, **options: Any) -> serializers.FloatField:
    return serializers.FloatField(help_text=help_text, **options)


class MonthField(strict.CharField):
    def to_internal_value(self, data: Any) -> Any:
        return Month.parse(super().to_internal_value(data))


class UsageQuery(Serializer):
    month = MonthField(required=False, help_text="As `2027-01`, in the workspace's time zone. By default, this one.")


class FunctionWritesSerializer(Serializer):
    function_name = Text()
    writes = serializers.IntegerField()
    confirmed_writes = serializers.IntegerField()


class CostSerializer(Serializer):
    requests = _count("Requests to a model, apart from those that failed and reported no tokens.")
    requests_without_usage = _count("Those whose provider reported no tokens. The token counts leave them out.")
    requests_without_cost = _count("Those whose price or tokens are unknown.")
    input_tokens = _count("Those read from the cache included.")
    cached_tokens = _count("Read from the provider's cache.")
    output_tokens = _count("Reasoning included.")
    estimated_cost = _dollars("In US dollars. Null if the cost of any request is unknown.", allow_null=True)
    known_cost = _dollars("The cost of the requests whose cost is known.")
    cache_savings = _dollars("What they would have cost without the cache, less what they cost.", allow_null=True)


class FiguresSerializer(CostSerializer):
    conversations = _count("Begun in the month.")
    resumed_conversations = _count("Begun in an earlier month, in which the customer wrote again.")
    turns = _count("Begun in the month.")
    failed_turns = _count("Apart from those that someone cancelled or took over.")
    handovers = _count("Times that a conversation passed from the agent to a person.")
    calls = _count("Calls that have ended. One that only asked for confirmation does not count.")
    failed_calls = _count("Those whose outcome is not `success`.")
    writes = _count("Successful calls that change something at the far side.")
    confirmed_writes = _count("Those of them to which the customer had said yes.")
    writes_by_function = FunctionWritesSerializer(many=True)


class AgentUsageSerializer(FiguresSerializer):
    agent_id = serializers.UUIDField(allow_null=True, help_text="Null for what no agent did, such as `run/`.")
    name = Text()
    is_gone = serializers.BooleanField(help_text="It was deleted, or moved to another workspace.")
    tests = FiguresSerializer()


class ModelUsageSerializer(CostSerializer):
    model = Text(help_text="As `provider:model`.")


class MonthlyUsageSerializer(FiguresSerializer):
    month = Text()
    time_zone = Text()
    tests = FiguresSerializer(help_text="The test chat, saved tests, Probar and connection checks.")
    agents = AgentUsageSerializer(many=True)
    models = ModelUsageSerializer(many=True, help_text="Tests included.")


class UsageViewSet(Resource):
    serializer_class = MonthlyUsageSerializer

    @Operation("getUsage", "Read a month's cost and results", {200: MonthlyUsageSerializer}, query=UsageQuery)
    def report(self, request: Request) -> Response:
        """The top-level figures, and each agent's, leave tests out. Retention and deletion change none of them."""
        month = self.query.get("month") or Month.current(self.workspace.zone)
        return self.answer(monthly_report(self.workspace, month))


class BudgetSerializer(Serializer):
    monthly_budget = _dollars("In US dollars. Null means no limit.", source="budget.limit", allow_null=True)
    month = Text()
    spent = _dollars("This month's known cost, tests included.", source="budget.spent")
    is_partial = serializers.BooleanField(source="budget.is_partial", help_text="Some requests have no known cost.")
    operator_cap = _dollars("The limit on the operator's keys, if any.", source="cap.limit", allow_null=True)
    spent_of_cap = _dollars("What counts towards that limit.", source="cap.spent")


class BudgetChangesSerializer(Serializer):
    monthly_budget = _dollars("In US dollars. Null removes the limit.", allow_null=True, min_value=0.01)


class BudgetViewSet(Resource):
    serializer_class = BudgetSerializer
    examples = {"change": {"monthlyBudget": 50}}

    @Operation("getBudget", "Read the budget, and what this month has spent", {200: BudgetSerializer})
    def read(self, request: Request) -> Response:
        """Past a limit, turns fail with the code `budget_reached` or `cap_reached`."""
        return self.answer(spending(self.workspace))

    @Operation("updateBudget", "Change the monthly budget", {200: BudgetSerializer}, body=BudgetChangesSerializer)
    def change(self, request: Request) -> Response:
        """It applies from the next turn."""
        workspace = self.workspace
        if self.values:
            workspace = budget_set(workspace=workspace, actor=self.actor, **self.values)
        return self.answer(spending(workspace))


class PriceSerializer(ModelSerializer):
    input = _dollars("US dollars for a million input tokens.")
    output = _dollars("For a million output tokens.")
    cached = _dollars("For a million read from the cache. Null means as `input`.", required=False, allow_null=True)
    cache_write = _dollars("For a million written to it. Null means as `input`.", required=False, allow_null=True)
    audio_minute = _dollars("For a minute of transcribed audio.", required=False, allow_null=True)

    class Meta:
        model = Price
        fields = ["id", "model", *RATE_FIELDS, "created_at"]
        help_texts = {"model": "As `provider:model`. Unique in the workspace."}


class PriceViewSet(ModelResource):
    model = Price
    services = Services("price", price_create, price_update, price_delete)
    serializer_class = PriceSerializer
    descriptions = {"create": "It applies, in every month, to that model's requests that had no list price."}
    examples = {"create": {"model": "own:llama-4", "input": 0.2, "output": 0.6}, "partial_update": {"output": 0.8}}
