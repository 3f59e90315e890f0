"""Where an operation is served."""

import re
from typing import Any
from urllib.parse import urljoin, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.drafts import NeedsBaseUrl, Unsupported, public_url
from tools.importers.openapi.document import Document
from tools.rules.basics import shorten
from tools.rules.urls import clean_url

_VARIABLE = re.compile(r"\{([^{}]*)\}")
_URL_NODES = 4


def clean_base_url(typed: str) -> str:
    url = clean_url(typed if "://" in typed else f"https://{typed.strip()}", settings.EGRESS_ALLOW)
    if "?" in url:
        raise ValidationError(_("La URL base no lleva parámetros: quita lo que sigue a «?»."), code="invalid")
    return url.rstrip("/")


def server_url(servers: Any, base_url: str | None, document: Document, notes: list[str]) -> str:
    """The first usable server, HTTPS ones first. `base_url` replaces them all, or completes a relative one."""
    listed = [document.resolved(server, "servers") for server in document.sequence(servers, "servers")]
    if base_url:
        first = _filled(listed[0], document, []) if listed else ""
        completes = not urlsplit(base_url).path and re.fullmatch(r"(?!//)[\w./~-]*", first)
        return urljoin(f"{base_url}/", first).rstrip("/") if completes else base_url

    candidates = []
    for server in listed:
        server_notes: list[str] = []
        candidates.append((_filled(server, document, server_notes), server_notes))
    problem = _("El documento no indica la dirección del servidor.")
    for url, server_notes in sorted(candidates, key=lambda candidate: not candidate[0].startswith("https:")):
        document.spend(nodes=_URL_NODES)
        try:
            if not re.match(r"(https?:)?//", url, re.IGNORECASE) or "{" in url or "?" in url:
                raise Unsupported(_("No es una dirección completa."))
            usable = public_url(f"https:{url}" if url.startswith("//") else url, server_notes)
        except Unsupported as error:
            problem = _("El servidor «%(url)s» no sirve. %(reason)s") % {"url": shorten(url), "reason": error}
        else:
            if len(listed) > 1:
                server_notes.append(_("El documento tiene varios servidores. Se usó %(url)s.") % {"url": usable})
            notes += server_notes
            return usable.rstrip("/")
    raise NeedsBaseUrl(f"{problem} {_('Indica la URL base de la API.')}")


def _filled(server: dict[str, Any], document: Document, notes: list[str]) -> str:
    variables = document.mapping(server.get("variables"), "variables")

    def default(match: re.Match[str]) -> str:
        document.spend()
        if not (value := document.text(document.resolved(variables.get(match[1]), "variables").get("default"))):
            return match[0]
        message = _("La variable «%(name)s» del servidor tomó su valor por defecto, «%(value)s».")
        notes.append(message % {"name": shorten(match[1]), "value": shorten(value)})
        return value

    return _VARIABLE.sub(default, document.text(server.get("url")).strip())
