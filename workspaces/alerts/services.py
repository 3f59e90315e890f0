"""Opening and ending alerts. Each change owes its notices in the same transaction, so none is lost or owed twice."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from workspaces.alerts.models import Alert, AlertDestination, AlertKind, AlertNotice, Ending, Event, open_alerts
from workspaces.deleting import kept_from_deletion
from workspaces.models import Workspace
from workspaces.scoping import in_workspace, locked, writing_in

# A problem that comes back within this time is still the same alert.
CALM = timedelta(minutes=10)
KEPT_FOR = timedelta(days=90)
# Spending does not come and go.
_END_AT_ONCE = (AlertKind.BUDGET_80, AlertKind.BUDGET_100)


@dataclass(frozen=True)
class Finding:
    title: str
    detail: str
    path: str
    starts_alert: bool = True
    """False where another alert says more. One that is already open stays so."""


# By kind and subject, all that could be a problem: None where it is well. What no longer exists is left out.
Survey = Mapping[tuple[str, str], Finding | None]


def alerts_refresh(*, workspace: Workspace, survey: Callable[[Workspace], Survey]) -> list[AlertNotice]:
    """Make the open alerts agree with what `survey` finds, and return the notices that are now owed."""
    with in_workspace(workspace.pk):
        if not any(_changed_alerts(workspace, survey(workspace))):
            return []
    with writing_in(workspace.pk):
        # Surveyed again under the lock, or a slow worker could reopen what another has just ended.
        workspace = locked(workspace)
        destinations = kept_from_deletion(AlertDestination.objects.all())
        notices = []
        for alert, event in list(_changed_alerts(workspace, survey(workspace))):
            alert.save()
            notices += owe_notices([alert], destinations, event) if event else []
    return notices


def owe_notices(alerts: Iterable[Alert], destinations: list[AlertDestination], event: Event) -> list[AlertNotice]:
    """Needs the workspace's lock."""
    return AlertNotice.objects.bulk_create(
        AlertNotice(workspace_id=alert.workspace_id, alert=alert, destination=each, event=event, due_at=timezone.now())
        for alert in alerts
        for each in destinations
    )


def expired_alerts(cutoff: datetime) -> list[QuerySet[Any]]:
    """Alerts that ended before `cutoff` with nothing left to send, and trials as old."""
    unsent = AlertNotice.objects.filter(alert=OuterRef("pk"), due_at__isnull=False)
    return [
        Alert.objects.filter(~Exists(unsent), ended_at__lt=cutoff),
        AlertNotice.objects.filter(alert=None, due_at=None, created_at__lt=cutoff),
    ]


def _changed_alerts(workspace: Workspace, survey: Survey) -> Iterator[tuple[Alert, Event | None]]:
    """Unsaved, each with what its destinations are to be told."""
    now, known = timezone.now(), {(alert.kind, alert.subject): alert for alert in open_alerts()}
    for (kind, subject), found in survey.items():
        if found and found.starts_alert and (kind, subject) not in known:
            yield _describe(Alert(workspace=workspace, kind=kind, subject=subject), found), Event.STARTED
    for cause, alert in known.items():
        if found := survey.get(cause):
            if alert.calm_since or (alert.title, alert.detail, alert.path) != (found.title, found.detail, found.path):
                yield _describe(alert, found), None
        elif cause not in survey or alert.kind in _END_AT_ONCE or now - (alert.calm_since or now) >= CALM:
            alert.ended_at, alert.ending = now, Ending.CLEARED if cause in survey else Ending.REMOVED
            yield alert, Event.ENDED
        elif not alert.calm_since:
            alert.calm_since = now
            yield alert, None


def _describe(alert: Alert, found: Finding) -> Alert:
    alert.title, alert.detail, alert.path, alert.calm_since = found.title, found.detail, found.path, None
    return alert
