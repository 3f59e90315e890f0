import pytest

from workspaces.contacts.models import Contact
from workspaces.contacts.search import search_contacts
from workspaces.contacts.services import contact_create

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize(
    "query", ["maria", "NUNEZ maría", "+54 9 11 5555-0100", "5555-0100", "011 5555 0100", "@mari.n", "0042", "98765"]
)
def test_a_contact_is_found_as_people_search(add, other_workspace, actor, query):
    basics = {"first_name": "María", "last_name": "Núñez", "whatsapp_number": "+5491155550100"}
    maria = add(**basics, instagram_username="mari.n", properties={"dni": "0042", "puntos": 98765})
    add(first_name="José", whatsapp_number="+34612345678")
    contact_create(workspace=other_workspace, values=basics, actor=actor)
    assert list(search_contacts(Contact.objects.all(), query)) == [maria]


@pytest.mark.parametrize("query", ["%", "_", "\x00", "true"], ids=ascii)
def test_a_query_is_only_text(add, query):
    add(first_name="Ana", properties={"vip": True})
    assert not search_contacts(Contact.objects.all(), query)
