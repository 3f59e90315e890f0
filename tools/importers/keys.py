"""Telling an API key from an ordinary value, so that it reaches neither a URL nor the model."""

import re

from workspaces.text import snake_case

_KEY_NAME = re.compile(
    r"(^|_)(tkn|auth|authorization|pass|pwd|sig|jwt|clave|contrasena|credentials?|session(_?id)?|app_?id|hmac)(_|$)"
    r"|token|secret|passw|signature|(^|_|api|app|access|auth|private|subscription|license)key(_|\d|$)"
)
_PAGING_NAME = re.compile(r"(^|_)(page|next|sync|continuation|sort|max|idempotency)_?(token|key)")
_KEY_SHAPE = re.compile(r"(sk|pk|rk|ck|cs|ghp|shpat|xox[a-z])[_-][\w-]{8}|eyJ[\w-]{8}|AIza[\w-]{8}|Bearer ")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{20,}")
_CAMEL_CASE = re.compile(r"(?:[A-Z]?[a-z]++)++")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def names_a_key(name: str) -> bool:
    words = snake_case(name)
    return bool(_KEY_NAME.search(words)) and not _PAGING_NAME.search(words)


def shaped_like_a_key(value: str) -> bool:
    return bool(_KEY_SHAPE.match(value))


def is_opaque(value: str) -> bool:
    """A key or a record's id: there is no telling which."""
    mixed = any(not _CAMEL_CASE.fullmatch(run) for run in _LONG_RUN.findall(value))
    return mixed or shaped_like_a_key(value) or bool(_UUID.search(value))
