"""Finding contacts regardless of case, accents and phone punctuation."""

import re

from django.db.models import QuerySet

from workspaces.contacts.models import Contact
from workspaces.contacts.values import plain_text
from workspaces.text import fold, storable

_MAX_WORDS = 8
_PHONE_LIKE = re.compile(r"[+(\d][\d\s().+-]+")


def search_text_of(contact: Contact) -> str:
    values = contact.values_by_codename().values()
    return fold(" ".join(plain_text(value) for value in values if not isinstance(value, bool)))


def search_contacts(contacts: QuerySet[Contact], query: str) -> QuerySet[Contact]:
    query = fold(storable(query)).strip()
    by_words = contacts
    for word in query.split()[:_MAX_WORDS]:
        by_words = by_words.filter(search_text__contains=word.removeprefix("@"))
    if _PHONE_LIKE.fullmatch(query) and (digits := re.sub(r"\D", "", query).lstrip("0")):
        return by_words | contacts.filter(search_text__contains=digits)
    return by_words
