"""Accounts, which only a superuser changes, and the record of what staff did."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Group
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from studio.support.group import SUPPORT_GROUP
from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site
from studio.support.writing import ServiceAdmin, actor_of, row_action, switch_actions
from workspaces.actors import Actor
from workspaces.models import Membership, User
from workspaces.users import user_create, user_set_active, user_set_staff


def _set_staff(user: User, staff: bool, actor: Actor) -> None:
    user_set_staff(user=user, group=Group.objects.get(name=SUPPORT_GROUP), staff=staff, actor=actor)


@admin.register(User, site=site)
class UserAdmin(ServiceAdmin):
    list_display = ("email", "is_active", "is_staff", "email_unproven", "last_login", "date_joined")
    list_filter = ("is_active", "is_staff", "is_superuser", "email_unproven")
    search_fields = ("email",)
    ordering = ("-date_joined",)
    readonly_fields = ("groups",)
    related = (Membership,)
    actions = [
        *switch_actions(lambda row, on, actor: user_set_active(user=row, active=on, actor=actor), field="is_active"),
        row_action(
            "grant_support",
            _("Dar acceso de soporte"),
            lambda row, actor: _set_staff(row, True, actor),
            offered=lambda row: not row.is_staff,
        ),
        row_action(
            "withdraw_support",
            _("Quitar acceso de soporte"),
            lambda row, actor: _set_staff(row, False, actor),
            offered=lambda row: row.is_staff and not row.is_superuser,
        ),
    ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser and obj is None

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return super().get_fields(request, obj) if obj else ["email"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return super().get_readonly_fields(request, obj) if obj else []

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> User:
        return user_create(email=form.cleaned_data["email"], actor=actor_of(request))


@admin.register(LogEntry, site=site)
class LogEntryAdmin(ReadOnlyAdmin):
    list_display = ("action_time", "user", "action_flag", "content_type", "object_repr", "summary")
    list_filter = ("action_flag", "action_time")
    search_fields = ("user__email", "object_repr")
    ordering = ("-pk",)
    listed_texts = ("change_message",)

    @admin.display(description=_("cambio"))
    def summary(self, entry: LogEntry) -> str:
        return entry.get_change_message()

    def id_columns(self) -> list[str]:
        return ["user_id", "object_id"]
