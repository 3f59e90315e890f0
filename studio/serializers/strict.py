"""Fields for the values that a door itself uses, such as an id or a filter.

DRF's own fields would take 1 for true and 7 for "7". These check a value as the services do, with the same codes.
"""

from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from rest_framework import serializers
from rest_framework.fields import empty

from tools.rules.basics import clean_boolean, clean_choice, clean_integer, clean_list, clean_object, clean_text

MAX_IDS = 1000
MAX_TEXT_CHARS = 500


class Field(serializers.Field):
    default_error_messages = {"required": gettext_lazy("Este campo es obligatorio.")}

    def run_validation(self, data: Any = empty) -> Any:
        # Null means the same as leaving the key out.
        return self.validate_empty_values(empty)[1] if data is None or data is empty else self.to_internal_value(data)


class CharField(Field, serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_blank=True, **options)

    def to_internal_value(self, data: Any) -> str:
        return clean_text(data, self.max_length or MAX_TEXT_CHARS)


class DocumentField(CharField):
    """Text of any length, kept exactly as it came."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise ValidationError(_("Debe ser un texto."), code="invalid")
        return data


class ChoiceField(Field, serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> str:
        return clean_choice(data, list(self.choices))


class BooleanField(Field, serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        return clean_choice(data, ("true", "false")) == "true" if isinstance(data, str) else clean_boolean(data)


class IntegerField(Field, serializers.IntegerField):
    min_value: int
    max_value: int

    def to_internal_value(self, data: Any) -> int:
        return clean_integer(_number(data), self.min_value, self.max_value)


class SecondsField(Field, serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        seconds = _number(data)
        if type(seconds) not in (int, float) or not 0 <= seconds <= self.max_value:
            message = _("Debe ser un número de segundos entre 0 y %(limit)g.") % {"limit": self.max_value}
            raise ValidationError(message, code="out_of_range")
        return seconds


class DateTimeField(Field, serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> datetime:
        with suppress(ValueError, OverflowError):
            if parsed := parse_datetime(clean_text(value, MAX_TEXT_CHARS)):
                zone = timezone.get_default_timezone()
                return parsed.astimezone(zone) if parsed.tzinfo else parsed.replace(tzinfo=zone)
        message = _("Escribe una fecha como 2026-12-25T15:00:00Z. En una URL, el signo + se escribe %2B.")
        raise ValidationError(message, code="invalid")


class UUIDField(Field, serializers.UUIDField):
    def to_internal_value(self, data: Any) -> UUID:
        if isinstance(data, str):
            with suppress(ValueError):
                return UUID(data.strip())
        raise ValidationError(_("Debe ser un UUID."), code="invalid")


class UUIDListField(Field, serializers.ListField):
    child = UUIDField()

    def run_validation(self, data: Any = empty) -> Any:
        # Null could mean "none" or "leave them", so it is refused.
        return self.to_internal_value(data) if data is None else super().run_validation(data)

    def to_internal_value(self, data: Any) -> list[UUID]:
        return [self.child.to_internal_value(item) for item in clean_list(data, MAX_IDS)]


class DictField(Field, serializers.DictField):
    def to_internal_value(self, data: Any) -> Any:
        return clean_object(data)


def _number(value: Any) -> Any:
    """A query string carries numbers as text."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value
