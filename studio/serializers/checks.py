"""Saved tests and their runs."""

from typing import Any

from rest_framework import serializers

from agents.checks.expectations import Match, Swap
from agents.checks.limits import MAX_NAME_CHARS, MAX_REPEATS
from agents.checks.models import RunStatus, SavedTest, SavedTestRun
from agents.checks.results import summaries
from agents.checks.services import run_create, saved_test_create
from agents.conversations.models import Conversation
from agents.models import Agent
from studio.errors import Json
from studio.serializers import strict
from studio.serializers.base import ModelSerializer, SchemaField, Serializer, Text, referenced
from workspaces.actors import Actor

_ENDING_HELP = "`reply`, `question` (the customer is asked to confirm), `handover` or `failure`."


def _object(*needed: str, **properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(needed), "additionalProperties": False}


def _words(description: str) -> Json:
    return {"type": "array", "items": {"type": "string"}, "description": description}


_CALL_EXPECTATION = _object(
    "call",
    call={"type": "integer", "description": "The call's `number`."},
    required={"type": "boolean", "description": "False lets the model leave the call out."},
    arguments={
        "type": "object",
        "description": "A rule for each argument of the original call, by name.",
        "additionalProperties": _object(match={"enum": Match.values}, value={}),
    },
    allowOtherArguments={"type": "boolean"},
    error={"enum": Swap.values, "description": "What the model gets in place of the recorded result."},
)
_TURN_EXPECTATION = _object(
    "turn",
    turn={"type": "integer", "description": "The turn's `number`."},
    skip={"type": "boolean", "description": "The turn is only history for later ones."},
    requiredWords=_words("Whole words or phrases that the reply must have. Case and accents do not count."),
    forbiddenWords=_words("Those that it must not have."),
    calls={"type": "array", "items": _CALL_EXPECTATION},
)


class SaidSerializer(Serializer):
    author = Text(help_text="`customer`, `staff` or `agent`.")
    text = Text()
    sent_at = serializers.DateTimeField()


class _CallSerializer(Serializer):
    function_name = Text()
    arguments = Text(help_text="JSON text, as the model wrote it.")
    outcome = Text()
    result = Text(help_text="What the model got back.")
    confirmed = serializers.BooleanField(help_text="Sent by the customer's yes, and not by the model.")


class RecordedCallSerializer(_CallSerializer):
    number = serializers.IntegerField()


class RecordedTurnSerializer(Serializer):
    number = serializers.IntegerField()
    messages = SaidSerializer(many=True, help_text="All that was said since the turn before.")
    calls = RecordedCallSerializer(many=True)
    reply = Text()
    ending = Text(help_text=_ENDING_HELP)


class SavedTestSummarySerializer(ModelSerializer):
    agent_id = serializers.UUIDField(read_only=True)
    contact_id = serializers.UUIDField(read_only=True, allow_null=True, help_text="Deleting it deletes the test.")
    conversation_id = serializers.UUIDField(read_only=True, allow_null=True, help_text="Null once it is deleted.")

    class Meta:
        model = SavedTest
        fields = ["id", "name", "agent_id", "contact_id", "conversation_id", "created_at", "updated_at"]


class SavedTestChangesSerializer(Serializer):
    name = Text(max_length=MAX_NAME_CHARS, help_text="What it checks, for people.")
    allow_other_calls = serializers.BooleanField(help_text="A call that the original did not make is no difference.")
    forbidden_functions = serializers.ListField(child=Text(), help_text="Never to be called, even if the original did.")
    expectations = SchemaField(
        {"type": "array", "items": _TURN_EXPECTATION},
        help_text="One for each turn. To change them, give only the turns, calls, arguments and keys that change.",
    )

    class Meta:
        required: list[str] = []


class SavedTestSerializer(SavedTestSummarySerializer):
    turns = RecordedTurnSerializer(many=True, read_only=True, help_text="The original conversation.")

    class Meta(SavedTestSummarySerializer.Meta):
        fields = [*SavedTestSummarySerializer.Meta.fields, "turns"]

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | SavedTestChangesSerializer().get_fields()


class NewSavedTestSerializer(Serializer):
    name = Text(max_length=MAX_NAME_CHARS, help_text="What it checks, for people.")
    conversation_id = strict.UUIDField(
        help_text="A real conversation or a test chat, of any of the workspace's agents."
    )


def save_as_test(agent: Agent, values: Json, actor: Actor) -> SavedTest:
    conversation = referenced(Conversation, values["conversation_id"], "conversation_id")
    return saved_test_create(agent=agent, conversation=conversation, name=values.get("name"), actor=actor)


class NewRunSerializer(Serializer):
    prompt = Text(required=False, help_text="Tried in place of the agent's, and not saved.")
    model = Text(required=False, help_text="`provider:model`, tried in place of the agent's, and not saved.")
    test_ids = strict.UUIDListField(required=False, help_text="Leave it out to run all of the agent's tests.")
    repeats = strict.IntegerField(
        min_value=1, max_value=MAX_REPEATS, default=1, help_text="How often to run each test, since models vary."
    )


def start_run(agent: Agent, values: Json, actor: Actor) -> SavedTestRun:
    changes = {name: values[name] for name in ("prompt", "model") if values.get(name) is not None}
    return run_create(
        agent=agent, changes=changes, test_ids=values.get("test_ids"), repeats=values["repeats"], actor=actor
    )


class DifferenceSerializer(Serializer):
    turn = serializers.IntegerField(help_text="The turn's `number` in the test.")
    code = Text(help_text="Stable, such as `missing_call`, `different_argument` or `forbidden_words`.")
    message = Text(help_text="In Spanish, as Studio shows it.")
    function_name = Text(allow_null=True)
    argument = Text(allow_null=True)
    expected = SchemaField({}, allow_null=True)
    actual = SchemaField({}, allow_null=True)
    times = serializers.IntegerField(help_text="In how many repeats.")


class ReplayedCallSerializer(_CallSerializer):
    is_swapped = serializers.BooleanField(help_text="The result is an error that the test put in.")


class ReplayedTurnSerializer(Serializer):
    number = serializers.IntegerField()
    calls = ReplayedCallSerializer(many=True)
    reply = Text(help_text="Empty when the turn ends with a question.")
    ending = Text(help_text=_ENDING_HELP)


class ResultSerializer(Serializer):
    test_id = serializers.UUIDField(source="score.test_id")
    name = Text(source="score.name")
    passed = serializers.BooleanField(
        source="score.passed", allow_null=True, help_text="True if every repeat passed. Null until that is known."
    )
    passes = serializers.IntegerField(source="score.passes", help_text="How many repeats passed.")
    differences = DifferenceSerializer(many=True)
    turns = ReplayedTurnSerializer(many=True, help_text="What the agent did in one repeat: a failed one, if any.")


class RunSummarySerializer(Serializer):
    id = serializers.UUIDField(source="run.pk")
    agent_id = serializers.UUIDField(source="run.agent_id")
    status = Text(source="run.status", help_text=f"One of: {', '.join(RunStatus.values)}.")
    passed = serializers.BooleanField(
        allow_null=True, help_text="True if every test passed. Null until that is known, and if there is no test."
    )
    model = Text(source="run.model", help_text="The one that was tried.")
    is_draft = serializers.BooleanField(source="run.is_draft", help_text="What it tried differed from the saved agent.")
    repeats = serializers.IntegerField(source="run.repeats")
    finished = serializers.IntegerField(help_text="Progress, out of `total`.")
    total = serializers.IntegerField(help_text="Tests times repeats.")
    created_at = serializers.DateTimeField(source="run.created_at")
    finished_at = serializers.DateTimeField(source="run.finished_at", allow_null=True)


class RunSerializer(RunSummarySerializer):
    prompt = Text(source="run.prompt", help_text="The one that was tried.")
    results = ResultSerializer(many=True, help_text="One for each test.")


def shown_run(run: SavedTestRun) -> Any:
    [summary] = summaries([run])
    return RunSerializer(summary).data
