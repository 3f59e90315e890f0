"""The inbox's lists. Each has an index of its own, so none slows down as conversations pile up."""

from django.db import models
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from agents.conversations.models import Conversation
from workspaces.models import User

MAX_COUNTED = 99


class Tray(models.TextChoices):
    WAITING = "esperan", _("Esperan")
    MINE = "mias", _("Mías")
    UNREAD = "sin-leer", _("Sin leer")
    ALL = "todas", _("Todas")


def conversations_in(tray: Tray, user: User) -> QuerySet[Conversation]:
    wanted = {
        Tray.WAITING: Q(waiting_since__isnull=False),
        Tray.MINE: Q(assignee=user),
        Tray.UNREAD: Q(is_unread=True),
        Tray.ALL: Q(),
    }
    return Conversation.objects.filter(wanted[tray], is_test=False)


def count_in(tray: Tray, user: User) -> str:
    """As a badge shows it: empty for none, and `99+` past the cap."""
    # In the order of the tray's index, or PostgreSQL may read the table in the hope of finding enough rows soon.
    latest = conversations_in(tray, user).order_by("-last_message_at", "-pk")
    count = len(latest.values_list("last_message_at")[: MAX_COUNTED + 1])
    return f"{MAX_COUNTED}+" if count > MAX_COUNTED else str(count or "")
