"""Choosing the contact that a test speaks for."""

from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _

from studio.web.shared.access import WorkspaceRequest, member_view
from workspaces.contacts.models import Contact
from workspaces.contacts.search import search_contacts

MAX_LISTED_CONTACTS = 50


class ContactField(forms.UUIDField):
    def __init__(self) -> None:
        super().__init__(required=False)

    def clean(self, value: Any) -> Contact | None:
        contact_id = super().clean(value)
        contact = Contact.objects.filter(pk=contact_id).first() if contact_id else None
        if contact_id and contact is None:
            raise ValidationError(_("Ese contacto ya no existe. Elige otro."), code="not_found")
        return contact


def picker_context(chosen_id: UUID | str | None, query: str = "") -> dict[str, Any]:
    """For partials/contact_picker.html: the latest contacts or those found, and always the chosen one."""
    found = list(search_contacts(Contact.objects.order_by("-created_at"), query)[: MAX_LISTED_CONTACTS + 1])
    try:
        chosen = ContactField().clean(chosen_id)
    except ValidationError:
        chosen = None
    listed = found[:MAX_LISTED_CONTACTS]
    return {
        "contacts": listed if chosen is None or chosen in listed else [chosen, *listed],
        "chosen": chosen,
        "needs_search": len(found) > MAX_LISTED_CONTACTS,
    }


@member_view
def contact_options(request: WorkspaceRequest) -> HttpResponse:
    query = request.GET.get("contact_query", "").strip()
    picker = picker_context(None, query)
    if query and picker["contacts"]:
        picker["chosen"] = picker["contacts"][0]
    return render(request, "partials/contact_options.html", {"picker": picker})


urlpatterns = [path("contactos/opciones/", contact_options, name="contact-options")]
