"""The one write path for connections. The service is asked first, with no transaction open."""

import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from tools.integrations.accounts import Authorization, Grant
from tools.integrations.checking import as_refusals
from tools.integrations.exchange import AccessDenied, Exchange
from tools.integrations.gohighlevel.account import BOOKING_FIELDS, apply_booking_choices, preselect_calendars
from tools.integrations.limits import CHECK_TIMEOUT_MS
from tools.integrations.links import clean_provider, use_up
from tools.integrations.models import Connection, ConnectLink, Customer, Problem, Provider
from tools.integrations.providers import INTEGRATIONS
from tools.limits import MAX_HEADER_VALUE_CHARS, MAX_URL_CHARS
from tools.rules.basics import clean_text, shorten
from workspaces.actors import Actor
from workspaces.deleting import deleting
from workspaces.encryption import MASK, UnreadableSecret
from workspaces.models import Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.text import storable
from workspaces.validation import Problems

_PASTED_TOKEN = re.compile(r"(?:bearer\s+)?([!-~]+)", re.IGNORECASE | re.ASCII)


def connection_create(
    *, workspace: Workspace, values: Mapping[str, Any], actor: Actor, link: ConnectLink | None = None
) -> Connection:
    """Connect with a pasted token, in place of any connection to that provider.

    `values` holds `provider`, `access_token` and either `store_id`, or `location_id` with optional `calendar_ids` and
    `allow_chat_booking`. Connecting the same account again keeps its choices.
    """
    provider = clean_provider(values.get("provider"))
    integration, problems = INTEGRATIONS[provider], Problems()
    _refuse_unknown(values, ("provider", "access_token", integration.id_field, *_choice_fields(provider)), problems)
    with problems.at(integration.id_field):
        account_id = integration.clean_id(_required_text(values.get(integration.id_field), MAX_URL_CHARS))
    with problems.at("access_token"):
        token = _clean_token(values.get("access_token"))
    problems.raise_if_any()
    with as_refusals(provider, token_field="access_token", id_field=integration.id_field):
        checked = _checked(workspace, provider, Grant(account_id, token), Exchange(CHECK_TIMEOUT_MS))
    return _keep(checked, values, actor, link)


def connection_authorize(
    *,
    workspace: Workspace,
    provider: str,
    code: str,
    redirect_uri: str,
    actor: Actor,
    link: ConnectLink | None = None,
    account_id: str = "",
) -> Connection:
    """Connect with the code that an OAuth callback brought. `account_id` chooses among an agency's locations."""
    exchange = Exchange(CHECK_TIMEOUT_MS)
    with as_refusals(provider):
        grant = INTEGRATIONS[provider].redeem_code(Authorization(code, redirect_uri, account_id), exchange.deadline)
        checked = _checked(workspace, provider, grant, exchange)
    return _keep(checked, {}, actor, link)


def connection_update(*, connection: Connection, changes: Mapping[str, Any], actor: Actor) -> Connection:
    """Change GoHighLevel's calendars or switches. It asks the service nothing, so switching off always works."""
    problems = Problems()
    _refuse_unknown(changes, _choice_fields(connection.provider), problems)
    problems.raise_if_any()
    with writing_in(connection.workspace_id):
        connection = locked(connection)
        if changes:
            apply_booking_choices(connection, changes)
            connection.save(update_fields=BOOKING_FIELDS)
    return connection


def connection_test(*, connection: Connection, actor: Actor) -> Connection:
    """Read the account again, with its calendars or currency. A failure is recorded and raised as a refusal."""
    with in_workspace(connection.workspace_id), as_refusals(connection.provider):
        connection = Connection.objects.get(pk=connection.pk)
        try:
            account = INTEGRATIONS[connection.provider].read_account(connection, Exchange(CHECK_TIMEOUT_MS))
        except AccessDenied as denial:
            connection.unless_token_changed().update(problem=denial.problem)
            raise
        row = Connection.objects.filter(pk=connection.pk)
        row.update(account_name=storable(account.name), details=account.details, checked_at=timezone.now())
        if connection.problem and not connection.awaits_a_write:
            connection.unless_token_changed().update(problem="")
        return row.get()


def connection_delete(*, connection: Connection, actor: Actor) -> None:
    with deleting(connection) as connection:
        connection.delete()


def connection_delete_if_revoked(*, connection: Connection, actor: Actor) -> None:
    """For a notice that our app was uninstalled. It may come days late, or the token may be another app's."""
    with in_workspace(connection.workspace_id), as_refusals(connection.provider):
        try:
            INTEGRATIONS[connection.provider].read_account(connection, Exchange(CHECK_TIMEOUT_MS))
        except AccessDenied as denial:
            if denial.problem == Problem.TOKEN_REJECTED:
                connection.unless_token_changed().delete()


def _checked(workspace: Workspace, provider: str, grant: Grant, exchange: Exchange) -> Connection:
    """An unsaved connection whose token the service has accepted."""
    connection = Connection(workspace=workspace, provider=provider, account_id=grant.account_id, **grant.columns())
    account = INTEGRATIONS[provider].read_account(connection, exchange)
    connection.account_name, connection.details = storable(account.name), account.details
    connection.checked_at = timezone.now()
    return connection


def _keep(connection: Connection, choices: Mapping[str, Any], actor: Actor, link: ConnectLink | None) -> Connection:
    connection.connected_by = link.created_by if link else actor.label
    with writing_in(connection.workspace_id):
        # There may be no connection to lock yet.
        locked(connection.workspace)
        if link:
            use_up(link)
        previous = Connection.objects.select_for_update().filter(provider=connection.provider).first()
        if previous and previous.account_id == connection.account_id:
            for name in ("id", "created_at", *BOOKING_FIELDS):
                setattr(connection, name, getattr(previous, name))
            connection.token_version = previous.token_version + 1
            connection._state.adding = False
            if previous.awaits_a_write and _has_same_token(previous, connection):
                connection.problem = previous.problem
        elif previous:
            # Its choices mean nothing in another account.
            previous.delete()
        if connection.provider == Provider.GOHIGHLEVEL:
            preselect_calendars(connection, choices)
            if choices.keys() & set(BOOKING_FIELDS):
                apply_booking_choices(connection, choices)
        connection.save()
        if connection.provider == Provider.GOHIGHLEVEL:
            Customer.objects.filter(connection=None, account_id=connection.account_id).update(connection=connection)
    return connection


def _has_same_token(previous: Connection, connection: Connection) -> bool:
    try:
        return bool(previous.access_token.reveal() == connection.access_token.reveal())
    except UnreadableSecret:
        return False


def _choice_fields(provider: str) -> tuple[str, ...]:
    return BOOKING_FIELDS if provider == Provider.GOHIGHLEVEL else ()


def _refuse_unknown(values: Mapping[str, Any], known: tuple[str, ...], problems: Problems) -> None:
    for name in values.keys() - set(known):
        problems.add(shorten(name), "unknown", _("Este campo no existe o no se puede cambiar."))


def _required_text(value: Any, limit: int) -> str:
    if value is None or not (text := clean_text(str(value) if type(value) is int else value, limit)):
        raise ValidationError(_("Este campo es obligatorio."), code="required")
    return text


def _clean_token(typed: Any) -> str:
    match = _PASTED_TOKEN.fullmatch(_required_text(typed, MAX_HEADER_VALUE_CHARS).strip("\"'"))
    if not match or MASK in match[1]:
        raise ValidationError(_("Pega el token completo, sin espacios ni otro texto."), code="invalid")
    return match[1]
