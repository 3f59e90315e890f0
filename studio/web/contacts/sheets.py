"""Importing contacts from a spreadsheet, and exporting them."""

from itertools import islice
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from studio.web.shared.access import WorkspaceRequest, admin_view, redirect_to, workspace_url
from studio.web.shared.forms import Form, add_service_errors, submitted
from tools.actions.models import PropertyAction
from workspaces.contacts.fields import contact_fields
from workspaces.contacts.models import PropertyType
from workspaces.contacts.values import display_value
from workspaces.sheets import services
from workspaces.sheets.cells import unquoted
from workspaces.sheets.columns import ID_TARGET, NEW, column_title, with_new_fields
from workspaces.sheets.exporting import contacts_csv, decimal_mark_in, rejections_csv
from workspaces.sheets.models import ContactImport, ImportStatus, RowBatch
from workspaces.sheets.planning import plan_lines, read_lines

_ROWS_SHOWN = 10


class UploadForm(Form):
    file = forms.FileField(
        label=_("Archivo CSV o XLSX"),
        widget=forms.FileInput({"accept": ".csv,.xlsx,.tsv,.txt"}),
        help_text=_("Hasta 20 MB y 200.000 filas. Verás una vista previa antes de que se guarde nada."),
        error_messages={"required": _("Elige un archivo.")},
    )


class ColumnsForm(Form):
    fire_actions = forms.BooleanField(
        label=_("Disparar las acciones de propiedades"),
        required=False,
        help_text=_("Tus otros sistemas recibirán un aviso por cada dato que cambie y tenga una acción activa."),
    )

    def __init__(self, data: QueryDict | None, job: ContactImport) -> None:
        super().__init__(data)
        self.job, self.contact_fields = job, contact_fields()
        self.rows = RowBatch.objects.get(contact_import=job, number=1).rows
        existing = [(name, field.label) for name, field in self.contact_fields.items()]
        if ID_TARGET in job.targets:
            existing.append((ID_TARGET, str(_("Identificador del contacto"))))
        new = [(NEW + kind, _("Propiedad nueva: %(type)s") % {"type": label}) for kind, label in PropertyType.choices]
        choices = [("", _("No importar")), (_("Datos del contacto"), existing), (_("Crear una propiedad"), new)]
        # Not choice fields: the service says what is wrong with a property that has since been deleted.
        self.names = [f"column-{index}" for index in range(len(job.headers))]
        for index, name in enumerate(self.names):
            self.fields[name] = forms.CharField(
                label=column_title(job.headers, index),
                initial=job.targets[index],
                required=False,
                widget=forms.Select(choices=choices),
                help_text=self._examples(index),
            )

    def columns(self) -> list[forms.BoundField]:
        return [self[name] for name in self.names]

    def targets(self) -> list[str]:
        return [column.value() or "" for column in self.columns()]

    def show(self, error: ValidationError) -> None:
        add_service_errors(self, error, {f"targets.{index}": name for index, name in enumerate(self.names)})

    def _examples(self, index: int) -> str:
        cells = (cells[index] for _number, cells in self.rows if index < len(cells) and cells[index] != "")
        return " · ".join(unquoted(str(cell))[:40] for cell in islice(cells, 3))


@admin_view
def import_new(request: WorkspaceRequest) -> HttpResponse:
    form = UploadForm(submitted(request), request.FILES if request.method == "POST" else None)
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            job = services.contact_import_create(
                workspace=request.workspace, content=file.read(), name=file.name, actor=request.actor
            )
        except ValidationError as error:
            add_service_errors(form, error)
        else:
            return redirect_to(request, "contact-import-detail", job.pk)
    recent = ContactImport.objects.filter(is_dry_run=False).order_by("-created_at")[:20]
    return render(request, "contacts/import_new.html", {"form": form, "recent": recent})


@admin_view
def import_detail(request: WorkspaceRequest, import_id: UUID) -> HttpResponse:
    job = ContactImport.objects.get(pk=import_id)
    if job.status == ImportStatus.READY:
        return _review(request, job)
    if request.method == "POST":
        if request.htmx:
            return HttpResponse(headers={"HX-Refresh": "true"})
        messages.info(request, _("Esta importación ya había empezado, con las columnas que se eligieron entonces."))
        return redirect_to(request, "contact-import-detail", job.pk)
    rejections = [] if job.is_active else list(islice(services.rejections_of(job), _ROWS_SHOWN))
    return render(request, "contacts/import_progress.html", {"job": job, "rejections": rejections})


def _review(request: WorkspaceRequest, job: ContactImport) -> HttpResponse:
    form = ColumnsForm(submitted(request), job)
    if not request.htmx and form.is_valid():
        try:
            services.contact_import_start(
                job=job, targets=form.targets(), fire_actions=form.cleaned_data["fire_actions"], actor=request.actor
            )
        except ValidationError as error:
            form.show(error)
        else:
            return redirect_to(request, "contact-import-detail", job.pk)
    has_actions = PropertyAction.objects.filter(enabled=True).exists()
    context = {"job": job, "form": form, "has_actions": has_actions, **_preview(job, form)}
    return render(request, "contacts/import_review.html", context)


def _preview(job: ContactImport, form: ColumnsForm) -> dict[str, Any]:
    """The first rows, as they would be stored with the columns now chosen."""
    try:
        services.check_targets(job, form.targets(), form.contact_fields)
    except ValidationError as error:
        return {"obstacles": error.messages}
    job.targets, new = with_new_fields(form.targets(), job.headers, form.contact_fields)
    fields = {**form.contact_fields, **new}
    lines = read_lines(job, form.rows[:_ROWS_SHOWN], fields)
    plan_lines(job, lines, {})
    shown = {name: fields[name] for name in job.targets if name in fields}
    values = [line.draft.values_by_codename() if line.draft else {} for line in lines]
    cells = [[display_value(field.type, row.get(name)) for name, field in shown.items()] for row in values]
    return {"labels": [field.label for field in shown.values()], "lines": list(zip(lines, cells, strict=True))}


@admin_view
def import_stop(request: WorkspaceRequest, import_id: UUID) -> HttpResponse:
    job = ContactImport.objects.get(pk=import_id)
    if request.method == "POST":
        if services.contact_import_stop(job=job, actor=request.actor).status == ImportStatus.DONE:
            messages.info(request, _("La importación ya había terminado."))
        return redirect_to(request, "contact-import-detail", job.pk)
    message = _("Los contactos ya importados se quedan. Para importar el resto, vuelve a subir el archivo.")
    return _confirm(request, job, _("¿Detener la importación de «%(name)s»?"), message, _("Detener"))


@admin_view
def import_remove(request: WorkspaceRequest, import_id: UUID) -> HttpResponse:
    job = ContactImport.objects.get(pk=import_id)
    if request.method == "POST":
        try:
            services.contact_import_delete(job=job, actor=request.actor)
        except ValidationError as error:
            messages.warning(request, error.messages[0])
            return redirect_to(request, "contact-import-detail", job.pk)
        messages.success(request, _("Descartaste «%(name)s».") % {"name": job})
        return redirect_to(request, "contact-import-create")
    message = _("Se borra lo que guardamos del archivo. Tus contactos no cambian.")
    return _confirm(request, job, _("¿Descartar «%(name)s»?"), message, _("Descartar"))


def _confirm(request: WorkspaceRequest, job: ContactImport, title: Any, message: Any, label: Any) -> HttpResponse:
    back = workspace_url(request, "contact-import-detail", job.pk)
    context = {"title": title % {"name": job}, "message": message, "confirm_label": label, "cancel_url": back}
    return render(request, "confirm.html", context)


@admin_view
def import_rejected(request: WorkspaceRequest, import_id: UUID) -> HttpResponse:
    job = ContactImport.objects.get(pk=import_id)
    return _download(rejections_csv(job, decimal_mark=decimal_mark_in(request.workspace)), "filas-rechazadas")


@admin_view
def export(request: WorkspaceRequest) -> HttpResponse:
    return _download(contacts_csv(decimal_mark=decimal_mark_in(request.workspace), labels=True), "contactos")


def _download(content: bytes, name: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{name}-{timezone.localdate()}.csv")
    response = HttpResponse(content, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})
    add_never_cache_headers(response)
    return response


urlpatterns = [
    path("contactos/exportar/", export, name="contact-export"),
    path("contactos/importar/", import_new, name="contact-import-create"),
    path("contactos/importar/<uuid:import_id>/", import_detail, name="contact-import-detail"),
    path("contactos/importar/<uuid:import_id>/descartar/", import_remove, name="contact-import-delete"),
    path("contactos/importar/<uuid:import_id>/detener/", import_stop, name="contact-import-stop"),
    path("contactos/importar/<uuid:import_id>/rechazadas/", import_rejected, name="contact-import-rejected"),
]
