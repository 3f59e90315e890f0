"""Secrets that an admin wrote into a URL, a bound parameter or a template, where they are stored as plain text.

They are told by their name or their shape. Whatever is found is also masked in the endpoint's answers, so these rules
are narrower than the importers', for which a false alarm costs nothing.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, unquote_plus

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.bounded_json import load
from tools.rules.basics import shorten
from tools.rules.urls import origin_of
from tools.templating.placeholders import TEMPLATE_SETTINGS
from workspaces.encryption import MASK
from workspaces.text import snake_case

_SECRET_NAME = re.compile(
    r"(token|secret|secreto|password|passwd|contrasena|(^|_)(pwd|pass|tkn|jwt|authorization|credentials?)"
    r"|(api|app|access|auth|private|secret|subscription|license|consumer)_?key"
    r"|(clave|llave|token)(_de)?_(api|acceso|secreta|privada))_?\d?$"
)
_PAGING_NAME = re.compile(r"(page|next|sync|continuation|sort|idempotency|partition)_?(token|key)$")
# Also the names of ordinary fields, so the value must not read as a word or a short number.
_DOUBTFUL_NAME = re.compile(r"(^|_)(key|auth|sig|signature|hmac)$|^(clave|llave|appid)$")
_NOT_A_WORD = re.compile(r"(?=.*\d)(?=.*\D).{6,}|\S{16,}|\d{8,}")
_TOKEN_CHARS = re.compile(r"[\w=+/-]+")
# `consultarPedidoV2`, `CONSULTAR_PEDIDO` or `pedidos-2026`.
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{2,}+)*+(?:[Vv]?\d{1,4})?(?:[-_]|$)|(?:[A-Z]++|[a-z])\d?(?:[-_]|$))++")
_KNOWN_SHAPE = re.compile(
    r"(?<![A-Za-z0-9_-])(?:[sr]k_(?:live|test)_\w+|(?:[cs]k|cs|ghp|shpat|shpca|shppa)_\w{20,}|sk-[\w-]{20,}"
    r"|(?:xox[a-z]-|APP_USR-|AIza)[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)"
    r"|(?<!\d)\d{6,12}(?::|%3A)AA[\w-]{20,}|(?<=^Bearer )[\w.~+/=-]{8,}|" + re.escape(MASK)
)
# Whoever knows one of these addresses can use it: Slack, Discord, Make, n8n, Apps Script, Bitrix24, Green API,
# and hosted MCP servers.
_HOOK_ADDRESS = re.compile(r"hook|/macros/s/|/rest/\d+/|/waInstance|//mcp\.|/mcp(/|$)", re.IGNORECASE)
_MIN_CHARS = 4


@dataclass(frozen=True)
class WrittenSecret:
    setting: str
    name: str
    """The key that holds it. Empty in a URL's path."""
    value: str = field(repr=False)
    """Decoded. It is the mask where the secret has yet to be typed."""
    written: Any = field(repr=False)

    @property
    def label(self) -> str:
        if not self.name and self.setting == "endpointUrl":
            return _("la parte secreta de la ruta de la URL")
        places = {"endpointUrl": _("la URL"), "boundParameters": _("los parámetros fijos")}
        place = places.get(self.setting) or _("la plantilla")
        return _("«%(name)s» en %(place)s") % {"name": shorten(self.name) or "…", "place": place}

    @property
    def is_in_query(self) -> bool:
        return self.setting == "endpointUrl" and bool(self.name)


Replace = Callable[[WrittenSecret], Any]


def rewritten(settings: Mapping[str, Any], replace: Replace) -> dict[str, Any]:
    """A copy with what `replace` gives in place of each secret. None takes a key out of the URL's query."""
    changed = dict(settings)
    if isinstance(url := settings.get("endpointUrl"), str):
        changed["endpointUrl"] = _in_url(url, replace)
    if isinstance(rows := settings.get("boundParameters"), list):
        changed["boundParameters"] = [
            row | {"value": _in_value("boundParameters", str(row.get("name")), row["value"], replace)}
            if isinstance(row, dict) and "value" in row
            else row
            for row in rows
        ]
    return changed | {
        name: _in_value(name, "", settings[name], replace) for name in TEMPLATE_SETTINGS if name in settings
    }


def secrets_in(settings: Mapping[str, Any]) -> list[WrittenSecret]:
    return [found for found in _places(settings) if found.value != MASK]


def masks_in(settings: Mapping[str, Any]) -> list[WrittenSecret]:
    return [found for found in _places(settings) if found.value == MASK]


def secret_texts(settings: Mapping[str, Any]) -> list[str]:
    """For a Masker."""
    return [
        text for found in secrets_in(settings) for text in (found.value, str(found.written), *_in_json(found.value))
    ]


def masked(settings: Mapping[str, Any]) -> dict[str, Any]:
    return rewritten(settings, lambda found: MASK)


def masked_url(url: str) -> str:
    return _in_url(url, lambda found: MASK)


def with_kept_secrets(settings: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Writing the mask back keeps the stored secret, as for a header, unless it would now go to another host."""
    kept: dict[tuple[str, str], list[WrittenSecret]] = {}
    for found in _places(stored):
        kept.setdefault((found.setting, found.name), []).append(found)
    seen = Counter[tuple[str, str]]()
    put_back: list[WrittenSecret] = []

    def keep(found: WrittenSecret) -> Any:
        place = found.setting, found.name
        seen[place] += 1
        old = kept.get(place, [])[seen[place] - 1 : seen[place]]
        if found.value != MASK or not old or old[0].value == MASK:
            return found.written
        if origin_of(settings.get("endpointUrl", "")) != origin_of(stored["endpointUrl"]):
            message = _("Cambió el dominio o el puerto de la URL: vuelve a escribir %(secret)s para enviarlo allí.")
            raise ValidationError(message % {"secret": found.label}, code="retype")
        put_back.append(old[0])
        return old[0].written

    changed = rewritten(settings, keep)
    # Support may edit what surrounds a mask, and must not get to read the secret that way.
    if exposed := Counter(put_back) - Counter(secrets_in(changed)):
        message = _("Cambió el lugar de %(secret)s: vuelve a escribir su valor.")
        raise ValidationError(message % {"secret": next(iter(exposed)).label}, code="retype")
    return changed


def _places(settings: Mapping[str, Any]) -> list[WrittenSecret]:
    places: list[WrittenSecret] = []
    rewritten(settings, lambda found: places.append(found) or "")  # type: ignore[func-returns-value]
    return places


def _in_url(url: str, replace: Replace) -> str:
    address, mark, query = url.partition("?")
    parts = address.split("/")
    random = [index for index, part in enumerate(parts) if index > 2 and _is_random(part, 16)]
    hook_key = random[-1] if random and _HOOK_ADDRESS.search(address) else None
    path = []
    for index, part in enumerate(parts[3:], 3):
        is_named = index > 3 and _is_random(part, 6) and _is_secret(parts[index - 1], part)
        if (index == hook_key or is_named) and not _KNOWN_SHAPE.search(part):
            path.append(replace(WrittenSecret("endpointUrl", "", unquote(part), part)))
        else:
            path.append(_in_text("endpointUrl", "", part, replace, unquote))
    pairs = []
    for pair in query.split("&"):
        key, equals, written = pair.partition("=")
        name, value = unquote_plus(key), unquote_plus(written)
        if _is_secret(name, value) or _KNOWN_SHAPE.search(value):
            written = replace(WrittenSecret("endpointUrl", name, value, written))
        if written is not None:
            pairs.append(key + equals + written)
    return "/".join([*parts[:3], *path]) + (mark + "&".join(pairs) if pairs else "")


def _in_value(setting: str, name: str, value: Any, replace: Replace) -> Any:
    if isinstance(value, dict):
        return {key: _in_value(setting, key, item, replace) for key, item in value.items()}
    if isinstance(value, list):
        return [_in_value(setting, name, item, replace) for item in value]
    if isinstance(value, bool) or not isinstance(value, str | int):
        return value
    # A bound parameter is a secret whole or not at all, since only a whole one can come from a credential.
    is_whole = setting == "boundParameters" and "{{" not in str(value) and _KNOWN_SHAPE.search(str(value))
    if is_whole or _is_secret(name, str(value)) or (setting == "boundParameters" and _has_named_key(str(value))):
        return replace(WrittenSecret(setting, name, str(value), value))
    return _in_text(setting, name, value, replace) if isinstance(value, str) else value


def _has_named_key(text: str) -> bool:
    """A key that only its name gives away cannot be picked out of the text, as one of a known shape is."""
    return any(not _KNOWN_SHAPE.search(secret) for secret in _in_json(text))


def _in_json(text: str) -> list[str]:
    """The secrets inside an object or a list, which a bound parameter holds as JSON text."""
    found: list[WrittenSecret] = []
    with suppress(ValueError):
        _in_value("", "", load(text) if text.startswith(("{", "[")) else None, found.append)
    return [each.value for each in found if each.value != MASK]


def _in_text(setting: str, name: str, text: str, replace: Replace, decode: Callable[[str], str] = str) -> str:
    return _KNOWN_SHAPE.sub(lambda match: str(replace(WrittenSecret(setting, name, decode(match[0]), match[0]))), text)


def _is_secret(name: str, value: str) -> bool:
    if value == MASK:
        return True
    if (
        len(value) < _MIN_CHARS
        or re.search(r"\{\{|^\{\w+\}$", value)
        or value.lower() in ("true", "false", "null", "none")
    ):
        return False
    words = _words(name)
    if _PAGING_NAME.search(words):
        return False
    if words == "code":
        # Azure Functions' key.
        return _is_random(value, 33)
    return bool(_SECRET_NAME.search(words) or (_DOUBTFUL_NAME.search(words) and _NOT_A_WORD.fullmatch(value)))


def _is_random(text: str, min_chars: int) -> bool:
    return text == MASK or bool(len(text) >= min_chars and _TOKEN_CHARS.fullmatch(text) and not _WORDS.fullmatch(text))


_words = lru_cache(maxsize=1024)(snake_case)
