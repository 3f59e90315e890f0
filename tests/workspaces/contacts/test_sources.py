from datetime import UTC, datetime

import pytest

from tests.support.api_client import ApiClient, make_key
from tests.support.pages import resubmit, url
from workspaces.actors import SYSTEM
from workspaces.contacts.models import Contact, PropertyDefinition
from workspaces.contacts.services import contact_create, contact_merge, contact_update, property_definition_delete
from workspaces.contacts.sources import Source, SourceKind, record_source, sources_of

pytestmark = [pytest.mark.both_databases, pytest.mark.usefixtures("definitions")]

SAID = Source(SourceKind.CUSTOMER, "Recepción", datetime(2026, 3, 5, 15, 0, tzinfo=UTC))
IMPORTED = Source(SourceKind.IMPORT, "<b>socios</b>.csv", datetime(2026, 1, 2, 15, 0, tzinfo=UTC))


def create(workspace, source, **values):
    return contact_create(workspace=workspace, values=values, actor=SYSTEM, source=source)


def stored_sources(contact):
    return sources_of(Contact.objects.get(pk=contact.pk))


def test_only_a_value_that_changes_takes_the_new_source_and_an_erased_one_has_none(workspace):
    ana = create(workspace, IMPORTED, first_name="Ana", last_name="Paz", properties={"dni": "7", "vip": True})
    changes = {"first_name": " Ana ", "last_name": "", "properties": {"dni": "8", "vip": False}}

    contact_update(contact=ana, changes=changes, actor=SYSTEM, source=SAID)

    assert stored_sources(ana) == {"firstName": IMPORTED, "dni": SAID, "vip": SAID}


def test_a_change_of_unknown_source_does_not_keep_the_old_one(workspace):
    ana = create(workspace, IMPORTED, first_name="Ana")

    contact_update(contact=ana, changes={"first_name": "Eva"}, actor=SYSTEM)

    assert stored_sources(ana) == {}


def test_the_source_follows_from_the_door(workspace, studio, owner):
    api = ApiClient(make_key(workspace))
    created = api.post("contacts/", {"firstName": "Ana"}).json()

    resubmit(studio, url(workspace, "contact-edit", created["id"]), last_name="Paz")

    sources = api.request("GET", f"contacts/{created['id']}/").json()["sources"]
    assert {name: each["kind"] for name, each in sources.items()} == {"firstName": "api", "lastName": "person"}
    assert sources["lastName"]["name"] == owner.email


def test_a_merge_keeps_each_values_own_source(workspace, actor):
    kept = create(workspace, IMPORTED, first_name="Ana", whatsapp_number="+5491155550101")
    other = create(workspace, SAID, first_name="Anita", whatsapp_number="+5491155550102", properties={"dni": "7"})
    other = contact_update(contact=other, changes={"last_name": "Paz"}, actor=SYSTEM)

    contact_merge(contact=kept, duplicate=other, actor=actor)

    assert stored_sources(kept) == {"firstName": IMPORTED, "whatsappNumber": IMPORTED, "phoneNumber": SAID, "dni": SAID}


def test_deleting_a_property_deletes_its_sources(workspace, actor):
    ana = create(workspace, SAID, first_name="Ana", properties={"dni": "7"})

    property_definition_delete(definition=PropertyDefinition.objects.get(codename="dni"), actor=actor)

    assert stored_sources(ana) == {"firstName": SAID}


def test_a_bulk_write_sets_sources_without_a_query(workspace, django_assert_num_queries):
    ana = Contact(workspace=workspace, first_name="Ana")
    with django_assert_num_queries(0):
        record_source(ana, ["firstName", "lastName"], IMPORTED)

    Contact.objects.bulk_create([ana])

    assert stored_sources(ana) == {"firstName": IMPORTED}


def test_the_page_shows_a_source_only_beside_the_stored_value(workspace, studio):
    ana = create(workspace, IMPORTED, first_name="Ana")
    contact_update(contact=ana, changes={"email": "ana@example.com"}, actor=SYSTEM, source=SAID)
    address = url(workspace, "contact-edit", ana.pk)

    page, refused = studio.get(address).text, resubmit(studio, address, email="ana@").text

    assert "Lo dijo el cliente" in page and "05/03/2026" in page and "&lt;b&gt;socios" in page
    assert "Lo dijo el cliente" not in refused and "De una importación" in refused
