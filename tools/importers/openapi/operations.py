"""Each operation of an OpenAPI document as a draft, or the reason why not."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.drafts import (
    MAX_NAME_CHARS,
    Draft,
    ImportResult,
    Skipped,
    UniqueNames,
    Unsupported,
    checked_settings,
    prose,
    unsupported_method,
)
from tools.importers.limits import MAX_OPERATIONS
from tools.importers.openapi.document import Document, Node, OverBudget, is_true, malformed
from tools.importers.openapi.inputs import Inputs
from tools.importers.openapi.parsing import parse_document
from tools.importers.openapi.security import credential_for
from tools.importers.openapi.servers import NeedsBaseUrl, server_url
from tools.limits import MAX_DESCRIPTION_CHARS, MIN_DESCRIPTION_CHARS
from tools.rules.settings import METHODS
from tools.rules.urls import origin_of
from workspaces.text import snake_case

_METHOD_KEYS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_MAX_LABEL_CHARS = 200


def import_openapi(text: str, base_url: str | None) -> ImportResult:
    document = Document(parse_document(text))
    result, names = ImportResult(), UniqueNames()
    for method, path, item, operation in _operations(document, result):
        document.start_operation()
        try:
            result.drafts.append(_draft(document, method, path, item, operation, base_url, names))
        except (Unsupported, OverBudget) as error:
            result.skipped.append(Skipped(f"{method} {prose(path, _MAX_LABEL_CHARS)}", str(error)))
            if isinstance(error, NeedsBaseUrl):
                result.server_problem = str(error)
    if not result.drafts and not result.skipped:
        raise ValidationError(_("El documento no describe ninguna operación en «paths»."), code="no_operations")
    return result


def _operations(document: Document, result: ImportResult) -> list[tuple[str, str, Node, Any]]:
    """What cannot even be listed as an operation goes straight to `result.skipped`."""
    operations = []
    for section, path, written in _entries(document.root):
        document.start_operation()
        try:
            if section == "webhooks":
                raise Unsupported(_("Es un webhook: lo envía la API, y una herramienta no lo recibe."))
            item = document.resolved(written, path)
            operations += [(key.upper(), path, item, item[key]) for key in _METHOD_KEYS if key in item]
        except (Unsupported, OverBudget) as error:
            result.skipped.append(Skipped(prose(path, _MAX_LABEL_CHARS), str(error)))
        if len(operations) + len(result.skipped) > MAX_OPERATIONS:
            message = _("El documento supera el límite de %(limit)s operaciones.") % {"limit": MAX_OPERATIONS}
            raise ValidationError(message, code="too_many")
    return operations


def _entries(root: Node) -> Iterator[tuple[str, str, Any]]:
    for section in ("paths", "webhooks"):
        entries = root.get(section) or {}
        if not isinstance(entries, dict):
            raise ValidationError(str(malformed(section)), code="invalid")
        yield from ((section, path, item) for path, item in entries.items() if not path.startswith("x-"))


def _draft(
    document: Document, method: str, path: str, item: Node, written: Any, base_url: str | None, names: UniqueNames
) -> Draft:
    if method not in METHODS:
        raise unsupported_method(method)
    # Anything else would run on from the server's name, and change the host.
    if not document.text(path).startswith("/"):
        raise Unsupported(_("La ruta debe empezar con /."))
    operation, root = document.resolved(written, method.lower()), document.root
    notes: list[str] = []
    server = server_url(
        operation.get("servers") or item.get("servers") or root.get("servers"), base_url, document, notes
    )
    credential = credential_for(operation.get("security", root.get("security")), server, document, notes)
    inputs = Inputs(document, server, credential, notes)
    parameters = [
        row for owner in (item, operation) for row in document.sequence(owner.get("parameters"), "parameters")
    ]
    settings = checked_settings(inputs.settings(method, path.strip(), parameters, operation.get("requestBody")))
    if is_true(operation.get("deprecated")):
        notes.append(_("El documento marca esta operación como obsoleta."))
    if operation.get("callbacks"):
        notes.append(_("No se importaron sus callbacks: una herramienta solo recibe la respuesta inmediata."))

    label, identifier = f"{method} {path}", document.text(operation.get("operationId"))
    summary = prose(operation.get("summary") or item.get("summary"), MAX_DESCRIPTION_CHARS)
    detail = prose(operation.get("description") or item.get("description"), MAX_DESCRIPTION_CHARS)
    description = detail if detail.startswith(summary) else f"{summary.rstrip('.')}. {detail}".strip()
    if len(description) < MIN_DESCRIPTION_CHARS:
        description = f"{description} {label} ({origin_of(server)})"
        notes.append(_("El documento casi no la describe. Escribe una descripción: el modelo decide con ella."))
    values = {
        "name": prose(summary, MAX_NAME_CHARS) or prose(identifier, MAX_NAME_CHARS) or prose(label, MAX_NAME_CHARS),
        "function_name": names.claim(snake_case(identifier) or snake_case(label)),
        "description": prose(description, MAX_DESCRIPTION_CHARS),
        "settings": settings,
    }
    return Draft(values, list(dict.fromkeys(notes)), inputs.credential)
