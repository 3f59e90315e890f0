"""Values of a command that the model must not choose."""

import re
from typing import Any

from django.utils.translation import gettext as _

from tools.rules.basics import shorten
from workspaces.contacts.placeholders import PLACEHOLDER

_GRAPHQL = re.compile(r"((query|mutation|fragment)\b[^{]*)?\{\s*[A-Za-z_.]")
_STRING_OR_LAYOUT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|(?:\s|#[^\n]*)++|(?<=\})(?=\})')


def take_bound_parameters(examples: dict[str, Any], notes: list[str]) -> list[dict[str, Any]]:
    """Moves them out of `examples`."""
    bound = {}
    for name, value in examples.items():
        if not isinstance(value, str):
            continue
        # As a parameter, it would let the model run any query with the business's token.
        if name == "query" and _GRAPHQL.match(query := _on_one_line(value)):
            bound[name] = query
            notes.append(
                _("La consulta GraphQL quedó en Parámetros fijos, con los valores que lleve escritos: revísala.")
            )
        elif PLACEHOLDER.search(value):
            bound[name] = value
            message = _("«%(name)s» quedó en Parámetros fijos: sale del contacto, y el modelo no puede cambiarlo.")
            notes.append(message % {"name": shorten(name)})
    for name in bound:
        del examples[name]
    return [{"name": name, "value": value, "required": True} for name, value in bound.items()]


def _on_one_line(query: str) -> str:
    """The form's field has one line. Closing braces are spaced, so that they do not look like a placeholder's."""
    return _STRING_OR_LAYOUT.sub(lambda match: match[1] or " ", query).strip()
