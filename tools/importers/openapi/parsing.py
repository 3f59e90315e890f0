"""From an OpenAPI document's text to plain JSON values."""

import json
import re
from dataclasses import dataclass
from typing import Any

import yaml
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.bounded_json import WrittenFloat
from tools.importers.limits import MAX_EXPANDED_DOCUMENT_BYTES, MAX_YAML_DEPTH, MEGABYTE

_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30})")
_DECIMAL = re.compile(r"[-+]?((0|[1-9][0-9]{0,30})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NODE_BYTES = 8
# What copying from a web page or a chat adds.
_FENCE = re.compile(r"\A(\s*)```\w*|^```(?=\s*\Z)", re.MULTILINE)
_LAYOUT_SPACES = re.compile(r"(?:^|(?<=[:-]))[ \xa0]*\xa0", re.MULTILINE)


def parse_document(text: str) -> dict[str, Any]:
    if re.fullmatch(r"https?://\S+", text.strip()):
        message = _("Esto es una dirección. Escríbela en el campo de la URL del documento.")
        raise ValidationError(message, code="not_openapi")
    text = _FENCE.sub(r"\1", text)
    if re.match(r"\s*(\$ )?curl\s", text):
        raise ValidationError(_("Esto es un comando cURL, no un documento OpenAPI."), code="not_openapi")
    if "\xa0" in text:
        text = _LAYOUT_SPACES.sub(lambda spaces: " " * len(spaces[0]), text)
    document = parse_json(text) if text.lstrip().startswith(("{", "[", "//", "/*")) else _parse_yaml(text)
    if isinstance(document, dict) and "item" in document and "paths" not in document:
        raise ValidationError(_("Esto es una colección de Postman, no un documento OpenAPI."), code="not_openapi")
    if not isinstance(document, dict) or not {"openapi", "swagger"} & document.keys():
        raise ValidationError(_("No es un documento OpenAPI: le falta el campo «openapi»."), code="not_openapi")
    key, accepted = ("openapi", r"3\.[01]") if "openapi" in document else ("swagger", r"2\.0")
    if not isinstance(document[key], str | float) or not re.match(rf"\s*{accepted}(\.|\s*$)", str(document[key])):
        message = _("Solo se admiten Swagger 2.0 y las versiones 3.0 y 3.1 de OpenAPI.")
        raise ValidationError(message, code="unsupported_version" if key == "openapi" else "swagger_2")
    return document


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, parse_float=WrittenFloat)
    except json.JSONDecodeError as error:
        hint = _("JSON no admite comentarios, comas antes del cierre ni comillas curvas.")
        raise _syntax_error("JSON", error.lineno, error.colno, hint) from None
    except RecursionError:
        raise _too_deep() from None
    except ValueError:
        raise ValidationError(_("El JSON tiene un número con demasiados dígitos."), code="invalid_syntax") from None


def _parse_yaml(text: str) -> Any:
    builder = _YamlBuilder()
    try:
        for event in yaml.parse(text, Loader=yaml.CSafeLoader):
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        # libyaml reads ahead, so its own, higher limit can be the first one met.
        if "nesting" in (error.problem or ""):
            raise _too_deep() from None
        mark = error.problem_mark
        hint = _("Revisa la sangría, que va con espacios y no con tabuladores, y las comillas.")
        raise _syntax_error("YAML", mark.line + 1 if mark else 1, mark.column + 1 if mark else 1, hint) from None
    except yaml.YAMLError:
        raise ValidationError(_("El YAML contiene caracteres de control."), code="invalid_characters") from None
    if len(documents := [document for document in builder.documents if document is not None]) > 1:
        raise ValidationError(_("El YAML tiene varios documentos separados por ---. Deja uno."), code="invalid_syntax")
    return documents[0] if documents else None


@dataclass
class _Open:
    items: list[Any]
    is_mapping: bool = False
    anchor: str | None = None
    size_before: int = 0


class _YamlBuilder:
    """Builds values from libyaml's events.

    PyYAML's own loader recurses in C, where deep nesting ends the process, and reads YAML 1.1, in which `no` is false,
    `2021-07-28` a date and `10:30` a number. OpenAPI is YAML 1.2, with keys that are always text.
    """

    def __init__(self) -> None:
        self.documents: list[Any] = []
        self._open = [_Open(self.documents)]
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0

    def take(self, event: Any) -> None:
        parent = self._open[-1]
        if isinstance(event, yaml.ScalarEvent):
            is_key = parent.is_mapping and len(parent.items) % 2 == 0
            is_typed = event.implicit[0] or (event.tag or "").endswith((":int", ":float", ":bool", ":null"))
            size = len(event.value) + _NODE_BYTES
            self._size += size
            self._add(plain_scalar(event.value) if is_typed and not is_key else event.value, event.anchor, size)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self._open) > MAX_YAML_DEPTH:
                raise _too_deep()
            self._open.append(_Open([], isinstance(event, yaml.MappingStartEvent), event.anchor, self._size))
            self._size += _NODE_BYTES
        elif isinstance(event, yaml.CollectionEndEvent):
            self._open.pop()
            value = _mapping(parent.items, event) if parent.is_mapping else parent.items
            self._add(value, parent.anchor, self._size - parent.size_before)
        elif isinstance(event, yaml.AliasEvent):
            self._add_alias(event)

    def _add(self, value: Any, anchor: str | None, size: int) -> None:
        self._open[-1].items.append(value)
        if anchor:
            self._anchors[anchor] = value, size

    def _add_alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:
            message = _("El alias YAML de la línea %(line)s se refiere a sí mismo o a algo que no existe.")
            raise ValidationError(message % {"line": event.start_mark.line + 1}, code="invalid_alias")
        value, size = self._anchors[event.anchor]
        self._size += size
        if self._size > MAX_EXPANDED_DOCUMENT_BYTES:
            message = _("Con sus alias YAML expandidos, el documento supera el límite de %(limit)s MB.")
            raise ValidationError(message % {"limit": MAX_EXPANDED_DOCUMENT_BYTES // MEGABYTE}, code="too_large")
        self._open[-1].items.append(value)


def plain_scalar(text: str) -> Any:
    """What unquoted text means in YAML 1.2."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return WrittenFloat(text) if _DECIMAL.fullmatch(text) else text


def _mapping(items: list[Any], event: Any) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if isinstance(key, dict | list):
            message = _("El YAML tiene llaves o corchetes sin comillas cerca de la línea %(line)s.")
            raise ValidationError(message % {"line": event.start_mark.line + 1}, code="invalid_syntax")
        if key != "<<":
            mapping[str(key)] = value
            continue
        for merged in value if isinstance(value, list) else [value]:
            if isinstance(merged, dict):
                mapping.update({name: item for name, item in merged.items() if name not in mapping})
    return mapping


def _syntax_error(language: str, line: int, column: int, hint: str) -> ValidationError:
    message = _("El %(language)s no es válido en la línea %(line)s, columna %(column)s.")
    message %= {"language": language, "line": line, "column": column}
    return ValidationError(f"{message} {hint}", code="invalid_syntax")


def _too_deep() -> ValidationError:
    message = _("El documento anida más de %(limit)s niveles.") % {"limit": MAX_YAML_DEPTH}
    return ValidationError(message, code="too_deep")
