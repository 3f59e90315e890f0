"""The periodic look at every workspace."""

import logging
import time

from celery import shared_task

from studio.operations.alerts.causes import survey
from studio.operations.alerts.outbox import deliver
from workspaces.alerts.services import alerts_refresh
from workspaces.background.queueing import enqueue
from workspaces.models import Workspace

logger = logging.getLogger(__name__)

_SECONDS_PER_RUN = 45


@shared_task(name="alerts.watch", queue="background")
def watch() -> None:
    """One after another, on one connection. The order is random so that a run cut short leaves out other ones."""
    stop_at = time.monotonic() + _SECONDS_PER_RUN
    for workspace in Workspace.objects.order_by("?"):
        if time.monotonic() > stop_at:
            logger.warning("There was no time to check every workspace for alerts.")
            return
        try:
            check(workspace)
        except Exception:
            logger.exception("Workspace %s was not checked for alerts.", workspace.pk)


def check(workspace: Workspace) -> None:
    notices = alerts_refresh(workspace=workspace, survey=survey)
    for destination_id in {notice.destination_id for notice in notices}:
        enqueue(deliver, workspace.pk, destination_id)
