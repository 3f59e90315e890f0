"""Secrets at rest. A model holds a `Secret`, never the plain value, so printing a row cannot leak it."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models

from workspaces.text import storable

MASK = "********"


class UnreadableSecret(Exception):
    """None of the configured keys opens the stored value."""


@lru_cache(maxsize=4)
def _cipher(*keys: str) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])


@dataclass(frozen=True, repr=False)
class Secret:
    """An encrypted JSON value."""

    ciphertext: str

    @classmethod
    def seal(cls, value: Any) -> "Secret":
        return cls(_cipher(*settings.ENCRYPTION_KEYS).encrypt(json.dumps(value).encode()).decode())

    @staticmethod
    def holds(secret: "Secret | None", value: Any) -> bool:
        """Whether storing `value` would change nothing. Sealing twice never gives the same ciphertext."""
        try:
            return bool((secret.reveal() if secret else None) == value)
        except UnreadableSecret:
            return False

    def reveal(self) -> Any:
        try:
            return json.loads(_cipher(*settings.ENCRYPTION_KEYS).decrypt(self.ciphertext))
        except InvalidToken:
            raise UnreadableSecret("A stored secret does not open with the configured encryption keys.") from None

    reveal.alters_data = True  # type: ignore[attr-defined]  # Templates refuse to call it.

    def __repr__(self) -> str:
        return MASK


class SecretField(models.Field):
    """A column of `Secret` values. Dumps and fixtures carry the ciphertext."""

    empty_strings_allowed = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "editable": False})

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Secret | None:
        return self.to_python(value)

    def to_python(self, value: Secret | str | None) -> Secret | None:
        return Secret(value) if isinstance(value, str) else value

    def get_prep_value(self, value: Secret | None) -> str | None:
        return None if value is None else value.ciphertext

    def value_to_string(self, obj: models.Model) -> str:
        return getattr(obj, self.attname).ciphertext


def token_digest(token: str) -> str:
    """What is stored in place of a token. A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(storable(token.strip()).encode()).hexdigest()
