"""What a notice says, as an e-mail and as a webhook's body."""

import json
from typing import Any

from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from studio.operations.mail import site_link, subject_line
from workspaces.alerts.models import Alert, AlertNotice, Event


def with_status(reason: object, status: int | None) -> str:
    return f"{reason} (HTTP {status})" if status else str(reason)


def email_for(notice: AlertNotice) -> EmailMessage:
    alert, has_ended = notice.alert or _trial(notice), notice.event == Event.ENDED
    names = {"title": alert.title, "name": " ".join(notice.workspace.name.split())}
    subject = _("Terminó la alerta en %(name)s: %(title)s") if has_ended else _("Alerta en %(name)s: %(title)s")
    links = {"link": site_link(alert.link_path), "settings_link": site_link(_list_path(notice))}
    with timezone.override(notice.workspace.zone):
        text = render_to_string("alerts/email.txt", {"alert": alert, "has_ended": has_ended, **names, **links})
    return EmailMessage(subject_line(subject % names), text, to=[notice.destination.email])


def body_for(notice: AlertNotice) -> str:
    alert, has_ended = notice.alert or _trial(notice), notice.event == Event.ENDED
    data: dict[str, Any] = {
        "id": str(alert.pk),
        "workspaceId": str(notice.workspace_id),
        "workspaceName": notice.workspace.name,
        "kind": alert.kind,
        "subject": alert.subject,
        "title": alert.title,
        "detail": alert.detail,
        "link": site_link(alert.link_path),
        "startedAt": alert.created_at.isoformat(),
        # A start that is retried may leave after its alert has ended.
        "endedAt": alert.ended_at.isoformat() if has_ended and alert.ended_at else None,
        "ending": alert.ending if has_ended else None,
    }
    payload = {"type": f"alert.{notice.event}", "timestamp": notice.created_at.isoformat(), "data": data}
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":"))


def _trial(notice: AlertNotice) -> Alert:
    """Never saved."""
    return Alert(
        pk=notice.pk,
        workspace_id=notice.workspace_id,
        created_at=notice.created_at,
        kind=Event.TRIAL,
        title=_("Esto es una prueba"),
        detail=_("No hay ningún problema. Así llegarán las alertas."),
        path=_list_path(notice),
    )


def _list_path(notice: AlertNotice) -> str:
    return reverse("alert-list", args=[notice.workspace_id])
