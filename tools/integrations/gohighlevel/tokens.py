"""Renewing an OAuth token. A refresh token works once, so one process wins a lease and the others wait for it."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from tools.http_client import seconds_left
from tools.integrations.exchange import AccessDenied, Exchange, timed_out
from tools.integrations.gohighlevel.oauth import for_location, redeem_refresh_token
from tools.integrations.models import Connection, Problem
from workspaces.background.database import release_connection, retry_write
from workspaces.scoping import in_workspace

_RENEW_AHEAD = timedelta(minutes=2)
_REFRESH_SECONDS = 45
_LEASE = timedelta(seconds=_REFRESH_SECONDS + 20)
_POLL_SECONDS = 0.1


def can_renew(connection: Connection) -> bool:
    return connection.refresh_token is not None and not connection._state.adding


def is_expiring(connection: Connection) -> bool:
    return connection.token_expires_at is not None and connection.token_expires_at < timezone.now() + _RENEW_AHEAD


def renew(connection: Connection, exchange: Exchange) -> None:
    """Give `connection` a newer token than the one it holds."""
    stale_version, waited = connection.token_version, False
    while True:
        try:
            connection.refresh_from_db()
        except Connection.DoesNotExist:
            raise AccessDenied(Problem.TOKEN_REJECTED) from None
        if connection.token_version != stale_version:
            return
        if waited and connection.problem == Problem.TOKEN_REJECTED and connection.refreshing_until is None:
            raise AccessDenied(Problem.TOKEN_REJECTED)
        now = timezone.now()
        free = connection.unless_token_changed().filter(Q(refreshing_until=None) | Q(refreshing_until__lt=now))
        won = free.update(refreshing_until=now + _LEASE)
        release_connection()
        if won:
            _await_refresh(connection, now + _LEASE, exchange)
        else:
            exchange.pause(_POLL_SECONDS)
            waited = True


def _await_refresh(connection: Connection, lease: datetime, exchange: Exchange) -> None:
    """In a thread with its own time limit: hanging up when the call's time ends would lose the only new pair."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="refresh")
    refresh = pool.submit(_refresh, connection, lease)
    pool.shutdown(wait=False)
    if not wait([refresh], seconds_left(exchange.deadline)).done:
        raise timed_out()
    refresh.result()


def _refresh(connection: Connection, lease: datetime) -> None:
    with in_workspace(connection.workspace_id):
        row = connection.unless_token_changed()
        try:
            deadline = time.monotonic() + _REFRESH_SECONDS
            grant = redeem_refresh_token(connection, deadline)
            if grant.agency_id:
                # The old refresh token is spent, whether or not the exchange works.
                retry_write(lambda: row.update(refresh_token=grant.columns()["refresh_token"]))
            columns = for_location(grant, deadline).columns()
            if connection.problem != Problem.SCOPE_MISSING:  # A renewed token has the same scopes.
                columns["problem"] = ""
            retry_write(lambda: row.update(**columns, token_version=connection.token_version + 1))
        except Exception as error:
            problem = {"problem": error.problem} if isinstance(error, AccessDenied) else {}
            row.filter(refreshing_until=lease).update(refreshing_until=None, **problem)
            raise
        finally:
            release_connection()
