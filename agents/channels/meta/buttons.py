"""A confirmation's two buttons, and reading which one was tapped."""

from uuid import UUID

from django.utils.translation import gettext as _

from agents.conversations.confirmations import Button


def buttons_for(confirmation_id: UUID) -> list[tuple[str, str]]:
    """The id and the title of each."""
    return [(f"yes-{confirmation_id}", _("Sí")), (f"no-{confirmation_id}", _("No"))]


def tapped(button_id: str) -> Button | None:
    answer, _dash, confirmation_id = button_id.partition("-")
    try:
        return Button(UUID(confirmation_id), answer == "yes") if answer in ("yes", "no") else None
    except ValueError:
        return None
