"""The entrance to every page of a workspace."""

from collections.abc import Callable, Collection
from functools import partial, wraps
from typing import Any
from uuid import UUID

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.views import csrf
from django_htmx.middleware import HtmxDetails

from studio.web.shared.addresses import previous_page
from studio.web.shared.gone import answer_gone
from studio.web.shared.repeats import answer_if_done, only_once
from studio.web.shared.tickets import ticket_holder
from studio.web.shared.unsaved import sign_in_first, with_kept_form
from workspaces.actors import Actor, Door
from workspaces.models import ATTENDING_ROLES, Membership, Role, User, Workspace
from workspaces.scoping import in_workspace

View = Callable[..., HttpResponse]


class WorkspaceRequest(HttpRequest):
    user: User
    htmx: HtmxDetails
    workspace: Workspace
    actor: Actor
    role: Role
    can_edit: bool
    can_attend: bool
    is_operator: bool


def signed_in_view(view: View) -> View:
    """Django's `login_required`, under which a form also outlives its session and acts only once."""

    @wraps(view)
    def enter(request: Any, *args: Any, **kwargs: Any) -> HttpResponse:
        answer, is_form = partial(view, request, *args, **kwargs), request.method == "POST" and not request.htmx
        if not request.user.is_authenticated:
            return _after_the_session(request) if is_form else redirect_to_login(request.get_full_path())
        if is_form:
            return only_once(request, answer)
        return with_kept_form(request, answer) if request.method == "GET" else answer()

    return enter


def csrf_failure(request: Any, reason: str = "") -> HttpResponse:
    """Signing in again in another tab, or clearing cookies, outdates the CSRF token of a form that is still open."""
    if request.htmx and not request.user.is_authenticated:
        return redirect_to_login(request.get_full_path())
    # Only our own page can have given the form its ticket.
    if not request.htmx and "workspace_id" in request.resolver_match.kwargs and ticket_holder(request):
        return _after_the_session(request)
    return csrf.csrf_failure(request, reason)


def _after_the_session(request: HttpRequest) -> HttpResponse:
    return answer_if_done(request) or sign_in_first(request)


def member_view(view: View) -> View:
    """Admins and viewers may read the page; only an admin may send it anything but a GET. Operators are refused."""
    return _workspace_view(view, readers=(Role.ADMIN, Role.VIEWER))


def team_view(view: View) -> View:
    """A `member_view` that operators may read too, so it must show no prompt, tool, credential, key or call."""
    return _workspace_view(view, readers=tuple(Role))


def inbox_view(view: View) -> View:
    """A `team_view` to which operators may also post."""
    return _workspace_view(view, readers=tuple(Role), writers=ATTENDING_ROLES)


def admin_view(view: View) -> View:
    """Only the workspace's admins may open the page."""
    return _workspace_view(view, readers=(Role.ADMIN,))


def workspace_url(request: WorkspaceRequest, name: str, *args: Any) -> str:
    return reverse(name, args=[request.workspace.pk, *args])


def redirect_to(request: WorkspaceRequest, name: str, *args: Any) -> HttpResponse:
    return redirect(workspace_url(request, name, *args))


def redirect_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """To the page on which a button was pressed. studio.js then returns to its row."""
    return redirect(previous_page(request) or otherwise)


def _workspace_view(view: View, *, readers: Collection[Role], writers: Collection[Role] = (Role.ADMIN,)) -> View:
    @wraps(view)
    def enter(request: Any, workspace_id: UUID, **kwargs: Any) -> HttpResponse:
        with in_workspace(workspace_id):
            membership = get_object_or_404(Membership.objects.select_related("workspace"), user=request.user)
            request.workspace = membership.workspace
            request.actor = Actor(Door.STUDIO, request.user)
            request.role = role = Role(membership.role)
            request.can_edit, request.can_attend = role == Role.ADMIN, role in ATTENDING_ROLES
            request.is_operator = role == Role.OPERATOR
            if role not in (readers if request.method in ("GET", "HEAD") else writers):
                raise PermissionDenied
            try:
                with timezone.override(request.workspace.zone):
                    return view(request, **kwargs)
            except ObjectDoesNotExist as error:
                return answer_gone(request, error)

    return signed_in_view(enter)
