"""The parameter rows of the tool form."""

import json
import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from studio.web.shared.rows import CODE_INPUT
from tools.rules.parameters import ITEM_TYPES, STRUCTURED_TYPES

_LISTED_VALUE = re.compile(r"""\s*["'“‘«]([^"“”«»]{0,2000}?)["'”’»]\s*(?:,|$)|([^,]+)""")


def as_typed(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(f'"{text}"' if "," in text else text for text in map(as_typed, value))
    return " ".join(value.splitlines()) if isinstance(value, str) else json.dumps(value)


def _listed_values(text: str) -> list[str]:
    """`S, M`, or as API documents have it, `["S", "M"]`. A value in quotes may hold a comma."""
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") and "[" not in text[1:] else text
    return [value for quoted, bare in _LISTED_VALUE.findall(inner) if (value := (quoted or bare).strip())]


class _KeepsItsValue(forms.Form):
    """A text box cannot tell `5` from `"5"`, so a row carries the value it was shown with and keeps it if untouched."""

    shown = forms.JSONField(required=False, widget=forms.HiddenInput)

    def _unless_untouched(self, field: str, edited: Any) -> Any:
        shown = self.cleaned_data["shown"]
        is_untouched = isinstance(shown, dict) and as_typed(shown.get(field)) == self.cleaned_data[field]
        return shown.get(field) if is_untouched else edited


class ParameterRow(_KeepsItsValue):
    name = forms.CharField(
        label=_("Nombre del parámetro"), required=False, widget=forms.TextInput({**CODE_INPUT, "placeholder": "numero"})
    )
    type = forms.ChoiceField(label=_("Tipo"), required=False, choices=[(name, name) for name in STRUCTURED_TYPES])
    itemType = forms.ChoiceField(
        label=_("Tipo de los elementos"),
        required=False,
        choices=[("", _("cualquiera")), *((name, name) for name in ITEM_TYPES)],
    )
    description = forms.CharField(
        label=_("Qué debe enviar el modelo"),
        required=False,
        widget=forms.Textarea({"rows": 1, "data-takes-placeholders": True}),
    )
    enum = forms.CharField(
        label=_("Valores permitidos (opcional)"),
        required=False,
        widget=forms.TextInput({"placeholder": _("Separados por comas"), "autocomplete": "off"}),
    )
    required = forms.BooleanField(label=_("Obligatorio"), required=False)

    @staticmethod
    def initial_of(parameter: Mapping[str, Any]) -> dict[str, Any]:
        enum = parameter.get("enum", [])
        return {**parameter, "enum": as_typed(enum), "shown": {"enum": enum}}

    def clean_enum(self) -> str:
        typed = self.cleaned_data
        value_type = typed.get("itemType") if typed.get("type") == "array" else typed.get("type")
        # `0,5, 1` would be read as three numbers.
        if value_type == "number" and re.search(r"\d,\d", typed["enum"]) and re.search(r",\s|;", typed["enum"]):
            raise ValidationError(_("La coma separa los valores. Escribe los decimales con punto: 0.5, 1, 1.5"))
        return typed["enum"]

    def setting(self) -> dict[str, Any]:
        typed = self.cleaned_data
        parameter = {name: typed[name] for name in ("name", "description", "required")}
        parameter["type"] = value_type = typed["type"] or "string"
        # The form hides the boxes that the chosen type has no use for.
        if value_type == "array":
            parameter["itemType"] = typed["itemType"]
            value_type = typed["itemType"] or "string"
        if value_type in ("string", "number"):
            parameter["enum"] = self._unless_untouched("enum", _listed_values(typed["enum"]))
        return parameter


class BoundParameterRow(_KeepsItsValue):
    name = forms.CharField(
        label=_("Nombre del parámetro fijo"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "placeholder": "telefono"}),
    )
    value = forms.CharField(
        label=_("Valor fijo o marcador"),
        required=False,
        widget=forms.TextInput(
            {**CODE_INPUT, "placeholder": "{{contact.whatsappNumber}}", "data-takes-placeholders": True}
        ),
    )
    required = forms.BooleanField(label=_("No enviar nada si falta el dato"), required=False, initial=True)

    @staticmethod
    def initial_of(parameter: Mapping[str, Any]) -> dict[str, Any]:
        return {**parameter, "value": as_typed(parameter["value"]), "shown": {"value": parameter["value"]}}

    def setting(self) -> dict[str, Any]:
        typed = self.cleaned_data
        return {
            "name": typed["name"],
            "value": self._unless_untouched("value", typed["value"]),
            "required": typed["required"],
        }
