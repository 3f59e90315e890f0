"""`responseFilter`: a JMESPath expression that picks what the model sees of a JSON response."""

import json
import math
from typing import Any

import jmespath
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions

from tools.bounded_json import compact
from tools.limits import MAX_FILTER_CHARS
from tools.rules.basics import clean_text, shorten

# `[@,@]|[@,@]|…` doubles its input at each step, so the copies that an expression can make are counted on save.
MAX_FILTER_COPIES = 100
_MAX_SEPARATOR_CHARS = 20
_CHAINS = ("subexpression", "index_expression", "pipe", "projection", "value_projection", "filter_projection")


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
        document = json.loads(body.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        raise FilterFailed("the response is not JSON") from None
    try:
        return compact(jmespath.search(expression, document))
    except (JMESPathError, TypeError, ValueError, ArithmeticError, RecursionError):
        raise FilterFailed("the response does not have the shape that it expects") from None


def _copies(node: dict[str, Any]) -> int:
    if node["type"] == "function_expression":
        _check_function(node)
    counts = [_copies(child) for child in node["children"] if isinstance(child, dict)]
    is_chain = node["type"] in _CHAINS or (node["type"] == "function_expression" and node["value"] == "map")
    return math.prod(counts) if is_chain else max(1, sum(counts))


def _check_function(node: dict[str, Any]) -> None:
    if node["value"] not in Functions.FUNCTION_TABLE:
        message = _("JMESPath no tiene la función %(name)s.") % {"name": shorten(node["value"])}
        raise ValidationError(message, code="invalid_filter")
    if node["value"] == "join" and node["children"]:
        separator = node["children"][0]
        if separator["type"] != "literal" or len(str(separator["value"])) > _MAX_SEPARATOR_CHARS:
            raise ValidationError(_("El separador de join debe ser un texto corto, como ', '."), code="invalid_filter")
