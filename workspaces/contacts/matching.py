"""Which stored contact an identity belongs to."""

from collections.abc import Iterable

from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from workspaces.contacts.identities import phone_identity
from workspaces.contacts.models import IDENTITY_FIELDS, Contact
from workspaces.contacts.sources import SourceKind, sources_of
from workspaces.validation import refusal


def match_key(field: str, stored: str) -> tuple[str, str]:
    """The indexed column by which a value of an identity field is looked up, and what that column holds for it."""
    return ("whatsapp_identity", phone_identity(stored)) if field == "whatsapp_number" else (field, stored)


def match_keys(contact: Contact) -> dict[str, str]:
    """By column. The contact need not be saved."""
    return dict(match_key(field, getattr(contact, field)) for field in IDENTITY_FIELDS if getattr(contact, field))


def contacts_matching(wanted: Iterable[Contact]) -> QuerySet[Contact]:
    """The stored contacts that share an identity with any of these, in one query."""
    by_column: dict[str, set[str]] = {}
    for contact in wanted:
        for column, value in match_keys(contact).items():
            by_column.setdefault(column, set()).add(value)
    # The indexes leave out empty values, and PostgreSQL does not look through a long list to see that it has none.
    any_of = (Q((f"{column}__in", values)) & ~Q((column, "")) for column, values in by_column.items())
    return Contact.objects.filter(Q(*any_of, _connector=Q.OR)) if by_column else Contact.objects.none()


def choose_match(wanted: Contact, matches: Iterable[Contact]) -> Contact | None:
    """Which of the contacts that share an identity with `wanted` is that person. It never guesses between people."""
    keys, found = match_keys(wanted), set(matches)
    if wanted.whatsapp_number and any(match.whatsapp_number == wanted.whatsapp_number for match in found):
        # Until stored duplicates are merged, each spelling leads to its own.
        twins = {match for match in found if match.whatsapp_identity == keys["whatsapp_identity"]}
        found -= {twin for twin in twins if twin.whatsapp_number != wanted.whatsapp_number}
    # A match that differs on another identity may be somebody else, such as a relative who shares the e-mail.
    differs = any(getattr(match, column) not in ("", value) for match in found for column, value in keys.items())
    if len(found) > 1 or differs:
        raise refusal(NON_FIELD_ERRORS, "ambiguous", _("Estos datos corresponden a contactos distintos."))
    match = next(iter(found), None)
    if match and _shares_only_a_claimed_email(match, keys):
        message = _("Un cliente dio este correo en un chat, y quizá no sea suyo. Agrega su WhatsApp o quítaselo.")
        raise refusal(NON_FIELD_ERRORS, "ambiguous", message)
    return match


def _shares_only_a_claimed_email(contact: Contact, keys: dict[str, str]) -> bool:
    """Anyone can type an e-mail before its owner is imported, and would then be given the owner's data."""
    source = sources_of(contact).get("email")
    shared = {column for column, value in keys.items() if getattr(contact, column) == value}
    return shared == {"email"} and source is not None and source.kind == SourceKind.CUSTOMER


def duplicates_of(contact: Contact) -> QuerySet[Contact]:
    return contacts_matching([contact]).exclude(pk=contact.pk)


def duplicated_contacts() -> QuerySet[Contact]:
    """Every contact that shares its WhatsApp identity with another."""
    twins = Contact.objects.filter(whatsapp_identity=OuterRef("whatsapp_identity")).exclude(pk=OuterRef("pk"))
    shared = Contact.objects.filter(Exists(twins), is_duplicate=True).values("whatsapp_identity")
    return Contact.objects.filter(whatsapp_identity__in=shared)
