"""`saveToContact`, as it is checked on save."""

from collections.abc import Collection, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_SAVED_FIELDS
from tools.rules.basics import clean_object, clean_text, shorten
from tools.rules.response_filter import clean_rule
from workspaces.contacts.fields import validate_saveable
from workspaces.validation import Problems


def clean_save_to_contact(value: Any, problems: Problems) -> dict[str, str]:
    if len(clean_object(value)) > MAX_SAVED_FIELDS:
        message = _("Una herramienta puede guardar hasta %(limit)s datos.") % {"limit": MAX_SAVED_FIELDS}
        raise ValidationError(message, code="too_many")
    paths = {}
    for typed, expression in value.items():
        with problems.at(f"settings.saveToContact.{shorten(typed)}"):
            validate_saveable(name := clean_text(typed, 200))
            if not (path := clean_rule(expression or "")):
                message = _("Indica qué campo de la respuesta se guarda en «%(name)s».")
                raise ValidationError(message % {"name": shorten(name)}, code="required")
            paths[name] = path
    return paths


def check_saved_names(settings: Mapping[str, Any], known: Collection[str], problems: Problems) -> None:
    for name in settings.get("saveToContact", {}):
        if name not in known:
            message = _("Los contactos no tienen el dato «%(name)s». Corrige el nombre o crea esa propiedad.")
            problems.add(f"settings.saveToContact.{shorten(name)}", "not_found", message % {"name": shorten(name)})
