"""GoHighLevel's OAuth endpoints."""

from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils import timezone
from django.utils.translation import gettext as _

from tools.http_client import send
from tools.integrations.accounts import Grant
from tools.integrations.exchange import AccessDenied, read_json, text_of
from tools.integrations.models import Problem
from tools.outbound import Request, Response
from workspaces.validation import refusal

SCOPES = (
    "calendars.readonly",
    "calendars/events.readonly",
    "calendars/events.write",
    "contacts.readonly",
    "contacts.write",
    "locations.readonly",
)
_REFUSED = (400, 401, 403, 422)
_USUAL_LIFETIME_SECONDS = 86_399


def authorization_url(state: str, redirect_uri: str) -> str:
    query = {
        "response_type": "code",
        "client_id": settings.GOHIGHLEVEL["CLIENT_ID"],
        "redirect_uri": redirect_uri,
        "scope": " ".join(SCOPES),
        "state": state,
        # A login in another tab would leave this one waiting.
        "loginWindowOpenMode": "self",
    }
    origin = settings.GOHIGHLEVEL["OAUTH_URL"].rstrip("/")
    return f"{origin}/v2/oauth/chooselocation?{urlencode(query, quote_via=quote)}"


def redeem_code(code: str, redirect_uri: str, deadline: float) -> Grant:
    response = _ask({"grant_type": "authorization_code", "code": code, "redirect_uri": redirect_uri}, deadline)
    if response.status in _REFUSED:
        raise refusal(NON_FIELD_ERRORS, "code_rejected", _("GoHighLevel no aceptó la autorización. Empieza de nuevo."))
    return read_json(response, _location_grant)


def redeem_refresh_token(location_id: str, refresh_token: str, deadline: float) -> Grant:
    response = _ask({"grant_type": "refresh_token", "refresh_token": refresh_token}, deadline)
    if response.status in _REFUSED:
        raise AccessDenied(Problem.TOKEN_REJECTED)
    # The body of a failure may quote the form, which is all secrets.
    kept = response if response.status < 300 else Response(response.status, {}, b"The token was not renewed", False)
    return read_json(kept, lambda answer: _grant(location_id, answer, refresh_token))


def _ask(form: dict[str, str], deadline: float) -> Response:
    app = settings.GOHIGHLEVEL
    form = {"client_id": app["CLIENT_ID"], "client_secret": app["CLIENT_SECRET"], "user_type": "Location", **form}
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    url = f"{app['API_URL'].rstrip('/')}/oauth/token"
    return send(Request("POST", url, headers, urlencode(form).encode()), deadline)


def _location_grant(answer: Any) -> Grant:
    if not answer.get("locationId"):
        message = _(
            "GoHighLevel autorizó a la agencia y no a una subcuenta. Entra con un usuario de la subcuenta, "
            "o pega un token suyo en Studio → Integraciones."
        )
        raise refusal(NON_FIELD_ERRORS, "agency_install", message)
    if answer.get("scope") and not set(SCOPES) <= set(answer["scope"].split()):
        raise AccessDenied(Problem.SCOPE_MISSING)
    return _grant(text_of(answer["locationId"]), answer)


def _grant(location_id: str, answer: Any, refresh_token: str | None = None) -> Grant:
    expires_at = timezone.now() + timedelta(seconds=int(answer.get("expires_in") or _USUAL_LIFETIME_SECONDS))
    if answer.get("refresh_token"):
        refresh_token = text_of(answer["refresh_token"])
    return Grant(location_id, text_of(answer["access_token"]), refresh_token, expires_at)
