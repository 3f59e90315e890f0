"""The base of every model's pages: read-only, searchable by any id, and without secrets."""

from collections.abc import Sequence
from typing import Any, ClassVar
from uuid import UUID

from django.contrib import admin
from django.db import models
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from studio.support.lists import CappedPaginator, SupportChangeList, WorkspaceFilter, as_id, name_like
from tools.securing import without_secrets
from workspaces.encryption import SecretField

_HASHES = ("digest", "password")
# django-simple-history has no Spanish, and another catalogue turns its "Created" into "Fecha de creación".
_CHANGE_KINDS = {"+": _("Creación"), "~": _("Edición"), "-": _("Eliminación")}


def is_secret(field: models.Field) -> bool:
    return isinstance(field, SecretField) or field.name.endswith(_HASHES)


def list_url(model: type[models.Model]) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")


class ReadOnlyAdmin(admin.ModelAdmin):
    # Lists that a row's page links to, narrowed to the rows that carry its id.
    related: Sequence[type[models.Model]] = ()

    ordering: ClassVar[Any] = ("-created_at",)
    list_per_page = 50
    list_select_related = ()
    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    change_form_template = "admin/support/row.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[SupportChangeList]:
        return SupportChangeList

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})

    def get_list_display(self, request: HttpRequest) -> Any:
        return [*self.list_display, *(name for name in ("workspace", "created_at") if self._has(name))]

    def get_list_filter(self, request: HttpRequest) -> Any:
        by_workspace = [WorkspaceFilter] if self._has("workspace") else []
        return [*by_workspace, *self.list_filter, *(["created_at"] if self._has("created_at") else [])]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Django allows any column of the model, so `?digest__startswith=` would spell out a hash."""
        names = [getattr(entry, "parameter_name", entry) for entry in self.get_list_filter(request)]
        return lookup in names or lookup.rpartition("__")[0] in names

    def get_search_fields(self, request: HttpRequest) -> Any:
        # Without any, Django hides the box that also takes ids.
        return self.search_fields or ("pk",)

    @property
    def search_help_text(self) -> Any:  # type: ignore[override]
        by_id = _("Pega el id de la fila o de algo a lo que pertenece.")
        return f"{_('Busca por texto.')} {by_id}" if self.search_fields else by_id

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if wanted := as_id(search_term):
            return queryset.filter(self.holding_id(wanted)), False
        if not search_term.strip():
            return queryset, False
        if not self.search_fields:
            return queryset.none(), False
        found, may_repeat = super().get_search_results(request, queryset, search_term)
        return found | queryset.filter(name_like(search_term)) if "name" in self.search_fields else found, may_repeat

    def id_columns(self) -> Sequence[str]:
        fields = [
            field for field in self.opts.fields if field.primary_key or field.is_relation or vars(field)["db_index"]
        ]
        return [
            field.attname for field in fields if isinstance(getattr(field, "target_field", field), models.UUIDField)
        ]

    def holding_id(self, wanted: UUID) -> Q:
        """One column at a time: an OR of them all could not be read from an index in date order."""
        conditions = (Q((column, wanted)) for column in self.id_columns())
        return next((each for each in conditions if self.model._default_manager.filter(each).exists()), Q(pk__in=[]))

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """Every write goes through a service, which reads the row again."""
        row = super().get_object(request, object_id, from_field)
        return row and without_secrets(row)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*(field.name for field in self.opts.fields if not is_secret(field)), *self.readonly_fields]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.get_fields(request, obj)

    def links(self, row: Any) -> list[tuple[str, str]]:
        return [
            (capfirst(str(model._meta.verbose_name_plural)), f"{list_url(model)}?q={row.pk}") for model in self.related
        ]

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if row := context["original"]:
            context["links"] = self.links(row)
            context["title"] = capfirst(self.opts.verbose_name)
        return super().render_change_form(request, context, *args, **kwargs)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        """Django's page lists only what staff did here. A row with versions has every door's changes in those."""
        if hasattr(self.model, "history") and (wanted := as_id(object_id)):
            return redirect(f"{list_url(self.model.history.model)}?q={wanted}")
        return super().history_view(request, object_id, extra_context)

    def _has(self, name: str) -> bool:
        return any(field.name == name for field in self.opts.fields)


class ChangeKindFilter(admin.SimpleListFilter):
    title = _("cambio")
    parameter_name = "change"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return list(_CHANGE_KINDS.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(history_type=self.value()) if self.value() in _CHANGE_KINDS else queryset


class HistoryAdmin(ReadOnlyAdmin):
    list_display = ("name", "change_kind", "history_date", "history_actor", "history_door")
    list_filter = (ChangeKindFilter, "history_door", "history_date")
    search_fields = ("name", "history_actor")
    ordering = ("-history_date",)

    def get_list_display(self, request: HttpRequest) -> Any:
        return [*self.list_display, "workspace"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["change_kind", *(name for name in super().get_fields(request, obj) if name != "history_type")]

    @admin.display(description=_("cambio"))
    def change_kind(self, row: Any) -> Any:
        return _CHANGE_KINDS.get(row.history_type)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["subtitle"] = context["original"].name
        return super().render_change_form(request, context, *args, **kwargs)
