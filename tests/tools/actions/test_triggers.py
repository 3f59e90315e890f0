import json

import pytest
from django.db import transaction

from tests.support.builders import make_contact
from tests.tools.actions.helpers import refusals, set_properties, sweep, update
from tools.actions.models import Delivery
from workspaces.contacts.services import contact_update, property_definition_delete, property_definition_update
from workspaces.scoping import in_workspace


def changes():
    bodies = [
        json.loads(body)["data"] for body in Delivery.objects.order_by("created_at").values_list("body", flat=True)
    ]
    return [(body["oldValue"], body["newValue"]) for body in bodies]


def test_only_a_real_change_of_the_watched_property_fires(workspace, make_action):
    make_action()
    contact = make_contact(workspace, properties={"etapa": "nuevo"})
    for values in [{"etapa": " nuevo "}, {"saldo": 5}, {"etapa": "cliente"}, {"etapa": ""}]:
        set_properties(contact, **values)

    assert changes() == [(None, "nuevo"), ("nuevo", "cliente"), ("cliente", None)]


@pytest.mark.parametrize(
    ("codename", "typed", "stored", "other"),
    [
        ("saldo", "1,5", 1.5, 15),
        ("saldo", "0", 0, 1),
        ("saldo", 0, 0, 1),
        ("vip", "sí", True, False),
        ("vip", False, False, True),
        ("turno", "25/12/2026", "2026-12-25", "2026-12-26"),
        ("etapa", "007", "007", "7"),
    ],
)
def test_the_value_is_read_as_the_propertys_are(workspace, make_action, codename, typed, stored, other):
    action = make_action(codename=codename, when_value=typed)
    action.refresh_from_db()
    contact = make_contact(workspace)
    for value in (other, stored, None):
        set_properties(contact, **{codename: value})

    assert repr(action.when_value) == repr(stored)
    assert changes() == [(other, stored)]


@pytest.mark.parametrize(
    ("codename", "column", "typed", "stored"),
    [
        ("whatsappNumber", "whatsapp_number", "+54 9 11 5555-0100", "+5491155550100"),
        ("email", "email", " Ana@Example.com", "ana@example.com"),
        ("instagramUsername", "instagram_username", "@Ana.Paz", "ana.paz"),
    ],
)
def test_a_built_in_value_is_read_in_any_spelling(workspace, make_action, actor, codename, column, typed, stored):
    make_action(codename=codename, when_value=typed)
    contact_update(contact=make_contact(workspace), changes={column: stored}, actor=actor)

    assert changes() == [(None, stored)]


def test_a_rollback_fires_nothing(workspace, worker, endpoint, make_action):
    make_action()
    with transaction.atomic():
        make_contact(workspace, properties={"etapa": "cliente"})
        assert Delivery.objects.count() == 1
        transaction.set_rollback(True)
    sweep(worker)

    assert (Delivery.objects.count(), endpoint.requests) == (0, [])


def test_neither_a_disabled_action_nor_another_workspaces_fires(workspace, other_workspace, make_action):
    make_action(codename="firstName")
    make_action(enabled=False)
    make_contact(other_workspace, first_name="Ana")
    make_contact(workspace, properties={"etapa": "cliente"})

    assert changes() == []
    with in_workspace(other_workspace.pk):
        assert changes() == []


def test_deleting_a_property_switches_its_actions_off_and_fires_nothing(workspace, make_action, properties, actor):
    make_contact(workspace, properties={"etapa": "cliente"})
    action = make_action()
    property_definition_delete(definition=properties["etapa"], actor=actor)
    action.refresh_from_db()

    assert (action.enabled, changes()) == (False, [])
    assert refusals(lambda: update(action, enabled=True)) == {"codename": "not_found"}
    assert update(action, codename="email", enabled=True).enabled


def test_a_new_type_reads_the_value_again_or_switches_the_action_off(make_action, properties, actor):
    readable, unreadable = make_action(when_value="12"), make_action(when_value="doce")
    property_definition_update(definition=properties["etapa"], changes={"type": "number"}, actor=actor)
    readable.refresh_from_db()
    unreadable.refresh_from_db()

    assert (readable.when_value, readable.enabled) == (12, True)
    assert (unreadable.when_value, unreadable.enabled) == ("doce", False)
