"""Environment variables. Spaces around a value are dropped, and a blank one counts as unset."""

import os
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured

_FLAGS = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(["false", "no", "off", "0"], False)


def mistake(name: str, advice: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{name} {advice}.")


def load_file(default: Path) -> None:
    """The process's own variables win over the file's."""
    named = text("STUDIO_ENV_FILE")
    path = Path(named).expanduser() if named else default
    if named or path.is_file():
        try:
            with path.open(encoding="utf-8-sig") as file:
                environ.Env.read_env(file)
        except (OSError, UnicodeError):
            raise mistake("STUDIO_ENV_FILE" if named else ".env", f"cannot be read as UTF-8 text at {path}") from None


def text(name: str, default: str = "") -> str:
    # Not django-environ's reader, which takes a secret that starts with `$` for the name of another variable.
    return os.environ.get(name, "").strip() or default


def words(name: str, default: Sequence[str] = ()) -> list[str]:
    return text(name).replace(",", " ").split() or list(default)


def flag(name: str, *, default: bool = False) -> bool:
    value = text(name, str(default)).lower()
    if value not in _FLAGS:
        raise mistake(name, "must be true or false")
    return _FLAGS[value]


def choice(name: str, options: Sequence[str], default: str) -> str:
    value = text(name, default).lower()
    if value not in options:
        raise mistake(name, f"must be {' or '.join(options)}")
    return value


def number(name: str, default: int, *, lowest: int, highest: int) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and lowest <= int(value) <= highest):
        raise mistake(name, f"must be a whole number from {lowest} to {highest}")
    return int(value)


def dollars(name: str) -> Decimal | None:
    value = text(name)
    if value and not re.fullmatch(r"[0-9]{1,7}(\.[0-9]{1,2})?", value):
        raise mistake(name, "must be an amount of US dollars, such as 20 or 7.50")
    return Decimal(value) if value else None
