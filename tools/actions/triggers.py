"""What an action watches: a property, and perhaps one value of it."""

from collections.abc import Mapping

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.actions.models import PropertyAction
from workspaces.contacts.identities import PHONE_FIELDS, normalize_identity, phone_identity
from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, PropertyDefinition, PropertyType
from workspaces.contacts.values import Value, parse_value
from workspaces.validation import refusal


def property_types() -> dict[str, str]:
    """The type of everything that the current workspace's actions can watch, by codename."""
    custom = dict(PropertyDefinition.objects.values_list("codename", "type"))
    return {**dict.fromkeys(BUILT_IN_FIELDS, PropertyType.TEXT), **custom}


def clean_when_value(action: PropertyAction, types: Mapping[str, str]) -> Value | None:
    """The action's value as a contact would store it, so that the two compare equal."""
    property_type = types.get(action.codename)
    if property_type is None:
        raise refusal("codename", "not_found", _("No existe una propiedad con este código."))
    try:
        value = parse_value(property_type, action.when_value)
        if value is None or action.codename not in BUILT_IN_FIELDS:
            return value
        [field] = [field for field in Contact._meta.fields if field.name == BUILT_IN_FIELDS[action.codename]]
        value = normalize_identity(field.name, str(value), action.workspace.country)
        field.run_validators(value)
    except ValidationError as error:
        raise ValidationError({"when_value": error.error_list}) from None
    return value


def fires_on(action: PropertyAction, old: Value | None, new: Value | None) -> bool:
    if action.when_value is None:
        return True
    # Another spelling of the value that it already had is no change to that value.
    return _compared(action, old) != _compared(action, action.when_value) == _compared(action, new)


def _compared(action: PropertyAction, value: Value | None) -> Value | None:
    if not isinstance(value, str):
        return value
    if BUILT_IN_FIELDS.get(action.codename) in PHONE_FIELDS:
        return phone_identity(value)
    return value.casefold() if action.ignore_case else value
