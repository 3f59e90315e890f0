import pytest
from django.core.exceptions import ValidationError

from workspaces.contacts.identities import normalize_identity, phone_identity, phone_spellings, same_identity

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize(
    ("typed", "country", "stored"),
    [
        ("+54 9 11 5555-0100", "", "+5491155550100"),
        ("5491155550100", "", "+5491155550100"),
        ("0054 9 11 5555 0100", "", "+5491155550100"),
        ("\u202a+54 9 11 5555\u20110100\u202c", "", "+5491155550100"),
        ("011 15 5555-0100", "AR", "+5491155550100"),
        ("+52 1 55 1234 5678", "", "+525512345678"),
        ("(55) 1234-5678", "MX", "+525512345678"),
        ("612 34 56 78", "ES", "+34612345678"),
    ],
)
def test_each_way_of_typing_a_phone_gives_one_number(typed, country, stored):
    assert normalize_identity("whatsapp_number", typed, country) == stored


@pytest.mark.parametrize(
    ("field", "typed", "country", "code"),
    [
        ("phone_number", "5555-0100", "", "invalid"),
        ("phone_number", "+54 5555-0100", "AR", "invalid"),
        ("phone_number", "+54 11 5555-0100 int. 2", "", "invalid"),
        ("phone_number", "15 2345-6789", "AR", "invalid"),
        ("phone_number", "044 55 1234 5678", "MX", "invalid"),
        ("whatsapp_number", "AR.1123456789", "AR", "invalid"),
        ("phone_number", "+", "", "invalid"),
        ("phone_number", "656 123 4567", "MX", "ambiguous"),
        ("instagram_username", "ana pérez", "", "invalid"),
    ],
)
def test_incomplete_or_ambiguous_identities_are_refused(field, typed, country, code):
    with pytest.raises(ValidationError) as refused:
        normalize_identity(field, typed, country)
    assert refused.value.code == code


@pytest.mark.parametrize("typed", ["Ana.P", "@ana.p", "https://www.instagram.com/ana.p/?igsh=abc"])
def test_each_way_of_typing_an_instagram_name_gives_one_name(typed):
    assert normalize_identity("instagram_username", typed, "") == "ana.p"


@pytest.mark.parametrize(
    ("field", "stored", "other", "country", "same"),
    [
        ("whatsapp_number", "+5491123456789", "+54 11 2345 6789", "", True),
        ("whatsapp_number", "+5491123456789", "+54 11 15 2345 6789", "", True),
        ("whatsapp_number", "+5491123456789", "011 15 2345-6789", "AR", True),
        ("whatsapp_number", "+5491123456789", "11 2345-6789", "AR", True),
        ("phone_number", "+541123456789", "5491123456789", "", True),
        ("whatsapp_number", "+525512345678", "+52 1 55 1234 5678", "", True),
        ("whatsapp_number", "+525512345678", "55 1234 5678", "MX", True),
        ("whatsapp_number", "+551187654321", "+55 11 98765-4321", "", True),
        ("whatsapp_number", "+5491123456789", "11 2345-6789", "", False),
        ("whatsapp_number", "+5491123456789", "+54 9 11 2345-6780", "AR", False),
        ("whatsapp_number", "+525512345678", "+1 551 234 5678", "MX", False),
        ("whatsapp_number", "+5491123456789", "", "AR", False),
        ("email", "ana@example.com", "Ana@Example.com ", "", True),
        ("email", "ana@example.com", "ana+2@example.com", "", False),
        ("instagram_username", "ana.paz", "@Ana.Paz", "", True),
        ("", "+5491123456789", "+54 11 2345 6789", "", True),
        ("", "AB-12", "ab-12", "", False),
        ("", "", "", "", False),
    ],
)
def test_another_systems_spelling_is_the_same_identity(field, stored, other, country, same):
    assert same_identity(field, stored, other, country) is same


@pytest.mark.parametrize(
    ("identity", "country", "spellings"),
    [
        ("+5491123456789", "AR", ["+54 11 2345 6789", "+54 11 15 2345 6789", "011 15 2345-6789", "11 2345-6789"]),
        ("+5493512345678", "AR", ["0351 15 234-5678", "543512345678"]),
        ("+525512345678", "MX", ["+52 1 55 1234 5678", "5215512345678", "55 1234 5678"]),
        ("+5531988765432", "BR", ["+55 31 8876-5432", "553188765432", "(31) 8876-5432", "(31) 98876-5432"]),
        ("+553132345678", "BR", ["(31) 3234-5678"]),
        ("+34612345678", "ES", ["612 34 56 78", "0034 612 345 678"]),
    ],
)
def test_every_spelling_of_a_line_has_one_identity(identity, country, spellings):
    stored = {normalize_identity("whatsapp_number", typed, country) for typed in spellings}
    assert set(map(phone_identity, stored)) == {identity}
    assert stored <= set(phone_spellings(identity))
