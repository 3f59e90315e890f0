"""The form for a property action, and how Studio words what an action watches."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from studio.web.shared.editing import EditForm
from studio.web.shared.forms import add_service_errors
from studio.web.shared.rows import CODE_INPUT, HeaderRows
from tools.actions.models import PropertyAction
from tools.actions.triggers import clean_when_value, property_types
from workspaces.contacts.models import BUILT_IN_FIELDS
from workspaces.contacts.placeholders import placeholder_labels
from workspaces.contacts.values import display_value, plain_text


@dataclass(frozen=True)
class Trigger:
    action: PropertyAction
    label: str
    value: str
    problem: str = ""


def triggers_of(actions: Iterable[PropertyAction]) -> list[Trigger]:
    labels, types = placeholder_labels(), property_types()

    def trigger_of(action: PropertyAction) -> Trigger:
        label = labels.get(action.codename, action.codename)
        try:
            value = clean_when_value(action, types)
        except ValidationError:
            exists = action.codename in types
            problem = _("El valor ya no es válido para la propiedad") if exists else _("La propiedad ya no existe")
            return Trigger(
                action, label, "" if action.when_value is None else plain_text(action.when_value), str(problem)
            )
        return Trigger(action, label, display_value(types[action.codename], value))

    return [trigger_of(action) for action in actions]


class ActionForm(EditForm):
    """The service says what is required, so that every problem shows at once."""

    unseen_columns = {"headers": _("Headers Personalizados"), "header_values": _("Headers Personalizados")}

    name = forms.CharField(
        label=_("Nombre"), required=False, widget=forms.TextInput({"placeholder": _("Avisar al CRM")})
    )
    codename = forms.CharField(label=_("Cuando cambie"), required=False, widget=forms.Select)
    when_value = forms.CharField(
        label=_("Solo a este valor (opcional)"),
        required=False,
        help_text=_("Déjalo vacío para avisar de cualquier cambio. Ejemplos: «Cliente», «1,5», «sí», «25/12/2026»."),
    )
    ignore_case = forms.BooleanField(
        label=_("No distinguir mayúsculas de minúsculas"),
        required=False,
        help_text=_("Sin marcar, una acción sobre «Cliente» no avisa si el valor cambia a «cliente»."),
    )
    url = forms.CharField(
        label=_("URL de destino"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "inputmode": "url", "placeholder": "https://crm.example.com/avisos"}),
        help_text=_("Pública y con HTTPS. Recibe un POST con el cambio y los datos del contacto, en JSON."),
    )

    def __init__(self, data: QueryDict | None, action: PropertyAction | None) -> None:
        super().__init__(data, row=action)
        to_type = dict.fromkeys(action.left_out.get("headers", []), "") if action else {}
        self.headers = HeaderRows(data, action.headers | to_type if action else {})
        self.fields["codename"].widget.choices = _property_choices()
        if action:
            [trigger] = triggers_of([action])
            self.initial = {
                "name": action.name,
                "codename": action.codename,
                "when_value": trigger.value,
                "ignore_case": action.ignore_case,
                "url": action.url,
            }
            if "\n" in trigger.value:
                # A one-line input would drop the line breaks, and the action would stop matching.
                self.fields["when_value"].widget = forms.Textarea({"rows": 3})

    def is_valid(self) -> bool:
        return all([self.headers.is_valid(), super().is_valid()])

    def service_values(self) -> dict[str, Any]:
        return {**self.cleaned_data, "headers": self.headers.headers()}

    def show_refusals(self, error: ValidationError) -> None:
        add_service_errors(self, self.headers.take_errors(error, "headers"))


def _property_choices() -> list[tuple[Any, Any]]:
    labels = placeholder_labels()
    groups = [
        (_("Propiedades personalizadas"), [choice for choice in labels.items() if choice[0] not in BUILT_IN_FIELDS]),
        (_("Campos incluidos"), [(codename, labels[codename]) for codename in BUILT_IN_FIELDS]),
    ]
    return [("", _("Elige una propiedad")), *(group for group in groups if group[1])]
