"""What the descriptions of a function and its parameters say about the values to send."""

import re
from collections.abc import Mapping
from typing import Any

_PLACEHOLDER = re.compile(r"\{\{\s*contact\.([\w-]+)\s*\}\}")
_SENTENCE_END = re.compile(r"[.;!?]\s|\n")
# Unquoted, an example must hold a digit: "por ejemplo, el de la factura" gives none.
_EXAMPLE = re.compile(
    r"\b(?:ejemplo|ej\.|ej(?=:)|example|e\.g\.)[:, ]+"
    r"(?:[\"'«“`]([^\"'»”`]{1,80})[\"'»”`]|([#+]?(?=[\w./-]{0,40}\d)[\w./:-]{0,40}\w))",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")
_ID_WORDS = {"id", "ids", "uuid", "identificador", "identifier", "código", "codigo", "code", "folio", "dni", "sku"}
_ID_NAMES = _ID_WORDS | {"numero", "number", "nro", "pedido", "orden", "order", "telefono", "phone"}
_PHONE_WORDS = {"telefono", "tel", "celular", "movil", "phone", "whatsapp"}
# What a parameter that takes a built-in contact field tends to be called.
_USUAL_NAMES = {
    "email": {"email", "mail", "correo"},
    "whatsappNumber": _PHONE_WORDS,
    "phoneNumber": _PHONE_WORDS,
    "firstName": {"nombre"},
    "lastName": {"apellido", "apellidos"},
    "instagramUsername": {"instagram"},
}


def placeholder_in(description: str) -> str:
    found = _PLACEHOLDER.search(description)
    return _written(found[1]) if found else ""


def written_example(description: str) -> str:
    found = _EXAMPLE.search(description)
    return found[1] or found[2] if found else ""


def is_identifier(name: str, description: str) -> bool:
    return bool(_words(name) & _ID_NAMES or _words(description) & _ID_WORDS)


def asked_placeholders(
    description: str, parameters: Mapping[str, dict[str, Any]], *, may_guess: bool
) -> dict[str, str]:
    """The placeholder that each parameter should carry, by its own description or else by the function's.

    With `may_guess`, a function's only parameter takes its only placeholder.
    """
    own = {name: placeholder_in(str(schema.get("description", ""))) for name, schema in parameters.items()}
    asked = {name: text for name, text in own.items() if text}
    free = {name: schema for name, schema in parameters.items() if not (own[name] or {"enum", "const"} & set(schema))}
    may_guess = may_guess and len(parameters) == len(set(_PLACEHOLDER.findall(description))) == 1
    for sentence in _SENTENCE_END.split(description):
        for found in _PLACEHOLDER.finditer(sentence):
            if _written(found[1]) in own.values():
                continue
            takers = [name for name, schema in free.items() if _is_named_for(found[1], name, schema)]
            if name := next(iter(takers or _mentioned(free, found) or (free if may_guess else ())), ""):
                asked[name] = _written(found[1])
                del free[name]
    return asked


def _is_named_for(field: str, name: str, schema: dict[str, Any]) -> bool:
    usual = _USUAL_NAMES.get(field, set())
    return _words(field) <= _words(name) or bool(usual & _words(name)) or schema.get("format") == field


def _mentioned(parameters: Mapping[str, Any], placeholder: re.Match[str]) -> list[str]:
    """Those that the placeholder's sentence names, the nearest first."""
    sentence = _PLACEHOLDER.sub(lambda found: " " * len(found[0]), placeholder.string)
    distances = [
        (max(word.start() - placeholder.end(), placeholder.start() - word.end()), word[0])
        for word in re.finditer(r"[\w-]+", sentence)
        if word[0] in parameters
    ]
    return [name for _distance, name in sorted(distances)]


def _words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}


def _written(field: str) -> str:
    return "{{contact." + field + "}}"
