"""Running an agent's saved tests, as it is saved or as its form stands, and showing each turn beside the original."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_GET, require_POST

from agents.checks.limits import MAX_REPEATS
from agents.checks.models import SavedTest, SavedTestRun
from agents.checks.results import Summary, summaries
from agents.checks.services import TRIED_FIELDS, run_cancel, run_create
from agents.model_access import model_label
from agents.models import SIMULATOR, Agent, split_model
from studio.web.agents.pages import AgentForm
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to
from studio.web.shared.forms import Form


class RunForm(Form):
    repeats = forms.IntegerField(min_value=1, max_value=MAX_REPEATS, required=False)
    # Only this one, in place of all.
    test = forms.UUIDField(required=False)
    # The run that the agent's form is showing, which nobody will look at any more.
    replaces = forms.UUIDField(required=False)


@admin_view
@require_POST
def run_saved(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent, form = Agent.objects.get(pk=agent_id), RunForm(request.POST)
    if not form.is_valid():
        messages.error(request, _reasons(form))
        return redirect_to(request, "agent-tests", agent.pk)
    test, repeats = form.cleaned_data["test"], form.cleaned_data["repeats"] or 1
    return start_and_show(request, agent, test_ids=test and [test], repeats=repeats)


def start_and_show(
    request: WorkspaceRequest, agent: Agent, *, test_ids: Sequence[UUID] | None, repeats: int = 1
) -> HttpResponse:
    try:
        run = run_create(agent=agent, test_ids=test_ids, repeats=repeats, actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect_to(request, "agent-tests", agent.pk)
    return redirect_to(request, "test-run-detail", run.pk)


@admin_view
@require_POST
def run_draft(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    """Probar antes de guardar. It answers with a piece of the page, so the form stays as it is."""
    agent = Agent.objects.get(pk=agent_id)
    typed, form = AgentForm(request.POST, agent), RunForm(request.POST)
    if not (typed.is_valid() and form.is_valid()):
        return render(request, "checks/not_run.html", {"reason": _reasons(typed, form)})
    changes = {name: value for name, value in typed.values().items() if name in TRIED_FIELDS}
    for earlier in SavedTestRun.objects.filter(pk=form.cleaned_data["replaces"], agent=agent):
        run_cancel(run=earlier, actor=request.actor)
    try:
        run = run_create(agent=agent, changes=changes, repeats=form.cleaned_data["repeats"] or 1, actor=request.actor)
    except ValidationError as error:
        return render(request, "checks/not_run.html", {"reason": " ".join(error.messages)})
    return render(request, "checks/run.html", _shown(run) | {"in_form": True})


def _reasons(*refused: Form) -> str:
    return " ".join(f"{field.label}: {error}" for form in refused for field in form for error in field.errors)


@member_view
def run_detail(request: WorkspaceRequest, run_id: UUID) -> HttpResponse:
    run = SavedTestRun.objects.select_related("agent").get(pk=run_id)
    return render(request, "checks/run_page.html", {"agent": run.agent, "tab": "tests", **_shown(run)})


@member_view
@require_GET
def run_progress(request: WorkspaceRequest, run_id: UUID) -> HttpResponse:
    if (run := SavedTestRun.objects.filter(pk=run_id).first()) is None:
        # Unlike a 404, this replaces what is polling.
        return render(request, "checks/not_run.html")
    context = _shown(run)
    if request.GET.get("visto") == context["progress"]:
        return HttpResponse(status=204)
    return render(request, "checks/run.html", context | {"in_form": "formulario" in request.GET})


@admin_view
@require_POST
def stop(request: WorkspaceRequest, run_id: UUID) -> HttpResponse:
    run = run_cancel(run=SavedTestRun.objects.get(pk=run_id), actor=request.actor)
    # The run redraws itself.
    return HttpResponse(status=204) if request.htmx else redirect_to(request, "test-run-detail", run.pk)


def _shown(run: SavedTestRun) -> dict[str, Any]:
    [summary] = summaries([run])
    provider, model = split_model(run.model)
    return {
        "run": run,
        "summary": summary,
        "progress": f"{run.status}-{summary.finished}-{summary.total}",
        "model_label": model_label(provider, model),
        "is_simulator": provider == SIMULATOR,
        "compared": _beside_originals(summary) if run.has_ended else [],
    }


def _beside_originals(summary: Summary) -> list[dict[str, Any]]:
    """Failed tests first. Each of a test's variants is its count, and its turns as (original, replayed)."""
    tests = SavedTest.objects.filter(pk__in=[score.test_id for score in summary.scores])
    originals = dict(tests.values_list("pk", "turns"))
    return [
        {
            "score": result.score,
            "variants": [
                (times, [(original[turn["number"] - 1], turn) for turn in turns]) for times, turns in result.variants
            ],
        }
        for result in sorted(summary.results, key=lambda result: result.score.passed is not False)
        if (original := originals.get(result.score.test_id))
    ]


urlpatterns = [
    path("agentes/<uuid:agent_id>/pruebas/ejecutar/", run_saved, name="agent-test-run"),
    path("agentes/<uuid:agent_id>/probar/", run_draft, name="agent-try"),
    path("agentes/ejecuciones/<uuid:run_id>/", run_detail, name="test-run-detail"),
    path("agentes/ejecuciones/<uuid:run_id>/avance/", run_progress, name="test-run-progress"),
    path("agentes/ejecuciones/<uuid:run_id>/detener/", stop, name="test-run-cancel"),
]
