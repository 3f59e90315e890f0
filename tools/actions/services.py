"""The one write path for property actions.

`values` and `changes` hold any of `name`, `codename`, `when_value`, `ignore_case`, `url`, `headers` and `enabled`.
"""

import copy
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils import timezone
from django.utils.translation import gettext as _

from tools.actions.limits import MAX_ACTIONS
from tools.actions.models import Delivery, DeliveryStatus, PropertyAction
from tools.actions.outbox import cancel_pending, finish_cancelling
from tools.actions.signing import HEADER_PREFIX, new_signing_secret, replace_signing_secret
from tools.actions.tasks import cancel_rest, deliver
from tools.actions.triggers import clean_when_value, property_types
from tools.rules.headers import clean_headers, split_masked
from tools.rules.urls import clean_url, origin_of
from tools.rules.written_secrets import with_kept_secrets
from workspaces.actors import Actor
from workspaces.background.queueing import enqueue
from workspaces.deleting import deleting
from workspaces.encryption import MASK, Secret
from workspaces.models import Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, assign, refusal, save_valid, validate


def action_create(*, workspace: Workspace, values: Mapping[str, Any], actor: Actor) -> PropertyAction:
    """Its deliveries are signed from the start; `action_rotate_secret` gives a secret to check them with."""
    action = _new_action(workspace)
    with writing_in(workspace.pk):
        if PropertyAction.objects.count() >= MAX_ACTIONS:
            message = _("Un espacio de trabajo admite hasta %(limit)s acciones.") % {"limit": MAX_ACTIONS}
            raise refusal(NON_FIELD_ERRORS, "too_many", message)
        return _save(action, {"codename": "", "url": "", **values})


def action_create_copy(
    *, workspace: Workspace, values: Mapping[str, Any], signature_checked: bool, actor: Actor
) -> PropertyAction:
    """From values that have masks for their secrets.

    It is always off, since its URL may be another business's and would be sent this workspace's contacts.
    """
    problems = Problems()
    headers, to_type = split_masked(values.get("headers", {}), "headers", problems)
    problems.raise_if_any()
    with writing_in(workspace.pk):
        action = action_create(
            workspace=workspace, values={**values, "headers": headers, "enabled": False}, actor=actor
        )
        _wait_for(action, headers=to_type, signingSecret=signature_checked, switchOn=values["enabled"])
        action.save()
    return action


def action_supply(*, action: PropertyAction, url: str, headers: Mapping[str, str], actor: Actor) -> PropertyAction:
    """Give a copy some of the secrets that it lacks. It goes on waiting for the others."""
    with writing_in(action.workspace_id):
        action = locked(action)
        remaining = [name for name in action.left_out.get("headers", []) if name not in headers]
        action = action_update(action=action, changes={"url": url, "headers": action.headers | headers}, actor=actor)
        _wait_for(action, headers=remaining)
        action.save()
    return action


def action_update(*, action: PropertyAction, changes: Mapping[str, Any], actor: Actor) -> PropertyAction:
    """`headers` replaces them all, and the mask keeps a value. Switching off cancels what is waiting to be sent."""
    if changes.get("enabled") is True:
        with in_workspace(action.workspace_id):
            finish_cancelling(action.pk)
    with writing_in(action.workspace_id):
        action = _save(locked(action), changes)
        if not action.enabled and cancel_pending(action):
            enqueue(cancel_rest, action.workspace_id, action.pk)
    return action


def action_check(*, workspace: Workspace, values: Mapping[str, Any], base: PropertyAction | None = None) -> None:
    """Refuse what a save of these values would refuse, on top of `base` if given. Nothing is saved."""
    action = copy.copy(base) if base else _new_action(workspace)
    with in_workspace(workspace.pk):
        validate(action, _apply(action, values))


def action_delete(*, action: PropertyAction, actor: Actor) -> None:
    """Its deliveries go with it."""
    with deleting(action) as action:
        action.delete()


def action_rotate_secret(*, action: PropertyAction, actor: Actor) -> str:
    """Return the new secret, which cannot be read again. One shown earlier keeps signing beside it for a while."""
    with writing_in(action.workspace_id):
        action = locked(action)
        secret = replace_signing_secret(action)
        action.save()
    return secret


def delivery_resend(*, delivery: Delivery, actor: Actor) -> Delivery:
    """Send the same body under the same id now, to the action's present URL, with a fresh round of retries."""
    with writing_in(delivery.workspace_id):
        action, delivery = locked(delivery.action), locked(delivery)
        if not action.enabled:
            raise refusal(NON_FIELD_ERRORS, "disabled", _("Activa la acción para poder reenviar."))
        if delivery.status == DeliveryStatus.SENDING:
            raise refusal(NON_FIELD_ERRORS, "sending", _("Este envío está en curso. Espera a que termine."))
        delivery.status, delivery.due_at = DeliveryStatus.PENDING, timezone.now()
        delivery.attempts_before_resend = delivery.attempt_count
        delivery.save(update_fields=["status", "due_at", "attempts_before_resend"])
        enqueue(deliver, action.workspace_id, action.pk)
    return delivery


def _new_action(workspace: Workspace) -> PropertyAction:
    return PropertyAction(workspace=workspace, signing_secret=Secret.seal(new_signing_secret()))


def _save(action: PropertyAction, changes: Mapping[str, Any]) -> PropertyAction:
    save_valid(action, _apply(action, changes))
    return action


def _apply(action: PropertyAction, changes: Mapping[str, Any]) -> Problems:
    problems, was_sending = Problems(), (action.enabled, action.url)
    plain = {name: value for name, value in changes.items() if name not in ("url", "headers")}
    assign(action, plain, ("name", "codename", "when_value", "ignore_case", "enabled"), problems)
    # What is untouched is not judged again, so an action can always be switched off.
    trigger_touched = "codename" in changes or "when_value" in changes or changes.get("enabled") is True
    if trigger_touched and action.codename and "codename" not in problems:
        with problems.at():
            action.when_value = clean_when_value(action, property_types())
    if "url" in changes or "headers" in changes:
        _apply_destination(action, changes, problems)
    # They are replaced whole, so one that a copy still lacks after that is not wanted.
    if "headers" in changes:
        _wait_for(action, headers=None)
    if action.enabled and (action.enabled, action.url) != was_sending:
        _wait_for(action, switchOn=None)
        if missing := action.missing_secrets:
            message = _("Antes de activarla, completa lo que le falta: %(missing)s.") % {"missing": ", ".join(missing)}
            problems.add("url" if was_sending[0] else "enabled", "missing_secret", message)
    return problems


def _wait_for(action: PropertyAction, **things: Any) -> None:
    action.left_out = {kind: value for kind, value in (action.left_out | things).items() if value}


def _apply_destination(action: PropertyAction, changes: Mapping[str, Any], problems: Problems) -> None:
    old_origin = origin_of(action.url)
    with problems.at("url"):
        url = clean_url(changes.get("url", action.url), settings.EGRESS_ALLOW)
        action.url = with_kept_secrets({"endpointUrl": url}, {"endpointUrl": action.url})["endpointUrl"]
    typed = changes.get("headers", action.headers)
    values = clean_headers(
        {} if typed is None else typed,
        stored=action.header_values,
        host_changed=origin_of(action.url) != old_origin,
        path="headers",
        problems=problems,
    )
    for name in values:
        if name.lower().startswith(HEADER_PREFIX):
            problems.add(f"headers.{name}", "reserved", _("Puente Studio maneja el header %(name)s.") % {"name": name})
    action.headers = dict.fromkeys(values, MASK)
    action.header_values = Secret.seal(values) if values else None
