"""Making one contact of two that are the same person."""

from typing import NamedTuple
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _

from studio.web.shared.access import WorkspaceRequest, admin_view, redirect_to
from studio.web.shared.forms import page_of, query_id
from workspaces.contacts.matching import duplicates_of
from workspaces.contacts.merging import gained_values
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, PropertyDefinition, PropertyType
from workspaces.contacts.placeholders import placeholder_labels
from workspaces.contacts.search import search_contacts
from workspaces.contacts.services import contact_merge
from workspaces.contacts.values import display_value


class Row(NamedTuple):
    label: str
    kept: str
    dropped: str


@admin_view
def merge(request: WorkspaceRequest, contact_id: UUID) -> HttpResponse:
    contact = Contact.objects.get(pk=contact_id)
    others = Contact.objects.exclude(pk=contact.pk)
    duplicate_id = query_id(request, "con")
    if duplicate_id is None:
        query = request.GET.get("q", "").strip()
        found = search_contacts(others, query) if query else duplicates_of(contact)
        context = {"contact": contact, "query": query, "page": page_of(request, found.order_by("-created_at", "pk"))}
        return render(request, "contacts/merge_choose.html", context)
    duplicate = others.filter(pk=duplicate_id).first()
    if duplicate is None:
        messages.warning(request, _("El otro contacto ya no existe: se unió o se eliminó."))
        return redirect_to(request, "contact-edit", contact.pk)
    refusals = []
    if request.method == "POST":
        try:
            contact = contact_merge(contact=contact, duplicate=duplicate, actor=request.actor)
        except ValidationError as error:
            refusals = error.messages
        else:
            messages.success(request, _("Uniste los dos contactos en «%(name)s».") % {"name": contact})
            return redirect_to(request, "contact-edit", contact.pk)
    context = {"contact": contact, "duplicate": duplicate, "rows": _preview(contact, duplicate), "refusals": refusals}
    return render(request, "contacts/merge.html", context)


def _preview(contact: Contact, duplicate: Contact) -> list[Row]:
    types = dict(PropertyDefinition.objects.values_list("codename", "type"))
    gained = gained_values(contact, duplicate, types)
    built_in = {codename: gained[column] for codename, column in BUILT_IN_FIELDS.items() if column in gained}
    merged, theirs = contact.values_by_codename() | built_in | gained["properties"], duplicate.values_by_codename()
    if theirs.get("whatsappNumber") == merged.get("phoneNumber"):
        theirs.pop("whatsappNumber", None)
    rows = []
    for codename, label in placeholder_labels().items():
        kind = types.get(codename, PropertyType.TEXT)
        kept, other = (display_value(kind, values.get(codename)) for values in (merged, theirs))
        if kept:
            rows.append(Row(label, kept, "" if other == kept else other))
    return rows


urlpatterns = [path("contactos/<uuid:contact_id>/unir/", merge, name="contact-merge")]
