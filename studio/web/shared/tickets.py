"""Every form drawn for a signed-in person carries a ticket, which says whose it is and tells it from any other copy."""

import secrets
from uuid import UUID

from django.core import signing
from django.http import HttpRequest

TICKET_FIELD = "form_ticket"
TICKET_DAYS = 30

_SALT = "form-ticket"


def new_ticket(user_id: UUID) -> str:
    return signing.TimestampSigner(salt=_SALT).sign(f"{user_id.hex}.{secrets.token_hex(12)}")


def ticket_holder(request: HttpRequest) -> UUID | None:
    """The person for whom the posted form was drawn, even if their session has ended since."""
    try:
        ticket = signing.TimestampSigner(salt=_SALT).unsign(request.POST.get(TICKET_FIELD, ""), TICKET_DAYS * 86400)
    except (signing.BadSignature, UnicodeError):
        return None
    return UUID(ticket.partition(".")[0])
