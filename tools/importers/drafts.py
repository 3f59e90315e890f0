"""What an import gives, and what both importers do to make a draft that the tool rules accept."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings as django_settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_PARAMETERS
from tools.rules.json_schema import within_limits
from tools.rules.names import NATIVE_FUNCTION_NAMES, validate_parameter_name
from tools.rules.settings import clean_settings
from tools.rules.urls import clean_url, origin_of
from workspaces.text import storable
from workspaces.validation import Problems

MAX_NAME_CHARS = 100

# Sent with one fixed value, these make an API answer every call with the first one's result.
_ONCE_ONLY_HEADER = re.compile(r"idempoten|request-?id$", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x1f\x7f]")


@dataclass(frozen=True)
class Draft:
    values: dict[str, Any] = field(repr=False)
    """For `tool_create`. Its headers hold what was pasted, tokens included."""
    notes: list[str]
    credential: dict[str, Any] | None = None
    """For `credential_create`, once the secret (and for Basic and OAuth2 the user) is added."""


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


@dataclass
class ImportResult:
    drafts: list[Draft] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    server_problem: str | None = None
    """Set when an operation was skipped for a reason that a base URL would remove."""


class Unsupported(Exception):
    """Something that a tool cannot represent. The message is a sentence for the admin."""


class UniqueNames:
    """Hands out each name once, numbering the repeats."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*NATIVE_FUNCTION_NAMES, *taken}
        self._last_number: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name, stem = wanted, wanted[:58].rstrip("_")
        while name in self._taken:
            self._last_number[stem] = self._last_number.get(stem, 1) + 1
            name = f"{stem}_{self._last_number[stem]}"
        self._taken.add(name)
        return name


@contextmanager
def refusals_as_unsupported(subject: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        reason = " ".join(list(dict.fromkeys(error.messages))[:3])
        raise Unsupported(f"{subject}: {reason}" if subject else reason) from None


def checked_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings without their empty keys, once the tool rules have passed them."""
    kept = {name: value for name, value in settings.items() if value not in (None, [], {})}
    judged = dict(kept)
    # The importers write schemas keyword by keyword, so they are valid as built. The metaschema check is left for
    # the save: on thousands of operations it would take most of a minute.
    if schema := judged.pop("jsonSchema", None):
        if len(schema["properties"]) > MAX_PARAMETERS:
            raise too_many_parameters()
        with refusals_as_unsupported(_("Esquema de los parámetros")):
            within_limits(schema)
        judged["parameters"] = [{"name": name} for name in schema["properties"]]
    problems = Problems()
    clean_settings(judged, stored={}, stored_headers=None, allow=django_settings.EGRESS_ALLOW, problems=problems)
    with refusals_as_unsupported():
        problems.raise_if_any()
    return kept


def too_many_parameters() -> Unsupported:
    return Unsupported(_("Tiene más de %(limit)s parámetros, que es el límite.") % {"limit": MAX_PARAMETERS})


def unsupported_method(method: str) -> Unsupported:
    message = _("El método %(method)s no se admite: una herramienta usa GET, POST, PUT, PATCH o DELETE.")
    return Unsupported(message % {"method": method})


def public_url(url: str, notes: list[str]) -> str:
    """The clean URL. Plain HTTP on its usual port becomes HTTPS; on another port there is no telling where that is."""
    with refusals_as_unsupported():
        if url.lower().startswith("http://"):
            secure = clean_url("https" + url[4:], django_settings.EGRESS_ALLOW, path_parameters=True)
            if urlsplit(secure).port is None:
                notes.append(_("La URL usaba http://. Se cambió a https://: comprueba que tu API lo acepte."))
                return secure
        return clean_url(url, django_settings.EGRESS_ALLOW, path_parameters=True)


def suggested_credential(url: str, kind: str, **values: str) -> dict[str, Any]:
    host = origin_of(url)
    return {"name": host[:MAX_NAME_CHARS], "kind": str(kind), "hosts": [host], **values}


def models_accept(name: str) -> bool:
    try:
        validate_parameter_name(name)
    except ValidationError:
        return False
    return True


def changes_with_each_request(header: str) -> bool:
    return bool(_ONCE_ONLY_HEADER.search(header))


def once_only_reason() -> str:
    return _("Su valor debe cambiar en cada solicitud. Puente Studio ya envía su propio Idempotency-Key al escribir.")


def prose(value: Any, limit: int) -> str:
    """Text on one line, cut to fit."""
    text = " ".join(storable(_UNPRINTABLE.sub(" ", value[: 2 * limit])).split()) if isinstance(value, str) else ""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
