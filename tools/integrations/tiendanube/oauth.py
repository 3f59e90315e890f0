"""Tienda Nube's OAuth endpoints. The scopes and the redirect address are set in its partner panel."""

from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from tools.bounded_json import compact
from tools.http_client import send
from tools.integrations.accounts import Authorization, Grant
from tools.integrations.exchange import read_json, text_of
from tools.integrations.tiendanube.client import user_agent
from tools.integrations.tiendanube.webhooks import ask_for_uninstall_notice
from tools.outbound import Request
from workspaces.validation import refusal


def authorization_url(state: str, redirect_uri: str) -> str:
    app = settings.TIENDANUBE
    return f"{app['OAUTH_URL'].rstrip('/')}/apps/{quote(app['CLIENT_ID'])}/authorize?{urlencode({'state': state})}"


def redeem_code(authorization: Authorization, deadline: float) -> Grant:
    app = settings.TIENDANUBE
    client = {"client_id": app["CLIENT_ID"], "client_secret": app["CLIENT_SECRET"]}
    body = compact({**client, "grant_type": "authorization_code", "code": authorization.code}).encode()
    headers = {"Content-Type": "application/json", "Accept": "application/json", "User-Agent": user_agent()}
    response = send(Request("POST", f"{app['OAUTH_URL'].rstrip('/')}/apps/authorize/token", headers, body), deadline)
    if response.status in (400, 401):
        raise _code_rejected()
    grant = read_json(response, _grant)
    ask_for_uninstall_notice(grant, authorization.redirect_uri, deadline)
    return grant


def _grant(answer: Any) -> Grant:
    # A refusal can come with a 200.
    if answer.get("error"):
        raise _code_rejected()
    return Grant(text_of(answer.get("user_id") or answer["store_id"]), text_of(answer["access_token"]))


def _code_rejected() -> ValidationError:
    return refusal(NON_FIELD_ERRORS, "code_rejected", _("Tienda Nube no aceptó la autorización. Empieza de nuevo."))
