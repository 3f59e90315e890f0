"""The guard against saving a form over a change that its author has not seen."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from django import forms
from django.db import models, transaction
from django.http import QueryDict
from django.utils.choices import flatten_choices
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from studio.web.shared.changes import Change, change_of
from studio.web.shared.forms import Form, is_secret
from workspaces.scoping import locked
from workspaces.text import storable
from workspaces.validation import stale_refusal


class EditForm(Form):
    """A form whose initial values are those of `row`. partials/form_errors.html carries them in the page.

    If they have changed by the time it is sent, it is refused once: it then shows what changed, and takes the new
    values into the fields that the person left alone. Save it inside `with form.saving():`.
    """

    # Columns that no field shows, such as a secret, with their labels. The page gets only a keyed hash of each.
    unseen_columns: ClassVar[Mapping[str, Any]] = {}
    # For a form that writes only `changed_data`, and so needs no `saving`: refuse only if both changed one field.
    merges = False

    def __init__(self, *args: Any, row: models.Model | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.row = row
        self.missed: list[Change] = []

    @property
    def seen(self) -> str:
        return json.dumps(self._current()) if self.row else ""

    def full_clean(self) -> None:
        self.missed = self._catch_up() if self.is_bound and self.row else []
        super().full_clean()
        if self.missed:
            self.add_error(None, stale_refusal())

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Holds the row, and refuses if it has changed in the moment since the form was checked."""
        with transaction.atomic():
            if self.row and not self.row._state.adding and _columns(locked(self.row)) != _columns(self.row):
                raise stale_refusal()
            yield

    def _current(self) -> dict[str, Any]:
        values = {field.name: "" if field.initial is None else field.initial for field in self}
        for column in self.unseen_columns:
            value = getattr(self.row, column)
            text = str(getattr(value, "ciphertext", value) or "")
            values[f"row.{column}"] = salted_hmac("edit-form", text, algorithm="sha256").hexdigest()[:16]
        return json.loads(json.dumps(values, default=str))

    def _catch_up(self) -> list[Change]:
        seen, current, missed = _parsed(self.data.get("seen", "")), self._current(), []
        changed = [name for name in current if seen.get(name, current[name]) != current[name]]
        for field in (field for field in self if field.name in changed):
            before, now = seen[field.name], current[field.name]
            is_edited = all(_differs(field, value) for value in (before, now))
            if not is_edited:
                self._take(field, now)
            if (is_edited or not self.merges) and not is_secret(field.field):
                missed.append(change_of(str(field.label), _readable(field, before), _readable(field, now)))
        labels = dict.fromkeys(str(label) for name, label in self.unseen_columns.items() if f"row.{name}" in changed)
        return missed + [Change(label, [("same", _("Cambió. Su valor no se muestra."))]) for label in labels]

    def _take(self, field: forms.BoundField, value: Any) -> None:
        data = self.data.copy() if isinstance(self.data, QueryDict) else QueryDict(mutable=True)
        for name in (field.html_name, field.html_initial_name):
            data.setlist(name, [str(item) for item in (value if isinstance(value, list) else [value])])
        self.data = data


def _columns(row: models.Model) -> list[Any]:
    return [getattr(row, field.attname) for field in row._meta.concrete_fields]


def _parsed(text: str) -> dict[str, Any]:
    try:
        seen = json.loads(text)
    except (RecursionError, ValueError):
        return {}
    return seen if isinstance(seen, dict) else {}


def _differs(field: forms.BoundField, value: Any) -> bool:
    def lines(each: Any) -> list[str]:
        """A browser sends line breaks as CRLF."""
        return sorted(map(str, each)) if isinstance(each, list) else str("" if each is None else each).splitlines()

    return lines(field.data) != lines(value)


def _readable(field: forms.BoundField, value: Any) -> Any:
    if isinstance(value, bool):
        return value
    choices: Iterable[tuple[Any, Any]] = flatten_choices(getattr(field.field.widget, "choices", []))
    names = {str(key): str(label) for key, label in choices}
    items = value if isinstance(value, list) else [value]
    return storable(", ".join(names.get(str(item), str(item)) for item in items))
