"""Hiding the credentials that an endpoint echoes back."""

import base64
import re
from collections.abc import Iterable, Mapping
from html import escape

from workspaces.encryption import MASK

# Masking every "es" or "42" in a response would corrupt it, so short values count only under a telling name.
_MIN_SECRET_CHARS = 4
_MIN_OTHER_VALUE_CHARS = 8
_CREDENTIAL_NAME = re.compile(r"auth|token|key|secret|pass|cookie|sign|session|clave|credenc|pin", re.IGNORECASE)
_DESCRIPTIVE_NAME = re.compile(r"accept(-.*)?|content-.*|user-agent|cache-control|origin|(.*-)?version", re.IGNORECASE)
_NEVER_ESCAPED = re.compile(r"[A-Za-z0-9._-]+")


def secrets_in_headers(headers: Mapping[str, str]) -> list[str]:
    """Each value that could be a credential, and the parts of it that an endpoint might quote alone."""
    found = []
    for name, value in headers.items():
        if _CREDENTIAL_NAME.search(name):
            found += _credential_parts(value)
        elif len(value) >= _MIN_OTHER_VALUE_CHARS and not _DESCRIPTIVE_NAME.fullmatch(name):
            found += _credential_parts(value) if value.lower().startswith(("bearer ", "basic ")) else [value]
    return found


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        long_enough = {secret for secret in secrets if len(secret) >= _MIN_SECRET_CHARS}
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def mask(self, text: str, *, was_cut: bool = False) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
            # Compiling costs more than a call, so it waits for a sign that the secret is there.
            if (
                not _NEVER_ESCAPED.fullmatch(secret)
                and max(_NEVER_ESCAPED.findall(secret), key=len, default="") in text
            ):
                text = re.sub("".join(map(_spellings, secret)), MASK, text)
        if was_cut and self._secrets:
            # The cut may have fallen inside a secret.
            text = text[: -len(self._secrets[0])]
        return text


def _credential_parts(value: str) -> list[str]:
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


def _spellings(char: str) -> str:
    """A pattern for the character as it is, or escaped for JSON, a URL or HTML."""
    if _NEVER_ESCAPED.fullmatch(char):
        return re.escape(char)
    code = ord(char)
    percent = "".join(f"%{byte:02x}" for byte in char.encode())
    forms = [rf"(?i:\\{{1,4}}u{code:04x}|{percent}|&#0*{code};|&#x0*{code:x};)", re.escape(escape(char))]
    forms += [r"\+"] if char == " " else []
    return "(?:" + "|".join([*forms, r"\\{0,3}" + re.escape(char)]) + ")"
