from contextlib import contextmanager

import pytest
from django.core.exceptions import ValidationError

from workspaces.contacts import services
from workspaces.contacts.models import Contact
from workspaces.contacts.services import (
    contact_changed,
    contact_create,
    contact_find_or_create,
    contact_update,
    property_definition_create,
    property_definition_delete,
    property_definition_update,
)
from workspaces.contacts.sources import Source, SourceKind
from workspaces.scoping import in_workspace

pytestmark = pytest.mark.both_databases


@contextmanager
def refused_with(codes):
    with pytest.raises(ValidationError) as refused:
        yield
    assert {name: errors[0].code for name, errors in refused.value.error_dict.items()} == codes


def test_all_refusals_come_together_and_nothing_is_saved(add):
    codes = {
        "first_name": "max_length",
        "last_name": "invalid",
        "email": "invalid",
        "apodo": "unknown",
        "properties.puntos": "invalid",
        "properties.talla": "unknown",
    }
    with refused_with(codes):
        add(first_name="x" * 151, last_name=7, email="ana", apodo="A", properties={"puntos": "mil", "talla": "M"})
    assert not Contact.objects.exists()


@pytest.mark.parametrize("properties", [[], "", ["dni"]])
def test_properties_must_be_an_object(add, properties):
    with refused_with({"properties": "invalid"}):
        add(properties=properties)


def test_an_identity_is_unique_in_its_workspace_however_typed(add, other_workspace, actor):
    add(whatsapp_number="+5491155550100", email="ana@example.com")
    again = {"whatsapp_number": "+54 9 11 5555-0100", "email": " ANA@example.com"}
    with refused_with({"whatsapp_number": "unique", "email": "unique"}):
        add(**again)
    assert contact_create(workspace=other_workspace, values=again, actor=actor).email == "ana@example.com"


def test_an_update_merges_into_the_stored_row_not_the_callers_copy(add, actor):
    stale = add(first_name="Ana", properties={"dni": "1", "puntos": 5})
    contact_update(contact=stale, changes={"last_name": "Paz", "properties": {"vip": False}}, actor=actor)
    contact_update(contact=stale, changes={"properties": {"dni": ""}}, actor=actor)
    assert Contact.objects.get().values_by_codename() == {
        "firstName": "Ana",
        "lastName": "Paz",
        "puntos": 5,
        "vip": False,
    }


def test_only_real_changes_are_announced(add, actor):
    contact = add(first_name="Ana", properties={"puntos": 1.5})
    heard = []

    def listen(changes, **kwargs):
        heard.append(changes)

    contact_changed.connect(listen)
    try:
        contact_update(contact=contact, changes={"first_name": " Ana ", "properties": {"puntos": "1,5"}}, actor=actor)
        contact_update(contact=contact, changes={"first_name": "", "properties": {"vip": "no"}}, actor=actor)
    finally:
        contact_changed.disconnect(listen)
    assert heard == [{"firstName": ("Ana", None), "vip": (None, False)}]


def test_find_or_create_finds_the_same_customer_and_leaves_them_untouched(workspace, actor):
    values = {"whatsapp_number": "+54 9 11 5555-0100", "first_name": "Ana"}
    first, created = contact_find_or_create(workspace=workspace, values=values, actor=actor)
    values = {"whatsapp_number": "5491155550100", "first_name": "Otra"}
    second, created_again = contact_find_or_create(workspace=workspace, values=values, actor=actor)
    assert (second, second.first_name, created, created_again) == (first, "Ana", True, False)


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ({"first_name": "Ana"}, "required"),
        ({"whatsapp_number": "+5491155550199", "email": "casa@example.com"}, "ambiguous"),
        ({"email": "casa@example.com", "instagram_username": "jose"}, "ambiguous"),
    ],
)
def test_find_or_create_never_guesses_between_people(add, workspace, actor, values, code):
    add(whatsapp_number="+5491155550100", email="casa@example.com")
    add(instagram_username="jose")
    with refused_with({"__all__": code}):
        contact_find_or_create(workspace=workspace, values=values, actor=actor)


def test_an_email_that_a_customer_only_typed_does_not_find_them(add, workspace, actor):
    email, number = {"email": "ana@example.com"}, {"whatsapp_number": "+5491155550100"}
    typist = contact_update(contact=add(**number), changes=email, actor=actor, source=Source(SourceKind.CUSTOMER))
    with refused_with({"__all__": "ambiguous"}):
        contact_find_or_create(workspace=workspace, values=email, actor=actor)
    assert contact_find_or_create(workspace=workspace, values=email | number, actor=actor) == (typist, False)


@pytest.mark.parametrize(("codename", "code"), [("dni", "unique"), ("email", "reserved"), ("año", "invalid")])
def test_a_codename_must_be_usable_in_a_placeholder(workspace, definitions, actor, codename, code):
    with refused_with({"codename": code}):
        property_definition_create(workspace=workspace, values={"codename": codename, "label": "X"}, actor=actor)


def test_properties_are_limited(workspace, definitions, actor, monkeypatch):
    monkeypatch.setattr(services, "MAX_PROPERTIES", len(definitions))
    with refused_with({"__all__": "too_many"}):
        property_definition_create(workspace=workspace, values={"codename": "otra", "label": "X"}, actor=actor)


def test_a_type_changes_only_while_unused_and_a_codename_never(add, definitions, actor):
    add(properties={"vip": False})
    with refused_with({"codename": "immutable", "type": "in_use"}):
        property_definition_update(
            definition=definitions["vip"], changes={"codename": "v", "type": "text"}, actor=actor
        )
    changed = property_definition_update(definition=definitions["dni"], changes={"type": "number"}, actor=actor)
    assert changed.type == "number"


def test_deleting_a_property_erases_its_values_in_that_workspace_only(add, definitions, other_workspace, actor):
    add(first_name="Ana", properties={"dni": "0042", "vip": True})
    property_definition_create(workspace=other_workspace, values={"codename": "dni", "label": "DNI"}, actor=actor)
    contact_create(workspace=other_workspace, values={"properties": {"dni": "7"}}, actor=actor)
    property_definition_delete(definition=definitions["dni"], actor=actor)
    assert Contact.objects.values_list("properties", "search_text").get() == ({"vip": True}, "ana")
    with in_workspace(other_workspace.pk):
        assert Contact.objects.get().properties == {"dni": "7"}


def test_a_wrong_type_is_told_the_right_ones(workspace, actor):
    with pytest.raises(ValidationError) as refused:
        property_definition_create(
            workspace=workspace, values={"codename": "talle", "label": "Talle", "type": "string"}, actor=actor
        )
    assert refused.value.message_dict == {"type": ["Debe ser uno de estos valores: text, number, boolean, date."]}
