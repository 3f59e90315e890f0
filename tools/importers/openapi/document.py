"""Reading a parsed document that may be malformed anywhere, with local references only and bounded work."""

import json
from typing import Any

from django.utils.translation import gettext as _
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from tools.bounded_json import WrittenFloat
from tools.importers.drafts import Unsupported
from tools.importers.limits import (
    MAX_EXPANDED_DOCUMENT_BYTES,
    MAX_EXPANDED_IN_FULL_BYTES,
    MAX_EXPANDED_OPERATION_BYTES,
    MAX_REFERENCE_CHAIN,
    MEGABYTE,
)
from tools.rules.basics import shorten

Node = dict[str, Any]

# What reading one object costs, on top of the text that is copied from it.
_NODE_BYTES = 32


class OverBudget(Exception):
    """Ends the whole operation, where `Unsupported` may only cost it an optional field."""


class Document:
    def __init__(self, root: Node) -> None:
        self.root = root
        self._resolver = Registry[Any]().with_resource("", Resource.opaque(root)).resolver()
        self._targets: dict[str, Any] = {}
        self._spent = self._spent_before_operation = 0

    @property
    def is_swagger(self) -> bool:
        return "openapi" not in self.root

    @property
    def has_room_for_every_field(self) -> bool:
        return self._spent < MAX_EXPANDED_IN_FULL_BYTES

    def start_operation(self) -> None:
        self._spent_before_operation = self._spent

    def spend(self, size: int = 0, nodes: int = 1) -> None:
        self._spent += min(size + nodes * _NODE_BYTES, MAX_EXPANDED_OPERATION_BYTES + 1)
        if self._spent > MAX_EXPANDED_DOCUMENT_BYTES:
            message = _("Con sus $ref expandidas, el documento supera el límite de %(limit)s MB. Impórtalo por partes.")
            raise OverBudget(message % {"limit": MAX_EXPANDED_DOCUMENT_BYTES // MEGABYTE})
        if self._spent - self._spent_before_operation > MAX_EXPANDED_OPERATION_BYTES:
            message = _("Con sus $ref expandidas, la operación supera el límite de %(limit)s KB.")
            raise OverBudget(message % {"limit": MAX_EXPANDED_OPERATION_BYTES // 1024})

    def mapping(self, value: Any, name: str) -> Node:
        """An object that is about to be walked."""
        return self._collection(value, dict, name)

    def sequence(self, value: Any, name: str) -> list[Any]:
        return self._collection(value, list, name)

    def text(self, value: Any) -> str:
        """A scalar as it was written, or nothing."""
        text = scalar_text(value)
        self.spend(len(text), nodes=0)
        return text

    def resolved(self, value: Any, name: str) -> Node:
        """An object that may be given by reference."""
        for _hop in range(MAX_REFERENCE_CHAIN):
            if value is not None and not isinstance(value, dict):
                raise malformed(name)
            if not value or "$ref" not in value:
                return value or {}
            value = self.target(value["$ref"])
        raise self_reference()

    def target(self, reference: Any) -> Any:
        reference = self.text(reference)
        self.spend()
        if not reference.startswith("#"):
            message = _("Tiene una $ref a otro archivo (%(reference)s), y aquí no se descarga nada.")
            raise Unsupported(message % {"reference": shorten(reference)})
        if reference not in self._targets:
            try:
                self._targets[reference] = self._resolver.lookup(reference).contents
            except (Unresolvable, TypeError, ValueError):
                self._targets[reference] = None
        if self._targets[reference] is None:
            raise Unsupported(_("La $ref %(reference)s no existe en el documento.") % {"reference": shorten(reference)})
        return self._targets[reference]

    def _collection(self, value: Any, kind: type, name: str) -> Any:
        if value is None:
            return kind()
        if not isinstance(value, dict | list) or not isinstance(value, kind):
            raise malformed(name)
        self.spend(8 * len(value), nodes=0)
        return value


def scalar_text(value: Any) -> str:
    if isinstance(value, WrittenFloat):
        return value.text
    return value if isinstance(value, str) else json.dumps(value) if isinstance(value, int | float) else ""


def is_true(value: Any) -> bool:
    """Where only a boolean makes sense, YAML 1.1's spellings are not ambiguous."""
    return value is True or value in ("true", "yes", "Yes", "on")


def malformed(name: str) -> Unsupported:
    return Unsupported(_("«%(name)s» no tiene la forma que pide OpenAPI.") % {"name": shorten(name)})


def self_reference() -> Unsupported:
    message = _("Sus $ref se refieren a sí mismas, o encadenan más de %(limit)s pasos.")
    return Unsupported(message % {"limit": MAX_REFERENCE_CHAIN})
