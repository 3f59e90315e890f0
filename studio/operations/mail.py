from collections.abc import Sequence

from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend


class NoMailServer(BaseEmailBackend):
    """Production's backend without EMAIL_URL. Printing a message would put its sign-in link in the log."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        if not self.fail_silently:
            raise ConnectionError("EMAIL_URL is not set.")
        return 0
