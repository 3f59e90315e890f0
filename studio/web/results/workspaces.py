"""All of a person's workspaces at a glance."""

from typing import Any

from django.db.models import F, Min
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from agents.conversations.inbox import Tray, conversations_in, count_in
from agents.usage.budgets import spending
from studio.web.shared.access import WorkspaceRequest, team_view
from studio.web.shared.forms import page_of
from workspaces.alerts.models import open_alerts
from workspaces.members import distinct_names, workspaces_of
from workspaces.models import Role, User, Workspace
from workspaces.scoping import in_workspace

_ALERTS_NAMED = 3


@team_view
def all_workspaces(request: WorkspaceRequest) -> HttpResponse:
    workspaces = list(workspaces_of(request.user).annotate(role=F("membership__role")))
    page, names = page_of(request, workspaces, size=50), distinct_names(workspaces)
    rows = [{"name": names[each], **_state(each, Role(each.role), request.user)} for each in page]
    return render(request, "results/workspaces.html", {"page": page, "rows": rows})


def _state(workspace: Workspace, role: Role, user: User) -> dict[str, Any]:
    with in_workspace(workspace.pk):
        state = {"workspace": workspace, "role": role, "waiting": count_in(Tray.WAITING, user)}
        if state["waiting"]:
            state |= conversations_in(Tray.WAITING, user).aggregate(since=Min("waiting_since"))
        # Alerts name tools, keys and budgets, which are not for operators either.
        if role != Role.OPERATOR:
            alerts = list(open_alerts())
            state |= {"alerts": alerts[:_ALERTS_NAMED], "alert_count": len(alerts), "spending": spending(workspace)}
        return state


urlpatterns = [path("espacios/", all_workspaces, name="all-workspaces")]
