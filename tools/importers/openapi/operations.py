"""Each operation of an OpenAPI document as a draft, or the reason why not."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.drafts import (
    MAX_NAME_CHARS,
    Draft,
    ImportResult,
    NeedsBaseUrl,
    Skipped,
    TooLarge,
    UniqueNames,
    Unsupported,
    checked_settings,
    prose,
    unsupported_method,
)
from tools.importers.limits import MAX_FIELD_LEVELS, MAX_OPERATIONS
from tools.importers.openapi.document import Document, Node, OverBudget, is_true, malformed
from tools.importers.openapi.inputs import Inputs
from tools.importers.openapi.parsing import parse_document
from tools.importers.openapi.schemas import Selection
from tools.importers.openapi.security import access_for
from tools.importers.openapi.servers import server_url
from tools.importers.openapi.swagger import as_openapi
from tools.limits import MAX_DESCRIPTION_CHARS, MIN_DESCRIPTION_CHARS
from tools.rules.settings import METHODS
from tools.rules.urls import origin_of
from workspaces.text import snake_case

_METHOD_KEYS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_MAX_LABEL_CHARS = 200
# How much detail to try, from the most to the least.
_LEVELS_UNDER_A_PICK = (MAX_FIELD_LEVELS, 3, 2, 1, 0)
_LEVELS_AS_A_LAST_RESORT = (3, 1)


def import_openapi(text: str, base_url: str | None) -> ImportResult:
    document = Document(parse_document(text))
    result, names = ImportResult(), UniqueNames()
    for method, path, item, operation in _operations(document, result):
        document.start_operation()
        try:
            result.drafts.append(_Operation(document, method, path, item, operation, base_url).draft(names))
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


class _Operation:
    def __init__(
        self, document: Document, method: str, path: str, item: Node, written: Any, base_url: str | None
    ) -> None:
        if method not in METHODS:
            raise unsupported_method(method)
        # Anything else would run on from the server's name, and change the host.
        if not document.text(path).startswith("/"):
            raise Unsupported(_("La ruta debe empezar con /."))
        operation, root = document.resolved(written, method.lower()), document.root
        parameters = [
            row for owner in (item, operation) for row in document.sequence(owner.get("parameters"), "parameters")
        ]
        operation = operation | {"parameters": parameters}
        if document.is_swagger:
            operation = as_openapi(document, operation, parameters)
        # Some documents tell two operations on one path apart by a fragment, which is never sent.
        self._path = path.strip().partition("#")[0]
        self._document, self._method, self._operation = document, method, operation
        self._notes: list[str] = []
        servers = operation.get("servers") or item.get("servers") or root.get("servers")
        self._server = server_url(servers, base_url, document, self._notes)
        self._access = access_for(operation.get("security", root.get("security")), self._server, document, self._notes)
        if is_true(operation.get("deprecated")):
            self._notes.append(_("El documento marca esta operación como obsoleta."))
        if operation.get("callbacks"):
            self._notes.append(_("No se importaron sus callbacks: una herramienta solo recibe la respuesta inmediata."))
        self._values = self._described(item, f"{method} {path}")

    def draft(self, names: UniqueNames) -> Draft:
        draft = None
        if self._document.has_room_for_every_field:
            with suppress(TooLarge, OverBudget):
                draft = self._draft(self._document, Selection())
        draft = draft or self._with_fields(self._document, ())
        self._values["function_name"] = names.claim(self._values["function_name"])
        return replace(draft, values=draft.values | self._values)

    def _with_fields(self, document: Document | None, picked: Collection[str]) -> Draft:
        """The required fields and the picked ones, in as much detail as fits."""
        # A later pick does not depend on what the rest of the document used up.
        document, picked = document or Document(self._document.root), set(picked)
        selections = [Selection(picked, levels) for levels in (_LEVELS_UNDER_A_PICK if picked else [0])]
        selections += [Selection(picked, 0, levels) for levels in _LEVELS_AS_A_LAST_RESORT]
        for selection in selections:
            try:
                draft = self._draft(document, selection)
            except (TooLarge, OverBudget) as error:
                reason = str(error)
                continue
            notes = [*draft.notes, _("Es una operación grande, así que empieza solo con sus campos obligatorios.")]
            return replace(
                draft,
                notes=notes,
                other_fields=tuple(selection.offered),
                with_fields=partial(self._with_fields, None),
                is_abridged=selection is not selections[0],
            )
        raise Unsupported(reason)

    def _draft(self, document: Document, selection: Selection) -> Draft:
        document.start_operation()
        inputs, operation = Inputs(document, self._server, self._access, selection), self._operation
        settings = inputs.settings(self._method, self._path, operation["parameters"], operation.get("requestBody"))
        return Draft(
            self._values | {"settings": checked_settings(settings)},
            list(dict.fromkeys([*self._notes, *inputs.notes])),
            inputs.credential,
            headers_to_fill=tuple(inputs.headers_to_fill),
        )

    def _described(self, item: Node, label: str) -> dict[str, Any]:
        identifier = self._document.text(self._operation.get("operationId"))
        summary = prose(self._operation.get("summary") or item.get("summary"), MAX_DESCRIPTION_CHARS)
        detail = prose(self._operation.get("description") or item.get("description"), MAX_DESCRIPTION_CHARS)
        description = detail if detail.startswith(summary) else f"{summary.rstrip('.')}. {detail}".strip()
        if len(description) < MIN_DESCRIPTION_CHARS:
            description = f"{description} {label} ({origin_of(self._server)})"
            self._notes.append(
                _("El documento casi no la describe. Escribe una descripción: el modelo decide con ella.")
            )
        return {
            "name": prose(summary, MAX_NAME_CHARS) or prose(identifier, MAX_NAME_CHARS) or prose(label, MAX_NAME_CHARS),
            "function_name": snake_case(identifier) or snake_case(label),
            "description": prose(description, MAX_DESCRIPTION_CHARS),
        }
