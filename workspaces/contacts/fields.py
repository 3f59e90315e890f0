"""Built-in fields and custom properties as one list, each under the name that placeholders and the API give it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from workspaces.contacts.models import BUILT_IN_FIELDS, Contact, PropertyDefinition, PropertyType

# A channel proves who is writing by these, so nothing that happens in a chat may change them.
CHANNEL_FIELDS = ("whatsappNumber", "instagramUsername")


class FieldInfo(NamedTuple):
    label: str
    type: str


def contact_fields() -> dict[str, FieldInfo]:
    """Those of the current workspace, in the order of the contact's page."""
    labels = {field.name: str(capfirst(field.verbose_name)) for field in Contact._meta.fields}
    built_in = {name: FieldInfo(labels[column], PropertyType.TEXT) for name, column in BUILT_IN_FIELDS.items()}
    custom = PropertyDefinition.objects.order_by("created_at").values_list("codename", "label", "type")
    return built_in | {codename: FieldInfo(label, kind) for codename, label, kind in custom}


def as_changes(values: Mapping[str, Any]) -> dict[str, Any]:
    """Values by name, in the shape that the services take."""
    built_in = {BUILT_IN_FIELDS[name]: value for name, value in values.items() if name in BUILT_IN_FIELDS}
    return {**built_in, "properties": {name: value for name, value in values.items() if name not in BUILT_IN_FIELDS}}


def refusals_by_name(error: ValidationError) -> dict[str, str]:
    """Why a service refused each value."""
    names = {column: name for name, column in BUILT_IN_FIELDS.items()}
    return {names.get(key) or key.removeprefix("properties."): " ".join(why) for key, why in error.message_dict.items()}


def validate_saveable(name: str) -> None:
    if name in CHANNEL_FIELDS:
        message = _("%(name)s identifica al cliente en su canal, así que no se puede cambiar desde una conversación.")
        raise ValidationError(message % {"name": name}, code="not_writable")
