"""Keys: from the environment, or generated once into the data folder."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from cryptography.fernet import Fernet

from studio.configuration.variables import mistake, text, words
from studio.keys import replace_key, stored_key

MIN_SECRET_KEY_CHARS = 50
MIN_METRICS_TOKEN_CHARS = 16
SECRET_KEY_FILE = "secret.key"
ENCRYPTION_KEY_FILE = "encryption.key"


class KeyFile:
    """Read at every use, so that a running server follows a rotation."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __iter__(self) -> Iterator[str]:
        return iter(self.path.read_text().replace(",", " ").split())

    def replace(self, keys: Iterable[str]) -> None:
        replace_key(self.path, ",".join(keys))


def new_encryption_key() -> str:
    return Fernet.generate_key().decode()


def secret_key(folder: Path, *, production: bool) -> str:
    key = text("STUDIO_SECRET_KEY")
    if production and (len(key) < MIN_SECRET_KEY_CHARS or len(set(key)) < 5):
        advice = f"must be {MIN_SECRET_KEY_CHARS} or more random characters, such as `openssl rand -hex 32` prints"
        raise mistake("STUDIO_SECRET_KEY", advice)
    return key or _stored(folder / SECRET_KEY_FILE, lambda: secrets.token_urlsafe(50))


def encryption_keys(folder: Path, *, production: bool) -> list[str] | KeyFile:
    """The first key encrypts, and all of them decrypt."""
    if production or text("STUDIO_ENCRYPTION_KEYS"):
        keys = words("STUDIO_ENCRYPTION_KEYS")
        if not _are_keys(keys):
            advice = "must list keys of 32 bytes in base64, such as `openssl rand -base64 32` prints"
            raise mistake("STUDIO_ENCRYPTION_KEYS", advice)
        return keys
    file = KeyFile(folder / ENCRYPTION_KEY_FILE)
    _stored(file.path, new_encryption_key)
    if not _are_keys(file):
        raise mistake(str(file.path), "is damaged: restore it from a backup, since stored secrets need it")
    return file


def metrics_token() -> str:
    token = text("STUDIO_METRICS_TOKEN")
    if token and not (len(token) >= MIN_METRICS_TOKEN_CHARS and token.isascii()):
        raise mistake("STUDIO_METRICS_TOKEN", f"must be {MIN_METRICS_TOKEN_CHARS} or more ASCII characters")
    return token


def _are_keys(keys: Iterable[str]) -> bool:
    try:
        return bool([Fernet(key) for key in keys])
    except ValueError:
        return False


def _stored(path: Path, generate: Callable[[], str]) -> str:
    try:
        return stored_key(path, generate)
    except (OSError, UnicodeError) as error:
        raise mistake("STUDIO_DATA_DIR", f"cannot keep the key {path.name}: {error}") from None
