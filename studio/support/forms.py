"""Forms that only carry input to a service and bring its refusals back."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.forms.utils import ErrorList
from django.utils.translation import gettext as _

from workspaces.text import storable, tidy


class JSONText(forms.Field):
    """JSON that comes back as it was typed when refused, and in which the order of keys counts."""

    widget = forms.Textarea({"class": "vLargeTextField json", "rows": 20, "spellcheck": "false"})

    def prepare_value(self, value: Any) -> Any:
        return storable(json.dumps(value, indent=2, ensure_ascii=False)) if isinstance(value, dict | list) else value

    def to_python(self, value: Any) -> Any:
        try:
            return json.loads(value or "")
        except json.JSONDecodeError as error:
            message = _("No es JSON válido: revisa la línea %(line)s, columna %(column)s.")
            raise ValidationError(message % {"line": error.lineno, "column": error.colno}, code="invalid") from None
        except (RecursionError, ValueError):
            raise ValidationError(_("El JSON tiene demasiados niveles o un número enorme."), code="invalid") from None

    def has_changed(self, initial: Any, data: Any) -> bool:
        return tidy(self.prepare_value(initial) or "") != tidy(data or "")


def replacing(stored: Mapping[str, Any], typed: Any) -> Any:
    """The services merge key by key, so a key deleted from the text must be sent as null."""
    return {**dict.fromkeys(stored), **typed} if isinstance(typed, dict) else typed


class _Refusal(ValidationError):
    """A service's message and code, with the place inside a JSON field that they are about."""

    def __init__(self, error: ValidationError, path: str) -> None:
        super().__init__(storable(error.messages[0]), code=error.code)
        self.path = storable(path)


class _Refusals(ErrorList):
    template_name = template_name_ul = "admin/support/refusals.html"


class ServiceForm(forms.ModelForm):
    # From the attempt to save this same submission.
    refusal: ValidationError | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.error_class = _Refusals
        if "expected_version" in self.fields:
            self.initial["expected_version"] = self.instance.version

    def _post_clean(self) -> None:
        """In place of Django's model validation, which would answer before the service and in other words."""
        for name, errors in (self.refusal.update_error_dict({}) if self.refusal else {}).items():
            field, _dot, path = name.partition(".")
            self.add_error(
                field if field in self.fields else None, ValidationError([_Refusal(e, path) for e in errors])
            )


class VersionedForm(ServiceForm):
    expected_version = forms.IntegerField(widget=forms.HiddenInput)
