"""A workspace's team: its members and the invitations still open."""

from typing import cast
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from agents.conversations.models import Conversation
from studio.public_urls import public_url
from studio.web.settings.invitations import email_invitation
from studio.web.shared.access import (
    WorkspaceRequest,
    admin_view,
    member_view,
    redirect_back,
    redirect_to,
    signed_in_view,
    team_view,
    workspace_url,
)
from studio.web.shared.consequences import naming
from studio.web.shared.forms import Form, add_service_errors, page_of, submitted
from studio.web.shared.repeats import render_once
from workspaces.actors import Actor, Door
from workspaces.invitations import INVITATION_DAYS, invitation_create, invitation_revoke, pending_invitations
from workspaces.members import is_last_admin, member_remove, member_set_role
from workspaces.models import ApiKey, Invitation, Membership, Role, User
from workspaces.scoping import in_workspace


class InvitationForm(Form):
    email = forms.CharField(label=_("Correo electrónico"), widget=forms.EmailInput({"autocomplete": "off"}))
    role = forms.ChoiceField(
        label=_("Rol"),
        choices=Role.choices,
        initial=Role.VIEWER,
        widget=forms.RadioSelect,
        help_text=_(
            "Un administrador puede cambiarlo todo. Un operador atiende la Bandeja y ve los contactos, y nada más. "
            "Un lector solo consulta."
        ),
    )


@member_view
@never_cache
def member_list(request: WorkspaceRequest) -> HttpResponse:
    form = InvitationForm(submitted(request))
    if form.is_valid():
        try:
            invitation, token = invitation_create(workspace=request.workspace, actor=request.actor, **form.cleaned_data)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            link = public_url(request, reverse("invitation", args=[token]))
            created = {"invitation": invitation, "link": link, "emailed": email_invitation(invitation, link)}
            return render_once(request, "team/invitation_created.html", created)
    context = {
        "form": form,
        "days": INVITATION_DAYS,
        "page": page_of(request, Membership.objects.select_related("user").order_by("role", "user__email")),
        "is_last_admin": is_last_admin(Membership.objects.get(user=request.user)),
        "invitations": pending_invitations().order_by("-created_at") if request.can_edit else [],
    }
    return render(request, "team/members.html", context)


@admin_view
def member_role(request: WorkspaceRequest, membership_id: UUID) -> HttpResponse:
    membership, team = Membership.objects.get(pk=membership_id), workspace_url(request, "member-list")
    if request.method != "POST":
        role = Role.OPERATOR if request.GET.get("rol") == Role.OPERATOR else Role.VIEWER
        return redirect(team) if membership.role == role else _confirm_role(request, membership, role)
    try:
        membership = member_set_role(membership=membership, role=request.POST.get("role", ""), actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        values = {"email": membership.user, "role": membership.get_role_display().lower()}
        messages.success(request, _("%(email)s ahora es %(role)s.") % values)
        if membership.user == request.user and membership.role == Role.OPERATOR:
            return redirect_to(request, "inbox")
    # The other roles come from their confirmation, and not from the list.
    return redirect_back(request, team) if request.POST.get("role") == Role.ADMIN else redirect(team)


def _confirm_role(request: WorkspaceRequest, membership: Membership, role: Role) -> HttpResponse:
    if membership.user == request.user:
        rights = _("Solo podrás consultar.") if role == Role.VIEWER else _("Solo verás la Bandeja y los contactos.")
        message = f"{rights} {_('Para volver a hacer cambios, otro administrador tendrá que devolverte el rol.')}"
    elif role == Role.VIEWER:
        message = str(_("Podrá consultar, pero ya no hacer cambios ni responder en la Bandeja."))
    else:
        message = str(_("Podrá responder en la Bandeja y ver los contactos. No verá agentes, herramientas ni claves."))
    values = {"email": membership.user, "role": role.label.lower()}
    context = {
        "title": _("¿Hacer %(role)s a %(email)s?") % values,
        "message": message,
        "consequences": _consequences(membership, keeps_inbox=role == Role.OPERATOR),
        "hidden": {"role": role},
        "confirm_label": _("Hacer %(role)s") % values,
        "cancel_url": workspace_url(request, "member-list"),
    }
    return render(request, "confirm.html", context)


@admin_view
def member_delete(request: WorkspaceRequest, membership_id: UUID) -> HttpResponse:
    membership = Membership.objects.get(pk=membership_id)
    if membership.user == request.user and request.method != "POST":
        return redirect_to(request, "member-leave")
    if request.method == "POST":
        done = _("Quitaste a %(email)s del equipo.") % {"email": membership.user}
        return _remove(request, membership, request.actor, done)
    context = {
        "title": _("¿Quitar a %(email)s del equipo?") % {"email": membership.user},
        "message": _("Perderá el acceso de inmediato. Para volver necesitará otra invitación."),
        "consequences": _consequences(membership),
        "confirm_label": _("Quitar del equipo"),
        "cancel_url": workspace_url(request, "member-list"),
    }
    return render(request, "confirm.html", context)


@team_view
def _confirm_leaving(request: WorkspaceRequest) -> HttpResponse:
    membership = Membership.objects.get(user=request.user)
    context = {
        "title": _("¿Salir de %(name)s?") % {"name": request.workspace},
        "message": _("Perderás el acceso de inmediato. Para volver necesitarás otra invitación."),
        "consequences": _consequences(membership),
        "confirm_label": _("Salir del equipo"),
        "cancel_url": workspace_url(request, "inbox" if request.is_operator else "member-list"),
    }
    return render(request, "confirm.html", context)


@signed_in_view
def member_leave(request: HttpRequest, workspace_id: UUID) -> HttpResponse:
    """The one write open to a viewer, so the POST cannot pass through `member_view`."""
    if request.method != "POST":
        return _confirm_leaving(request, workspace_id)
    user = cast(User, request.user)
    with in_workspace(workspace_id):
        membership = get_object_or_404(Membership, user=user)
        done = _("Saliste de %(name)s.") % {"name": membership.workspace}
        return _remove(request, membership, Actor(Door.STUDIO, user), done)


@admin_view
def invitation_cancel(request: WorkspaceRequest, invitation_id: UUID) -> HttpResponse:
    invitation = Invitation.objects.get(pk=invitation_id)
    if request.method != "POST":
        context = {
            "title": _("¿Revocar la invitación de %(email)s?") % {"email": invitation.email},
            "message": _("Su enlace dejará de funcionar. Para unirse necesitará otra invitación."),
            "confirm_label": _("Revocar invitación"),
            "cancel_url": workspace_url(request, "member-list"),
        }
        return render(request, "confirm.html", context)
    try:
        invitation_revoke(invitation=invitation, actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, _("Revocaste la invitación de %(email)s.") % {"email": invitation.email})
    return redirect_to(request, "member-list")


def _remove(request: HttpRequest, membership: Membership, actor: Actor, done: str) -> HttpResponse:
    try:
        member_remove(membership=membership, actor=actor)
    except Membership.DoesNotExist as error:
        raise Http404 from error
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, done)
        if membership.user == actor.user:
            return redirect("home")
    return redirect("member-list", membership.workspace_id)


def _consequences(membership: Membership, *, keeps_inbox: bool = False) -> list[object]:
    sent = pending_invitations().filter(invited_by=membership.user).order_by("email")
    lost = _("Las invitaciones pendientes que creó esta cuenta dejarán de funcionar: %(names)s.")
    consequences: list[object] = [*naming(lost, sent)]
    if membership.role == Role.ADMIN and ApiKey.objects.filter(revoked_at=None).exists():
        consequences.append(_("Las claves de API siguen funcionando: revoca las que ya no deban usarse."))
    if not keeps_inbox and Conversation.objects.filter(assignee=membership.user).exists():
        consequences.append(_("Las conversaciones que atiende quedarán libres en la Bandeja, para que otro las tome."))
    return consequences


urlpatterns = [
    path("ajustes/equipo/", member_list, name="member-list"),
    path("ajustes/equipo/salir/", member_leave, name="member-leave"),
    path("ajustes/equipo/<uuid:membership_id>/rol/", member_role, name="member-role"),
    path("ajustes/equipo/<uuid:membership_id>/quitar/", member_delete, name="member-delete"),
    path("ajustes/equipo/invitaciones/<uuid:invitation_id>/revocar/", invitation_cancel, name="invitation-revoke"),
]
