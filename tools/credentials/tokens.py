"""Access tokens: fetched when first needed, and kept on the credential's row until shortly before they expire."""

import base64
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote_plus, urlencode
from uuid import UUID
from weakref import WeakValueDictionary

import jwt
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.utils import timezone

from tools.http_client import seconds_left, send
from tools.models import Credential, CredentialKind
from tools.outbound import OutboundError, Request, Response
from tools.rules.headers import clean_header_value
from tools.rules.urls import encode_url
from workspaces.background.database import release_connection, retry_write
from workspaces.encryption import Secret
from workspaces.scoping import in_workspace, writing_in

# For a token endpoint that does not say; also the longest that a token is trusted.
_DEFAULT_TOKEN_SECONDS = 300
_MAX_TOKEN_SECONDS = 86_400
_ASSERTION_LIFETIME = timedelta(minutes=30)

_RENEWAL_SECONDS = 45
# Room for the renewal, and for storing its answer through a database restart.
_LEASE = timedelta(seconds=_RENEWAL_SECONDS + 20)
_POLL_SECONDS = 0.1

# The standard's error codes. Nothing else of a refusal is repeated, since it may quote the secret.
_TOKEN_ERRORS = (
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "invalid_scope",
    "unauthorized_client",
    "unsupported_grant_type",
)
_TOO_LATE = "The access token did not arrive in time"

_fetch_locks: WeakValueDictionary[UUID, threading.Lock] = WeakValueDictionary()
_fetch_locks_guard = threading.Lock()


class CredentialError(Exception):
    """The credential cannot be used for this request. The message says why, and quotes no secret."""


def access_token(credential: Credential, deadline: float) -> str:
    if credential.kind == CredentialKind.OAUTH2_REFRESH:
        return _renewed_token(credential, deadline)
    # Filtering on `updated_at` keeps a token and the secret that fetched it together across an edit.
    row = Credential.objects.filter(pk=credential.pk, updated_at=credential.updated_at)
    cached = row.filter(access_token_expires_at__gt=timezone.now()).values_list("access_token", flat=True)
    if token := cached.first():
        return token.reveal()
    with _fetch_locks_guard:
        lock = _fetch_locks.setdefault(credential.pk, threading.Lock())
    release_connection()
    if not lock.acquire(timeout=seconds_left(deadline)):
        raise CredentialError(_TOO_LATE)
    try:
        if token := cached.first():
            return token.reveal()
        is_google = credential.kind == CredentialKind.GOOGLE_SERVICE_ACCOUNT
        columns = _token_columns((_ask_with_assertion if is_google else _ask_as_client)(credential, deadline))
        row.update(**columns)
        return columns["access_token"].reveal()
    finally:
        lock.release()


def forget_access_token(credential: Credential, rejected: str) -> None:
    """After a 401, so that the next call fetches a new token. One that another call just fetched stays."""
    row = Credential.objects.filter(pk=credential.pk)
    stored = row.values_list("access_token", flat=True).first()
    if Secret.holds(stored, rejected):
        row.filter(access_token=stored).update(access_token=None, access_token_expires_at=None)


def basic_token(user: str, password: str) -> str:
    return base64.b64encode(f"{user}:{password}".encode()).decode()


def _ask_as_client(credential: Credential, deadline: float) -> Response:
    form = {"grant_type": "client_credentials"}
    scope = {"scope": credential.scope} if credential.scope else {}
    response = _ask(credential, form | scope, deadline, _client_header(credential))
    if response.status in (400, 401, 403) or _error_code(response):
        # The standard requires servers to take Basic, yet many read the client only from the form.
        return _ask(credential, form | _client_fields(credential) | scope, deadline)
    return response


def _ask_with_assertion(credential: Credential, deadline: float) -> Response:
    """RFC 7523: a JWT signed with the service account's key stands for the client."""
    now = timezone.now()
    claims = {
        "iss": credential.username,
        "scope": credential.scope,
        "aud": credential.token_url,
        "iat": now,
        "exp": now + _ASSERTION_LIFETIME,
    }
    assertion = jwt.encode(claims, credential.secret.reveal(), "RS256")
    form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
    return _ask(credential, form, deadline)


def _ask_with_refresh_token(credential: Credential, refresh_token: str, deadline: float) -> Response:
    form = {"grant_type": "refresh_token", "refresh_token": refresh_token}
    response = _ask(credential, form | _client_fields(credential), deadline)
    code = _error_code(response)
    # Only when the client was refused, which leaves the refresh token unspent.
    if code == "invalid_client" or (response.status == 401 and code != "invalid_grant"):
        return _ask(credential, form, deadline, _client_header(credential))
    return response


def _renewed_token(loaded: Credential, deadline: float) -> str:
    """A refresh token may work only once, so one process takes a lease on the row and the others wait for it."""
    row = Credential.objects.filter(pk=loaded.pk)
    while True:
        credential, now = row.first(), timezone.now()
        # The call was checked against what it loaded, and an edit may have put another account here.
        if credential is None or credential.kind != loaded.kind or not set(loaded.hosts) <= set(credential.hosts):
            raise CredentialError("The tool's credential was changed during the call")
        if credential.access_token_expires_at and credential.access_token_expires_at > now:
            return credential.access_token.reveal()
        as_read = row.filter(
            updated_at=credential.updated_at,
            refresh_token=credential.refresh_token,
            access_token_expires_at=credential.access_token_expires_at,
        )
        won = as_read.filter(Q(renewing_until=None) | Q(renewing_until__lt=now)).update(renewing_until=now + _LEASE)
        release_connection()
        if won:
            return _await_renewal(credential, now + _LEASE, deadline)
        if seconds_left(deadline) <= _POLL_SECONDS:
            raise CredentialError(_TOO_LATE)
        time.sleep(_POLL_SECONDS)


def _await_renewal(credential: Credential, lease: datetime, deadline: float) -> str:
    """In a thread with its own time limit: hanging up when the call's time ends would lose the only new token."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="renewal")
    renewal = pool.submit(_renew, credential, lease)
    pool.shutdown(wait=False)
    if not wait([renewal], seconds_left(deadline)).done:
        raise CredentialError(_TOO_LATE)
    return renewal.result()


def _renew(credential: Credential, lease: datetime) -> str:
    with in_workspace(credential.workspace_id):
        spent, columns = None, {}
        try:
            spent = credential.refresh_token.reveal()
            response = _ask_with_refresh_token(credential, spent, time.monotonic() + _RENEWAL_SECONDS)
            # Taken first, so that it is stored even if the rest of the answer is unusable. Google sends none.
            if isinstance(successor := _answer(response).get("refresh_token"), str) and successor:
                columns["refresh_token"] = Secret.seal(successor)
            columns |= _token_columns(response)
            return columns["access_token"].reveal()
        finally:
            try:
                retry_write(lambda: _end_renewal(credential, lease, spent, columns))
            finally:
                release_connection()


def _end_renewal(credential: Credential, lease: datetime, spent: str | None, columns: dict[str, Any]) -> None:
    """An edit or a key rotation meanwhile keeps what was fetched, unless it brought another refresh token."""
    with writing_in(credential.workspace_id):
        row = Credential.objects.filter(pk=credential.pk)
        stored = row.select_for_update().values_list("refresh_token", flat=True).first()
        if columns and Secret.holds(stored, spent):
            row.update(**columns)
        row.filter(renewing_until=lease).update(renewing_until=None)


def _client_header(credential: Credential) -> dict[str, str]:
    pair = map(quote_plus, (credential.username, credential.secret.reveal()))
    return {"Authorization": f"Basic {basic_token(*pair)}"}


def _client_fields(credential: Credential) -> dict[str, str]:
    return {"client_id": credential.username, "client_secret": credential.secret.reveal()}


def _ask(
    credential: Credential, form: dict[str, str], deadline: float, headers: dict[str, str] | None = None
) -> Response:
    headers = {**(headers or {}), "Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    try:
        return send(Request("POST", encode_url(credential.token_url), headers, urlencode(form).encode()), deadline)
    except OutboundError as error:
        raise CredentialError(f"The access token could not be fetched ({error.message})") from None


def _token_columns(response: Response) -> dict[str, Any]:
    code = _error_code(response)
    if not 200 <= response.status < 300 or code:
        raise CredentialError(f"The token endpoint returned {response.status} {code}".rstrip())
    answer = _answer(response)
    try:
        token = clean_header_value(answer["access_token"])
        lifetime = answer.get("expires_in")
        seconds = _DEFAULT_TOKEN_SECONDS if lifetime is None else int(float(lifetime))
    except (ValueError, KeyError, TypeError, OverflowError, ValidationError):
        raise CredentialError("The token endpoint's answer has no usable access token") from None
    trusted_for = timedelta(seconds=max(0, min(seconds, _MAX_TOKEN_SECONDS)) * 0.9)
    return {"access_token": Secret.seal(token), "access_token_expires_at": timezone.now() + trusted_for}


def _error_code(response: Response) -> str:
    """Some servers send it with a 200."""
    code = _answer(response).get("error")
    return code if code in _TOKEN_ERRORS else ""


def _answer(response: Response) -> dict[str, Any]:
    try:
        answer = json.loads(response.text)
    except (ValueError, RecursionError):
        return {}
    return answer if isinstance(answer, dict) else {}
