"""The custom properties that a workspace's contacts can have."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from agents.models import Agent
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.consequences import naming
from studio.web.shared.editing import EditForm
from studio.web.shared.forms import SegmentedRadio, add_service_errors, submitted
from tools.actions.models import PropertyAction
from tools.models import Tool
from tools.rules.templates import contact_names_by_setting
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, PropertyDefinition, PropertyType
from workspaces.contacts.placeholders import PLACEHOLDER, placeholder, placeholder_labels
from workspaces.contacts.services import (
    property_definition_create,
    property_definition_delete,
    property_definition_update,
)
from workspaces.text import snake_case


class PropertyForm(EditForm):
    label = forms.CharField(label=_("Etiqueta"), help_text=_("El nombre que verás en la ficha del contacto."))
    type = forms.ChoiceField(
        label=_("Tipo"),
        choices=PropertyType.choices,
        initial=PropertyType.TEXT,
        widget=SegmentedRadio,
        help_text=_("Para documentos y códigos elige Texto: conserva los ceros iniciales."),
    )


class NewPropertyForm(PropertyForm):
    field_order = ["label", "codename", "type"]

    codename = forms.CharField(
        label=_("Código"),
        required=False,
        widget=forms.TextInput({"class": "mono", "autocapitalize": "none", "spellcheck": "false"}),
        help_text=_("Así la nombran las herramientas, y no se puede cambiar. Si lo dejas vacío, sale de la etiqueta."),
    )

    def clean_codename(self) -> str:
        return self.cleaned_data["codename"] or snake_case(self.cleaned_data.get("label", ""))


@member_view
def property_list(request: WorkspaceRequest) -> HttpResponse:
    labels = placeholder_labels()
    context = {
        "custom": [(row, placeholder(row.codename)) for row in PropertyDefinition.objects.order_by("created_at")],
        "built_in": [(labels[name], placeholder(name)) for name in BUILT_IN_FIELDS],
    }
    return render(request, "contacts/property_list.html", context)


@admin_view
def property_new(request: WorkspaceRequest) -> HttpResponse:
    form = NewPropertyForm(submitted(request))
    if form.is_valid():
        try:
            created = property_definition_create(
                workspace=request.workspace, values=form.cleaned_data, actor=request.actor
            )
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Creaste la propiedad «%(name)s».") % {"name": created})
            return redirect_to(request, "property-list")
    return render(request, "contacts/property_form.html", {"form": form})


@admin_view
def property_edit(request: WorkspaceRequest, definition_id: UUID) -> HttpResponse:
    definition = PropertyDefinition.objects.get(pk=definition_id)
    form = PropertyForm(
        submitted(request), initial={"label": definition.label, "type": definition.type}, row=definition
    )
    if form.is_valid():
        try:
            with form.saving():
                property_definition_update(definition=definition, changes=form.cleaned_data, actor=request.actor)
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            messages.success(request, _("Guardaste la propiedad."))
            return redirect_to(request, "property-list")
    context = {"form": form, "definition": definition, "placeholder": placeholder(definition.codename)}
    return render(request, "contacts/property_form.html", context)


@admin_view
def property_remove(request: WorkspaceRequest, definition_id: UUID) -> HttpResponse:
    definition = PropertyDefinition.objects.get(pk=definition_id)
    if request.method == "POST":
        property_definition_delete(definition=definition, actor=request.actor)
        messages.success(request, _("Eliminaste la propiedad «%(name)s».") % {"name": definition})
        return redirect_to(request, "property-list")
    holders = Contact.objects.filter(properties__has_key=definition.codename).count()
    loss = ngettext(
        "Se borra el valor de %(count)s contacto.", "Se borran los valores de %(count)s contactos.", holders
    )
    context = {
        "title": _("¿Eliminar la propiedad «%(name)s»?") % {"name": definition},
        "message": _("%(placeholder)s dejará de existir. No se puede deshacer.")
        % {"placeholder": placeholder(definition.codename)},
        "consequences": [*([loss % {"count": holders}] if holders else []), *_what_breaks(definition.codename)],
        "confirm_label": _("Eliminar propiedad"),
        "cancel_url": workspace_url(request, "property-list"),
    }
    return render(request, "confirm.html", context)


def _what_breaks(codename: str) -> list[str]:
    def is_named_in(*values: object) -> bool:
        return codename in PLACEHOLDER.findall(str(values))

    def cannot_go_without(tool: Tool) -> bool:
        required = [row["value"] for row in tool.settings.get("boundParameters", []) if row["required"]]
        in_templates = contact_names_by_setting(tool.settings).values()
        return is_named_in(required) or any(codename in names for names in in_templates)

    tools = list(Tool.objects.order_by("name"))
    stopped = [tool for tool in tools if cannot_go_without(tool)]
    emptied = [tool for tool in tools if tool not in stopped and is_named_in(tool.description, tool.settings)]
    saving = [tool for tool in tools if codename in tool.settings.get("saveToContact", {})]
    agents = list(Agent.objects.order_by("name"))
    allowed = [agent for agent in agents if codename in (*agent.reads_contact, *agent.writes_contact)]
    prompted = [agent for agent in agents if is_named_in(agent.prompt)]
    actions = PropertyAction.objects.filter(codename=codename).order_by("name")
    return [
        *naming(_("Estas acciones dejarán de avisar: %(names)s."), actions),
        *naming(_("Estas herramientas fallarán en cada llamada, porque lo necesitan: %(names)s."), stopped),
        *naming(_("Estas herramientas enviarán el dato vacío: %(names)s."), emptied),
        *naming(_("Estas herramientas ya no podrán guardarlo en el contacto: %(names)s."), saving),
        *naming(_("Estos agentes dejarán de verlo o de guardarlo: %(names)s."), allowed),
        *naming(_("El prompt de estos agentes lo nombra: %(names)s."), prompted),
    ]


urlpatterns = [
    path("contactos/propiedades/", property_list, name="property-list"),
    path("contactos/propiedades/nueva/", property_new, name="property-create"),
    path("contactos/propiedades/<uuid:definition_id>/", property_edit, name="property-edit"),
    path("contactos/propiedades/<uuid:definition_id>/eliminar/", property_remove, name="property-delete"),
]
