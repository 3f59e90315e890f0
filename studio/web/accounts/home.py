"""The pages between signing in and being in a workspace."""

from collections.abc import Callable
from datetime import timedelta
from typing import cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.translation import gettext as _

from studio.web.settings.general import WorkspaceForm, can_create_workspaces
from studio.web.shared.access import signed_in_view
from studio.web.shared.forms import add_service_errors, submitted
from studio.web.shared.navigation import sections_for
from workspaces.actors import Actor, Door
from workspaces.members import workspaces_of
from workspaces.models import Role, User
from workspaces.services import workspace_create

_LAST_WORKSPACE_COOKIE = "last_workspace"

Handler = Callable[[HttpRequest], HttpResponse]


def remember_workspace(get_response: Handler) -> Handler:
    """Middleware. A cookie, since the session ends at sign-out."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        workspace = getattr(request, "workspace", None)
        # A chat that polls in another tab is not the person choosing that workspace.
        is_page = "HX-Request" not in request.headers
        if workspace and is_page and request.COOKIES.get(_LAST_WORKSPACE_COOKIE) != str(workspace.pk):
            response.set_cookie(
                _LAST_WORKSPACE_COOKIE,
                str(workspace.pk),
                max_age=timedelta(days=365),
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
        return response

    return middleware


@login_required
def home(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    roles = {str(pk): role for pk, role in workspaces_of(user).values_list("pk", "membership__role")}
    if not roles:
        return render(request, "workspaces/none.html", {"can_create": can_create_workspaces(user)})
    last = request.COOKIES.get(_LAST_WORKSPACE_COOKIE, "")
    chosen = last if last in roles else next(iter(roles))
    return redirect(sections_for(roles[chosen])[0].url_name, chosen)


@signed_in_view
def create_workspace(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not can_create_workspaces(user):
        raise PermissionDenied
    form = WorkspaceForm(submitted(request))
    if form.is_valid():
        try:
            workspace = workspace_create(values=form.cleaned_data, admin=user, actor=Actor(Door.STUDIO, user))
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Creaste el espacio de trabajo «%(name)s».") % {"name": workspace.name})
            return redirect(sections_for(Role.ADMIN)[0].url_name, workspace.pk)
    return render(request, "workspaces/create.html", {"form": form})


urlpatterns = [
    path("", home, name="home"),
    path("espacios/nuevo/", create_workspace, name="workspace-create"),
]
