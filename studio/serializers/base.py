"""Serializers that speak camel case, refuse unknown keys and leave a row's values for its service to check."""

import difflib
from collections.abc import Mapping
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail
from rest_framework.fields import SkipField, get_error_detail

from studio.errors import Json, to_camel
from studio.serializers import strict
from tools.rules.basics import shorten
from tools.securing import without_secrets
from workspaces.models import WorkspaceOwned
from workspaces.validation import refusal

Row = TypeVar("Row", bound=WorkspaceOwned)

_MAX_REPORTED_KEYS = 20

# A text that may be empty.
Text = partial(serializers.CharField, allow_blank=True)


class Serializer(serializers.Serializer):
    """Fields are declared in snake case. `Meta.required` lists the only required ones; `Meta.nullable` allows null.

    Only `strict` fields are checked here. Any other field describes a value that reaches the service as it was sent,
    so that every door refuses it in the same words, together with the row's other problems.
    """

    @classmethod
    def read(cls, data: Mapping[str, Any]) -> Json:
        serializer = cls(data=data)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def get_fields(self) -> dict[str, serializers.Field]:
        fields, meta = super().get_fields(), getattr(self, "Meta", None)
        for name, field in fields.items():
            if isinstance(field, serializers.SerializerMethodField):
                field.method_name = f"get_{name}"
            elif "_" in name:
                field.source = field.source or name
            if (required := getattr(meta, "required", None)) is not None:
                field.required = name in required
            field.allow_null |= getattr(meta, "nullable", False)
        return {to_camel(name): field for name, field in fields.items()}

    def to_internal_value(self, data: Mapping[str, Any]) -> Json:
        writable = {name: field for name, field in self.fields.items() if not field.read_only}
        unknown = [name for name in data if name not in writable][:_MAX_REPORTED_KEYS]
        errors: Json = {shorten(name): [ErrorDetail(_why_unknown(name, writable), "unknown")] for name in unknown}
        values = {}
        for name, field in writable.items():
            try:
                if isinstance(field, strict.Field):
                    values[str(field.source)] = field.run_validation(field.get_value(data))
                elif name in data:
                    values[str(field.source)] = data[name]
            except SkipField:
                pass
            except serializers.ValidationError as error:
                # Those of a nested object are named by their path, as the services name theirs.
                nested = error.detail if isinstance(error.detail, dict) else None
                errors |= {f"{name}.{key}": each for key, each in nested.items()} if nested else {name: error.detail}
            except ValidationError as error:
                errors[name] = get_error_detail(error)
        if errors:
            raise serializers.ValidationError(errors)
        return values


class ModelSerializer(Serializer, serializers.ModelSerializer):
    """`Meta.help_texts` describes the model's fields, as in a ModelForm.

    A secret written in a URL or in a tool's settings is masked, unless the context has `can_write`.
    """

    def to_representation(self, row: Any) -> Json:
        return super().to_representation(row if self.context.get("can_write") else without_secrets(row))

    def build_field(self, field_name: str, *args: Any, **kwargs: Any) -> Any:
        field_class, options = super().build_field(field_name, *args, **kwargs)
        # The model's labels are Studio's, in Spanish.
        return field_class, {
            **options,
            "label": None,
            "help_text": getattr(self.Meta, "help_texts", {}).get(field_name),
        }


class SchemaField(serializers.JSONField):
    """A value that none of DRF's fields describes, with its JSON Schema."""

    def __init__(self, schema: Json, **options: Any) -> None:
        super().__init__(**options)
        self.schema = schema


def referenced(model: type[Row], pk: UUID, field: str) -> Row:
    """The row that a field names. Another workspace's row is refused exactly as a missing one."""
    try:
        return model.objects.get(pk=pk)
    except model.DoesNotExist:
        raise refusal(field, "not_found", _("No existe en este espacio de trabajo.")) from None


def _why_unknown(name: str, fields: Mapping[str, serializers.Field]) -> str:
    for holder, field in fields.items():
        if isinstance(field, Serializer) and name in field.fields:
            return _("Este campo va dentro de %(name)s.") % {"name": holder}
    message = _("Este campo no existe o no se puede cambiar.")
    if near := difflib.get_close_matches(shorten(name), fields, n=1):
        message += " " + _("¿Quisiste decir %(name)s?") % {"name": near[0]}
    return message
