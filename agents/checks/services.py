"""The one write path for saved tests and their runs."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext as _

from agents.checks.expectations import changed_expectations, default_expectations
from agents.checks.limits import MAX_OPEN_RUNS, MAX_REPEATS, MAX_TESTS_PER_AGENT, RUNS_KEPT_PER_AGENT
from agents.checks.models import Replay, RunStatus, SavedTest, SavedTestRun
from agents.checks.recording import record
from agents.checks.tasks import advance, end
from agents.conversations.models import Conversation
from agents.limits import MAX_LOADED_TOOLS
from agents.model_access import choose_model
from agents.models import CONTACT_ACCESS_FIELDS, Agent
from agents.providers import ProviderError
from agents.services import agent_draft
from agents.usage.budgets import refuse_past_limit
from tools.rules.basics import clean_integer, clean_list, clean_text
from workspaces.actors import Actor
from workspaces.background import wakeups
from workspaces.contacts.clearing import hide_deleted_values
from workspaces.deleting import deleting, kept_from_deletion
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, assign, refusal, save_valid

_OPTIONS = ("handoff", "handoff_message", *CONTACT_ACCESS_FIELDS)
# The agent's fields that a run can try without saving.
TRIED_FIELDS = ("prompt", "model", *_OPTIONS)
_MAX_FUNCTION_NAME_CHARS = 128


def saved_test_create(*, agent: Agent, conversation: Conversation, name: Any, actor: Actor) -> SavedTest:
    """The conversation may be another agent's, such as the one that this agent was copied from."""
    with writing_in(agent.workspace_id):
        agent, conversation, problems = locked(agent), locked(conversation), Problems()
        if SavedTest.objects.filter(agent=agent).count() >= MAX_TESTS_PER_AGENT:
            message = _("Un agente admite hasta %(limit)s pruebas. Elimina alguna.") % {"limit": MAX_TESTS_PER_AGENT}
            raise refusal(NON_FIELD_ERRORS, "too_many", message)
        hide_deleted_values(contact := conversation.contact)
        turns, is_partial = record(conversation)
        test = SavedTest(
            workspace_id=agent.workspace_id,
            agent=agent,
            contact=contact,
            conversation=conversation,
            channel_kind=conversation.channel_kind,
            time_zone=str(agent.workspace.zone),
            contact_values=contact.values_by_codename() if contact else {},
            turns=turns,
            is_partial=is_partial,
            expectations=default_expectations(turns),
        )
        assign(test, {"name": name}, ["name"], problems)
        if not test.checked_turns:
            message = _("El agente aún no respondió ningún mensaje de esta conversación, así que no hay qué probar.")
            problems.add("conversation_id", "no_turns", message)
        save_valid(test, problems)
    return test


def saved_test_update(*, test: SavedTest, changes: Mapping[str, Any], actor: Actor) -> SavedTest:
    """`changes` holds any of `name`, `allow_other_calls`, `forbidden_functions` and `expectations`, which is merged."""
    with writing_in(test.workspace_id):
        test, problems, plain = locked(test), Problems(), dict(changes)
        if "expectations" in plain:
            test.expectations = changed_expectations(test.expectations, plain.pop("expectations"), test.turns, problems)
        if "forbidden_functions" in plain:
            with problems.at("forbidden_functions"):
                names = clean_list(plain.pop("forbidden_functions"), 2 * MAX_LOADED_TOOLS)
                test.forbidden_functions = sorted({clean_text(each, _MAX_FUNCTION_NAME_CHARS) for each in names} - {""})
        assign(test, plain, ["name", "allow_other_calls"], problems)
        save_valid(test, problems)
    return test


def saved_test_delete(*, test: SavedTest, actor: Actor) -> None:
    """Its results in every run go with it."""
    with deleting(test) as test:
        test.delete()


def run_create(
    *,
    agent: Agent,
    changes: Mapping[str, Any] | None = None,
    test_ids: Sequence[UUID] | None = None,
    repeats: Any = 1,
    actor: Actor,
) -> SavedTestRun:
    """Queue the agent's tests, or those named. `changes` holds any of `TRIED_FIELDS`, and is not saved to the agent."""
    with writing_in(agent.workspace_id):
        agent, problems = locked(agent), Problems()
        run = SavedTestRun(workspace_id=agent.workspace_id, agent=agent, started_by=actor.label)
        with problems.at():
            _set_what_is_tried(run, agent, changes or {})
        with problems.at("repeats"):
            run.repeats = clean_integer(repeats, 1, MAX_REPEATS)
        tests = SavedTest.objects.filter(agent=agent).only("pk").order_by("created_at")
        chosen = kept_from_deletion(tests if test_ids is None else tests.filter(pk__in=test_ids))
        if test_ids is not None and len(chosen) < len(set(test_ids)):
            problems.add("test_ids", "not_found", _("Alguna de esas pruebas ya no existe, o es de otro agente."))
        if SavedTestRun.objects.filter(finished_at=None).count() >= MAX_OPEN_RUNS:
            message = _(
                "Ya hay %(limit)s ejecuciones en curso en este espacio. Espera a que termine alguna, o detenla."
            )
            problems.add(NON_FIELD_ERRORS, "too_many", message % {"limit": MAX_OPEN_RUNS})
        problems.raise_if_any()
        run.save()
        # Every test once before any is repeated, so that the first results cover them all.
        Replay.objects.bulk_create(
            Replay(workspace_id=run.workspace_id, run=run, test=test, position=position)
            for position, test in enumerate(chosen * run.repeats)
        )
        _forget_old_runs(agent)
        advance(run.pk)
        return SavedTestRun.objects.get(pk=run.pk)


def _set_what_is_tried(run: SavedTestRun, agent: Agent, changes: Mapping[str, Any]) -> None:
    draft = agent_draft(agent=agent, changes=changes)
    try:
        refuse_past_limit(agent.workspace, choice := choose_model(draft.model))
    except ProviderError as error:
        raise refusal("model", error.code, error.message) from None
    run.prompt, run.model = draft.prompt, choice.name
    run.options = {name: getattr(draft, name) for name in _OPTIONS}
    run.is_draft = any(getattr(draft, name) != getattr(agent, name) for name in TRIED_FIELDS)


def _forget_old_runs(agent: Agent) -> None:
    ended = SavedTestRun.objects.filter(agent=agent).exclude(finished_at=None).order_by("-created_at")
    SavedTestRun.objects.filter(pk__in=list(ended.values_list("pk", flat=True)[RUNS_KEPT_PER_AGENT - 1 :])).delete()


def run_cancel(*, run: SavedTestRun, actor: Actor) -> SavedTestRun:
    """The results so far stay. A run that has ended is left as it is."""
    with writing_in(run.workspace_id):
        run = locked(run)
        if not run.has_ended:
            end(run, RunStatus.CANCELLED)
    return run


def run_wait(run: SavedTestRun, seconds: float) -> SavedTestRun:
    """The run as soon as it ends, or as it stands after `seconds`."""
    with in_workspace(run.workspace_id):
        load = partial(SavedTestRun.objects.get, pk=run.pk)
        return wakeups.wait(run.pk, load=load, is_done=lambda current: current.has_ended, seconds=seconds)
