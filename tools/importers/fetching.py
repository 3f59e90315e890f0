"""Fetching a document by its URL. A worker does it, through the address guard, while the caller waits."""

import time
import uuid

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.calls.redirects import redirect_target
from tools.http_client import send
from tools.importers.drafts import ImportResult
from tools.importers.errands import errand_answer, errand_run
from tools.importers.importing import import_text, too_large
from tools.importers.limits import MAX_DOCUMENT_BYTES, MAX_FETCH_SECONDS
from tools.limits import MAX_REDIRECTS
from tools.outbound import Failure, OutboundError, Request, Response
from tools.rules.urls import clean_url, encode_url, origin_of
from workspaces.background.queueing import workspace_task
from workspaces.models import Workspace
from workspaces.validation import Problems, refusal

_ACCEPT = {"Accept": "application/json, application/yaml, */*;q=0.5"}


def document_fetch(*, workspace: Workspace, url: str) -> str:
    """The document's text. A refusal is keyed by `url`."""
    problems = Problems()
    with problems.at("url"):
        url = clean_url(url.partition("#")[0], settings.EGRESS_ALLOW)
    problems.raise_if_any()
    answer = errand_run(fetch_document, workspace, url, MAX_FETCH_SECONDS)
    if answer is None:
        raise refusal("url", "unavailable", _("No pudimos descargar el documento ahora. Inténtalo de nuevo."))
    if "text" not in answer:
        raise refusal("url", answer["code"], answer["message"])
    return answer["text"]


def import_fetched(format: str, text: str, *, url: str, base_url: str | None = None) -> ImportResult:
    """`import_text` for what came from `url`. As OpenAPI says, a relative server is on the document's own host."""
    try:
        result = import_text(format, text, base_url=base_url)
        if format == "openapi" and result.server_problem and not result.drafts and not base_url:
            host = origin_of(url.strip())
            result = import_text(format, text, base_url=f"https://{host}")
            note = _("El documento no indica el dominio de la API, así que se usó el suyo: %(host)s.") % {"host": host}
            for draft in result.drafts:
                draft.notes.append(note)
    except ValidationError as error:
        errors = {"url" if name == "text" else name: found for name, found in error.error_dict.items()}
        raise ValidationError(errors) from None
    return result


@workspace_task(name="tools.fetch_document", queue="chat")
def fetch_document(fetch_id: uuid.UUID) -> None:
    errand_answer(fetch_id, lambda url: {"text": _text_of(_download(url))})


def _download(url: str) -> Response:
    deadline, target = time.monotonic() + MAX_FETCH_SECONDS, encode_url(url)
    for _hop in range(MAX_REDIRECTS + 1):
        try:
            response = send(Request("GET", target, _ACCEPT, max_response_bytes=MAX_DOCUMENT_BYTES), deadline)
        except OutboundError as error:
            raise ValidationError(_failure_message(error.kind), code=error.kind.value) from None
        if (following := redirect_target("GET", target, response)) is None:
            break
        target = following
    return response


def _failure_message(kind: Failure) -> str:
    return {
        Failure.BLOCKED: _("La dirección debe ser pública: no se admiten localhost ni las redes privadas."),
        Failure.DNS: _("No encontramos ese dominio. Revisa que esté bien escrito."),
        Failure.TLS: _("El certificado de ese servidor no es válido."),
        Failure.CONNECTION: _("No pudimos conectarnos con ese servidor, o cortó la descarga."),
        Failure.TIMEOUT: _("La descarga tardó más de %(limit)s segundos.") % {"limit": MAX_FETCH_SECONDS},
    }[kind]


def _text_of(response: Response) -> str:
    if not 200 <= response.status < 300:
        message = _("El servidor respondió con el código %(status)s. Revisa la dirección.")
        if response.status in (401, 403):
            message = _("El documento pide iniciar sesión (código %(status)s). Descárgalo tú y sube el archivo.")
        elif 300 <= response.status < 400:
            message = _("La dirección redirige demasiadas veces, o fuera de HTTPS (código %(status)s).")
        raise ValidationError(message % {"status": response.status}, code="bad_status")
    if response.truncated:
        raise too_large()
    text = response.text.removeprefix("\ufeff")
    if text.lstrip().startswith("<"):
        message = _("Esa dirección es una página web. Busca en ella el enlace al archivo JSON o YAML.")
        raise ValidationError(message, code="web_page")
    return text
