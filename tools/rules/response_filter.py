"""The JMESPath expressions that read a JSON response: `responseFilter`, `errorWhen` and `ownerCheck.path`."""

import re
from typing import Any

import jmespath
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions, signature

from tools.bounded_jmespath import evaluate
from tools.bounded_json import WrittenFloat, compact, decimal_of, parse
from tools.cpu_budget import TooCostly
from tools.limits import MAX_FILTER_CHARS
from tools.rules.basics import clean_text, shorten
from workspaces.encryption import MASK

# A filter that runs out of budget on so little would do so on a real response.
_TINY_RESPONSES = ("{}", "[0]")
_PROJECTIONS = ("projection", "value_projection", "filter_projection")
_PLACEHOLDER = re.compile(r"\{\{\s*(?:(?:arg|contact|call)\.[^{}]*|secret\s*)\}\}")
_STRING_OR_BARE_VALUE = re.compile(r'"(?:[^"\\]|\\.)*+"?|([\w.*+-]+)', re.DOTALL)


class FilterFailed(Exception):
    """The message is English and never quotes the response."""


class NotJson(FilterFailed):
    pass


class OverBudget(FilterFailed):
    pass


class _ExactFunctions(Functions):
    """The stock ones round to a float, in which 0.1 and 0.2 add up to 0.30000000000000004."""

    @signature({"types": ["array-number"]})
    def _func_sum(self, numbers: list[float]) -> float:
        if all(isinstance(number, int) for number in numbers):
            return sum(numbers)
        return WrittenFloat(str(sum(map(decimal_of, numbers))))

    @signature({"types": ["number"]})
    def _func_abs(self, number: float) -> float:
        return abs(number) if isinstance(number, int) else WrittenFloat(str(decimal_of(number).copy_abs()))

    @signature({"types": []})
    def _func_to_number(self, value: Any) -> float | None:
        number = super()._func_to_number(value)
        return WrittenFloat(value) if isinstance(value, str) and isinstance(number, float) else number

    @signature({"types": []})
    def _func_to_string(self, value: Any) -> str:
        return value if isinstance(value, str) else compact(value)


def clean_filter(value: Any) -> str:
    expression = clean_text(value, MAX_FILTER_CHARS)
    if not expression:
        return ""
    try:
        _check_functions(jmespath.compile(expression).parsed)
    except (ValueError, RecursionError) as error:
        if has_placeholder(expression):
            raise ValidationError(_placeholder_message(), code="invalid_filter") from None
        message = _("No es una expresión JMESPath válida: revisa el carácter %(position)s.")
        position = getattr(error, "lexer_position", getattr(error, "lex_position", 0)) + 1
        raise ValidationError(message % {"position": position}, code="invalid_filter") from None
    for body in _TINY_RESPONSES:
        try:
            search(expression, body)
        except OverBudget:
            message = _("El filtro multiplica los datos en vez de elegirlos. Quita las partes que se repiten.")
            raise ValidationError(message, code="filter_too_costly") from None
        except FilterFailed:
            continue
    return expression


def clean_rule(value: Any) -> str:
    """As `clean_filter`, which for the API's sake lets a placeholder in quotes pass as plain text."""
    if isinstance(value, str) and has_placeholder(value[:MAX_FILTER_CHARS]):
        raise ValidationError(_placeholder_message(), code="placeholder")
    return clean_filter(value)


def has_placeholder(expression: str) -> bool:
    return bool(_PLACEHOLDER.search(expression))


def apply_filter(expression: str, body: str) -> str:
    return compact(search(expression, body))


def search(expression: str, body: str) -> Any:
    """What the expression finds in a JSON body, within the budget. Raises FilterFailed."""
    return _search(jmespath.compile(expression).parsed, body)


def search_keeping_gaps(expression: str, body: str) -> Any:
    """As `search`, but `orders[*].email` gives false for an order without one, where JMESPath would skip it."""
    return _search(_keeping_gaps(jmespath.compile(expression).parsed), body)


def _search(tree: dict[str, Any], body: str) -> Any:
    try:
        document = parse(_with_masks_quoted(body.removeprefix("\ufeff")))
    except (ValueError, RecursionError):
        raise NotJson("the response is not JSON") from None
    try:
        found = evaluate(tree, document, chars=len(body), functions=_ExactFunctions())
        compact(found)  # Refuses NaN and infinity, which Python's parser lets in.
    except TooCostly:
        raise OverBudget("it needs too much work or memory") from None
    except (JMESPathError, TypeError, ValueError, ArithmeticError, RecursionError):
        raise FilterFailed("the response does not have the shape that it expects") from None
    return found


def _keeping_gaps(node: Any) -> Any:
    """A copy of the syntax tree in which what each projection picks, `x`, becomes `x || false`."""
    if not isinstance(node, dict):
        return node
    children = [_keeping_gaps(child) for child in node["children"]]
    if node["type"] in _PROJECTIONS:
        gap = {"type": "literal", "value": False, "children": []}
        children[1] = {"type": "or_expression", "children": [children[1], gap]}
    return {**node, "children": children}


def _placeholder_message() -> str:
    return _(
        "Aquí no se completan los marcadores como {{contact.email}}. Para que cada cliente vea solo sus datos, "
        "usa «Dice de quién es» (ownerCheck)."
    )


def _with_masks_quoted(body: str) -> str:
    """Masking a secret that was echoed as a number leaves asterisks where JSON wants a value."""
    if MASK not in body or not body.lstrip().startswith(("{", "[")):
        return body
    return _STRING_OR_BARE_VALUE.sub(lambda found: f'"{found[1]}"' if MASK in (found[1] or "") else found[0], body)


def _check_functions(node: dict[str, Any]) -> None:
    if node["type"] == "function_expression" and node["value"] not in Functions.FUNCTION_TABLE:
        message = _("JMESPath no tiene la función %(name)s.") % {"name": shorten(node["value"])}
        raise ValidationError(message, code="invalid_filter")
    for child in node["children"]:
        if isinstance(child, dict):
            _check_functions(child)
