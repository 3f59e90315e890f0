"""The tool form: from a tool's values to fields and back. The services do nearly all the judging."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from studio.web.shared.forms import Form, SegmentedRadio, add_service_errors
from studio.web.shared.rows import CODE_INPUT, HeaderRows, Rows
from studio.web.tools.parameter_rows import BoundParameterRow, ParameterRow
from studio.web.tools.response_form import ResponseForm
from tools.models import Credential, Tool, ToolCall
from tools.rules.json_schema import parse_typed_json
from tools.rules.mcp import HTTP_ONLY
from workspaces.actors import Actor, Door
from workspaces.models import User

_SCHEMA_EXAMPLE = json.dumps(
    {"type": "object", "properties": {"numero": {"type": "string"}}, "required": ["numero"]}, indent=2
)
_TEMPLATES = ("bodyTemplate", "queryTemplate")
_REQUEST = ("queryParameters", "bodyFormat", "listStyle", "idempotencyHeader", "readOnly")
_ADVANCED = ("credentialId", "followRedirects", "sign", "maxCallsPerContactPerHour")


def values_of(tool: Tool) -> dict[str, Any]:
    return {name: getattr(tool, name) for name in ("name", "function_name", "description", "settings")}


def with_blank_headers(values: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """The form asks for the value of each."""
    settings = values["settings"]
    return {**values, "settings": settings | {"headers": settings["headers"] | dict.fromkeys(names, "")}}


def form_actor(user: User) -> Actor:
    """Probar and the previews act through the same door as the save, so they drop what it will drop."""
    return Actor(Door.STUDIO_TOOL_FORM, user)


class TemplateField(forms.CharField):
    """Any JSON value, or None when empty. template-editor.js shows it field by field."""

    def __init__(self, *, example: str, **options: Any) -> None:
        widget = forms.Textarea({**CODE_INPUT, "rows": 2, "placeholder": example, "data-takes-placeholders": True})
        super().__init__(required=False, strip=False, widget=widget, **options)

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        return parse_typed_json(text) if text.strip() else None


class ToolForm(Form):
    """Most fields are named as their settings. None is `required`, so that one save reports every problem."""

    is_mcp = False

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
    needs_no_credential = forms.BooleanField(label=_("Esta copia no necesita credencial"), required=False)
    queryParameters = forms.CharField(
        label=_("Parámetros que van en la URL"),
        required=False,
        widget=forms.TextInput(CODE_INPUT),
        help_text=_("Sus nombres, separados por comas. Para ponerlos en la ruta, escribe /pedidos/{numero} en la URL."),
    )
    bodyFormat = forms.CharField(
        label=_("Formato del cuerpo"),
        required=False,
        widget=forms.Select(
            choices=[
                ("", _("Automático")),
                ("json", "JSON"),
                ("form", _("Formulario (urlencoded)")),
                ("multipart", _("Formulario (multipart, sin archivos)")),
                ("none", _("Sin cuerpo")),
            ]
        ),
        help_text=_("Automático envía JSON, salvo con GET y DELETE, que no llevan cuerpo."),
    )
    bodyTemplate = TemplateField(
        label=_("Cuerpo"),
        example='{"cliente": {"nombre": "Ana", "telefono": "+5491155550100"}, "sede": 3}',
        help_text=_("Pega un ejemplo en JSON y elige quién completa cada campo. Vacío: se envían los parámetros."),
    )
    queryTemplate = TemplateField(
        label=_("Consulta de la URL"),
        example='{"buscar": "yerba", "limite": 5}',
        help_text=_("Lo que va después del «?». Pega un ejemplo en JSON, o como buscar=yerba&limite=5."),
    )
    listStyle = forms.CharField(
        label=_("Formato de las listas"),
        help_text=_("Cómo se escriben en la URL o en un formulario."),
        required=False,
        widget=forms.Select(
            choices=[
                ("", _('Como JSON: t=["S","M"]')),
                ("repeat", _("Repetidas: t=S&t=M")),
                ("comma", _("Con comas: t=S,M")),
                ("brackets", _("Con corchetes: t[0]=S&t[1]=M")),
            ]
        ),
    )
    idempotencyHeader = forms.CharField(
        label=_("Header de idempotencia"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "placeholder": "Idempotency-Key"}),
        help_text=_("Lleva la clave con la que tu API reconoce un envío repetido. Cámbialo si pide otro nombre."),
    )
    readOnly = forms.BooleanField(
        label=_("Solo lee datos"),
        required=False,
        help_text=_("Para un POST que busca o consulta sin cambiar nada, y que por eso se puede repetir sin riesgo."),
    )
    asks_first = forms.BooleanField(
        label=_("Pedir confirmación al cliente"),
        required=False,
        help_text=_("En el chat, nada se envía hasta que el cliente responde que sí. Probar envía sin preguntar."),
    )
    question = forms.CharField(
        label=_("Pregunta"),
        required=False,
        widget=forms.Textarea(
            {"rows": 2, "placeholder": _("¿Te reservo el {{arg.fecha}}?"), "data-takes-placeholders": True}
        ),
        help_text=_("Opcional. Si la dejas vacía, el cliente lee el nombre de la herramienta y todos sus argumentos."),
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

    def __init__(
        self,
        data: QueryDict | None,
        values: Mapping[str, Any],
        version: int | None = None,
        last_test: ToolCall | None = None,
        lacks_credential: bool = False,
    ) -> None:
        settings = values.get("settings", {})
        super().__init__(data, initial={**values, **_initial_of(settings), "version": version})
        credentials = [(str(pk), name) for pk, name in Credential.objects.order_by("name").values_list("pk", "name")]
        self.fields["credentialId"].widget.choices = [("", _("Ninguna")), *credentials]
        self.headers = HeaderRows(data, settings.get("headers", {}))
        parameters = [ParameterRow.initial_of(row) for row in settings.get("parameters", [])]
        self.parameters = Rows(ParameterRow, "parameters", data, parameters)
        bound = [BoundParameterRow.initial_of(row) for row in settings.get("boundParameters", [])]
        self.bound_parameters = Rows(BoundParameterRow, "bound", data, bound)
        self.response = ResponseForm(data, settings, last_test)
        self.list_errors: dict[str, list[str]] = {}
        self.lacks_credential = lacks_credential

    def is_valid(self) -> bool:
        parts_are_valid = [self.response.is_valid(), *(rows.is_valid() for rows in self._rows().values())]
        return super().is_valid() and all(parts_are_valid)

    def clean(self) -> None:
        typed = self.cleaned_data
        if self.lacks_credential and not (typed.get("credentialId") or typed.get("needs_no_credential")):
            self.add_error("credentialId", _("Elige una credencial, o marca que esta copia no la necesita."))

    @property
    def refusals(self) -> list[str]:
        parts: list[forms.Form] = [self, self.response, *(row for rows in self._rows().values() for row in rows)]
        by_field: list[Iterable[Any]] = [errors for part in parts for errors in part.errors.values()]
        by_field += self.list_errors.values()
        return [str(message) for errors in by_field for message in errors]

    @property
    def shapes_the_request(self) -> bool:
        return any(self[name].value() for name in (*_TEMPLATES, *_REQUEST))

    @property
    def uses_advanced_options(self) -> bool:
        has_rows = bool(self.bound_parameters.row_forms)
        return has_rows or self.lacks_credential or any(self[name].value() for name in _ADVANCED)

    def values(self) -> dict[str, Any]:
        """For the tool services, even if a field was refused. What is empty is null, which removes the setting."""
        typed = dict.fromkeys(self.fields) | self.cleaned_data
        settings = {
            "endpointUrl": self["endpointUrl"].data or "",
            "method": typed["method"] or None,
            "headers": self.headers.headers(),
            "parameters": None if self._as_schema else _settings_of(self.parameters),
            "jsonSchema": typed["jsonSchema"] if self._as_schema else None,
            "boundParameters": _settings_of(self.bound_parameters) or None,
            **{name: typed[name] for name in _TEMPLATES},
            **{name: typed[name] or None for name in (*_REQUEST, *_ADVANCED)},
            "queryParameters": (typed["queryParameters"] or "").replace(",", " ").split() or None,
            "maxCallsPerContactPerHour": typed["maxCallsPerContactPerHour"],
            "confirm": {"question": typed["question"]} if typed["asks_first"] else None,
            **self.response.settings(),
        }
        return {**{name: typed[name] for name in ("name", "function_name", "description")}, "settings": settings}

    def show_refusals(self, error: ValidationError) -> None:
        if any(name in self.errors for name in _TEMPLATES):
            # The service was not given that template, so it cannot know which parameters are used.
            error = _without_code(error, "unused_parameter")
        error = self.response.take_errors(error)
        for setting, rows in self._rows().items():
            error = rows.take_errors(error, f"settings.{setting}")
            if about_the_list := error.error_dict.pop(f"settings.{setting}", None):
                self.list_errors[setting] = ValidationError(about_the_list).messages
        fields = {f"settings.{name}": name for name in self.fields} | {"settings.confirm.question": "question"}
        add_service_errors(self, error, fields)

    @property
    def _as_schema(self) -> bool:
        return self["mode"].value() == "schema"

    def _rows(self) -> dict[str, Rows]:
        """Only those that count: the rows of the other mode are kept on the page, unchecked."""
        rows = {"headers": self.headers, "boundParameters": self.bound_parameters}
        return rows if self._as_schema else rows | {"parameters": self.parameters}


class McpToolForm(ToolForm):
    """Its page has no fields that shape an HTTP request."""

    is_mcp = True

    toolName = forms.CharField(
        label=_("Nombre en el servidor"),
        required=False,
        widget=forms.TextInput(CODE_INPUT),
        help_text=_("El que le da el servidor MCP."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["endpointUrl"].label = _("URL del servidor MCP")
        self.fields["readOnly"].help_text = _(
            "Márcalo si sabes que solo busca o consulta. Sin marcar, se trata como un cambio y nunca se reenvía."
        )

    @property
    def uses_advanced_options(self) -> bool:
        """Its credential is beside its URL."""
        return bool(self.bound_parameters.row_forms or self["maxCallsPerContactPerHour"].value())

    def values(self) -> dict[str, Any]:
        values = super().values()
        own = {"toolName": self["toolName"].data or "", **dict.fromkeys(set(HTTP_ONLY) & set(values["settings"]))}
        return values | {"settings": values["settings"] | own}


def form_class_for(tool: Tool | None, data: QueryDict | None = None) -> type[ToolForm]:
    """What was typed for an MCP tool that has been deleted comes back to the page that creates one."""
    return McpToolForm if (tool.is_mcp if tool else "toolName" in (data or ())) else ToolForm


def _initial_of(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **settings,
        **{name: _laid_out(settings.get(name)) for name in ("jsonSchema", *_TEMPLATES)},
        "asks_first": "confirm" in settings,
        "question": settings.get("confirm", {}).get("question", ""),
        "mode": "structured" if settings.get("jsonSchema") is None else "schema",
        "queryParameters": ", ".join(settings.get("queryParameters", [])),
    }


def _laid_out(value: Any) -> str:
    return "" if value is None else json.dumps(value, indent=2, ensure_ascii=False)


def _settings_of(rows: Any) -> list[dict[str, Any]]:
    return [row.setting() for row in rows]


def _without_code(error: ValidationError, code: str) -> ValidationError:
    kept = {name: [each for each in found if each.code != code] for name, found in error.error_dict.items()}
    return ValidationError({name: found for name, found in kept.items() if found})
