"""Telling the words of a URL's path from the records that it names."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from tools.importers.keys import is_opaque

_EXTENSION = re.compile(r"\.(json|php|aspx?|ashx|svc|jsp|do|cgi|html?|xml)$")
_WORD = re.compile(r"(?!api$|rest$|exec$|index$)[^\W\d_]([^\W\d]|-){1,39}")
_VERSION = re.compile(r"v\d{1,2}(\.\d+)?([a-z]+\d?)?|\d\.\d|20\d\d-\d\d(-\d\d)?|[a-z]{2,}\d", re.IGNORECASE)
_CODE = re.compile(r"[\d@]|[A-Z]{2}[a-z]+[A-Z]{2}")
_PEOPLE = re.compile(r"(cliente|customer|client|usuario|user|paciente|patient|contacto|contact)s?", re.IGNORECASE)
_ACTION = re.compile(r"search|buscar|lookup|list|listar|create|crear|update|actualizar|upsert|me", re.IGNORECASE)


def resource_words(url: str) -> list[str]:
    """What a tool for this URL can be named after."""
    words = [segment for segment, is_record in _segments(url) if not is_record and _WORD.fullmatch(segment)]
    return [re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", word) for word in words[-2:]]


def names_a_record(url: str) -> bool:
    return any(is_record for _segment, is_record in _segments(url))


def _segments(url: str) -> Iterator[tuple[str, bool]]:
    previous = ""
    for written in filter(None, urlsplit(url).path.split("/")):
        segment = _EXTENSION.sub("", unquote(written))
        is_code = is_opaque(segment) or bool(_CODE.search(segment) and not _VERSION.fullmatch(segment))
        is_person = bool(_PEOPLE.fullmatch(previous) and not _ACTION.fullmatch(segment))
        yield segment, "{" not in written and (is_code or is_person)
        previous = segment
