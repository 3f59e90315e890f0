"""The entrance to every page of a workspace."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django_htmx.middleware import HtmxDetails

from workspaces.actors import Actor, Door
from workspaces.models import Membership, Role, User, Workspace
from workspaces.scoping import in_workspace

View = Callable[..., HttpResponse]


class WorkspaceRequest(HttpRequest):
    user: User
    htmx: HtmxDetails
    workspace: Workspace
    actor: Actor
    can_edit: bool


def member_view(view: View) -> View:
    """Any member may read the page; only an admin may send it anything but a GET."""
    return _workspace_view(view, viewers_may_read=True)


def admin_view(view: View) -> View:
    """Only the workspace's admins may open the page."""
    return _workspace_view(view, viewers_may_read=False)


def workspace_url(request: WorkspaceRequest, name: str, *args: Any) -> str:
    return reverse(name, args=[request.workspace.pk, *args])


def redirect_to(request: WorkspaceRequest, name: str, *args: Any) -> HttpResponse:
    return redirect(workspace_url(request, name, *args))


def _workspace_view(view: View, *, viewers_may_read: bool) -> View:
    @wraps(view)
    def enter(request: Any, workspace_id: UUID, **kwargs: Any) -> HttpResponse:
        with in_workspace(workspace_id):
            membership = get_object_or_404(Membership.objects.select_related("workspace"), user=request.user)
            request.workspace = membership.workspace
            request.actor = Actor(Door.STUDIO, request.user)
            request.can_edit = membership.role == Role.ADMIN
            if not request.can_edit and not (viewers_may_read and request.method in ("GET", "HEAD")):
                raise PermissionDenied
            try:
                with timezone.override(request.workspace.zone):
                    return view(request, **kwargs)
            except ObjectDoesNotExist as error:
                raise Http404 from error

    return login_required(enter)
