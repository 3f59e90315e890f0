"""A clinic's properties, for tests of what agents and tools keep on a contact."""

import pytest

from tests.support.builders import make_contact
from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact
from workspaces.contacts.services import property_definition_create

WHATSAPP = "+5491155550100"


@pytest.fixture
def patient(workspace):
    types = {"dni": "text", "id_paciente": "text", "peso": "number", "socio": "boolean", "nacimiento": "date"}
    for codename, kind in types.items():
        values = {"codename": codename, "label": codename.upper(), "type": kind}
        property_definition_create(workspace=workspace, values=values, actor=SYSTEM)
    return make_contact(workspace, whatsapp_number=WHATSAPP)


def learned(contact):
    """The contact's stored values, but for the number that it began with."""
    values = Contact.objects.get(pk=contact.pk).values_by_codename()
    assert values.pop("whatsappNumber") == WHATSAPP
    return values
