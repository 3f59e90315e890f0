"""`responseFilter`: a JMESPath expression that picks what the model sees of a JSON response."""

import json
import math
import re
from typing import Any

import jmespath
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions

from tools.bounded_json import compact
from tools.limits import MAX_FILTER_CHARS
from tools.rules.basics import clean_text, shorten
from workspaces.encryption import MASK

# `[@,@]|[@,@]|…` doubles its input at each step, so the copies that an expression can make are counted on save.
MAX_FILTER_COPIES = 100
_MAX_SEPARATOR_CHARS = 20
_CHAINS = ("subexpression", "index_expression", "pipe", "projection", "value_projection", "filter_projection")
_STRING_OR_BARE_VALUE = re.compile(r'"(?:[^"\\]|\\.)*+"?|([\w.*+-]+)', re.DOTALL)


class FilterFailed(Exception):
    """The message is English and never quotes the response."""


def clean_filter(value: Any) -> str:
    expression = clean_text(value, MAX_FILTER_CHARS)
    if not expression:
        return ""
    try:
        copies = _copies(jmespath.compile(expression).parsed)
    except (ValueError, RecursionError) as error:
        message = _("No es una expresión JMESPath válida: revisa el carácter %(position)s.")
        position = getattr(error, "lexer_position", getattr(error, "lex_position", 0)) + 1
        raise ValidationError(message % {"position": position}, code="invalid_filter") from None
    if copies > MAX_FILTER_COPIES:
        message = _("El filtro admite hasta %(limit)s campos.") % {"limit": MAX_FILTER_COPIES}
        raise ValidationError(message, code="filter_too_costly")
    return expression


def apply_filter(expression: str, body: str) -> str:
    try:
        document = json.loads(_with_masks_quoted(body.removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        raise FilterFailed("the response is not JSON") from None
    try:
        return compact(jmespath.search(expression, document))
    except (JMESPathError, TypeError, ValueError, ArithmeticError, RecursionError):
        raise FilterFailed("the response does not have the shape that it expects") from None


def _with_masks_quoted(body: str) -> str:
    """Masking a secret that was echoed as a number leaves asterisks where JSON wants a value."""
    if MASK not in body or not body.lstrip().startswith(("{", "[")):
        return body
    return _STRING_OR_BARE_VALUE.sub(lambda found: f'"{found[1]}"' if MASK in (found[1] or "") else found[0], body)


def _copies(node: dict[str, Any]) -> int:
    if node["type"] == "function_expression":
        _check_function(node)
    counts = [_copies(child) for child in node["children"] if isinstance(child, dict)]
    function = node["value"] if node["type"] == "function_expression" else None
    if node["type"] in _CHAINS or function == "map":
        return math.prod(counts)
    # Each to_string around another doubles the backslashes.
    return max(1, sum(counts)) * (2 if function == "to_string" else 1)


def _check_function(node: dict[str, Any]) -> None:
    if node["value"] not in Functions.FUNCTION_TABLE:
        message = _("JMESPath no tiene la función %(name)s.") % {"name": shorten(node["value"])}
        raise ValidationError(message, code="invalid_filter")
    if node["value"] == "join" and node["children"]:
        separator = node["children"][0]
        if separator["type"] != "literal" or len(str(separator["value"])) > _MAX_SEPARATOR_CHARS:
            raise ValidationError(_("El separador de join debe ser un texto corto, como ', '."), code="invalid_filter")
