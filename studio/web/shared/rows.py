"""Lists of small forms whose rows are added and removed in place (see rows.js), such as a tool's headers."""

from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from studio.web.shared.forms import Form, add_service_errors
from tools.rules.basics import shorten
from tools.rules.headers import tidy_header_name

# For names, URLs and tokens: no spell check, no capital letter from a phone keyboard, nothing remembered.
CODE_INPUT = {"class": "mono", "autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class Rows:
    """`row_forms` are the rows on the page; a removed row leaves a gap in the numbering."""

    def __init__(
        self, form_class: type[forms.Form], prefix: str, data: QueryDict | None, initial: list[dict[str, Any]]
    ) -> None:
        self.prefix = prefix
        self.template_row = form_class(prefix=f"{prefix}-__row__")
        if data is None:
            self.row_forms = [form_class(prefix=f"{prefix}-{i}", initial=row) for i, row in enumerate(initial)]
        else:
            parts = (key.split("-") for key in data)
            numbers = dict.fromkeys(part[1] for part in parts if len(part) == 3 and part[0] == prefix)
            self.row_forms = [form_class(data, prefix=f"{prefix}-{number}") for number in numbers]

    def __iter__(self) -> Iterator[forms.Form]:
        return iter(self.row_forms)

    def is_valid(self) -> bool:
        return not any([row.errors for row in self.row_forms])  # noqa: C419  # Every row has to be cleaned.

    def row_at(self, key: str) -> forms.Form | None:
        """The row that a service's refusal names: its position, and then a field."""
        position = key.partition(".")[0]
        return self.row_forms[int(position)] if position.isdecimal() and int(position) < len(self.row_forms) else None

    def take_errors(self, error: ValidationError, path: str) -> ValidationError:
        """Show the refusals under `path` on their rows, and return the others."""
        others = {}
        for name, errors in error.error_dict.items():
            key = name.removeprefix(f"{path}.")
            if key != name and (row := self.row_at(key)):
                for refusal in errors:
                    add_service_errors(row, ValidationError({self._field_of(key, refusal): refusal}))
            else:
                others[name] = errors
        return ValidationError(others)

    def _field_of(self, key: str, refusal: ValidationError) -> str:
        return key.partition(".")[2] or "name"


class HeaderRow(Form):
    name = forms.CharField(
        label=_("Nombre del header"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "placeholder": "Authorization"}),
    )
    value = forms.CharField(
        label=_("Valor del header"),
        required=False,
        widget=forms.TextInput({**CODE_INPUT, "placeholder": "Bearer …", "data-secret": True}),
    )


class HeaderRows(Rows):
    """Render with partials/header_rows.html, in a response that is not cached: it may hold a token just typed."""

    def __init__(self, data: QueryDict | None, initial: Mapping[str, str]) -> None:
        super().__init__(
            HeaderRow, "headers", data, [{"name": name, "value": value} for name, value in initial.items()]
        )

    def is_valid(self) -> bool:
        super().is_valid()
        seen = set()
        for row in self.row_forms:
            if (name := self._name(row).lower()) in seen and name:
                row.add_error("name", _("Este header está repetido."))
            seen.add(name)
        return super().is_valid()

    def headers(self) -> dict[str, str]:
        """Without the rows that were refused as repeated."""
        rows = [row for row in self.row_forms if any(row.cleaned_data.values()) and not row.errors]
        return {self._name(row): row.cleaned_data["value"] for row in rows}

    def row_at(self, key: str) -> forms.Form | None:
        filled = (row for row in self.row_forms if any(row.cleaned_data.values()))
        return next((row for row in filled if shorten(self._name(row)) == key), None)

    def _field_of(self, key: str, refusal: ValidationError) -> str:
        about_name = not key or "{{" in key or refusal.code in ("invalid_name", "reserved", "duplicate")
        return "name" if about_name else "value"

    @staticmethod
    def _name(row: forms.Form) -> str:
        return tidy_header_name(row["name"].data or "")
