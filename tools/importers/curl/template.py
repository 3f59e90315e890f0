"""An example's values as a template: which of them the model fills, and which stay the server's."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from tools.importers.curl.shell import BLANK, Command
from tools.importers.drafts import IDEMPOTENCY_KEY, ParameterNames, argument, models_accept
from tools.importers.keys import names_a_key, names_an_idempotency_key, names_the_api_key, shaped_like_a_key
from tools.rules.basics import shorten
from tools.templating.placeholders import SECRET
from workspaces.contacts.placeholders import PLACEHOLDER

_GRAPHQL = re.compile(r"(?:\s|#[^\n]*+)*+((query|mutation|fragment)\b[^{]*+)?\{(?:\s|#[^\n]*+)*+[A-Za-z_.]")
_GRAPHQL_TEXT = re.compile(r'"(?:[^"\\]|\\.)*+"?|#[^\n]*')
_GRAPHQL_WRITES = re.compile(r"(^|\})\s*(mutation|subscription)\b")
# The code in a search such as `name:1042`.
_SEARCH_TERM = re.compile(r"(?<![\w.:])(?P<field>[A-Za-z_]\w*+):(?P<code>#?(?=[A-Za-z-]*+\d)[A-Za-z0-9][\w-]*+)(?!\S)")
_IN_TEXT = re.compile(f"{BLANK.pattern}|{_SEARCH_TERM.pattern}")
_WRAPPERS = ("fields", "variables", "data", "input", "params", "attributes", "properties", "records", "args")
_JSON_RPC = ("jsonrpc", "id", "method", "service")
# What a filter compares and how, in an object as HubSpot writes it or in a list as Odoo does.
_OPERATOR_KEYS = frozenset({"operator", "operador", "op", "comparator"})
_FIELD_KEYS = frozenset({"propertyName", "property", "field", "fieldName", "campo", "column", "attribute", "key"})
_OPERATORS = ("=", "!=", "<", "<=", ">", ">=", "=?", "like", "ilike", "=like", "=ilike", "in", "not in", "child_of")
_CONNECTIVES = ("&", "|", "!")
_LEFT_OUT: Any = object()

# One word, so that it can add no operator, quote or wildcard to the text around it.
ONE_WORD = "^#?[A-Za-z0-9][A-Za-z0-9_-]{0,39}$"


class Template:
    def __init__(self, command: Command, notes: list[str], *, field_by_field: bool) -> None:
        self._command, self._notes, self._field_by_field = command, notes, field_by_field
        self._odoo_call: list[Any] | None = None
        self.names = ParameterNames()
        self.examples: dict[str, Any] = {}
        """By parameter name."""
        self.words: set[str] = set()
        """The parameters that stand inside a longer text."""
        self.secret: str | None = None
        self.graphql: str | None = None
        self.is_json_rpc = False

    def choose_secret(self, body: Any) -> None:
        """A tool has one credential: the value that is most plainly a key."""
        keys = [(key, value) for key, value in _leaves(body) if self._may_be_a_key(key, value)]
        if call := _odoo_call(body):
            self._odoo_call, keys = call, [("args", call[2])]
        if keys:
            key, self.secret = max(keys, key=lambda pair: self._is_a_key(*pair))
            message = _(
                "«%(name)s» parece una clave, así que sale de una credencial y el modelo no la ve. Si es un dato del "
                "cliente, cámbialo en Solicitud."
            )
            self._notes.append(message % {"name": shorten(key)})

    def of(self, value: Any, place: str) -> Any:
        """`place` tells apart two parameters that would have the same name."""
        if isinstance(value, dict):
            self.names.reserve(value)
            self.is_json_rpc |= "jsonrpc" in value
            if isinstance(query := value.get("query"), str) and _GRAPHQL.match(query):
                self.graphql = query
                self._notes.append(_("La consulta GraphQL quedó fija, con los valores que lleve escritos: revísala."))
        template = self._of(value, (), place)
        return None if template is _LEFT_OUT else template

    @property
    def only_reads(self) -> bool:
        return bool(self.graphql) and not _GRAPHQL_WRITES.search(_GRAPHQL_TEXT.sub("", self.graphql or ""))

    @property
    def error_rule(self) -> str | None:
        """GraphQL and JSON-RPC report a failure with status 200."""
        if self.graphql and "userErrors" in self.graphql:
            return "errors || data.*.userErrors[]"
        return "errors" if self.graphql else "error" if self.is_json_rpc else None

    def _of(self, value: Any, path: tuple[str, ...], place: str, *, in_list: bool = False) -> Any:
        key = path[-1] if path else ""
        if value in (None, [], {}):
            return value
        if isinstance(value, list) and value is self._odoo_call:
            database, user, _key, model, method, *rest = value
            return [database, user, SECRET, model, method, *(self._of(item, path, "", in_list=True) for item in rest)]
        if in_list and value in _CONNECTIVES:
            return value
        if in_list and _is_a_condition(value):
            compared = self._of(value[2], (*path, value[0]), "")
            return [*value[:2], None if compared is _LEFT_OUT else compared]
        if isinstance(value, dict) and not self._is_a_plain_object(path, value):
            # With a filter's field or operator, the model could ask for everyone but the customer.
            fixed = _OPERATOR_KEYS | _FIELD_KEYS if _OPERATOR_KEYS & value.keys() and "value" in value else ()
            fields = {
                name: item if name in fixed else self._of(item, (*path, name), place) for name, item in value.items()
            }
            return {name: item for name, item in fields.items() if item is not _LEFT_OUT}
        # A list inside a list is a row, as in a spreadsheet.
        if isinstance(value, list) and (in_list or not self._is_a_plain_list(key, value)):
            items = [self._of(item, path, "", in_list=True) for item in value]
            return [None if item is _LEFT_OUT else item for item in items]
        if self._says_what_to_run(path) or (isinstance(value, str) and PLACEHOLDER.search(value)):
            return self._fixed_text(value, key) if isinstance(value, str) else value
        if isinstance(value, str) and names_an_idempotency_key(key):
            return IDEMPOTENCY_KEY
        if self._may_be_a_key(key, value):
            if value == self.secret:
                return SECRET
            if self._is_a_key(key, value):
                message = _("«%(name)s» parece otra clave y quedó fuera: una herramienta lleva una sola credencial.")
                self._notes.append(message % {"name": shorten(key)})
                return _LEFT_OUT
            message = _("«%(name)s» parece una clave, y la escribirá el modelo. Si no cambia, fíjala en Solicitud.")
            self._notes.append(message % {"name": shorten(key)})
        if isinstance(value, list) and isinstance(value[0], dict):
            message = _(
                "El modelo escribe toda la lista «%(name)s». Para fijar un campo, como el precio, pulsa "
                "«Elegir campo por campo» en Solicitud."
            )
            self._notes.append(message % {"name": shorten(key or "items")})
        named = [step for step in path[:-1] if step not in _WRAPPERS][-1:]
        return self._parameter("_".join([*named, key or "items"]), value, place if len(path) == 1 else "")

    def _says_what_to_run(self, path: tuple[str, ...]) -> bool:
        """As a parameter, it would let the model run anything with the business's token."""
        if self.graphql and path in (("query",), ("operationName",)):
            return True
        return (
            self.is_json_rpc
            and bool(path)
            and path[-1] in _JSON_RPC
            and path[:-1] in ((), ("params",))
            and (path != ("params", "id"))
        )

    def _fixed_text(self, text: str, key: str) -> str:
        has_contact_data = bool(PLACEHOLDER.search(text))
        if has_contact_data:
            message = _("«%(name)s» lleva datos del contacto: los pone el servidor, y el modelo no puede cambiarlos.")
            self._notes.append(message % {"name": shorten(key)})

        def replaced(match: re.Match[str]) -> str:
            if match["field"] and has_contact_data and text != self.graphql:
                return f"{match['field']}:{self._word(match['field'], match['code'])}"
            if match["field"] or PLACEHOLDER.fullmatch(match[0]) or not self._command.blanks_in(match[0]):
                return match[0]
            # GraphQL's own variables look like the shell's, and a mistyped `{{contact…}}` must not become the model's.
            is_kept = "contact" in match[0].lower() or (text == self.graphql and not match[0].startswith("{{"))
            return match[0] if is_kept else self._word(match[0], "x")

        return _IN_TEXT.sub(replaced, text)

    def _word(self, key: str, example: str) -> str:
        placeholder = self._parameter(key, example, "")
        self.words.add(next(reversed(self.examples)))
        return placeholder

    def _parameter(self, key: str, example: Any, place: str) -> str:
        name = self.names.claim(key, place)
        self.examples[name] = example
        return argument(name)

    def _is_a_plain_object(self, path: tuple[str, ...], value: dict[str, Any]) -> bool:
        """Whether the model writes it whole, as one argument."""
        if self._field_by_field or self.is_json_rpc or not path:
            return False
        return not any(map(self._is_ours, _fields(value, path[-1])))

    def _is_a_plain_list(self, key: str, items: list[Any]) -> bool:
        """Whether the model can write it whole, at any length. In a row or a tuple, each position is a field."""
        kinds = {float if type(item) is int else type(item) for item in items}
        return len(kinds) == 1 and not kinds & {list, type(None)} and not any(map(self._is_ours, _fields(items, key)))

    def _is_ours(self, field: tuple[str, Any, bool]) -> bool:
        key, value, is_nested = field
        if is_nested and not models_accept(key):
            return True
        if not isinstance(value, str):
            return False
        is_a_key = value == self.secret or self._is_a_key(key, value)
        return is_a_key or names_an_idempotency_key(key) or bool(PLACEHOLDER.search(value))

    def _may_be_a_key(self, key: str, value: Any) -> bool:
        if not isinstance(value, str) or not value or PLACEHOLDER.search(value):
            return False
        return names_a_key(key) or self._is_a_key(key, value)

    def _is_a_key(self, key: str, value: str) -> bool:
        stands_for_one = self._command.blanks_in(value) == [value] and names_a_key(value)
        is_named_so = names_the_api_key(key) or ("secret" in key.lower() and names_a_key(key))
        return is_named_so or shaped_like_a_key(value) or stands_for_one


def _odoo_call(body: Any) -> list[Any] | None:
    """Odoo's arguments start with the database, the user, the key, the model and the method."""
    match body:
        case {"params": {"method": "execute" | "execute_kw", "args": [str(), _, str(), str(), str(), *_]}}:
            return body["params"]["args"]
    return None


def _is_a_condition(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 3 and isinstance(value[0], str) and value[1] in _OPERATORS


def _fields(value: Any, key: str, is_nested: bool = False) -> Iterator[tuple[str, Any, bool]]:
    """Every value at any depth, with the nearest key and whether that key is inside `value`."""
    yield key, value, is_nested
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _fields(item, name, True)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, key, is_nested)


def _leaves(value: Any) -> Iterator[tuple[str, Any]]:
    return ((key, item) for key, item, _is_nested in _fields(value, "") if isinstance(item, str))
