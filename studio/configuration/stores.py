"""The data folder, the database, Redis and the mail server. No message quotes a URL, which may hold a password."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from redis import ConnectionPool

from studio.configuration.addresses import split_url
from studio.configuration.variables import flag, mistake, number, text

_MAIL_SCHEMES = ("smtp", "smtps", "smtp+tls", "smtp+ssl")


def data_folder(default: Path, *, production: bool) -> Path:
    folder = Path(text("STUDIO_DATA_DIR") or default).expanduser().resolve()
    # Production keeps nothing on disk, so it can run on a read-only file system.
    if not production:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise mistake("STUDIO_DATA_DIR", f"cannot be created at {folder}: {error.strerror}") from None
    return folder


def database(folder: Path, *, production: bool) -> dict[str, Any]:
    url = text("DATABASE_URL", "sqlite://")
    scheme = url.partition("://")[0]
    if scheme == "sqlite" and not production:
        return _sqlite(environ.Env.db_url_config(url), folder)
    try:
        config = environ.Env.db_url_config(url) if scheme in ("postgres", "postgresql") else {}
    except ValueError:
        config = {}
    if not config.get("NAME") or "@" in config["NAME"]:
        advice = "must name a PostgreSQL database, as in postgres://user:password@host:5432/name"
        raise mistake("DATABASE_URL", f"{advice}, with any symbols in the password percent-encoded")
    size = number("STUDIO_DATABASE_POOL_SIZE", 16, lowest=2, highest=1000)
    # The pool doubles its pause between attempts until `reconnect_timeout`, and would sleep through a recovery.
    # So it gives up early, and its `check` starts over.
    pool = {"min_size": 1, "max_size": size, "timeout": 30, "reconnect_timeout": 3, "reconnect_failed": _start_over}
    options = {"connect_timeout": 10, "tcp_user_timeout": 30_000, **config.get("OPTIONS", {}), "pool": pool}
    if flag("STUDIO_DATABASE_PREPARE", default=True):
        # A turn's statements soon reach this count. A page's filters, which need plans of their own, seldom do.
        options |= {"server_side_binding": True, "prepare_threshold": 50}
    return {**config, "ENGINE": "studio.runtime.postgresql", "OPTIONS": options}


def _start_over(pool: Any) -> None:
    pool.check()


def _sqlite(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    name = folder / "studio.sqlite3" if config["NAME"] == ":memory:" else config["NAME"]
    # With SQLite's defaults, concurrent transactions fail instead of waiting.
    options = {"init_command": "PRAGMA journal_mode=WAL", "transaction_mode": "IMMEDIATE", "timeout": 30}
    return {**config, "NAME": name, "OPTIONS": config.get("OPTIONS", {}) | options}


def redis_url(*, production: bool) -> str:
    url = text("REDIS_URL")
    if (url or production) and not _is_redis_url(url):
        raise mistake("REDIS_URL", "must name a Redis server, as in redis://:password@host:6379/0 (rediss:// for TLS)")
    return url


def _is_redis_url(url: str) -> bool:
    parts = split_url(url, "redis", "rediss")
    if not (parts and (parts.path.strip("/") or "0").isdecimal()):
        return False
    try:
        # Connects to nothing, but refuses an unknown option.
        ConnectionPool.from_url(url).make_connection()
    except (TypeError, ValueError):
        return False
    return True


def mail(*, production: bool) -> dict[str, Any]:
    url = text("EMAIL_URL")
    if not url:
        printing = "django.core.mail.backends.console.EmailBackend"
        return {"EMAIL_BACKEND": "studio.configuration.stores.NoMailServer" if production else printing}
    error = mistake("EMAIL_URL", "must name an SMTP server, as in smtp+tls://user:password@host:587")
    if (production or url.startswith("smtp")) and not split_url(url, *_MAIL_SCHEMES):
        raise error
    try:
        return environ.Env.email_url_config(url)
    except (ImproperlyConfigured, ValueError):
        raise error from None


class NoMailServer(BaseEmailBackend):
    """Production's backend without EMAIL_URL. Printing a message would put its sign-in link in the log."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        if not self.fail_silently:
            raise ConnectionError("EMAIL_URL is not set.")
        return 0
