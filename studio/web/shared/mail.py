"""Sending a message that holds a sign-in link. It is never queued, since a task's arguments must not hold the link."""

import logging

from django.core.mail import EmailMessage

logger = logging.getLogger(__name__)


def try_to_send(message: EmailMessage, what: str) -> bool:
    """Whether the mail server took it. `what` names it in the log, which gets neither its address nor its text."""
    try:
        message.send()
    except (OSError, ValueError) as error:
        cause = f"{type(error).__name__} {getattr(error, 'smtp_code', '')}".strip()
        logger.error("%s was not e-mailed: %s. Check EMAIL_URL and the mail server.", what, cause)
        return False
    return True
