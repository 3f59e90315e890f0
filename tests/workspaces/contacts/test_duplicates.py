from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, transaction
from django.db.models import UniqueConstraint

from agents.conversations.models import Turn, TurnStatus
from tests.support.api_client import ApiClient, make_key, refusals
from tests.support.builders import make_agent, start_chat
from tests.support.pages import url
from tests.support.populated import populate
from tests.support.services import *  # noqa: F403
from tools.integrations.models import Booking, Customer
from workspaces.contacts.identities import phone_identity
from workspaces.contacts.matching import contacts_matching, duplicated_contacts
from workspaces.contacts.merging import relations
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_find_or_create, contact_merge, contact_update
from workspaces.scoping import across_workspaces

pytestmark = pytest.mark.both_databases

SHORT, FULL = "+541155550102", "+5491155550102"


def upgrade():
    migration = import_module("workspaces.contacts.migrations.0003_whatsapp_identity")
    migration.fill_identities(apps, SimpleNamespace(connection=connection))


@pytest.fixture
def pair(workspace, definitions):
    """One person, stored twice by the released version."""
    short = {"first_name": "Ana", "email": "ana@example.com", "properties": {"dni": "7", "vip": True}}
    rows = Contact.objects.bulk_create(
        [
            Contact(workspace=workspace, whatsapp_number=SHORT, **short),
            Contact(workspace=workspace, whatsapp_number=FULL, first_name="Anita", properties={"vip": False}),
        ]
    )
    upgrade()
    return [Contact.objects.get(pk=row.pk) for row in rows]


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


def test_a_number_saved_without_its_nine_is_the_one_that_whatsapp_reports(workspace, api):
    workspace.country = "AR"
    workspace.save()
    saved = api.post("contacts/", {"whatsappNumber": "11 5555-0102"}).json()

    found = api.post("contacts/find-or-create/", {"whatsappNumber": "5491155550102"})

    assert (found.status_code, found.json(), saved["whatsappNumber"]) == (200, saved, SHORT)
    assert api.ids("contacts/", whatsappNumber="011 15 5555-0102") == [saved["id"]]
    assert refusals(api.post("contacts/", {"whatsappNumber": FULL})) == {("whatsappNumber", "unique")}
    assert api.patch(f"contacts/{saved['id']}/", {"whatsappNumber": FULL}).json()["whatsappNumber"] == FULL


def test_the_database_settles_a_race_between_two_spellings(add, workspace):
    add(whatsapp_number=SHORT)
    with pytest.raises(IntegrityError), transaction.atomic():
        Contact.objects.create(workspace=workspace, whatsapp_number=FULL)


def test_many_identities_are_looked_up_in_one_query(add, django_assert_num_queries):
    stored = {add(whatsapp_number=SHORT), add(email="eva@example.com")}
    add(first_name="Luis")
    wanted = [Contact(whatsapp_number=FULL), Contact(email="eva@example.com"), Contact(first_name="Luis")]
    with django_assert_num_queries(1):
        assert set(contacts_matching(wanted)) == stored


def test_the_upgrade_gives_each_number_its_identity_and_rewrites_none(workspace, other_workspace):
    numbers = [SHORT, FULL, "+543512345678", "+553188765432", "+5531988765432", "+553132345678", "+525512345678", ""]
    Contact.objects.bulk_create(Contact(workspace=workspace, whatsapp_number=number) for number in numbers)
    with across_workspaces():
        Contact.objects.bulk_create([Contact(workspace=other_workspace, whatsapp_number="+5493512345678")])

    upgrade()

    stored = dict(Contact.objects.values_list("whatsapp_number", "whatsapp_identity"))
    assert stored == {number: phone_identity(number) for number in numbers}
    assert {each.whatsapp_number for each in duplicated_contacts()} == {SHORT, FULL, "+553188765432", "+5531988765432"}


def test_stored_duplicates_can_each_be_found_and_edited(pair, workspace, actor):
    for contact in pair:
        values = {"whatsapp_number": contact.whatsapp_number}
        assert contact_find_or_create(workspace=workspace, values=values, actor=actor) == (contact, False)
        assert contact_update(contact=contact, changes=values | {"last_name": "Paz"}, actor=actor).last_name == "Paz"
    with pytest.raises(ValidationError, match="Otro contacto"):
        contact_update(contact=pair[0], changes={"whatsapp_number": FULL}, actor=actor)

    contact_update(contact=pair[0], changes={"whatsapp_number": "+5491155550177"}, actor=actor)

    assert not duplicated_contacts()


@pytest.mark.parametrize("order", [1, -1])
def test_a_merge_keeps_the_contacts_values_and_fills_its_gaps(pair, api, order):
    kept, gone = pair[::order]
    path = f"contacts/{kept.pk}/merge/"

    merged = api.post(path, {"contactId": str(gone.pk)}).json()

    assert (merged["firstName"], merged["whatsappNumber"]) == (kept.first_name, kept.whatsapp_number)
    assert (merged["email"], merged["properties"]) == ("ana@example.com", {"dni": "7", "vip": kept.properties["vip"]})
    assert api.ids("contacts/", whatsappNumber=gone.whatsapp_number) == api.ids("contacts/") == [str(kept.pk)]
    assert refusals(api.post(path, {"contactId": str(gone.pk)})) == {("contactId", "not_found")}
    assert refusals(api.post(path, {"contactId": str(kept.pk)})) == {("contactId", "invalid")}


def test_a_second_whatsapp_number_is_kept_as_the_phone(add, actor):
    kept, gone = add(whatsapp_number=FULL), add(whatsapp_number="+34612345678")
    assert contact_merge(contact=kept, duplicate=gone, actor=actor).phone_number == "+34612345678"


def test_a_merge_moves_everything_that_points_at_a_contact(workspace, owner, actor, endpoint, ghl, store, worker):
    def counts(contact):
        return {each: each.field.model.objects.filter(**{each.field.name: contact}).count() for each in relations()}

    ids = populate(workspace, owner, endpoint=endpoint, ghl=ghl, store=store, worker=worker)
    gone, kept = (Contact.objects.get(pk=ids[name]) for name in ("contact", "second_contact"))
    theirs = Customer.objects.get()
    Customer.objects.create(
        workspace=workspace,
        connection=theirs.connection,
        account_id=theirs.account_id,
        contact=kept,
        identity=theirs.identity,
    )
    before = counts(gone)

    contact_merge(contact=kept, duplicate=gone, actor=actor)

    assert sum(map(bool, before.values())) >= 4
    assert [each for each, count in counts(kept).items() if count < before[each]] == []
    assert Booking.objects.get().customer.contact == kept


def test_each_model_with_one_row_a_contact_settles_a_merge():
    """Such a model needs a receiver of `contacts_merging`, or contacts that both have a row cannot be merged."""

    def is_limited(field):
        rules = [rule.fields for rule in field.model._meta.constraints if isinstance(rule, UniqueConstraint)]
        return field.unique or any(field.name in names for names in [*rules, *field.model._meta.unique_together])

    assert {each.field.model for each in relations() if is_limited(each.field)} == {Customer}


def test_a_merge_waits_for_the_reply_under_way(pair, workspace, api):
    conversation = start_chat(make_agent(workspace), pair[0])
    Turn.objects.create(
        workspace=workspace,
        conversation=conversation,
        sequence=1,
        answers_from=1,
        answers_to=1,
        status=TurnStatus.RUNNING,
    )

    refused = api.post(f"contacts/{pair[1].pk}/merge/", {"contactId": str(pair[0].pk)})

    assert refusals(refused) == {(None, "busy")}
    assert Contact.objects.get(email="ana@example.com") == pair[0]


def test_studio_offers_to_merge_duplicates_and_shows_what_is_dropped(pair, add, workspace, studio):
    add(first_name="Luis")
    listing, address = url(workspace, "contact-list"), url(workspace, "contact-merge", pair[1].pk)
    address += f"?con={pair[0].pk}"
    assert "Ver los repetidos" in studio.get(listing).text
    assert set(studio.get(listing, {"repetidos": 1}).context["page"]) == set(pair)
    assert address in studio.get(url(workspace, "contact-edit", pair[1].pk)).text
    assert ("Nombre", "Anita", "Ana") in studio.get(address).context["rows"]

    assert "Uniste los dos contactos" in studio.post(address, follow=True).text

    assert "ya no existe" in studio.post(address, follow=True).text
    assert "Ver los repetidos" not in studio.get(listing).text


def test_namesakes_are_told_apart_by_their_phones(add, workspace, studio):
    phones = [add(first_name="Ana", phone_number=number).phone_number for number in (FULL, "+34612345678")]
    for name in ("contact-list", "contact-options"):
        page = studio.get(url(workspace, name)).text
        assert [phone for phone in phones if phone not in page] == []
