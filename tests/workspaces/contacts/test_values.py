import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from workspaces.contacts.values import MAX_TEXT_CHARS, display_value, parse_value, plain_text


@pytest.mark.parametrize(
    ("kind", "typed", "stored"),
    [
        ("text", " 00000001 ", "00000001"),
        ("text", 1042, "1042"),
        ("text", "uno\r\ndos", "uno\ndos"),
        ("text", "  ", None),
        ("number", "1,5", 1.5),
        ("number", "1.5", 1.5),
        ("number", "0,125", 0.125),
        ("number", "-3", -3),
        ("number", "0", 0),
        ("number", "1.234.567", 1234567),
        ("number", "1.234,56", 1234.56),
        ("number", "1,234.56", 1234.56),
        ("number", "1\u00a0500", 1500),
        ("number", 1.234, 1.234),
        ("number", 2.0, 2),
        ("boolean", "Sí", True),
        ("boolean", "NO", False),
        ("boolean", False, False),
        ("date", "25/12/2026", "2026-12-25"),
        ("date", "3-4-2026", "2026-04-03"),
        ("date", "2026-12-25", "2026-12-25"),
        ("date", None, None),
    ],
)
def test_values_are_read_as_people_type_them(kind, typed, stored):
    value = parse_value(kind, typed)
    assert (value, type(value)) == (stored, type(stored))


@pytest.mark.parametrize(
    ("kind", "typed", "code"),
    [
        ("text", "x" * (MAX_TEXT_CHARS + 1), "max_length"),
        ("text", "a\x00b", "invalid_characters"),
        ("text", ["a"], "invalid"),
        ("number", "1.500", "ambiguous"),
        ("number", "1,2,3", "invalid"),
        ("number", "NaN", "invalid"),
        ("number", True, "invalid"),
        ("number", float("inf"), "max_digits"),
        ("number", float("nan"), "max_digits"),
        ("number", "1234567890123456", "max_digits"),
        ("boolean", "quizás", "invalid"),
        ("date", "31/02/2026", "invalid"),
        ("date", "12/25/2026", "invalid"),
        ("date", "25/12/26", "invalid"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_unreadable_values_are_refused(kind, typed, code):
    with pytest.raises(ValidationError) as refused:
        parse_value(kind, typed)
    assert refused.value.code == code


@pytest.mark.parametrize(
    ("typed", "advice"), [("1.500", "1500 o 1,5."), ("1,234", "1234 o 1,2340."), ("2.000", "2000 o 2.")]
)
def test_an_ambiguous_number_offers_both_readings(typed, advice):
    with pytest.raises(ValidationError) as refused:
        parse_value("number", typed)
    assert refused.value.message.endswith(advice)


@given(st.integers(-(10**14), 10**14), st.integers(0, 8))
def test_a_displayed_number_reads_back_unchanged(digits, places):
    stored = parse_value("number", digits / 10**places)
    assert parse_value("number", display_value("number", stored)) == stored


@given(st.dates())
def test_a_displayed_date_reads_back_unchanged(day):
    assert parse_value("date", display_value("date", day.isoformat())) == day.isoformat()


def test_endpoints_get_plain_notation():
    assert [plain_text(value) for value in (True, False, 0, 1.5, 1e-7)] == ["true", "false", "0", "1.5", "0.0000001"]
