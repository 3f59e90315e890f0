"""An agent's saved tests: the list, saving a conversation as one, and editing what it expects."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from agents.checks.limits import RUNS_KEPT_PER_AGENT
from agents.checks.models import SavedTest, SavedTestRun
from agents.checks.results import latest_scores, summaries
from agents.checks.services import saved_test_create, saved_test_delete, saved_test_update
from agents.conversations.models import Author, Conversation
from agents.models import Agent
from studio.web.agents.expectations_form import ExpectationsForm
from studio.web.agents.runs import start_and_show
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.forms import Form, add_service_errors, make_read_only, submitted
from workspaces.contacts.fields import contact_fields
from workspaces.contacts.values import display_value

_SUGGESTED_NAME_CHARS = 60


class SaveForm(Form):
    name = forms.CharField(
        label=_("Nombre de la prueba"),
        required=False,
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text=_("Di qué comprueba. Por ejemplo: «Agenda una cita para mañana»."),
    )
    agent: "forms.ModelChoiceField[Agent]" = forms.ModelChoiceField(
        None, label=_("Agente que la debe pasar"), empty_label=None
    )

    def __init__(self, data: QueryDict | None, conversation: Conversation) -> None:
        first = conversation.messages.filter(author=Author.CUSTOMER).values_list("text", flat=True).first() or ""
        name = Truncator(" ".join(first.split())).chars(_SUGGESTED_NAME_CHARS)
        super().__init__(data, initial={"name": name, "agent": conversation.agent_id})
        self.fields["agent"].queryset = agents = Agent.objects.only("name", "workspace").order_by("name")  # type: ignore[attr-defined]
        self.has_agents = agents.exists()
        if conversation.agent_id and agents.count() == 1:
            self.fields["agent"].widget = forms.HiddenInput()


@member_view
def saved_test_list(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent = Agent.objects.get(pk=agent_id)
    tests = SavedTest.objects.filter(agent=agent).defer("turns").prefetch_related("contact").order_by("created_at")
    runs = SavedTestRun.objects.filter(agent=agent).defer("prompt").order_by("-created_at")
    recent = [summary for summary in summaries(runs[:RUNS_KEPT_PER_AGENT]) if summary.scores]
    latest = latest_scores(tests, recent)
    items = [(test, *latest.get(test.pk, (None, None))) for test in tests]
    return render(request, "checks/list.html", {"agent": agent, "tab": "tests", "items": items, "runs": recent})


@admin_view
def save_conversation(request: WorkspaceRequest, conversation_id: UUID) -> HttpResponse:
    conversation = Conversation.objects.get(pk=conversation_id)
    form = SaveForm(submitted(request), conversation)
    if form.is_valid():
        try:
            test = saved_test_create(conversation=conversation, actor=request.actor, **form.cleaned_data)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Guardaste la prueba. Ya puedes usarla, o ajustar aquí lo que espera."))
            return redirect_to(request, "saved-test-edit", test.pk)
    return render(request, "checks/save.html", {"form": form, "conversation": conversation})


@member_view
def saved_test_edit(request: WorkspaceRequest, test_id: UUID) -> HttpResponse:
    test = SavedTest.objects.select_related("agent").get(pk=test_id)
    form = ExpectationsForm(submitted(request), test)
    if not request.can_edit:
        make_read_only(form)
    if form.is_valid():
        try:
            with form.saving():
                saved_test_update(test=test, changes=form.changes(), actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error, form.paths)
        else:
            messages.success(request, _("Guardaste la prueba."))
            if "run" in request.POST:
                return start_and_show(request, test.agent, test_ids=[test.pk])
            return redirect_to(request, "agent-tests", test.agent_id)
    kept = [
        (field.label, display_value(field.type, test.contact_values[name]))
        for name, field in contact_fields().items()
        if name in test.contact_values
    ]
    context = {"agent": test.agent, "tab": "tests", "test": test, "form": form, "contact_values": kept}
    return render(request, "checks/edit.html", context)


@admin_view
def saved_test_remove(request: WorkspaceRequest, test_id: UUID) -> HttpResponse:
    test = SavedTest.objects.get(pk=test_id)
    if request.method == "POST":
        saved_test_delete(test=test, actor=request.actor)
        messages.success(request, _("Eliminaste la prueba «%(name)s».") % {"name": test.name})
        return redirect_to(request, "agent-tests", test.agent_id)
    context = {
        "title": _("¿Eliminar la prueba «%(name)s»?") % {"name": test.name},
        "message": _("Se borra con sus resultados, y no se puede deshacer. La conversación original no cambia."),
        "confirm_label": _("Eliminar prueba"),
        "cancel_url": workspace_url(request, "saved-test-edit", test.pk),
    }
    return render(request, "confirm.html", context)


urlpatterns = [
    path("agentes/<uuid:agent_id>/pruebas/", saved_test_list, name="agent-tests"),
    path("agentes/pruebas/<uuid:test_id>/", saved_test_edit, name="saved-test-edit"),
    path("agentes/pruebas/<uuid:test_id>/eliminar/", saved_test_remove, name="saved-test-delete"),
    path("conversaciones/<uuid:conversation_id>/guardar-prueba/", save_conversation, name="saved-test-save"),
]
