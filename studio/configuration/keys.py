"""Keys: from the environment, or generated once into the data folder."""

import contextlib
import os
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from cryptography.fernet import Fernet

from studio.configuration.variables import mistake, text, words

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


def stored_key(path: Path, generate: Callable[[], str]) -> str:
    if not path.exists():
        # A link publishes the whole file or fails, so processes that start together agree on one key.
        with contextlib.suppress(FileExistsError):
            _publish(path, generate(), os.link)
    return path.read_text().strip()


def replace_key(path: Path, content: str) -> None:
    _publish(path, content, os.replace)


def _publish(path: Path, content: str, put: Callable[[Path, Path], None]) -> None:
    """Write a file that only its owner can read, and that nobody sees half written."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        # A rotation run by root must leave a file that the server's user can read.
        if hasattr(os, "chown") and path.exists():
            os.chown(draft, path.stat().st_uid, -1)
        put(draft, path)
