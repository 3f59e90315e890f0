"""The tool form: from a tool's values to fields and back. The services do all the judging."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from studio.web.shared.forms import SegmentedRadio, add_service_errors
from studio.web.shared.rows import CODE_INPUT, HeaderRows, Rows
from studio.web.tools.parameter_rows import BoundParameterRow, ParameterRow
from tools.models import Credential, Tool

_SCHEMA_EXAMPLE = json.dumps(
    {"type": "object", "properties": {"numero": {"type": "string"}}, "required": ["numero"]}, indent=2
)
_ADVANCED = (
    "credentialId",
    "queryParameters",
    "bodyFormat",
    "responseFilter",
    "followRedirects",
    "sign",
    "maxCallsPerContactPerHour",
)


def values_of(tool: Tool) -> dict[str, Any]:
    return {name: getattr(tool, name) for name in ("name", "function_name", "description", "settings")}


class ToolForm(forms.Form):
    """Fields are named as their settings are. None is `required`, so that one save reports every problem."""

    version = forms.IntegerField(required=False, widget=forms.HiddenInput)
    name = forms.CharField(
        label=_("Nombre de la Herramienta"),
        required=False,
        widget=forms.TextInput({"placeholder": _("Consultar pedido"), "autocomplete": "off"}),
        help_text=_("El que ven las personas de tu equipo."),
    )
    function_name = forms.CharField(
        label=_("Nombre de la Función"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "placeholder": "consultar_pedido"}),
        help_text=_("El que usa el modelo y el que escribes en el prompt."),
    )
    description = forms.CharField(
        label=_("Descripción"),
        required=False,
        widget=forms.Textarea({"rows": 3, "data-takes-placeholders": True}),
        help_text=_("El modelo la lee para decidir cuándo llamar a la herramienta. Mínimo 10 caracteres."),
    )
    endpointUrl = forms.CharField(
        label=_("URL del Endpoint"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "inputmode": "url", "placeholder": "https://api.example.com/pedidos"}),
        help_text=_("HTTPS y pública: ni localhost ni direcciones privadas."),
    )
    method = forms.CharField(
        label=_("Método"),
        required=False,
        initial="POST",
        widget=forms.Select(
            choices=[
                ("POST", "POST"),
                ("GET", "GET"),
                (_("Opciones avanzadas"), [(method, method) for method in ("PUT", "PATCH", "DELETE")]),
            ]
        ),
    )
    mode = forms.ChoiceField(
        label=_("Cómo se definen"),
        required=False,
        choices=[("structured", _("Estructurado")), ("schema", _("JSON Schema"))],
        widget=SegmentedRadio,
    )
    # Not stripped, so that a refusal's line and column match what is on the screen.
    jsonSchema = forms.CharField(
        label=_("Esquema de los argumentos"),
        required=False,
        strip=False,
        widget=forms.Textarea(
            {**CODE_INPUT, "rows": 12, "placeholder": _SCHEMA_EXAMPLE, "data-takes-placeholders": True}
        ),
    )
    credentialId = forms.CharField(
        label=_("Credencial"),
        required=False,
        widget=forms.Select,
        help_text=_("Un secreto compartido por varias herramientas, que se cambia en un solo lugar."),
    )
    queryParameters = forms.CharField(
        label=_("Parámetros que van en la URL"),
        required=False,
        widget=forms.TextInput(CODE_INPUT),
        help_text=_("Sus nombres, separados por comas. Para ponerlos en la ruta, escribe /pedidos/{numero} en la URL."),
    )
    bodyFormat = forms.CharField(
        label=_("Formato del cuerpo"),
        required=False,
        widget=forms.Select(choices=[("", _("Automático")), ("json", "JSON"), ("form", _("Formulario (urlencoded)"))]),
        help_text=_("Automático envía JSON, salvo con GET y DELETE, que no llevan cuerpo."),
    )
    responseFilter = forms.CharField(
        label=_("Filtro de la respuesta"),
        required=False,
        widget=forms.Textarea({**CODE_INPUT, "rows": 1, "placeholder": "{estado: estado, entrega: envio.fecha}"}),
        help_text=_("Una expresión JMESPath. El modelo solo ve lo que ella elige."),
    )
    followRedirects = forms.BooleanField(
        label=_("Seguir redirecciones"),
        required=False,
        help_text=_("Hasta tres, sin llevar tus secretos a otro dominio. Google Apps Script lo necesita."),
    )
    sign = forms.BooleanField(
        label=_("Firmar las solicitudes"),
        required=False,
        help_text=_("El header X-Tool-Signature le prueba a tu API qué contacto está preguntando."),
    )
    maxCallsPerContactPerHour = forms.IntegerField(
        label=_("Llamadas por contacto y hora"), required=False, help_text=_("El máximo permitido. Vacío: sin límite.")
    )

    def __init__(self, data: QueryDict | None, values: Mapping[str, Any], version: int | None = None) -> None:
        settings = values.get("settings", {})
        super().__init__(data, initial={**values, **_initial_of(settings), "version": version})
        credentials = [(str(pk), name) for pk, name in Credential.objects.order_by("name").values_list("pk", "name")]
        self.fields["credentialId"].widget.choices = [("", _("Ninguna")), *credentials]
        self.headers = HeaderRows(data, settings.get("headers", {}))
        parameters = [ParameterRow.initial_of(row) for row in settings.get("parameters", [])]
        self.parameters = Rows(ParameterRow, "parameters", data, parameters)
        bound = [BoundParameterRow.initial_of(row) for row in settings.get("boundParameters", [])]
        self.bound_parameters = Rows(BoundParameterRow, "bound", data, bound)
        self.list_errors: dict[str, list[str]] = {}

    def is_valid(self) -> bool:
        rows_are_valid = [rows.is_valid() for rows in self._rows().values()]
        return super().is_valid() and all(rows_are_valid)

    @property
    def has_errors(self) -> bool:
        return bool(
            self.errors or self.list_errors or any(row.errors for rows in self._rows().values() for row in rows)
        )

    @property
    def uses_advanced_options(self) -> bool:
        return bool(self.bound_parameters.row_forms) or any(self[name].value() for name in _ADVANCED)

    def values(self) -> dict[str, Any]:
        """For the tool services. What the form leaves empty is null, which removes the setting."""
        typed = self.cleaned_data
        as_schema = typed["mode"] == "schema"
        settings = {
            "endpointUrl": typed["endpointUrl"],
            "method": typed["method"] or None,
            "headers": self.headers.headers(),
            "parameters": None if as_schema else _settings_of(self.parameters),
            "jsonSchema": typed["jsonSchema"] if as_schema else None,
            "boundParameters": _settings_of(self.bound_parameters) or None,
            **{name: typed[name] or None for name in _ADVANCED},
            "queryParameters": typed["queryParameters"].replace(",", " ").split() or None,
            "maxCallsPerContactPerHour": typed["maxCallsPerContactPerHour"],
        }
        return {**{name: typed[name] for name in ("name", "function_name", "description")}, "settings": settings}

    def show_refusals(self, error: ValidationError) -> None:
        for setting, rows in self._rows().items():
            error = rows.take_errors(error, f"settings.{setting}")
            if about_the_list := error.error_dict.pop(f"settings.{setting}", None):
                self.list_errors[setting] = ValidationError(about_the_list).messages
        add_service_errors(self, error, {f"settings.{name}": name for name in self.fields})

    def _rows(self) -> dict[str, Rows]:
        return {"headers": self.headers, "parameters": self.parameters, "boundParameters": self.bound_parameters}


def _initial_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    schema = settings.get("jsonSchema")
    return {
        **settings,
        "mode": "structured" if schema is None else "schema",
        "jsonSchema": "" if schema is None else json.dumps(schema, indent=2, ensure_ascii=False),
        "queryParameters": ", ".join(settings.get("queryParameters", [])),
    }


def _settings_of(rows: Any) -> list[dict[str, Any]]:
    return [row.setting() for row in rows]
