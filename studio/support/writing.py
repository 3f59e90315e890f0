"""The base of the models that staff can change. Nothing here saves a row: a service does."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from django.contrib import admin, messages
from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import models, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from studio.support.forms import JSONText, ServiceForm, VersionedForm
from studio.support.lists import MAX_LISTED_ROWS
from studio.support.reading import ReadOnlyAdmin, list_url
from workspaces.actors import Actor, Door
from workspaces.models import User


def actor_of(request: HttpRequest) -> Actor:
    return Actor(Door.ADMIN, cast(User, request.user))


def row_action(
    name: str,
    label: Any,
    service: Callable[[Any, Actor], object],
    *,
    offered: Callable[[Any], Any],
    warning: Any = None,
) -> Any:
    """A list action, and a button on the page of each row that it is `offered` for.

    One that staff cannot undo has a `warning`, and asks first.
    """

    @admin.action(description=label, permissions=["change"])
    def action(model_admin: admin.ModelAdmin, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
        if warning and "confirmed" not in request.POST:
            context = {"title": label, "action": name, "warning": warning, "rows": queryset[:MAX_LISTED_ROWS]}
            return TemplateResponse(
                request, "admin/support/confirm.html", model_admin.admin_site.each_context(request) | context
            )
        done = 0
        for row in queryset[:MAX_LISTED_ROWS]:
            try:
                with transaction.atomic():
                    service(row, actor_of(request))
                    model_admin.log_change(request, row, str(label))
            except ValidationError as error:
                messages.error(request, f"{row}: {' '.join(error.messages)}")
            except ObjectDoesNotExist:
                messages.error(request, _("%(row)s ya no existe.") % {"row": row})
            else:
                done += 1
        if done:
            messages.success(request, _("«%(action)s» se aplicó a %(count)s.") % {"action": label, "count": done})
        return None

    action.__name__ = name
    vars(action)["offered"] = offered
    return action


class ServiceAdmin(ReadOnlyAdmin):
    form = ServiceForm
    # The fields that `write` takes.
    editable: Sequence[str] = ()
    # What else goes when `delete` runs. Rows cannot be deleted without it.
    deletion_note: Any = None
    delete_confirmation_template = "admin/support/delete.html"

    def write(self, row: Any, changes: dict[str, Any], actor: Actor) -> models.Model:
        raise NotImplementedError

    def delete(self, row: Any, actor: Actor) -> None:
        raise NotImplementedError

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # Actions ask without a row; a row's own form is open only if there is something to type in it.
        return bool(obj is None or self.editable) and admin.ModelAdmin.has_change_permission(self, request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.deletion_note is not None and admin.ModelAdmin.has_delete_permission(self, request)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        version = ["expected_version"] if self._is_versioned and self.has_change_permission(request, obj) else []
        return [*self.editable, *version, *self.get_readonly_fields(request, obj)]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [name for name in super().get_fields(request, obj) if name not in self.editable]

    def formfield_for_dbfield(self, db_field: models.Field, request: HttpRequest, **kwargs: Any) -> Any:
        if isinstance(db_field, models.JSONField):
            field: Any = JSONText(label=db_field.verbose_name.capitalize())
        else:
            field = super().formfield_for_dbfield(db_field, request, **kwargs)
        # The rules are the service's. A browser's own limit would also cut pasted text without a word.
        field.required, field.validators = False, []
        field.widget.attrs.pop("maxlength", None)
        # With no version to compare, a field is written only if it differs from what the form first showed.
        field.show_hidden_initial = not self._is_versioned
        return field

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.refusal = getattr(request, "refusal", None)
        return form

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except ValidationError as error:
            # The attempt was rolled back. The second pass shows the same input with the refusal.
            vars(request)["refusal"] = error
            return super().changeform_view(request, *args, **kwargs)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> models.Model:
        names = form.cleaned_data if self._is_versioned else form.changed_data
        return self.write(form.instance, {name: form.cleaned_data[name] for name in names}, actor_of(request))

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """`save_form` has written it."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """`save_form` has written it."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # Django would load every logged call that goes with the row.
        return [self.deletion_note], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete(obj, actor_of(request))

    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **kwargs)
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            return redirect(request.path)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if row := context["original"]:
            actions: Any = self.get_actions(request).values()
            context["row_actions"] = [(name, label) for run, name, label in actions if run.offered(row)]
            context["row_actions_url"] = f"{list_url(self.model)}?q={row.pk}"
        return super().render_change_form(request, context, *args, **kwargs)

    @property
    def _is_versioned(self) -> bool:
        return issubclass(self.form, VersionedForm)


def switch_actions(service: Callable[[Any, bool, Actor], object], *, field: str = "enabled") -> list[Any]:
    """Switching is kept out of the forms, so that saving an old form cannot switch something back on."""
    return [
        row_action(
            "enable",
            _("Activar"),
            lambda row, actor: service(row, True, actor),
            offered=lambda row: not getattr(row, field),
        ),
        row_action(
            "disable",
            _("Desactivar"),
            lambda row, actor: service(row, False, actor),
            offered=lambda row: getattr(row, field),
        ),
    ]
