"""The editor of what a saved test expects: a few fields beside each turn and each call of the original."""

from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from agents.checks.expectations import ArgumentRule, CallExpectation, Match, Swap, TurnExpectation, can_be_swapped
from agents.checks.models import SavedTest
from agents.checks.recording import RecordedCall, RecordedTurn, has_photo
from agents.functions import agent_functions
from studio.web.shared.editing import EditForm
from tools import bounded_json
from workspaces.text import tidy

_WORDS = {"requiredWords": _("La respuesta debe decir"), "forbiddenWords": _("La respuesta no debe decir")}


class ExpectationsForm(EditForm):
    name = forms.CharField(label=_("Nombre"), required=False, widget=forms.TextInput({"autocomplete": "off"}))
    allow_other_calls = forms.BooleanField(
        label=_("Aceptar llamadas que no estaban en la conversación"),
        required=False,
        help_text=_("Si la prueba no guardó el resultado de una, el agente recibe un error."),
    )
    forbidden_functions = forms.MultipleChoiceField(
        label=_("Funciones prohibidas"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("La prueba falla si el agente llama a alguna, aunque lo hiciera en la conversación."),
    )

    def __init__(self, data: QueryDict | None, test: SavedTest) -> None:
        super().__init__(data, initial={name: getattr(test, name) for name in self.base_fields}, row=test)
        self.test = test
        # By the service's name for it, the field that shows a refusal.
        self.paths: dict[str, str] = {}
        self._names = {function.function_name: function.name for function in agent_functions(test.agent)}
        called = (call["function_name"] for turn in test.turns for call in turn["calls"])
        functions = dict.fromkeys([*self._names, *called, *test.forbidden_functions])
        self.fields["forbidden_functions"].choices = [(name, self._names.get(name, name)) for name in functions]  # type: ignore[attr-defined]
        self._turns = [self._add_turn(*pair) for pair in zip(test.turns, test.expectations, strict=True)]

    def turns(self) -> list[dict[str, Any]]:
        """For the template: each turn of the original, with its fields."""
        return [self._bound(turn) for turn in self._turns]

    def changes(self) -> dict[str, Any]:
        expectations = [
            self._typed(turn["fields"])
            | {"turn": turn["original"]["number"], "calls": list(map(self._typed_call, turn["calls"]))}
            for turn in self._turns
        ]
        return {name: self.cleaned_data[name] for name in self.base_fields} | {"expectations": expectations}

    def _add_turn(self, turn: RecordedTurn, expected: TurnExpectation) -> dict[str, Any]:
        path = f"expectations.{turn['number'] - 1}"
        skip = forms.BooleanField(label=_("No probar este mensaje"), required=False)
        fields = {"skip": self._add(f"{path}.skip", skip, expected["skip"])}
        for key, label in _WORDS.items():
            phrases: list[str] = expected[key]  # type: ignore[literal-required]
            # The words of a question or a handover are not the model's.
            if turn["ending"] in ("reply", "failure") or phrases:
                widget = forms.Textarea({"rows": 1, "placeholder": _("Una palabra o frase por línea")})
                field = _LinesField(label=label, required=False, widget=widget)
                fields[key] = self._add(f"{path}.{key}", field, "\n".join(phrases))
        calls = [
            self._add_call(f"{path}.calls.{index}", *pair)
            for index, pair in enumerate(zip(turn["calls"], expected["calls"], strict=True))
        ]
        return {"original": turn, "has_photo": has_photo(turn), "fields": fields, "calls": calls}

    def _add_call(self, path: str, call: RecordedCall, expected: CallExpectation) -> dict[str, Any]:
        fields = {}
        if not call["confirmed"]:
            required = forms.BooleanField(label=_("Debe hacer esta llamada"), required=False)
            others = forms.BooleanField(label=_("Puede enviar además otros datos"), required=False)
            fields["required"] = self._add(f"{path}.required", required, expected["required"])
            fields["allowOtherArguments"] = self._add(
                f"{path}.allowOtherArguments", others, expected["allowOtherArguments"]
            )
        if can_be_swapped(call):
            error = forms.ChoiceField(label=_("Qué recibe el agente"), choices=Swap.choices, required=False)
            fields["error"] = self._add(f"{path}.error", error, expected["error"])
        arguments = [
            self._add_argument(f"{path}.arguments", index, name, rule)
            for index, (name, rule) in enumerate(expected["arguments"].items())
        ]
        name = self._names.get(call["function_name"], "")
        return {"original": call, "name": name, "fields": fields, "arguments": arguments}

    def _add_argument(self, path: str, index: int, name: str, rule: ArgumentRule) -> dict[str, Any]:
        labels = [gettext("Cómo comparar %s") % name, gettext("Valor esperado de %s") % name]
        select, box = forms.Select({"aria-label": labels[0]}), forms.Textarea({"aria-label": labels[1], "rows": 1})
        match = forms.ChoiceField(label=labels[0], choices=Match.choices, required=False, widget=select)
        value = _ValueField(rule["value"], label=labels[1], required=False, widget=box)
        fields = {
            "match": self._add(f"{path}.{index}.match", match, rule["match"]),
            "value": self._add(f"{path}.{index}.value", value, value.shown),
        }
        self.paths[f"{path}.{name}"] = fields["value"]
        return {"name": name, "fields": fields}

    def _add(self, path: str, field: forms.Field, initial: Any) -> str:
        name = path.removeprefix("expectations.").replace(".", "-")
        self.fields[name], self.initial[name] = field, initial
        if "arguments" not in path.split("."):
            self.paths[path] = name
        return name

    def _bound(self, part: dict[str, Any]) -> dict[str, Any]:
        inner = {key: list(map(self._bound, part[key])) for key in ("calls", "arguments") if key in part}
        return part | inner | {key: self[name] for key, name in part["fields"].items()}

    def _typed_call(self, call: dict[str, Any]) -> dict[str, Any]:
        arguments = {each["name"]: self._typed(each["fields"]) for each in call["arguments"]}
        return self._typed(call["fields"]) | {"call": call["original"]["number"], "arguments": arguments}

    def _typed(self, fields: dict[str, str]) -> dict[str, Any]:
        """A choice or a value that was not sent at all stays as it is."""
        sent = {key: name for key, name in fields.items() if name in self.data or self[name].widget_type == "checkbox"}
        return {key: self.cleaned_data[name] for key, name in sent.items()}


class _LinesField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return [line for line in super().clean(value).splitlines() if line.strip()]


class _ValueField(forms.CharField):
    """An argument's value as text. One that was a number or a list is read back as one."""

    def __init__(self, stored: Any, **options: Any) -> None:
        super().__init__(**options)
        self._stored = stored
        self.shown = stored if isinstance(stored, str) else bounded_json.as_written(stored)

    def clean(self, value: Any) -> Any:
        text = tidy(value or "")
        if text == tidy(self.shown):
            return self._stored
        if not isinstance(self._stored, str):
            with suppress(ValueError):
                return bounded_json.load(text)
        return text
