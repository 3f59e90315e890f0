"""Sending e-mail from a worker, never twice."""

import logging
from collections.abc import Callable
from enum import Enum, auto
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.core.mail import EmailMessage, get_connection

from workspaces.background.database import release_connection

logger = logging.getLogger(__name__)

# Where `serve` listens by default. Production always has a site URL.
_LOCAL_SITE = "http://127.0.0.1:8000"
_NO_SERVER = ("django.core.mail.backends.console.EmailBackend", "studio.configuration.stores.NoMailServer")


class Mailed(Enum):
    NOT_OFFERED = auto()
    REFUSED = auto()
    PERHAPS = auto()
    TAKEN = auto()


def has_mail_server() -> bool:
    return settings.EMAIL_BACKEND not in _NO_SERVER


def site_link(path: str) -> str:
    return (settings.SITE_URL or _LOCAL_SITE) + path


def subject_line(text: str) -> str:
    return settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + " ".join(text.split())


def mail_once(message: EmailMessage, *, settle: Callable[[], object], what: str) -> Mailed:
    """`settle` records that the message is no longer owed, and returns whether it still was.

    It runs once the server has answered and before it gets the message. `what` names the message in the log.
    """
    mailed = Mailed.NOT_OFFERED
    release_connection()
    try:
        with get_connection() as connection:
            if settle():
                release_connection()
                mailed = Mailed.PERHAPS
                try:
                    connection.send_messages([message])
                except (SMTPRecipientsRefused, SMTPResponseException):
                    mailed = Mailed.REFUSED
                    raise
                mailed = Mailed.TAKEN
    except (OSError, ValueError) as error:
        cause = f"{type(error).__name__} {getattr(error, 'smtp_code', '')}".strip()
        logger.error("%s was not e-mailed: %s. Check EMAIL_URL.", what, cause)
    return mailed
