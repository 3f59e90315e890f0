"""The parameter rows of the tool form."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from studio.web.shared.forms import Form
from studio.web.shared.rows import CODE_INPUT
from tools.rules.parameters import ITEM_TYPES, STRUCTURED_TYPES
from workspaces.contacts.values import display_value

_LIMITS = ("minimum", "maximum")


def as_typed(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(as_typed(item) if isinstance(item, str) else display_value("number", item) for item in value)
    return " ".join(value.splitlines()) if isinstance(value, str) else json.dumps(value)


class _KeepsItsValue(Form):
    """A text box cannot tell `5` from `"5"`, so a row carries the value it was shown with and keeps it if untouched."""

    shown = forms.JSONField(required=False, widget=forms.HiddenInput)

    def _unless_untouched(self, field: str, edited: Any) -> Any:
        return self.cleaned_data["shown"][field] if self._is_untouched(field) else edited

    def _is_untouched(self, field: str) -> bool:
        shown, typed = self.cleaned_data.get("shown"), self.cleaned_data.get(field, "")
        return isinstance(shown, dict) and field in shown and as_typed(shown[field]).splitlines() == typed.splitlines()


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
        widget=forms.Textarea({"rows": 1, "placeholder": _("Uno por línea"), "autocomplete": "off"}),
    )
    required = forms.BooleanField(label=_("Obligatorio"), required=False)
    pattern = forms.CharField(
        label=_("Patrón"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "placeholder": "[0-9]{1,10}"}),
        help_text=_("Una expresión regular para todo el valor. Por ejemplo, [0-9]{1,10} admite de 1 a 10 cifras."),
    )
    minimum = forms.CharField(label=_("Mínimo"), required=False, widget=forms.TextInput({"autocomplete": "off"}))
    maximum = forms.CharField(label=_("Máximo"), required=False, widget=forms.TextInput({"autocomplete": "off"}))

    @staticmethod
    def initial_of(parameter: Mapping[str, Any]) -> dict[str, Any]:
        enum = parameter.get("enum", [])
        limits = {name: display_value("number", parameter.get(name)) for name in _LIMITS}
        return {**parameter, **limits, "enum": as_typed(enum), "shown": {"enum": enum}}

    @property
    def has_limits(self) -> bool:
        return any(self[name].value() for name in ("pattern", *_LIMITS))

    def clean(self) -> None:
        typed = self.cleaned_data
        has_values = self.has_limits or typed.get("required") or typed.get("enum") or self._value_type != "string"
        if typed.get("name") == "" and not typed.get("description") and has_values:
            self.add_error("name", _("Escribe el nombre del parámetro, o quita la fila."))
        values = self._allowed_values
        if self._value_type == "string" and len(values) == 1 and "," in values[0] and not self._is_untouched("enum"):
            self.add_error("enum", _("Escribe un valor por línea: la coma no los separa."))

    def setting(self) -> dict[str, Any]:
        """Without the boxes that were refused, or that the form hides because the type has no use for them."""
        typed = self.cleaned_data
        parameter = {name: typed.get(name) for name in ("name", "description", "required")}
        parameter["type"] = typed.get("type") or "string"
        if parameter["type"] == "array":
            parameter["itemType"] = typed.get("itemType")
        if self._value_type in ("string", "number"):
            parameter["enum"] = self._unless_untouched("enum", self._allowed_values)
        if self._value_type == "string":
            parameter["pattern"] = typed.get("pattern")
        if self._value_type == "number":
            parameter |= {name: typed.get(name) for name in _LIMITS}
        return parameter

    @property
    def _value_type(self) -> str:
        typed = self.cleaned_data
        return (typed.get("itemType") if typed.get("type") == "array" else typed.get("type")) or "string"

    @property
    def _allowed_values(self) -> list[str]:
        return [value for line in self.cleaned_data.get("enum", "").splitlines() if (value := line.strip())]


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
            "name": typed.get("name"),
            "value": self._unless_untouched("value", typed.get("value")),
            "required": typed["required"],
        }
