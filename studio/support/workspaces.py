"""Workspaces, and who and what can get into them."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest
from django.utils.formats import number_format
from django.utils.translation import gettext_lazy as _

from agents.conversations.models import Conversation
from agents.models import Agent
from agents.usage.budgets import spending
from agents.usage.services import cap_set
from studio.places import country_choices, country_name, time_zone_choices, time_zone_label
from studio.support.calls import latest_failures
from studio.support.forms import ServiceForm
from studio.support.reading import ReadOnlyAdmin, list_url
from studio.support.site import site
from studio.support.writing import ServiceAdmin, row_action
from tools.actions.models import PropertyAction
from tools.integrations.models import Connection
from tools.models import Tool, ToolCall
from workspaces.actors import Actor
from workspaces.alerts.models import Alert
from workspaces.api_keys import api_key_revoke
from workspaces.contacts.models import Contact
from workspaces.invitations import invitation_revoke
from workspaces.members import member_remove, member_set_role
from workspaces.models import ApiKey, Invitation, Membership, SentForm, Workspace
from workspaces.services import workspace_update

_FAILURES_SHOWN = 10


class WorkspaceForm(ServiceForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "country" in self.fields:
            self.fields["country"].widget = forms.Select(choices=country_choices())
            self.fields["time_zone"].widget = forms.Select(choices=time_zone_choices(self.instance.time_zone))
        if "operator_cap" in self.fields:
            default = _("ninguno") if settings.OPERATOR_CAP is None else f"{settings.OPERATOR_CAP} USD"
            self.fields["operator_cap"].help_text = _("Vacío: el tope general (%(cap)s).") % {"cap": default}


@admin.register(Workspace, site=site)
class WorkspaceAdmin(ServiceAdmin):
    form = WorkspaceForm
    list_display = ("name", "short_id", "country_name", "zone_name")
    search_fields = ("name", "membership__user__email__iexact")
    # Not `retention_days`: shortening it would erase logs and transcripts.
    editable = ("name", "time_zone", "country", "operator_cap")
    readonly_fields = ("spent_of_cap",)
    related = (Agent, Tool, ToolCall, Conversation, Contact, Connection, PropertyAction, Alert, Membership, ApiKey)
    change_form_template = "admin/support/workspace.html"

    @admin.display(description=_("id"))
    def short_id(self, row: Workspace) -> str:
        return row.short_id

    @admin.display(description=_("país"), ordering="country")
    def country_name(self, row: Workspace) -> str:
        return country_name(row.country)

    @admin.display(description=_("zona horaria"), ordering="time_zone")
    def zone_name(self, row: Workspace) -> str:
        return time_zone_label(row.time_zone)

    @admin.display(description=_("gasto del mes con la clave de la instalación"))
    def spent_of_cap(self, row: Workspace) -> str:
        cap = spending(row).cap
        unpriced = _(", sin contar las solicitudes de costo desconocido") if cap.is_partial else ""
        return f"{number_format(round(cap.spent, 2))} USD{unpriced}"

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return list(dict.fromkeys(super().get_fields(request, obj)))

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        """The cap is the operator's money, so support staff only read it."""
        is_operator = getattr(request.user, "is_superuser", False)
        return [*super().get_readonly_fields(request, obj), *([] if is_operator else ["operator_cap"])]

    def write(self, row: Workspace, changes: dict[str, Any], actor: Actor) -> Workspace:
        if "operator_cap" in changes:
            cap_set(workspace=row, operator_cap=changes.pop("operator_cap"), actor=actor)
        return workspace_update(workspace=row, changes=changes, actor=actor)

    def links(self, row: Workspace) -> list[tuple[str, str]]:
        # The filter, so that the search box stays free.
        return [(label, url.replace("?q=", "?workspace=")) for label, url in super().links(row)]

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        workspace = context["original"]
        if site.get_model_admin(ToolCall).has_view_permission(request):
            context["failures"] = latest_failures(workspace, _FAILURES_SHOWN)
            context["failures_url"] = f"{list_url(ToolCall)}?workspace={workspace.pk}&outcome=failed"
        return super().render_change_form(request, context, *args, **kwargs)


@admin.register(Membership, site=site)
class MembershipAdmin(ServiceAdmin):
    list_display = ("user", "role")
    list_filter = ("role",)
    search_fields = ("user__email",)
    editable = ("role",)
    deletion_note = _("La persona pierde el acceso, y las invitaciones pendientes que creó dejan de funcionar.")

    def write(self, row: Membership, changes: dict[str, Any], actor: Actor) -> Membership:
        return member_set_role(membership=row, actor=actor, **changes) if changes else row

    def delete(self, row: Membership, actor: Actor) -> None:
        member_remove(membership=row, actor=actor)


@admin.register(Invitation, site=site)
class InvitationAdmin(ServiceAdmin):
    list_display = ("email", "role", "expires_at", "accepted_at", "revoked_at")
    list_filter = ("role",)
    search_fields = ("email",)
    actions = [
        row_action(
            "revoke",
            _("Revocar"),
            lambda row, actor: invitation_revoke(invitation=row, actor=actor),
            offered=lambda row: not (row.revoked_at or row.accepted_at),
            warning=_("Su enlace deja de funcionar. Para unirse hará falta otra invitación."),
        )
    ]


@admin.register(ApiKey, site=site)
class ApiKeyAdmin(ServiceAdmin):
    list_display = ("name", "prefix", "can_write", "last_used_at", "revoked_at")
    list_filter = ("can_write", "last_used_at")
    search_fields = ("name", "^prefix")
    actions = [
        row_action(
            "revoke",
            _("Revocar"),
            lambda row, actor: api_key_revoke(key=row, actor=actor),
            offered=lambda row: not row.revoked_at,
            warning=_("Todo lo que use una clave revocada deja de funcionar de inmediato. No se puede deshacer."),
        )
    ]


@admin.register(SentForm, site=site)
class SentFormAdmin(ReadOnlyAdmin):
    list_display = ("user",)
    search_fields = ("user__email",)
