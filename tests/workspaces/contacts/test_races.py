"""A contact is saved while its property changes. SQLite takes one writer at a time; PostgreSQL needs the locks."""

from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError
from django.db import connection, transaction

from workspaces.contacts.models import Contact, PropertyDefinition
from workspaces.contacts.services import contact_update, property_definition_delete, property_definition_update
from workspaces.scoping import in_workspace

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def overlap(workspace):
    """Run `second` while the transaction of `first` is still open."""

    def elsewhere(step):
        try:
            with in_workspace(workspace.pk), suppress(ValidationError):
                step()
        finally:
            connection.close()

    def run(first, second):
        with ThreadPoolExecutor(1) as pool:
            with transaction.atomic():
                first()
                pending = pool.submit(elsewhere, second)
                wait([pending], timeout=0.5)
            pending.result()

    return run


@pytest.mark.parametrize("order", [1, -1], ids=["saved first", "saved second"])
@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("is_deleted", [True, False])
def test_a_value_never_outlives_its_property_or_its_type(add, definitions, actor, overlap, order, is_new, is_deleted):
    contact, values = add(first_name="Ana"), {"properties": {"dni": "A-12"}}

    def save():
        add(**values) if is_new else contact_update(contact=contact, changes=values, actor=actor)

    def change():
        if is_deleted:
            property_definition_delete(definition=definitions["dni"], actor=actor)
        else:
            property_definition_update(definition=definitions["dni"], changes={"type": "number"}, actor=actor)

    overlap(*[save, change][::order])

    is_still_text = order == 1 and not is_deleted
    assert PropertyDefinition.objects.filter(codename="dni", type="text").exists() == is_still_text
    assert Contact.objects.filter(properties__has_key="dni").exists() == is_still_text
