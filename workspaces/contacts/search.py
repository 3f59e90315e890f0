"""Finding contacts regardless of case, accents, punctuation and the spelling of a phone."""

import re

from django.db.models import Q, QuerySet

from workspaces.contacts.identities import phone_readings, phone_spellings
from workspaces.contacts.models import Contact
from workspaces.contacts.values import plain_text
from workspaces.models import Workspace
from workspaces.scoping import open_workspace_id
from workspaces.text import fold, storable, tidy

_MAX_WORDS = 8
_MAX_NUMBER_CHARS = 40
# An apostrophe parts words too, since keyboards disagree on which mark it is.
_WORD = re.compile(r"[^\s,;\"'`\u2018\u2019\u02bc\u201c\u201d«»]+")
_NUMBER = re.compile(r"[+(]*[0-9][0-9\s()./\u2010-\u2015-]+")
# How an Argentine mobile is dialled from its own area.
_LOCAL_MOBILE = re.compile(r"15([0-9]{6,8})")


def search_text_of(contact: Contact) -> str:
    values = contact.values_by_codename().values()
    return fold(" ".join(plain_text(value) for value in values if not isinstance(value, bool)))


def search_contacts(contacts: QuerySet[Contact], query: str) -> QuerySet[Contact]:
    query = tidy(fold(storable(query)))
    if not query:
        return contacts.all()
    words = [word.removeprefix("@") for word in _WORD.findall(query)[:_MAX_WORDS]] or [query]
    found = Q(*(_holds_digits(word) if _is_number(word) else Q(search_text__contains=word) for word in words))
    if _is_number(query):
        found |= _holds_phone(query)
    return contacts.filter(found)


def _is_number(text: str) -> bool:
    return len(text) <= _MAX_NUMBER_CHARS and bool(_NUMBER.fullmatch(text))


def _digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def _holds_digits(text: str) -> Q:
    """A document's number is stored as it was typed, with its dots or dashes or without."""
    return Q(search_text__regex="[ ./-]?".join(_digits(text)))


def _holds_phone(text: str) -> Q:
    # Support searches every workspace at once.
    workspaces = Workspace.objects.filter(pk=pk) if (pk := open_workspace_id()) else Workspace.objects.all()
    countries = set(workspaces.values_list("country", flat=True).distinct())
    readings = {reading for country in countries for reading in phone_readings(text, country)}
    parts = {spelling for reading in readings for spelling in phone_spellings(reading)}
    if "AR" in countries and (local := _LOCAL_MOBILE.fullmatch(_digits(text))):
        parts.add(local[1])
    as_typed = _holds_digits(_digits(text).lstrip("0") or text)
    return Q(as_typed, *(Q(search_text__contains=part) for part in sorted(parts)), _connector=Q.OR)
