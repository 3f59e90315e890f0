"""The action that moves an agent to another workspace, after a page that lists what it loses."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.widgets import AutocompleteSelect
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from agents.models import Agent
from agents.moving import agent_move, tests_lost_by_moving, tools_lost_by_moving
from studio.support.site import site
from studio.support.writing import actor_of
from workspaces.models import Workspace


class MoveForm(forms.Form):
    target = forms.ModelChoiceField(
        Workspace.objects.all(),
        label=_("Espacio de destino"),
        widget=AutocompleteSelect(Agent._meta.get_field("workspace"), site),
        help_text=_("Busca por su nombre o pega su id."),
    )
    recreate_tools = forms.BooleanField(
        label=_("Copiar allí las herramientas personalizadas, desactivadas y sin secretos"), required=False
    )


@admin.action(description=_("Mover a otro espacio"), permissions=["change"])
def move(model_admin: Any, request: HttpRequest, queryset: QuerySet[Agent]) -> HttpResponse | None:
    if len(chosen := queryset[:2]) != 1:
        messages.error(request, _("Elige un solo agente para moverlo."))
        return None
    agent, form = chosen[0], MoveForm(request.POST if "confirmed" in request.POST else None)
    if form.is_valid():
        done = _("Se movió de «%(old)s» a «%(new)s».") % {"old": agent.workspace, "new": form.cleaned_data["target"]}
        try:
            with transaction.atomic():
                moved = agent_move(agent=agent, actor=actor_of(request), **form.cleaned_data)
                model_admin.log_change(request, agent, done)
        except ValidationError as error:
            form.add_error("target", error.messages)
        else:
            messages.success(request, done)
            for name, reason in moved.not_recreated.items():
                messages.warning(request, _("No se copió %(name)s: %(reason)s") % {"name": name, "reason": reason})
            return redirect("admin:agents_agent_change", agent.pk)
    context = {
        **site.each_context(request),
        "title": _("Mover «%(name)s» a otro espacio") % {"name": agent},
        "agent": agent,
        "form": form,
        "lost": tools_lost_by_moving(agent),
        "lost_tests": tests_lost_by_moving(agent),
    }
    return TemplateResponse(request, "admin/support/move.html", context)


vars(move)["offered"] = lambda agent: True
