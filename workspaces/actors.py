"""Who makes a change, and through which door."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import models
from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from workspaces.models import User


class Door(models.TextChoices):
    STUDIO = "studio", _("Studio")
    # Apart from STUDIO because only the tool form's write runs the save hook.
    STUDIO_TOOL_FORM = "studio_tool_form", _("Formulario de Studio")
    API = "api", _("API")
    MCP = "mcp", _("MCP")
    CHANNEL = "channel", _("Canal")
    ADMIN = "admin", _("Soporte")
    SYSTEM = "system", _("Sistema")


@dataclass(frozen=True)
class Actor:
    door: Door
    user: "User | None" = None
    key_name: str = ""

    @property
    def label(self) -> str:
        return self.user.email if self.user else self.key_name


SYSTEM = Actor(Door.SYSTEM)
