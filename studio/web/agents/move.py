from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from agents.models import Agent
from agents.moving import agent_move, channels_answered_by, tests_lost_by_moving, tools_lost_by_moving
from studio.web.shared.access import WorkspaceRequest, admin_view
from studio.web.shared.forms import Form, add_service_errors, submitted
from workspaces.members import distinct_names, workspaces_administered_by, workspaces_of
from workspaces.models import Workspace


def channel_warnings(agent: Agent) -> list[str]:
    warning = _(
        "El canal «%(name)s» se quedará sin agente: sus clientes esperarán a una persona hasta que elijas otro."
    )
    return [warning % {"name": channel} for channel in channels_answered_by(agent)]


def lost_tests_warnings(agent: Agent) -> list[str]:
    count = tests_lost_by_moving(agent)
    warning = ngettext("Se borrará su prueba guardada.", "Se borrarán sus %(count)s pruebas guardadas.", count)
    return [warning % {"count": count}] if count else []


class MoveForm(Form):
    target = forms.ModelChoiceField(Workspace.objects.none(), label=_("Espacio de destino"), empty_label=None)
    recreate_tools = forms.BooleanField(
        label=_("Copiar allí la definición de las herramientas personalizadas"),
        required=False,
        help_text=_("Quedan desactivadas y sin ningún secreto. Cada copia te dirá qué hay que volver a escribir."),
    )


@admin_view
def move(request: WorkspaceRequest, agent_id: UUID) -> HttpResponse:
    agent, form = Agent.objects.get(pk=agent_id), MoveForm(submitted(request))
    targets = workspaces_administered_by(request.user).exclude(pk=request.workspace.pk)
    form.fields["target"].queryset = targets  # type: ignore[attr-defined]
    names = distinct_names(workspaces_of(request.user))
    form.fields["target"].label_from_instance = names.get  # type: ignore[attr-defined]
    if form.is_valid():
        try:
            moved = agent_move(agent=agent, actor=request.actor, **form.cleaned_data)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Moviste el agente a «%(name)s».") % {"name": moved.agent.workspace})
            for name, reason in moved.not_recreated.items():
                messages.warning(request, _("No se copió %(name)s: %(reason)s") % {"name": name, "reason": reason})
            return redirect("agent-edit", moved.agent.workspace_id, agent.pk)
    lost = tools_lost_by_moving(agent)
    context = {
        "agent": agent,
        "form": form,
        "has_targets": targets.exists(),
        "lost": lost,
        "channel_warnings": channel_warnings(agent),
        "lost_tests_warnings": lost_tests_warnings(agent),
        "loses_natives": any(tool.is_native for tool in lost),
    }
    return render(request, "agents/move.html", context)


urlpatterns = [path("agentes/<uuid:agent_id>/mover/", move, name="agent-move")]
