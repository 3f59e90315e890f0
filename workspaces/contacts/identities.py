"""Reading a phone number, e-mail address or Instagram name as typed, and telling whether two name one person.

A phone is stored with the digits that were given, so one line can have two stored spellings. Both have one identity.
"""

import re
from functools import lru_cache

import phonenumbers
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

PHONE_FIELDS = ("whatsapp_number", "phone_number")

# WhatsApp still reports Mexican mobiles with the 1 that left the numbering plan in 2019.
_OLD_MEXICAN_MOBILE = re.compile(r"^\+521(\d{10})$")
_MEXICAN_NUMBER = re.compile(r"^\+52(\d{10})$")
# Argentines often leave out the 9 of a mobile, and older Brazilian accounts lack the ninth digit.
_MOBILE_WITHOUT_ITS_NINE = re.compile(r"^\+(54(?=[1-8]\d{9}$)|55\d\d(?=[6-9]\d{7}$))")
_MOBILE_WITH_ITS_NINE = re.compile(r"^\+(54(?=9[1-8]\d{9}$)|55\d\d(?=9[6-9]\d{7}$))9")
_MAX_IDENTITY_CHARS = 320
_INSTAGRAM = re.compile(r"(?:(?:https?://)?(?:www\.)?instagram\.com/|@)?([a-z0-9._]{1,30})/?(?:\?.*)?")


def normalize_identity(field: str, text: str, country: str) -> str:
    """The stored form of a built-in field's value."""
    if not text:
        return text
    if field in PHONE_FIELDS:
        return _phone(text, country)
    if field == "instagram_username":
        return _instagram(text)
    return text.lower() if field == "email" else text


# An import asks a dozen times about each row.
@lru_cache(maxsize=2048)
def phone_identity(stored: str) -> str:
    """What every spelling of a stored number has in common. Any other text comes back as it is."""
    return _MOBILE_WITHOUT_ITS_NINE.sub(r"+\g<1>9", _OLD_MEXICAN_MOBILE.sub(r"+52\1", stored))


def phone_spellings(stored: str) -> list[str]:
    """The ways in which this number may be stored, here or in another system. Its own comes first."""
    identity = phone_identity(stored)
    older = _MEXICAN_NUMBER.sub(r"+521\1", _MOBILE_WITH_ITS_NINE.sub(r"+\1", identity))
    return list(dict.fromkeys([stored, identity, older]))


def phone_readings(text: str, country: str) -> list[str]:
    """The stored form of each number that the text could mean."""
    digits = phonenumbers.normalize_digits_only(text)
    if "+" in text or digits.startswith("00"):
        number = _international(digits.removeprefix("00"))
        return [_e164(number)] if number and _is_complete(number) else []
    candidates = [number for number in (_international(digits), _parse(digits, country) if country else None) if number]
    valid = [number for number in candidates if phonenumbers.is_valid_number(number)]
    return sorted({_e164(number) for number in valid or filter(_is_valid_with_its_nine, candidates)})


def same_identity(field: str, stored: str, other: str, country: str) -> bool:
    """Whether `other`, as some other system writes it, names the same person as a contact's `stored` value.

    A value of any other field than a phone, an e-mail or Instagram must be equal, unless it is plainly a phone
    or an e-mail itself.
    """
    stored, other = stored.strip(), other.strip()
    if not stored or stored == other:
        return bool(stored)
    if len(other) > _MAX_IDENTITY_CHARS:
        return False
    if not field:
        field = "email" if "@" in stored else "phone_number" if stored.startswith("+") else ""
    try:
        first, second = (normalize_identity(field, text, country) for text in (stored, other))
    except ValidationError:
        return False
    return phone_identity(first) == phone_identity(second) if field in PHONE_FIELDS else first == second


def _phone(text: str, country: str) -> str:
    if any(char.isalpha() for char in text):
        raise ValidationError(_("Un teléfono solo lleva números, como +54 9 11 5555-0100."), code="invalid")
    found = phone_readings(text, country)
    if not found:
        raise ValidationError(_("Escribe el número con su código de país, como +54 9 11 5555-0100."), code="invalid")
    if len(found) > 1:
        message = _("Este número puede ser %(first)s o %(second)s. Escríbelo con + y el código de país.")
        raise ValidationError(message % {"first": found[0], "second": found[1]}, code="ambiguous")
    return found[0]


def _e164(number: phonenumbers.PhoneNumber) -> str:
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)


def _is_valid_with_its_nine(number: phonenumbers.PhoneNumber) -> bool:
    completed = _parse(phone_identity(_e164(number)), None)
    return completed is not None and phonenumbers.is_valid_number(completed)


def _is_complete(number: phonenumbers.PhoneNumber) -> bool:
    # `is_possible_number` also accepts a number that lacks its area code.
    return phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE


def _international(digits: str) -> phonenumbers.PhoneNumber | None:
    return _parse(_OLD_MEXICAN_MOBILE.sub(r"+52\1", f"+{digits}"), None)


def _parse(text: str, country: str | None) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(text, country)
    except phonenumbers.NumberParseException:
        return None


def _instagram(text: str) -> str:
    match = _INSTAGRAM.fullmatch(text.lower())
    if not match:
        message = _("Un usuario de Instagram lleva hasta 30 letras, números, puntos o guiones bajos.")
        raise ValidationError(message, code="invalid")
    return match[1]
