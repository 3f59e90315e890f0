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


@pytest.mark.parametrize("query", ["%", "_", "\x00", "true", ",", "1.*"], ids=ascii)
def test_a_query_is_only_text(add, query):
    add(first_name="Ana", properties={"vip": True})
    assert not search_contacts(Contact.objects.all(), query)


@pytest.mark.parametrize(
    ("values", "queries"),
    [
        ({"first_name": "María", "last_name": "Núñez"}, ["Núñez, María", "nunez,maria", '"María Núñez"']),
        ({"last_name": "O'Brien"}, ["O\u2019Brien", "o\u00b4brien"]),
        ({"last_name": "O\u2019Brien"}, ["O'Brien"]),
        ({"first_name": "Eva", "properties": {"dni": "07.123.456"}}, ["07123456", "7123456", "eva 07123456"]),
        ({"properties": {"dni": "20071234563"}}, ["20-07123456-3", "07.123.456"]),
        ({"whatsapp_number": "011 15 5555-0101"}, ["011 15 5555-0101", "+54 11 5555-0101", "15 5555-0101"]),
        (
            {"phone_number": "11 5555-0102"},
            ["5491155550102", "011 15 5555-0102", "\u202a+54 9 11 5555\u20110102\u202c"],
        ),
        ({"whatsapp_number": "5215512345606"}, ["5215512345606", "+52 55 1234 5606"]),
        ({"whatsapp_number": "+55 31 8876-5432"}, ["+55 31 98876-5432"]),
    ],
)
def test_punctuation_and_the_spelling_of_a_phone_do_not_matter(add, workspace, values, queries):
    workspace.country = "AR"
    workspace.save()
    wanted = add(**values)
    add(first_name="José", last_name="Obregón", whatsapp_number="+5491155550199", properties={"dni": "30.111.222"})
    assert [query for query in queries if list(search_contacts(Contact.objects.all(), query)) != [wanted]] == []
