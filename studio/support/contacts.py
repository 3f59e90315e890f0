"""Contacts and their custom properties."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from agents.conversations.models import Conversation
from studio.support.forms import replacing
from studio.support.lists import as_id
from studio.support.reading import ReadOnlyAdmin
from studio.support.site import site
from studio.support.writing import ServiceAdmin
from tools.models import ToolCall
from workspaces.actors import Actor
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, DeletedProperty, PropertyDefinition
from workspaces.contacts.search import search_contacts
from workspaces.contacts.services import (
    contact_delete,
    contact_update,
    property_definition_delete,
    property_definition_update,
)
from workspaces.sheets.models import ContactImport, RowBatch, Upload


@admin.register(Contact, site=site)
class ContactAdmin(ServiceAdmin):
    list_display = ("__str__", "whatsapp_number", "phone_number", "email", "instagram_username")
    search_fields = ("search_text",)
    editable = (*BUILT_IN_FIELDS.values(), "properties")
    related = (Conversation, ToolCall)
    deletion_note = _("También se borran sus conversaciones y sus llamadas del registro.")

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if as_id(search_term):
            return super().get_search_results(request, queryset, search_term)
        return search_contacts(queryset, search_term), False

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        # Against what the form showed: a chat may have set another property since.
        shown = form.fields["properties"].to_python(form.data.get(form["properties"].html_initial_name, "{}"))
        typed = form.cleaned_data["properties"]
        if isinstance(shown, dict) and isinstance(typed, dict):
            edited = {name: value for name, value in replacing(shown, typed).items() if value != shown.get(name)}
            form.cleaned_data["properties"] = edited
        return super().save_form(request, form, change)

    def write(self, row: Contact, changes: dict[str, Any], actor: Actor) -> Contact:
        return contact_update(contact=row, changes=changes, actor=actor)

    def delete(self, row: Contact, actor: Actor) -> None:
        contact_delete(contact=row, actor=actor)


@admin.register(PropertyDefinition, site=site)
class PropertyDefinitionAdmin(ServiceAdmin):
    list_display = ("label", "codename", "type")
    list_filter = ("type",)
    search_fields = ("label", "codename")
    editable = ("label", "type")
    deletion_note = _("También se borra su valor en todos los contactos.")

    def write(self, row: PropertyDefinition, changes: dict[str, Any], actor: Actor) -> PropertyDefinition:
        return property_definition_update(definition=row, changes=changes, actor=actor)

    def delete(self, row: PropertyDefinition, actor: Actor) -> None:
        property_definition_delete(definition=row, actor=actor)


@admin.register(DeletedProperty, site=site)
class DeletedPropertyAdmin(ReadOnlyAdmin):
    list_display = ("codename", "cleared_until")
    search_fields = ("codename",)


@admin.register(ContactImport, site=site)
class ContactImportAdmin(ReadOnlyAdmin):
    list_display = ("__str__", "status", "total", "created", "updated", "rejected")
    list_filter = ("status",)
    search_fields = ("name",)
    related = (RowBatch,)


@admin.register(RowBatch, Upload, site=site)
class ImportedFileAdmin(ReadOnlyAdmin):
    """Without the file's contents, which can run to megabytes."""

    list_display = ("contact_import",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).only(*self.get_fields(request))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [name for name in super().get_fields(request) if name not in ("content", "rows", "rejections", "people")]
