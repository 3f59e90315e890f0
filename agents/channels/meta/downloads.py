"""Downloading a file that a customer sent."""

import time
from collections.abc import Callable
from urllib.parse import urljoin

from django.utils.translation import gettext as _

from agents.channels.limits import DOWNLOAD_TIMEOUT
from agents.channels.meta.graph import USER_AGENT
from agents.channels.protocol import NoFile
from tools import http_client
from tools.outbound import Failure, OutboundError, Request

_MAX_REDIRECTS = 3


def download(url: str, max_bytes: int, *, headers_for: Callable[[str], dict[str, str]] = lambda url: {}) -> bytes:
    """`headers_for` is asked again at each redirect."""
    deadline = time.monotonic() + DOWNLOAD_TIMEOUT.total_seconds()
    for _hop in range(_MAX_REDIRECTS + 1):
        try:
            request = Request("GET", url, USER_AGENT | headers_for(url), max_response_bytes=max_bytes)
            response = http_client.send(request, deadline)
            if 300 <= response.status < 400:
                url = urljoin(url, response.headers.get("Location", ""))
                continue
        except OutboundError as failure:
            raise unavailable(retry=failure.kind is not Failure.BLOCKED) from None
        except ValueError:
            break
        if response.status != 200 or not response.body:
            raise unavailable(f"http_{response.status}", retry=response.status == 429 or response.status >= 500)
        if response.truncated:
            raise too_large()
        return response.body
    raise unavailable()


def unavailable(code: str = "unavailable", *, retry: bool = False) -> NoFile:
    return NoFile(code, _("No se pudo descargar el archivo."), retry=retry)


def too_large() -> NoFile:
    return NoFile("too_large", _("El archivo es demasiado grande."))
