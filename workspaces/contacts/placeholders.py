"""`{{contact.<name>}}` placeholders."""

import re
from collections.abc import Mapping
from typing import Any

from workspaces.contacts.fields import contact_fields
from workspaces.contacts.models import Contact
from workspaces.contacts.values import plain_text

PLACEHOLDER = re.compile(r"\{\{\s*contact\.([\w-]+)\s*\}\}")


def placeholder(name: str) -> str:
    return "{{contact." + name + "}}"


def placeholder_values(contact: Contact | None) -> dict[str, str]:
    return {name: plain_text(value) for name, value in contact.values_by_codename().items()} if contact else {}


def placeholder_labels() -> dict[str, str]:
    """Every name that the current workspace can fill, with its label."""
    return {name: field.label for name, field in contact_fields().items()}


def fill(value: Any, values: Mapping[str, str]) -> Any:
    """Fill string values at any depth, never keys.

    One pass, so a customer who names themselves `{{contact.dni}}` does not get that filled in turn.
    """
    if isinstance(value, str):
        return PLACEHOLDER.sub(lambda match: values.get(match[1], ""), value)
    if isinstance(value, list):
        return [fill(item, values) for item in value]
    if isinstance(value, dict):
        return {key: fill(item, values) for key, item in value.items()}
    return value
