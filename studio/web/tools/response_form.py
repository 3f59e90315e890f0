"""Respuesta: the rules for an answer, chosen by ticking the fields of a real one or written by hand."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.text import Truncator
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from studio.web.shared.forms import Form, add_service_errors
from studio.web.shared.rows import CODE_INPUT
from studio.web.tools import response_fields as fields
from studio.web.tools.response_fields import EACH, Path, Pick
from tools.bounded_json import compact
from tools.models import ToolCall
from tools.rules.json_schema import parse_typed_json
from tools.rules.response_filter import FilterFailed, search
from workspaces.contacts.fields import CHANNEL_FIELDS
from workspaces.contacts.placeholders import placeholder, placeholder_labels
from workspaces.text import is_storable, snake_case, storable

SETTINGS = ("responseFilter", "errorWhen", "ownerCheck", "saveToContact", "expectedStatuses")

_ABSENT = object()
_MAX_EXAMPLE_CHARS = 60
_MAX_INDENT = 5


def _no_options(path: Path, example: Any, chosen: str) -> list[tuple[str, str]]:
    return []


def _error_options(path: Path, example: Any, chosen: str) -> list[tuple[str, str]]:
    comparisons = []
    if EACH not in path and isinstance(example, bool):
        # `ok` and `success` mark an error by being false, and `error` by being true.
        comparisons = ["==true", "==false"] if re.search("err|fa[il]l", str(path[-1]), re.I) else ["==false", "==true"]
    elif EACH not in path and isinstance(example, str | int) and len(literal := compact(example)) <= _MAX_EXAMPLE_CHARS:
        comparisons = ["", f"=={literal}", f"!={literal}"] if is_storable(literal) else []
    wording = {"": gettext("si trae algo%s"), "==": gettext("si es %s"), "!=": gettext("si no es %s")}
    options = dict.fromkeys([*comparisons, *([chosen] if chosen else []), ""])
    return [(option, wording.get(option[:2], "%s") % option[2:]) for option in options]


@dataclass(frozen=True)
class Column:
    """One thing that a tick can mean. `name` is the form's box for the same rule, written by hand."""

    name: str
    title: Any
    write: Callable[[Sequence[Pick]], str]
    read: Callable[[str], list[Pick] | None]
    options: Callable[[Path, Any, str], list[tuple[str, str]]] = _no_options
    # A single value must be named: one tick at most, and none on a group of fields.
    is_single: bool = False
    # A tick saves one value, so there is none on a group either, and its options are the contact's fields.
    saves: bool = False


COLUMNS = (
    Column("responseFilter", _("Lo ve el modelo"), fields.write_filter, fields.read_filter),
    Column("errorWhen", _("Indica un error"), fields.write_error_rule, fields.read_error_rule, _error_options),
    Column("ownerPath", _("Dice de quién es"), fields.write_path, fields.read_path, is_single=True),
    Column("saveToContact", _("Se guarda en el contacto"), fields.write_saves, fields.read_saves, saves=True),
)


def _expression_field(label: Any, example: str, help_text: Any) -> forms.CharField:
    widget = forms.Textarea({**CODE_INPUT, "rows": 1, "placeholder": example})
    return forms.CharField(label=label, required=False, widget=widget, help_text=help_text)


class ResponseForm(Form):
    """A rule is either ticks or a hand-written expression. The expression wins, so ticking never overwrites one."""

    responseFilter = _expression_field(
        _("Filtro de la respuesta"), "{entrega: envio.fecha}", _("El modelo solo ve lo que la expresión elige.")
    )
    errorWhen = _expression_field(
        _("Condición de error"), "errors[0].message", _("Si encuentra algo, el modelo lo recibe como un error.")
    )
    ownerPath = _expression_field(
        _("Dueño de los datos"), "pedidos[0].telefono", _("Todo lo que encuentre debe coincidir con el contacto.")
    )
    saveToContact = _expression_field(
        _("Guardar en el contacto"),
        '{"id_paciente": "pacientes[0].id"}',
        _("Un objeto JSON con el código de cada dato del contacto y la expresión que le da su valor."),
    )
    ownerEquals = forms.CharField(
        label=_("El dueño debe coincidir con este dato del contacto"),
        required=False,
        widget=forms.Select,
        help_text=_("Si no coincide, el modelo solo recibe «no encontrado». Sirve para herramientas que solo leen."),
    )
    expectedStatuses = forms.CharField(
        label=_("Códigos HTTP esperados"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "placeholder": "404, 409"}),
        help_text=_("Como el 404 de un pedido que no existe. El modelo los recibe igual, pero no cuentan como fallos."),
    )

    def __init__(self, data: QueryDict | None, settings: Mapping[str, Any], call: ToolCall | None = None) -> None:
        """`call` is the test whose answer gives the fields."""
        owner = settings.get("ownerCheck", {})
        saves = json.dumps(settings["saveToContact"], ensure_ascii=False) if settings.get("saveToContact") else ""
        self._stored = {**settings, "ownerPath": owner.get("path", ""), "saveToContact": saves}
        initial = {
            "ownerEquals": owner.get("equals", placeholder("whatsappNumber")),
            "expectedStatuses": ", ".join(map(str, settings.get("expectedStatuses", []))),
        }
        self.call = call
        self.picks: dict[str, list[Pick]] = {}
        for column in COLUMNS:
            picks = column.read(expression := self._stored.get(column.name, ""))
            initial[column.name] = expression if picks is None else ""
            self.picks[column.name] = (picks or []) if data is None else _ticked(data, column)
        super().__init__(data, initial=initial)
        self._labels = placeholder_labels()
        choices = {placeholder(name): label for name, label in self._labels.items()}
        if chosen := self["ownerEquals"].value():
            choices.setdefault(chosen, chosen)
        self.fields["ownerEquals"].widget.choices = list(choices.items())

    def clean_expectedStatuses(self) -> list[int]:
        codes = re.findall(r"[^\s,;]+", self.cleaned_data["expectedStatuses"])
        if not all(re.fullmatch("[0-9]{3}", code) for code in codes):
            raise ValidationError(_("Escribe códigos de tres cifras, como 404, 409."))
        return list(map(int, codes))

    def clean_saveToContact(self) -> str:
        typed, targets = self.cleaned_data["saveToContact"], [pick.option for pick in self.picks["saveToContact"]]
        if typed:
            return json.dumps(parse_typed_json(typed))
        if "" in targets:
            raise ValidationError(_("Elige en qué dato del contacto se guarda cada campo marcado."))
        if repeated := [name for name in targets if targets.count(name) > 1]:
            message = _("Dos campos se guardarían en «%(name)s». Deja solo uno.")
            raise ValidationError(message % {"name": self._labels.get(repeated[0], repeated[0])})
        return typed

    def settings(self) -> dict[str, Any]:
        """Call it after validating. A rule left empty is null."""
        rules = {column.name: self._expression(column) or None for column in COLUMNS}
        path = rules.pop("ownerPath")
        saves = None if "saveToContact" in self.errors else rules["saveToContact"]
        return rules | {
            "saveToContact": saves and json.loads(saves),
            "ownerCheck": path and {"path": path, "equals": self.cleaned_data.get("ownerEquals", "")},
            "expectedStatuses": self.cleaned_data.get("expectedStatuses") or None,
        }

    def take_errors(self, error: ValidationError) -> ValidationError:
        """Show the refusals of these settings, and return the others."""
        names = {f"settings.{name}": name for name in SETTINGS}
        ours = {key: found for key, found in error.error_dict.items() if ".".join(key.split(".")[:2]) in names}
        names |= {"settings.ownerCheck": "ownerEquals", "settings.ownerCheck.path": "ownerPath"}
        add_service_errors(self, ValidationError(ours), names)
        return ValidationError({key: found for key, found in error.error_dict.items() if key not in ours})

    @property
    def columns(self) -> list[dict[str, Any]]:
        return [{"column": column, "is_ticked": bool(self.picks[column.name])} for column in COLUMNS]

    @property
    def has_expressions(self) -> bool:
        return any(self[column.name].value() for column in COLUMNS)

    @property
    def tick_errors(self) -> list[Any]:
        """They belong under the table, unless the rule was written by hand."""
        return [] if self["saveToContact"].value() else list(self.errors.get("saveToContact", []))

    @property
    def is_in_use(self) -> bool:
        return self.has_expressions or any(self.picks.values()) or bool(self["expectedStatuses"].value())

    def rows(self) -> list[dict[str, Any]]:
        """The answer's fields, and the ticked ones that it lacks."""
        try:
            examples = fields.fields_of(search("@", self.call.response_text)) if self.call else {}
        except FilterFailed:
            examples = {}
        ticked = [pick.path for picks in self.picks.values() for pick in picks]
        paths = [path for path in fields.in_tree_order([*examples, *ticked]) if is_storable(str(path[-1]))]
        groups = {path[:end] for path in paths for end in range(1, len(path))}
        return [
            self._row(number, path, examples.get(path, _ABSENT), is_group=path in groups)
            for number, path in enumerate(paths)
        ]

    def _row(self, number: int, path: Path, example: Any, *, is_group: bool) -> dict[str, Any]:
        keys, cells = [step for step in path if step is not EACH], []
        for column in COLUMNS:
            pick = next((pick for pick in self.picks[column.name] if pick.path == path), None)
            chosen = pick.option if pick else ""
            options = self._targets(path, chosen) if column.saves else column.options(path, example, chosen)
            cells.append(
                {
                    "column": column,
                    "name": f"pick-{column.name}" + ("" if column.is_single else f"-{number}"),
                    "pick": pick,
                    "options": options if len(options) > 1 else [],
                    "is_offered": bool(pick) or not ((column.is_single or column.saves) and is_group),
                }
            )
        return {
            "key": keys[-1],
            "label": " › ".join(keys),
            "indent": min(len(keys) - 1, _MAX_INDENT),
            "value": json.dumps(path),
            "example": _example_text(example, is_group=is_group),
            "is_absent": example is _ABSENT and self.call is not None,
            "cells": cells,
        }

    def _targets(self, path: Path, chosen: str) -> list[tuple[str, str]]:
        """The first is what a new tick gets: the contact's field of the same name, or else none."""
        labels = {name: label for name, label in self._labels.items() if name not in CHANNEL_FIELDS}
        key = snake_case(str(path[-1]))
        alike = [name for name, label in labels.items() if key in (snake_case(name), snake_case(label))]
        names = dict.fromkeys([*(alike or [""]), *labels, *([chosen] if chosen else [])])
        return [(name, labels.get(name) or name or gettext("Elige el dato…")) for name in names]

    def _expression(self, column: Column) -> str:
        if typed := self.cleaned_data.get(column.name):
            return typed
        picks, stored = self.picks[column.name], self._stored.get(column.name, "")
        # The rows follow the latest answer's order, which is no reason to rewrite a rule.
        return stored if picks and set(picks) == set(column.read(stored) or []) else column.write(picks)


def _ticked(data: QueryDict, column: Column) -> list[Pick]:
    picks = []
    for name in data:
        if name.split("-")[:2] == ["pick", column.name]:
            try:
                path = tuple(json.loads(str(data[name])))
            except (ValueError, TypeError, RecursionError):
                continue
            if fields.is_field(path):
                picks.append(Pick(path, storable(data.get(f"option-{name}", ""))))
    return picks


def _example_text(example: Any, *, is_group: bool) -> str:
    if is_group and isinstance(example, list):
        return ngettext("lista de %s elemento", "lista de %s elementos", len(example)) % len(example)
    if is_group or example is _ABSENT:
        return ""
    text = example if isinstance(example, str) and example else json.dumps(example, ensure_ascii=False)
    return Truncator(storable(text[: 2 * _MAX_EXAMPLE_CHARS])).chars(_MAX_EXAMPLE_CHARS)
