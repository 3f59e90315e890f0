"""Saved tests, with which an assistant can check a prompt before anyone saves it."""

from agents.checks.models import SavedTest, SavedTestRun
from agents.checks.services import saved_test_update
from studio.access.callers import Caller
from studio.access.waiting import wait_for_run
from studio.errors import Json
from studio.mcp.agents import DEFAULT_WAIT_SECONDS, AgentArguments, agent_in
from studio.mcp.operations import operation
from studio.serializers import strict
from studio.serializers.base import Serializer
from studio.serializers.checks import (
    NewRunSerializer,
    NewSavedTestSerializer,
    SavedTestChangesSerializer,
    SavedTestSerializer,
    SavedTestSummarySerializer,
    save_as_test,
    shown_run,
    start_run,
)
from studio.serializers.conversations import WaitField

_WAIT_HELP = f"How long to wait for the run to end. Defaults to {DEFAULT_WAIT_SECONDS}."


class SavedTestArguments(Serializer):
    test_id = strict.UUIDField(help_text="A saved test's id, from list_tests.")


class NewSavedTestArguments(AgentArguments, NewSavedTestSerializer):
    pass


class SavedTestChangesArguments(SavedTestArguments, SavedTestChangesSerializer):
    class Meta:
        required = ["test_id"]


class NewRunArguments(AgentArguments, NewRunSerializer):
    wait_seconds = WaitField(help_text=_WAIT_HELP)


class RunArguments(Serializer):
    run_id = strict.UUIDField(help_text="The `id` from run_tests.")
    wait_seconds = WaitField(help_text=_WAIT_HELP)


@operation(AgentArguments, writes=False)
def list_tests(caller: Caller, values: Json) -> Json:
    """List all of an agent's saved tests: conversations kept to check that a new prompt or model behaves as before."""
    tests = SavedTest.objects.filter(agent=agent_in(values)).defer("turns", "expectations").order_by("created_at")
    return {"tests": SavedTestSummarySerializer(tests, many=True).data}


@operation(SavedTestArguments, writes=False)
def get_test(caller: Caller, values: Json) -> Json:
    """Read a saved test: the original `turns`, with their messages, calls and replies, and the `expectations` for each.
    Use it to understand a difference that run_tests reports."""
    return SavedTestSerializer(SavedTest.objects.get(pk=values["test_id"])).data


@operation(NewSavedTestArguments, writes=True)
def save_test(caller: Caller, values: Json) -> Json:
    """Save a conversation as a test of an agent, such as a chat made with send_test_message. It expects the same
    functions with the same arguments; update_test loosens that or adds to it."""
    return SavedTestSerializer(save_as_test(agent_in(values), values, caller.actor)).data


@operation(SavedTestChangesArguments, writes=True)
def update_test(caller: Caller, values: Json) -> Json:
    """Change what a saved test expects: loosen an argument, forbid a function, require or forbid words in a reply, or
    swap a call's result for an error. Give only what changes. Do not weaken a test to make a prompt pass, unless the
    person asks for that."""
    test = SavedTest.objects.get(pk=values.pop("test_id"))
    return SavedTestSerializer(saved_test_update(test=test, changes=values, actor=caller.actor)).data


@operation(NewRunArguments, writes=True)
def run_tests(caller: Caller, values: Json) -> Json:
    """Run an agent's saved tests, with another `prompt` or `model` if given, and get each test's `passed` and
    `differences`. Safe to repeat: calls get recorded results, so nothing reaches an endpoint, a customer or a contact,
    and the agent is not changed. It does spend model tokens. If `status` is `queued` or `running`, use get_test_run.
    To keep a prompt that passes, give it to the person to save in Studio."""
    return _waited(start_run(agent_in(values), values, caller.actor), values)


@operation(RunArguments, writes=False)
def get_test_run(caller: Caller, values: Json) -> Json:
    """Wait for a run that run_tests left unfinished, and get its results. Starts nothing."""
    return _waited(SavedTestRun.objects.get(pk=values["run_id"]), values)


def _waited(run: SavedTestRun, values: Json) -> Json:
    return shown_run(wait_for_run(run, values.get("wait_seconds", DEFAULT_WAIT_SECONDS)))
