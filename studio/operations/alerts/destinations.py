"""The one write path for the destinations of alerts. It is here because the address rules are in `tools`."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils import timezone
from django.utils.translation import gettext as _

from studio.operations.alerts.outbox import deliver
from tools.actions.signing import replace_signing_secret
from tools.rules.urls import clean_url
from workspaces.actors import Actor
from workspaces.alerts.models import AlertDestination, AlertNotice, Event, open_alerts
from workspaces.alerts.services import owe_notices
from workspaces.background.queueing import enqueue
from workspaces.deleting import deleting
from workspaces.encryption import MASK
from workspaces.models import Workspace
from workspaces.scoping import locked, writing_in
from workspaces.validation import Problems, assign, refusal, save_valid

MAX_DESTINATIONS = 10
MAX_TRIALS_PER_HOUR = 10


def destination_create(
    *, workspace: Workspace, values: Mapping[str, Any], actor: Actor
) -> tuple[AlertDestination, str | None]:
    """`values` holds `email` or `url`. A URL comes with its signing secret, which cannot be read again.

    The destination is told of the alerts that are open, so that it never gets an end without its start.
    """
    destination, problems = AlertDestination(workspace=workspace), Problems()
    assign(destination, values, ("email", "url"), problems)
    problems.raise_if_any()
    if bool(destination.email) == bool(destination.url):
        raise refusal(NON_FIELD_ERRORS, "one_of", _("Escribe un correo o una URL, solo uno de los dos."))
    destination.email = destination.email.lower()
    if destination.url:
        with problems.at("url"):
            destination.url = clean_url(destination.url, settings.EGRESS_ALLOW)
        if MASK in destination.url:
            problems.add("url", "retype", _("Escribe la URL completa, con su parte secreta."))
    secret = replace_signing_secret(destination) if destination.url else None
    with writing_in(workspace.pk):
        locked(workspace)
        if AlertDestination.objects.count() >= MAX_DESTINATIONS:
            message = _("Un espacio de trabajo admite hasta %(limit)s destinos.") % {"limit": MAX_DESTINATIONS}
            raise refusal(NON_FIELD_ERRORS, "too_many", message)
        if destination.has_twin(email=destination.email, url=destination.url):
            problems.add("url" if destination.url else "email", "unique", _("Este destino ya recibe las alertas."))
        save_valid(destination, problems)
        if owe_notices(open_alerts().order_by("created_at"), [destination], Event.STARTED):
            enqueue(deliver, workspace.pk, destination.pk)
    return destination, secret


def destination_delete(*, destination: AlertDestination, actor: Actor) -> None:
    """What was waiting to be sent to it is not sent."""
    with deleting(destination) as destination:
        destination.delete()


def destination_rotate_secret(*, destination: AlertDestination, actor: Actor) -> str:
    """Return the new secret, which cannot be read again. The last one keeps signing beside it for a while."""
    if not destination.url:
        raise refusal(NON_FIELD_ERRORS, "not_signed", _("Solo los avisos a una URL llevan firma."))
    with writing_in(destination.workspace_id):
        destination = locked(destination)
        secret = replace_signing_secret(destination)
        destination.save()
    return secret


def destination_send_trial(*, destination: AlertDestination, actor: Actor) -> AlertNotice:
    """A trial that is still on its way is returned in place of a second one."""
    with writing_in(destination.workspace_id):
        now, trials = timezone.now(), locked(destination).notices.filter(event=Event.TRIAL)
        if waiting := trials.filter(due_at__isnull=False).first():
            return waiting
        if trials.filter(created_at__gt=now - timedelta(hours=1)).count() >= MAX_TRIALS_PER_HOUR:
            message = _("Un destino admite hasta %(limit)s pruebas por hora. Inténtalo más tarde.")
            raise refusal(NON_FIELD_ERRORS, "too_many", message % {"limit": MAX_TRIALS_PER_HOUR})
        enqueue(deliver, destination.workspace_id, destination.pk)
        return trials.create(
            workspace_id=destination.workspace_id, destination=destination, event=Event.TRIAL, due_at=now
        )
