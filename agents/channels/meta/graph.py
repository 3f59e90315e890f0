"""Requests to Meta's Graph API, through the guarded client."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings
from django.utils.translation import gettext as _

from agents.channels.limits import SEND_TIMEOUT
from agents.channels.meta.reading import Node
from agents.channels.protocol import Json, MaybeSent, NotSent
from tools import http_client
from tools.bounded_json import compact
from tools.masking import Masker
from tools.outbound import Failure, OutboundError, Request

# Meta's file servers refuse a request that has none.
USER_AGENT = {"User-Agent": "PuenteStudio"}
_MAX_DETAIL_CHARS = 300


@dataclass(frozen=True)
class Error:
    """What Meta said was wrong."""

    code: int
    subcode: int | None = None
    details: str = ""

    @classmethod
    def of(cls, error: Node, mask: Callable[[str], str] = str) -> "Error | None":
        if (code := error["code"].number) is None:
            return None
        details = error["error_data"]["details"].text or error["message"].text or error["title"].text
        return cls(code, error["error_subcode"].number, mask(details)[:_MAX_DETAIL_CHARS])

    def unexplained(self) -> NotSent:
        reason = _("Meta lo rechazó con el código %(code)s.") % {"code": self.code}
        return NotSent(str(self.code), self.with_details(reason))

    def with_details(self, reason: str) -> str:
        return f"{reason} {_('Meta dice: «%(details)s»') % {'details': self.details}}" if self.details else reason


@dataclass(frozen=True, repr=False)
class Graph:
    """Each request returns Meta's answer, or raises NotSent or MaybeSent."""

    origin: str
    token: str
    explain: Callable[[Error], NotSent]
    timeout: timedelta = SEND_TIMEOUT

    def get(self, *path: str, **query: str) -> Node:
        return self.request("GET", (settings.META_API_VERSION, *path), query)

    def post(self, *path: str, body: Json | None = None, **query: str) -> Node:
        return self.request("POST", (settings.META_API_VERSION, *path), query, body)

    def request(self, method: str, path: tuple[str, ...], query: Mapping[str, Any], body: Json | None = None) -> Node:
        url = "/".join([self.origin.rstrip("/"), *(quote(segment, safe="") for segment in path)])
        url += f"?{urlencode(query, safe=',')}" if query else ""
        headers = {"Authorization": f"Bearer {self.token}", **USER_AGENT}
        if body:
            headers["Content-Type"] = "application/json"
        request = Request(method, url, headers, compact(body).encode() if body else None)
        try:
            response = http_client.send(request, time.monotonic() + self.timeout.total_seconds())
        except OutboundError as failure:
            if failure.maybe_delivered:
                raise MaybeSent from None
            retry = failure.kind is not Failure.BLOCKED
            raise NotSent("unreachable", _("No se pudo conectar con Meta."), retry=retry) from None
        answer = Node.of(response.body)
        if error := Error.of(answer["error"], Masker([self.token]).mask):
            refusal = self.explain(error)
            # A server that broke down may have done so after it took the message.
            if response.status < 500 or refusal.retry:
                raise refusal
        elif 200 <= response.status < 300:
            return answer
        elif response.status < 500:
            reason = _("Meta lo rechazó con el estado HTTP %(status)s.") % {"status": response.status}
            raise NotSent(f"http_{response.status}", reason, retry=response.status == 429)
        raise MaybeSent


def no_answer() -> str:
    return _("Meta no respondió. Inténtalo de nuevo en unos minutos.")


def token_rejected(code: str) -> NotSent:
    reason = _("Meta ya no acepta el token. Un administrador debe pegar uno nuevo en la página del canal.")
    return NotSent(code, reason, needs_admin=True)


def permission_missing(code: str) -> NotSent:
    reason = _("Al token le falta un permiso. Un administrador debe pegar uno nuevo en la página del canal.")
    return NotSent(code, reason, needs_admin=True)


def too_many(code: str) -> NotSent:
    return NotSent(code, _("Meta está limitando la cantidad de envíos."), retry=True)


def passing_fault(code: str) -> NotSent:
    return NotSent(code, _("Meta tuvo un problema pasajero."), retry=True)
