"""Contact placeholders that will never be filled, and what their author probably meant."""

import difflib
import re
from collections.abc import Mapping

from workspaces.contacts.models import CODENAME
from workspaces.contacts.placeholders import placeholder
from workspaces.text import snake_case

_SIMILAR = 0.7
# A right placeholder, or a try at one: `{contact.email}`, `{{Contacto.email}}`.
_ATTEMPT = re.compile(r"\{\{?\s{0,9}(?:contacto?|cliente)\.([\w-]{1,200})\s{0,9}\}\}?", re.IGNORECASE)
# Besides the labels that Studio shows.
_OTHER_NAMES = {
    "name": "firstName",
    "phone": "phoneNumber",
    "celular": "phoneNumber",
    "correo": "email",
    "instagram": "instagramUsername",
}


def attempts_in(text: str) -> dict[str, str]:
    """Each placeholder as written, less its spaces, with the name in it."""
    return {_without_spaces(match[0]): match[1] for match in _ATTEMPT.finditer(text)}


def replace_attempt(text: str, written: str, name: str) -> str:
    return _ATTEMPT.sub(lambda match: placeholder(name) if _without_spaces(match[0]) == written else match[0], text)


def meant_name(name: str, labels: Mapping[str, str]) -> str:
    """The existing property that is nearest by codename or label, or else a codename that a new one can have."""
    if name in labels:
        return name
    by_label = {snake_case(label): codename for codename, label in labels.items()}
    spellings = _OTHER_NAMES | by_label | {snake_case(codename): codename for codename in labels}
    if near := difflib.get_close_matches(snake_case(name), spellings, 1, _SIMILAR):
        return spellings[near[0]]
    return name if CODENAME.fullmatch(name) else snake_case(name) or "dato"


def _without_spaces(text: str) -> str:
    return "".join(text.split())
