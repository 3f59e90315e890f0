"""GoHighLevel's OAuth endpoints."""

from dataclasses import replace
from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS
from django.utils import timezone
from django.utils.translation import gettext as _

from tools.http_client import send
from tools.integrations.accounts import Authorization, Grant
from tools.integrations.exchange import AccessDenied, read_json, text_of
from tools.integrations.gohighlevel.responses import as_meant
from tools.integrations.models import Connection, Problem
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


def redeem_code(authorization: Authorization, deadline: float) -> Grant:
    form = {"grant_type": "authorization_code", "code": authorization.code, "redirect_uri": authorization.redirect_uri}
    response = _ask_token(form | {"user_type": "Location"}, deadline)
    if response.status in _REFUSED:
        raise refusal(NON_FIELD_ERRORS, "code_rejected", _("GoHighLevel no aceptó la autorización. Empieza de nuevo."))
    grant = read_json(response, lambda answer: _first_grant(answer, authorization.account_id))
    try:
        return for_location(grant, deadline)
    except AccessDenied:
        message = _("GoHighLevel no dio acceso a la subcuenta %(id)s. Revisa el ID, y que la elegiste al autorizar.")
        raise refusal(NON_FIELD_ERRORS, "agency_install", message % {"id": grant.account_id}) from None


def redeem_refresh_token(connection: Connection, deadline: float) -> Grant:
    refresh_token, user_type = connection.refresh_token.reveal(), "Company" if connection.agency_id else "Location"
    form = {"grant_type": "refresh_token", "refresh_token": refresh_token, "user_type": user_type}
    response = _accepted(_ask_token(form, deadline))
    grant = read_json(response, lambda answer: _grant(connection.account_id, answer, refresh_token))
    return replace(grant, agency_id=connection.agency_id)


def for_location(grant: Grant, deadline: float) -> Grant:
    """An agency's access token opens no calendar, and is exchanged for the location's. Its refresh token stays."""
    if not grant.agency_id:
        return grant
    headers = {"Authorization": f"Bearer {grant.access_token}", "Version": "2021-07-28"}
    form = {"companyId": grant.agency_id, "locationId": grant.account_id}
    response = _accepted(_post("/oauth/locationToken", form, headers, deadline))
    exchanged = read_json(response, lambda answer: _grant(grant.account_id, answer))
    return replace(grant, access_token=exchanged.access_token, expires_at=exchanged.expires_at)


def _ask_token(form: dict[str, str], deadline: float) -> Response:
    client = {"client_id": settings.GOHIGHLEVEL["CLIENT_ID"], "client_secret": settings.GOHIGHLEVEL["CLIENT_SECRET"]}
    return _post("/oauth/token", client | form, {}, deadline)


def _post(path: str, form: dict[str, str], headers: dict[str, str], deadline: float) -> Response:
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json", **headers}
    url = settings.GOHIGHLEVEL["API_URL"].rstrip("/") + path
    return as_meant(send(Request("POST", url, headers, urlencode(form).encode()), deadline))


def _accepted(response: Response) -> Response:
    if response.status in _REFUSED:
        raise AccessDenied(Problem.TOKEN_REJECTED)
    # The body of a failure may quote the request, which is all secrets.
    return response if response.status < 300 else Response(response.status, {}, b"The token was not renewed", False)


def _first_grant(answer: Any, named_location: str) -> Grant:
    if answer.get("scope") and not set(SCOPES) <= set(answer["scope"].split()):
        raise AccessDenied(Problem.SCOPE_MISSING)
    if answer.get("locationId"):
        return _grant(text_of(answer["locationId"]), answer)
    candidates = [named_location] if named_location else answer.get("approvedLocations") or []
    if len(candidates) != 1:
        message = _(
            "GoHighLevel autorizó a la agencia, sin decir para qué subcuenta. "
            "Empieza de nuevo y escribe el ID de la subcuenta antes de continuar."
        )
        raise refusal(NON_FIELD_ERRORS, "agency_install", message)
    return replace(_grant(text_of(candidates[0]), answer), agency_id=text_of(answer["companyId"]))


def _grant(location_id: str, answer: Any, refresh_token: str | None = None) -> Grant:
    expires_at = timezone.now() + timedelta(seconds=int(answer.get("expires_in") or _USUAL_LIFETIME_SECONDS))
    if answer.get("refresh_token"):
        refresh_token = text_of(answer["refresh_token"])
    return Grant(location_id, text_of(answer["access_token"]), refresh_token, expires_at)
