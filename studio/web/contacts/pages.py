"""The customers that agents talk to."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.checks.models import SavedTest
from studio.web.shared.access import WorkspaceRequest, admin_view, redirect_to, team_view, workspace_url
from studio.web.shared.editing import EditForm
from studio.web.shared.forms import add_service_errors, make_read_only, page_of, submitted
from tools.integrations.models import upcoming_bookings
from workspaces.contacts.matching import duplicated_contacts, duplicates_of
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, PropertyDefinition, PropertyType
from workspaces.contacts.search import search_contacts
from workspaces.contacts.services import contact_create, contact_delete, contact_update
from workspaces.contacts.sources import Source, sources_of
from workspaces.contacts.values import display_value

_PROPERTY_PREFIX = "properties."
_INPUT_MODES = {"whatsapp_number": "tel", "phone_number": "tel", "email": "email"}


class ContactForm(EditForm):
    """Every value stays text as typed, for the service to read."""

    # Agents and scripts write to a contact all the time.
    merges = True

    def __init__(self, data: QueryDict | None, contact: Contact) -> None:
        super().__init__(data, row=None if contact._state.adding else contact)
        self.contact = contact
        for name in BUILT_IN_FIELDS.values():
            label = capfirst(Contact._meta.get_field(name).verbose_name)  # type: ignore[union-attr]
            self.fields[name] = _text_field(str(label), getattr(contact, name))
            self.fields[name].widget.attrs["inputmode"] = _INPUT_MODES.get(name, "text")
        self.fields["whatsapp_number"].help_text = _("Con código de país, como +54 9 11 5555-0100.")
        for definition in PropertyDefinition.objects.order_by("created_at"):
            field = _property_field(definition, contact.properties.get(definition.codename))
            self.fields[_PROPERTY_PREFIX + definition.codename] = field

    def clean(self) -> None:
        for name, value in self.data.items():
            is_gone = name.startswith(_PROPERTY_PREFIX) and name not in self.fields
            if is_gone and value != self.data.get(f"initial-{name}", ""):
                message = _("La propiedad «%(name)s» ya no existe, y «%(value)s» no se puede guardar en ella.")
                self.add_error(None, message % {"name": name.removeprefix(_PROPERTY_PREFIX), "value": value})

    def built_in_fields(self) -> list[tuple[forms.BoundField, Source | None]]:
        return self._with_sources(BUILT_IN_FIELDS)

    def property_fields(self) -> list[tuple[forms.BoundField, Source | None]]:
        names = [name for name in self.fields if name.startswith(_PROPERTY_PREFIX)]
        return self._with_sources({name.removeprefix(_PROPERTY_PREFIX): name for name in names})

    def _with_sources(self, names: dict[str, str]) -> list[tuple[forms.BoundField, Source | None]]:
        """A field that shows something else than the stored value, as a refused form does, has none."""
        sources = sources_of(self.contact)
        fields = {codename: self[name] for codename, name in names.items()}
        return [
            (field, sources.get(codename) if field.value() == field.initial else None)
            for codename, field in fields.items()
        ]

    def changes(self) -> dict[str, Any]:
        """Only what the person edited, so that a value which changed elsewhere meanwhile is kept."""
        changes: dict[str, Any] = {}
        for name in self.changed_data:
            group = changes.setdefault("properties", {}) if name.startswith(_PROPERTY_PREFIX) else changes
            group[name.removeprefix(_PROPERTY_PREFIX)] = self.cleaned_data[name]
        return changes


def _text_field(label: str, value: str) -> forms.CharField:
    # A one-line input drops line breaks, which would count as an edit.
    widget = forms.Textarea({"rows": 3}) if "\n" in value or "\r" in value else forms.TextInput()
    return forms.CharField(label=label, initial=value, required=False, show_hidden_initial=True, widget=widget)


def _property_field(definition: PropertyDefinition, value: Any) -> forms.CharField:
    field = _text_field(definition.label, display_value(definition.type, value))
    if definition.type == PropertyType.BOOLEAN:
        answers = [display_value(definition.type, answer) for answer in (True, False)]
        field.widget = forms.Select(choices=[("", _("Sin dato")), *((answer, answer) for answer in answers)])
    elif definition.type == PropertyType.DATE:
        field.help_text = _("Día, mes y año, como 25/12/2026.")
    elif definition.type == PropertyType.NUMBER:
        field.help_text = _("Un número, como 1500 o 1,5.")
    return field


@team_view
def contact_list(request: WorkspaceRequest) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    duplicated = duplicated_contacts()
    has_duplicates = duplicated.exists()
    only_duplicates = has_duplicates and "repetidos" in request.GET
    if only_duplicates:
        contacts = duplicated.order_by("whatsapp_identity", "created_at")
    else:
        contacts = Contact.objects.order_by("-created_at", "pk")
    page = page_of(request, search_contacts(contacts, query))
    context = {"page": page, "query": query, "has_duplicates": has_duplicates, "only_duplicates": only_duplicates}
    return render(request, "contacts/list.html", context)


@admin_view
def contact_new(request: WorkspaceRequest) -> HttpResponse:
    form = ContactForm(submitted(request), Contact())
    if form.is_valid() and not form.has_changed():
        form.add_error(None, _("Escribe al menos un dato del contacto."))
    if form.is_valid():
        try:
            contact = contact_create(workspace=request.workspace, values=form.changes(), actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Creaste el contacto «%(name)s».") % {"name": contact})
            return redirect_to(request, "contact-list")
    return render(request, "contacts/form.html", {"form": form})


@team_view
def contact_edit(request: WorkspaceRequest, contact_id: UUID) -> HttpResponse:
    contact = Contact.objects.get(pk=contact_id)
    form = ContactForm(submitted(request), contact)
    if not request.can_edit:
        make_read_only(form)
    if form.is_valid():
        try:
            contact_update(contact=contact, changes=form.changes(), actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Guardaste el contacto."))
            return redirect_to(request, "contact-edit", contact.pk)
    return render(
        request, "contacts/form.html", {"form": form, "contact": contact, "duplicates": duplicates_of(contact)}
    )


@admin_view
def contact_remove(request: WorkspaceRequest, contact_id: UUID) -> HttpResponse:
    contact = Contact.objects.get(pk=contact_id)
    if request.method == "POST":
        contact_delete(contact=contact, actor=request.actor)
        messages.success(request, _("Eliminaste el contacto «%(name)s».") % {"name": contact})
        return redirect_to(request, "contact-list")
    booked = upcoming_bookings().filter(customer__contact=contact).count()
    stays = ngettext(
        "Agendó por chat %(count)s cita que aún no llega. Eliminar el contacto no la cancela en GoHighLevel.",
        "Agendó por chat %(count)s citas que aún no llegan. Eliminar el contacto no las cancela en GoHighLevel.",
        booked,
    )
    tests = SavedTest.objects.filter(contact=contact).count()
    erased = ngettext(
        "También se borra la prueba guardada que se hizo con una conversación suya.",
        "También se borran las %(count)s pruebas guardadas que se hicieron con sus conversaciones.",
        tests,
    )
    context = {
        "title": _("¿Eliminar a «%(name)s»?") % {"name": contact},
        "message": _("Se borran sus datos, sus conversaciones y el registro de sus llamadas. No se puede deshacer."),
        "consequences": [text % {"count": count} for text, count in [(stays, booked), (erased, tests)] if count],
        "confirm_label": _("Eliminar contacto"),
        "cancel_url": workspace_url(request, "contact-edit", contact.pk),
    }
    return render(request, "confirm.html", context)


urlpatterns = [
    path("contactos/", contact_list, name="contact-list"),
    path("contactos/nuevo/", contact_new, name="contact-create"),
    path("contactos/<uuid:contact_id>/", contact_edit, name="contact-edit"),
    path("contactos/<uuid:contact_id>/eliminar/", contact_remove, name="contact-delete"),
]
