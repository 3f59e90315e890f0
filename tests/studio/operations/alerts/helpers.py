from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from studio.operations.alerts.destinations import destination_create
from studio.operations.alerts.outbox import deliver
from studio.operations.alerts.watching import check
from tests.support.call_rows import log_call
from workspaces.actors import SYSTEM
from workspaces.alerts.models import Alert, AlertDestination, AlertNotice, open_alerts
from workspaces.alerts.services import CALM


def add(workspace, **values):
    """The destination and its secret."""
    return destination_create(workspace=workspace, values=values, actor=SYSTEM)


def log_calls(tool, outcome, times=3, **values):
    for _call in range(times):
        log_call(tool.workspace, outcome, tool_id=tool.pk, **values)


def seen(workspace):
    """After a check, the kinds of the open alerts whose problem is still there."""
    workspace.refresh_from_db()
    check(workspace)
    return sorted(open_alerts().filter(calm_since=None).values_list("kind", flat=True))


def stay_calm(workspace, wait=CALM):
    check(workspace)
    Alert.objects.update(calm_since=F("calm_since") - wait)
    check(workspace)


def send_due():
    """Run the outbox in this thread."""
    for destination in AlertDestination.objects.all():
        deliver(str(destination.workspace_id), str(destination.pk))


def time_passes():
    AlertNotice.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(seconds=1))
    send_due()


def told(endpoint):
    return [request.json["type"] for request in endpoint.requests if request.path == "/alertas"]


def statuses():
    return list(AlertNotice.objects.order_by("created_at").values_list("status", flat=True))
