"""`saveToContact`: keeping fields of a response on the contact. Whatever goes wrong here, the call's result stands."""

import logging
import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import Error as DatabaseError
from django.db import transaction
from django.utils.translation import gettext as _

from tools.bounded_json import as_written
from tools.calls.context import CallContext
from tools.masking import Masker
from tools.models import Source, Tool
from tools.models.call import SavedValue, SaveStatus
from tools.rules.response_filter import FilterFailed, NotJson, search
from workspaces.actors import SYSTEM
from workspaces.background.database import retry_write
from workspaces.contacts import sources
from workspaces.contacts.fields import FieldInfo, as_changes, contact_fields, refusals_by_name
from workspaces.contacts.models import Contact, PropertyType
from workspaces.contacts.services import contact_update
from workspaces.encryption import MASK
from workspaces.text import storable, tidy

logger = logging.getLogger(__name__)

_MAX_LOGGED_CHARS = 200
_TIME_AFTER_A_DATE = re.compile(r"(?<=^\d{4}-\d\d-\d\d)[T ]\d\d:\d\d.*")


class _Unusable(Exception):
    """The message is for the log, in Spanish."""


def save_response(tool: Tool, body: str, masker: Masker, context: CallContext) -> list[SavedValue]:
    """Save what can be saved, and tell what became of each field."""
    paths = tool.settings["saveToContact"]
    try:
        fields, values, reasons = retry_write(contact_fields), {}, {}
        for name, path in paths.items():
            try:
                values[name] = _value(fields.get(name), path, body, masker)
            except _Unusable as reason:
                reasons[name] = str(reason)
        reasons |= retry_write(lambda: _store(values, tool, context))
    except DatabaseError:
        logger.exception("Tool %s could not save to its contact.", tool.pk)
        values, reasons = {}, dict.fromkeys(paths, _("Un fallo de Studio lo impidió."))
    done = SaveStatus.PREVIEWED if context.source == Source.TEST else SaveStatus.SAVED
    return [
        saved_value(
            name, values.get(name, ""), SaveStatus.NOT_SAVED if name in reasons else done, reasons.get(name, "")
        )
        for name in paths
    ]


def saved_value(name: str, value: Any, status: SaveStatus, reason: str = "") -> SavedValue:
    text = value if isinstance(value, str) else as_written(value)
    return SavedValue(
        field=name, value=storable(text[:_MAX_LOGGED_CHARS]), status=status.value, reason=storable(reason)
    )


def is_blank(value: Any) -> bool:
    """The contact's service would take it as an order to erase."""
    return value is None or (isinstance(value, str) and not tidy(value))


def fitted(value: Any, field: FieldInfo) -> Any:
    """An id that comes as a number is still good for a text, and a date with a time for a date."""
    if field.type == PropertyType.TEXT and isinstance(value, int | float) and not isinstance(value, bool):
        return as_written(value)
    if field.type == PropertyType.DATE and isinstance(value, str):
        return _TIME_AFTER_A_DATE.sub("", value)
    return value


def _value(field: FieldInfo | None, path: str, body: str, masker: Masker) -> Any:
    if field is None:
        raise _Unusable(_("Los contactos ya no tienen esa propiedad."))
    try:
        found = search(path, body)
    except NotJson:
        raise _Unusable(_("La respuesta no es JSON, o es demasiado grande.")) from None
    except FilterFailed:
        raise _Unusable(_("La expresión no se pudo aplicar a esta respuesta.")) from None
    if isinstance(found, list):
        # A search that matches two patients does not say which of them is writing.
        if any(other != found[0] for other in found):
            raise _Unusable(_("La respuesta trae varios valores distintos, y no se sabe cuál es de este contacto."))
        found = found[0] if found else None
    if is_blank(found):
        raise _Unusable(_("La respuesta no trae ese dato."))
    if isinstance(found, dict | list):
        raise _Unusable(_("Es un grupo de campos, no un solo valor."))
    # Masked again, since parsing undoes whatever escaping the endpoint used.
    if MASK in masker.mask(found if isinstance(found, str) else as_written(found)):
        raise _Unusable(_("El valor contiene un secreto, o llegó oculto con asteriscos."))
    return fitted(found, field)


def _store(values: Mapping[str, Any], tool: Tool, context: CallContext) -> dict[str, str]:
    """Returns why each value that was not stored was refused."""
    if context.contact is None:
        return dict.fromkeys(values, _("La llamada no tenía contacto."))
    source, reasons = sources.Source(sources.SourceKind.TOOL, tool.name), dict[str, str]()
    while remaining := {name: value for name, value in values.items() if name not in reasons}:
        try:
            with transaction.atomic():
                contact_update(contact=context.contact, changes=as_changes(remaining), actor=SYSTEM, source=source)
                # Probar is run with made-up arguments, which would file a stranger's id under a real customer.
                transaction.set_rollback(context.source == Source.TEST)
            break
        except ValidationError as error:
            refused = {name: reason for name, reason in refusals_by_name(error).items() if name in remaining}
            reasons |= refused or dict.fromkeys(remaining, " ".join(error.messages))
        except Contact.DoesNotExist:
            reasons |= dict.fromkeys(remaining, _("El contacto ya no existe."))
    return reasons
