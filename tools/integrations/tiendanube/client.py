"""Tienda Nube's API, for one store."""

from collections.abc import Callable
from email.utils import parseaddr
from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings

from tools.integrations.exchange import AccessDenied, Exchange, Value, read_json
from tools.integrations.models import Connection, Problem
from tools.outbound import Request, Response

_VERSION = "2025-03"
_DENIALS = {401: Problem.TOKEN_REJECTED, 402: Problem.UNPAID, 403: Problem.SCOPE_MISSING}
# The bucket makes room for a request every half second. Its reset header tells when it is empty, far later.
BUSY_PAUSES = (0.6, 1.5)


class TooMuchData(Exception):
    """The matching products are larger than a response may be."""


def user_agent() -> str:
    """Tienda Nube refuses a request that does not name the app and a way to reach its operator."""
    contact = settings.SITE_URL or parseaddr(settings.DEFAULT_FROM_EMAIL)[1]
    return f"Puente Studio ({quote(contact, safe=':/@+')})"


def store_url(store_id: str, path: str) -> str:
    return f"{settings.TIENDANUBE['API_URL'].rstrip('/')}/{_VERSION}/{quote(store_id, safe='')}{path}"


def token_headers(token: str) -> dict[str, str]:
    # The guides moved from the first header to the second, and the official clients have not.
    return {"Authentication": f"bearer {token}", "Authorization": f"Bearer {token}"}


class Client:
    def __init__(self, connection: Connection, exchange: Exchange) -> None:
        self._connection, self._exchange = connection, exchange

    def store(self, read: Callable[[Any], Value]) -> Value:
        return read_json(self._get("/store"), read)

    def products(self, query: str, count: int, read: Callable[[Any], Value]) -> tuple[list[Value], int]:
        """The first published products that match, and how many match in all."""
        search = {"q": query} if query else {}
        response = self._get(f"/products?{urlencode({**search, 'published': 'true', 'per_page': count})}")
        if response.status == 404 and "last page is" in response.text.lower():
            return [], 0
        if response.status == 200 and response.truncated:
            raise TooMuchData
        products = read_json(response, lambda rows: [read(row) for row in rows if row.get("published") is not False])
        total = response.headers.get("x-total-count", "")
        return products[:count], int(total) if total.isdecimal() else len(products)

    def _get(self, path: str) -> Response:
        headers = {"Accept": "application/json", "User-Agent": user_agent()}
        request = Request("GET", store_url(self._connection.account_id, path), headers)
        secret_headers = token_headers(self._connection.access_token.reveal())
        response = self._exchange.send(request, secret_headers=secret_headers)
        for seconds in BUSY_PAUSES:
            if response.status != 429:
                break
            self._exchange.pause(seconds)
            response = self._exchange.send(request, secret_headers=secret_headers)
        if response.status in _DENIALS:
            raise AccessDenied(_DENIALS[response.status])
        return response
