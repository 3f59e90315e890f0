"""What an import gives, and what every importer does to make a draft that the tool rules accept."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings as django_settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_PARAMETERS
from tools.rules.basics import shorten
from tools.rules.json_schema import within_limits
from tools.rules.names import NATIVE_FUNCTION_NAMES, validate_parameter_name
from tools.rules.settings import clean_settings
from tools.rules.urls import clean_url, origin_of
from workspaces.text import snake_case, storable
from workspaces.validation import Problems

MAX_NAME_CHARS = 100
IDEMPOTENCY_KEY = "{{call.idempotencyKey}}"
NO_BODY: Any = object()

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
    secret: str = field(default="", repr=False)
    """The credential's secret, if the text held it."""
    headers_to_fill: tuple[str, ...] = ()
    """Headers that the API requires, and whose value only the admin knows."""
    other_fields: tuple[str, ...] = ()
    """The optional fields that a large operation starts without."""
    with_fields: "Callable[[Collection[str]], Draft] | None" = field(default=None, repr=False, compare=False)
    """Makes the draft again with some of `other_fields`. Use `adding`."""
    is_abridged: bool = False
    """Whether those fields fit only without their most nested options."""

    def adding(self, fields: Collection[str]) -> "Draft":
        if unknown := next((name for name in fields if name not in self.other_fields), None):
            message = _("«%(name)s» no es un campo opcional de esta operación.") % {"name": shorten(unknown)}
            raise ValidationError(message, code="unknown_field")
        try:
            return self.with_fields(fields) if fields and self.with_fields else self
        except Unsupported as error:
            raise ValidationError(f"{error} {_('Elige menos campos.')}", code="too_large") from None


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


class NeedsBaseUrl(Unsupported):
    pass


class TooLarge(Unsupported):
    """With fewer fields it might fit."""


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


class ParameterNames:
    """Gives each field a name of its own that models accept: the API's, whenever it can be."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._last_number: dict[str, int] = {}
        self._reserved: set[str] = set()

    def reserve(self, keys: Iterable[str]) -> None:
        """Keeps these from being given to a field that has to be renamed."""
        self._reserved.update(keys)

    def claim(self, key: str, place: str = "") -> str:
        wanted = key if models_accept(key) else snake_case(key) or "valor"
        name, number = wanted, self._last_number.get(wanted, 0 if place else 1)
        while name in self._taken or (name != key and name in self._reserved):
            number += 1
            name = f"{wanted[:54]}_{place if number == 1 else number}"
            self._last_number[wanted] = number
        self._taken.add(name)
        return name


def argument(name: str) -> str:
    return "{{arg." + name + "}}"


def request_settings(
    method: str, query: dict[str, Any], body: Any, body_format: str | None, list_style: str | None
) -> dict[str, Any]:
    """The settings that send exactly this query and this body, each given as a template."""
    # Without a body, arguments go to the query under their own names anyway.
    is_implied = method in ("GET", "DELETE") and body is NO_BODY
    needs_query = not is_implied or any(value != argument(key) for key, value in query.items())
    settings = {
        "queryTemplate": query if query and needs_query else None,
        "listStyle": None if list_style == "json" else list_style,
    }
    if body is NO_BODY:
        return settings | {"bodyFormat": None if is_implied else "none"}
    is_default_format = body_format == "json" and method != "DELETE"
    return settings | {"bodyTemplate": body, "bodyFormat": None if is_default_format else body_format}


@contextmanager
def refusals_as_unsupported(subject: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        reason = " ".join(list(dict.fromkeys(error.messages))[:3])
        raise Unsupported(f"{subject}: {reason}" if subject else reason) from None


def checked_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings without their empty keys, once the tool rules have passed them."""
    kept = {name: value for name, value in settings.items() if value not in (None, [], {}) or name == "bodyTemplate"}
    judged = dict(kept)
    # The importers write schemas keyword by keyword, so they are valid as built. The metaschema check is left for
    # the save: on thousands of operations it would take most of a minute.
    if schema := judged.pop("jsonSchema", None):
        if len(schema["properties"]) > MAX_PARAMETERS:
            raise too_many_parameters()
        try:
            within_limits(schema)
        except ValidationError as error:
            raise TooLarge(f"{_('Esquema de los parámetros')}: {error.messages[0]}") from None
        judged["parameters"] = [{"name": name} for name in schema["properties"]]
    problems = Problems()
    clean_settings(judged, stored={}, stored_headers=None, allow=django_settings.EGRESS_ALLOW, problems=problems)
    with refusals_as_unsupported():
        problems.raise_if_any()
    return kept


def file_upload() -> Unsupported:
    return Unsupported(_("Es un archivo, y una herramienta no envía archivos."))


def unsupported_body(media_type: str) -> Unsupported:
    message = _("El cuerpo es %(type)s. Una herramienta envía JSON o un formulario sin archivos.")
    return Unsupported(message % {"type": shorten(media_type)})


def too_many_parameters() -> Unsupported:
    return TooLarge(_("Tiene más de %(limit)s parámetros, que es el límite.") % {"limit": MAX_PARAMETERS})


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
