"""Turning a credential into what a request carries."""

import base64
import json
import threading
from dataclasses import dataclass, field
from datetime import timedelta
from urllib.parse import quote_plus, urlencode
from uuid import UUID
from weakref import WeakValueDictionary

from django.core.exceptions import ValidationError
from django.utils import timezone

from tools.http_client import seconds_left, send
from tools.masking import credential_parts
from tools.models import Credential, CredentialKind
from tools.outbound import OutboundError, Request, Response
from tools.rules.headers import clean_header_value
from tools.rules.urls import encode_url, origin_of
from workspaces.background.database import release_connection
from workspaces.encryption import Secret

# For a token endpoint that does not say; also the longest that a token is trusted.
_DEFAULT_TOKEN_SECONDS = 300
_MAX_TOKEN_SECONDS = 86_400

# The standard's error codes. Nothing else of a refusal is repeated, since it may quote the secret.
_TOKEN_ERRORS = (
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "invalid_scope",
    "unauthorized_client",
    "unsupported_grant_type",
)

_fetch_locks: WeakValueDictionary[UUID, threading.Lock] = WeakValueDictionary()
_fetch_locks_guard = threading.Lock()


class CredentialError(Exception):
    """The credential cannot be used for this request. The message says why, and quotes no secret."""


@dataclass(frozen=True, repr=False)
class Authorization:
    headers: dict[str, str] = field(default_factory=dict)
    query: dict[str, str] = field(default_factory=dict)
    secrets: tuple[str, ...] = ()
    placeholder: str = ""
    """What `{{secret}}` stands for."""


def authorize(credential: Credential | None, url: str, deadline: float) -> Authorization:
    if credential is None:
        return Authorization()
    if origin_of(url) not in credential.hosts:
        raise CredentialError("The tool's credential is not allowed for this host")
    secret: str = credential.secret.reveal()
    match credential.kind:
        case CredentialKind.PLACEHOLDER:
            return Authorization(placeholder=secret, secrets=(secret,))
        case CredentialKind.QUERY:
            return Authorization(query={credential.key_name: secret}, secrets=(secret,))
        case CredentialKind.HEADER:
            return Authorization({credential.key_name: secret}, secrets=tuple(credential_parts(secret)))
        case CredentialKind.BASIC:
            encoded = _basic(credential.username, secret)
            return Authorization({"Authorization": f"Basic {encoded}"}, secrets=(secret, encoded))
    token = _access_token(credential, deadline) if credential.kind == CredentialKind.OAUTH2 else secret
    return Authorization({"Authorization": f"Bearer {token}"}, secrets=(secret, token))


def forget_access_token(credential: Credential) -> None:
    """After a 401, so that the next call fetches a new token."""
    if credential.kind == CredentialKind.OAUTH2:
        Credential.objects.filter(pk=credential.pk).update(access_token=None, access_token_expires_at=None)


def _basic(user: str, password: str) -> str:
    return base64.b64encode(f"{user}:{password}".encode()).decode()


def _access_token(credential: Credential, deadline: float) -> str:
    # Filtering on `updated_at` keeps a token and the secret that fetched it together across an edit.
    row = Credential.objects.filter(pk=credential.pk, updated_at=credential.updated_at)
    cached = row.filter(access_token_expires_at__gt=timezone.now()).values_list("access_token", flat=True)
    if token := cached.first():
        return token.reveal()
    with _fetch_locks_guard:
        lock = _fetch_locks.setdefault(credential.pk, threading.Lock())
    release_connection()
    if not lock.acquire(timeout=seconds_left(deadline)):
        raise CredentialError("The access token did not arrive in time")
    try:
        if token := cached.first():
            return token.reveal()
        fresh, seconds = _fetch_token(credential, deadline)
        row.update(
            access_token=Secret.seal(fresh), access_token_expires_at=timezone.now() + timedelta(seconds=seconds * 0.9)
        )
        return fresh
    finally:
        lock.release()


def _fetch_token(credential: Credential, deadline: float) -> tuple[str, float]:
    secret = credential.secret.reveal()
    basic = {"Authorization": f"Basic {_basic(quote_plus(credential.username), quote_plus(secret))}"}
    response = _ask_for_token(credential, basic, {}, deadline)
    code = _error_code(response)
    if response.status in (400, 401, 403) or code:
        # The standard requires servers to take Basic, yet many read the client only from the form.
        response = _ask_for_token(credential, {}, {"client_id": credential.username, "client_secret": secret}, deadline)
        code = _error_code(response)
    if not 200 <= response.status < 300 or code:
        raise CredentialError(f"The token endpoint returned {response.status} {code}".rstrip())
    try:
        answer = json.loads(response.text)
        token = clean_header_value(answer["access_token"])
        lifetime = answer.get("expires_in")
        seconds = _DEFAULT_TOKEN_SECONDS if lifetime is None else int(float(lifetime))
        return token, max(0, min(seconds, _MAX_TOKEN_SECONDS))
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError, ValidationError):
        raise CredentialError("The token endpoint's answer has no usable access token") from None


def _error_code(response: Response) -> str:
    """Some servers send it with a 200."""
    try:
        code = json.loads(response.text)["error"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
    return code if code in _TOKEN_ERRORS else ""


def _ask_for_token(
    credential: Credential, headers: dict[str, str], client: dict[str, str], deadline: float
) -> Response:
    form = {"grant_type": "client_credentials", **client, **({"scope": credential.scope} if credential.scope else {})}
    headers = {**headers, "Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    try:
        return send(Request("POST", encode_url(credential.token_url), headers, urlencode(form).encode()), deadline)
    except OutboundError as error:
        raise CredentialError(f"The access token could not be fetched ({error.message})") from None
