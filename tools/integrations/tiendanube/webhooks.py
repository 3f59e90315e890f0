"""The notices that Tienda Nube sends to an app."""

import hmac
import time
from contextlib import suppress
from urllib.parse import urljoin

from django.conf import settings

from tools.bounded_json import compact
from tools.http_client import send
from tools.integrations.accounts import Grant
from tools.integrations.tiendanube.client import store_url, token_headers, user_agent
from tools.outbound import OutboundError, Request

PATH = "webhooks/tiendanube/"
UNINSTALLED = "app-uninstalled"
STORE_EVENTS = (UNINSTALLED, "store-redact")
CUSTOMER_EVENTS = ("customers-redact", "customers-data-request")
_SUBSCRIBE_SECONDS = 5


def is_signed(body: bytes, signature: str) -> bool:
    secret = settings.TIENDANUBE["CLIENT_SECRET"]
    expected = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return bool(secret) and hmac.compare_digest(expected.encode(), signature.encode(errors="replace"))


def ask_for_uninstall_notice(grant: Grant, site_url: str, deadline: float) -> None:
    """A refusal is ignored: the app may be subscribed already, and store-redact also follows an uninstall."""
    body = compact({"event": "app/uninstalled", "url": urljoin(site_url, f"/{PATH}{UNINSTALLED}/")}).encode()
    headers = {"Content-Type": "application/json", "User-Agent": user_agent(), **token_headers(grant.access_token)}
    request = Request("POST", store_url(grant.account_id, "/webhooks"), headers, body)
    with suppress(OutboundError):
        send(request, min(deadline, time.monotonic() + _SUBSCRIBE_SECONDS))
