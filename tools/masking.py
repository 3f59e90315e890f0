"""Hiding the credentials that an endpoint echoes back."""

import base64
import re
from collections.abc import Iterable, Mapping
from functools import cache
from html.entities import html5

import re2

from workspaces.encryption import MASK
from workspaces.text import storable

# Masking every "es" or "42" in a response would corrupt it, so short values count only under a telling name.
_MIN_SECRET_CHARS = 4
_MIN_OTHER_VALUE_CHARS = 8
_CREDENTIAL_NAME = re.compile(
    r"auth|token|key|secret|pass|cookie|sign|session|clave|creden|contrase|(?<![a-z])pin(?![a-z])", re.IGNORECASE
)
_DESCRIPTIVE_NAME = re.compile(r"accept(-.*)?|content-.*|user-agent|cache-control|origin|(.*-)?version", re.IGNORECASE)
_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9._-]+")
# Each symbol makes the pattern costlier. The longest header value, in base64, has about half as many.
_MAX_ESCAPABLE_CHARS = 500


def secrets_in_headers(headers: Mapping[str, str]) -> list[str]:
    """Each value that could be a credential, and the parts of it that an endpoint might quote alone."""
    found = []
    for name, value in headers.items():
        if _CREDENTIAL_NAME.search(name):
            found += credential_parts(value)
        elif len(value) >= _MIN_OTHER_VALUE_CHARS and not _DESCRIPTIVE_NAME.fullmatch(name):
            found += credential_parts(value) if value.lower().startswith(("bearer ", "basic ")) else [value]
    return found


def is_plain_header(name: str, value: str) -> bool:
    """Whether it surely holds no secret, as `Content-Type` does not."""
    is_flag = len(value) < _MIN_SECRET_CHARS or value.lower() in ("true", "false")
    is_descriptive = _DESCRIPTIVE_NAME.fullmatch(name) or name.lower() in ("prefer", "x-requested-with")
    return bool(is_flag or is_descriptive) and not _CREDENTIAL_NAME.search(name)


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        long_enough = {secret for secret in secrets if len(secret) >= _MIN_SECRET_CHARS}
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def mask(self, text: str, *, was_cut: bool = False) -> str:
        """The text without the secrets, and fit to store."""
        text = storable(text)
        for secret in self._secrets:
            text = text.replace(secret, MASK)
            plain_runs = _NEVER_ESCAPED.findall(secret)
            escapable = len(secret) - sum(map(len, plain_runs))
            # Compiling costs more than a call, so it waits for a sign that the secret is there.
            if 0 < escapable <= _MAX_ESCAPABLE_CHARS and max(plain_runs, key=len, default="") in text:
                text = _mask_escaped(secret, text)
        if was_cut and self._secrets:
            # The cut may have fallen inside a secret.
            text = text[: -len(self._secrets[0])]
        return text


def credential_parts(value: str) -> list[str]:
    """A header's value, and what an endpoint might quote of it: the token, the password, a cookie's value."""
    scheme, _, token = value.partition(" ")
    parts = [value, token.strip()]
    if scheme.lower() == "basic":
        try:
            user, _, password = base64.b64decode(token).decode().partition(":")
        except ValueError:
            return parts
        # Some APIs take the key as the user, with no password.
        return [*parts, f"{user}:{password}", password if len(password) >= _MIN_SECRET_CHARS else user]
    pair_values = re.findall(r"""=["']?([^;,"'\s]+)""", value)
    return parts + [item for item in pair_values if len(item) >= _MIN_OTHER_VALUE_CHARS]


def _mask_escaped(secret: str, text: str) -> str:
    # RE2, because a secret's backslashes would make a backtracking engine take exponential time.
    options = re2.Options()
    options.log_errors = False
    return re2.compile("".join(map(_spellings, secret)), options).sub(MASK, text)


def _spellings(char: str) -> str:
    """A pattern for the character as it is, or escaped for JSON, a URL or HTML, once or twice."""
    if _NEVER_ESCAPED.fullmatch(char):
        return re2.escape(char)
    code = ord(char)
    in_json = "".join(rf"\\{{1,4}}u{unit}" for unit in char.encode("utf-16-be").hex(" ", 2).split())
    in_url = "".join(f"%(?:25)?{byte:02x}" for byte in char.encode())
    in_html = "|".join([f"#0*{code}", f"#x0*{code:x}", *_entity_names().get(char, [])])
    others = {" ": r"|\+", "\t": r"|\\{1,4}t"}.get(char, "")
    return rf"(?:(?i:{in_json}|{in_url}|&(?:amp;)?(?:{in_html});){others}|\\{{0,3}}\x{{{code:x}}})"


@cache
def _entity_names() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, char in html5.items():
        if name.endswith(";"):
            names.setdefault(char, []).append(name[:-1])
    return names
