"""What Studio's forms and lists share."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms.renderers import TemplatesSetting
from django.http import Http404, HttpRequest, QueryDict
from django.utils.translation import gettext as _

from workspaces.encryption import MASK

PAGE_SIZE = 25


class FormRenderer(TemplatesSetting):
    form_template_name = "partials/form.html"
    field_template_name = "partials/field.html"


class SegmentedRadio(forms.RadioSelect):
    """A few short choices side by side."""

    template_name = "partials/segmented.html"


class KeptData(QueryDict):
    """What a form held when it could not be saved (see unsaved.py)."""

    @classmethod
    def of(cls, typed: Mapping[str, list[str]]) -> "KeptData":
        data = cls(mutable=True)
        for name, values in typed.items():
            data.setlist(name, values)
        return data


class Form(forms.Form):
    """The base of every form that is posted. Bound to kept data, it shows all but the secrets and is never valid.

    A secret is a field with a `PasswordInput`, or with `data-secret` on its widget.
    """

    def is_valid(self) -> bool:
        return super().is_valid() and not isinstance(self.data, KeptData)

    def full_clean(self) -> None:
        dropped = self._drop_secrets(self.data) if isinstance(self.data, KeptData) else []
        super().full_clean()
        for field in dropped:
            self.errors.pop(field.name, None)
            self.add_error(field.name, _("Por seguridad no conservamos este valor. Escríbelo otra vez."))
            self.cleaned_data[field.name] = ""

    def _drop_secrets(self, data: KeptData) -> list[forms.BoundField]:
        secrets = [field for field in self if is_secret(field.field) and field.data not in (None, "", MASK)]
        for field in secrets:
            data[field.html_name] = ""
        return secrets


def is_secret(field: forms.Field) -> bool:
    return isinstance(field.widget, forms.PasswordInput) or "data-secret" in field.widget.attrs


def submitted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to. Unlike `request.POST or None`, an empty submission still counts as one."""
    return request.POST if request.method == "POST" or isinstance(request.POST, KeptData) else None


def query_id(request: HttpRequest, name: str) -> UUID | None:
    """The id in a query parameter, if there is one. A malformed id names nothing, so it is a 404."""
    try:
        return UUID(request.GET[name]) if request.GET.get(name) else None
    except ValueError:
        raise Http404 from None


def make_read_only(form: forms.BaseForm) -> None:
    for field in form.fields.values():
        field.disabled = True


def add_service_errors(form: forms.BaseForm, error: ValidationError, fields: Mapping[str, str] | None = None) -> None:
    """Show a service's refusals on a validated form.

    `fields` maps the service's names to the form's where they differ. A dotted name such as `settings.headers.0`
    goes to the field for its longest known prefix, and a name with no visible field goes to the top of the form.
    """
    targets = {field.name: field.name for field in form.visible_fields()} | dict(fields or {})
    by_name = error.error_dict if hasattr(error, "error_dict") else {"": error.error_list}
    for name, errors in by_name.items():
        while name and name not in targets:
            name = name.rpartition(".")[0]
        form.add_error(targets.get(name), ValidationError(errors))


def page_of(request: HttpRequest, rows: QuerySet[Any] | list[Any], size: int = PAGE_SIZE) -> "Page[Any]":
    """The page that `?pagina=` names, or the nearest one."""
    return Paginator(rows, size).get_page(request.GET.get("pagina"))
