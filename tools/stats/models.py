from uuid import UUID

from django.db import models
from django.utils.translation import gettext_lazy as _

from workspaces.models import Workspace, WorkspaceOwned

# Stand-ins for an id, since a unique constraint would not compare nulls.
EVERY = UUID(int=0)
NO_TOOL = UUID(int=1)


class HourlyCalls(WorkspaceOwned):
    """The calls that began in one hour of the workspace's clock. It holds no contact's data, so it outlives them."""

    workspace = models.ForeignKey(
        Workspace, on_delete=models.CASCADE, db_index=False, verbose_name=_("espacio de trabajo")
    )
    agent_id = models.UUIDField(_("id del agente"))
    tool_id = models.UUIDField(_("id de la herramienta"))
    hour = models.DateTimeField(_("hora"), db_index=True)
    calls = models.PositiveIntegerField(_("llamadas"), default=0)
    failures = models.PositiveIntegerField(_("fallos"), default=0)
    # How many calls fell in each duration bucket.
    durations = models.JSONField(_("duraciones"), default=dict)

    class Meta:
        verbose_name = _("resumen por hora")
        verbose_name_plural = _("resúmenes por hora")
        constraints = [
            models.UniqueConstraint(fields=["workspace", "agent_id", "tool_id", "hour"], name="unique_hourly_calls")
        ]

    def __str__(self) -> str:
        return f"{self.hour:%Y-%m-%d %H:%M} · {self.calls}"


class RollupMark(models.Model):
    """A single row. Calls that began before `until` are in `HourlyCalls`, and later ones are not."""

    until = models.DateTimeField(_("resumido hasta"))

    class Meta:
        verbose_name = verbose_name_plural = _("avance del resumen")

    def __str__(self) -> str:
        return self.until.isoformat()
