from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from workspaces.fields import VerbatimJSONField
from workspaces.models import WorkspaceOwned


class ImportStatus(models.TextChoices):
    READING = "reading", _("Leyendo el archivo")
    READY = "ready", _("Falta confirmar")
    RUNNING = "running", _("Importando")
    DONE = "done", _("Terminada")
    STOPPED = "stopped", _("Detenida")
    FAILED = "failed", _("Falló")


# Those in which a worker has something to do.
ACTIVE = (ImportStatus.READING, ImportStatus.RUNNING)


class ContactImport(WorkspaceOwned):
    name = models.CharField(_("archivo"), max_length=200, blank=True)
    status = models.CharField(_("estado"), max_length=10, choices=ImportStatus, default=ImportStatus.READING)
    # Nobody reviews the columns: it starts as soon as the file is read.
    is_unattended = models.BooleanField(_("sin revisión"), default=False)
    is_dry_run = models.BooleanField(_("de prueba"), default=False)
    fires_actions = models.BooleanField(_("dispara acciones"), default=False)

    sheet_name = models.CharField(_("hoja"), max_length=100, blank=True)
    headers = VerbatimJSONField(_("encabezados"), default=list, blank=True)
    # The indexes of the columns that hold a date such as 12/25/2026.
    month_first = models.JSONField(_("columnas con el mes primero"), default=list, blank=True)
    # For each column, the name of the field that it fills, or "".
    targets = models.JSONField(_("destino de cada columna"), default=list, blank=True)

    total = models.PositiveIntegerField(_("filas"), default=0)
    created = models.PositiveIntegerField(_("contactos nuevos"), default=0)
    updated = models.PositiveIntegerField(_("contactos actualizados"), default=0)
    unchanged = models.PositiveIntegerField(_("contactos sin cambios"), default=0)
    rejected = models.PositiveIntegerField(_("filas rechazadas"), default=0)
    error_code = models.CharField(_("código del error"), max_length=40, blank=True)
    error = models.TextField(_("error"), blank=True)

    # When a worker may take it. The one that has it keeps putting this off.
    due_at = models.DateTimeField(_("próximo intento"), default=timezone.now)
    attempts = models.PositiveSmallIntegerField(_("intentos sin avanzar"), default=0)

    class Meta:
        verbose_name = _("importación de contactos")
        verbose_name_plural = _("importaciones de contactos")

    def __str__(self) -> str:
        return self.name or gettext("Archivo enviado por la API")

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def done(self) -> int:
        return self.created + self.updated + self.unchanged + self.rejected


class Upload(WorkspaceOwned):
    """The file as it came, until a worker has read it. It is here because workers share no disk with the server."""

    contact_import = models.OneToOneField(ContactImport, on_delete=models.CASCADE, verbose_name=_("importación"))
    content = models.BinaryField(_("contenido"))

    class Meta:
        verbose_name = _("archivo por leer")
        verbose_name_plural = _("archivos por leer")

    def __str__(self) -> str:
        return str(self.contact_import)


class RowBatch(WorkspaceOwned):
    """Rows that are imported in one transaction, which also empties `rows` and fills in the other two lists."""

    contact_import = models.ForeignKey(
        ContactImport, on_delete=models.CASCADE, related_name="batches", verbose_name=_("importación")
    )
    number = models.PositiveIntegerField(_("número"))
    is_done = models.BooleanField(_("importado"), default=False)
    # [row number, cells]
    rows = VerbatimJSONField(_("filas"), default=list, blank=True)
    # [row number, cells, reason]
    rejections = VerbatimJSONField(_("filas rechazadas"), default=list, blank=True)
    # Who its rows were, so that a later row for the same person is noticed: {key: row number}
    people = VerbatimJSONField(_("personas"), default=dict, blank=True)

    class Meta:
        verbose_name = _("lote de filas")
        verbose_name_plural = _("lotes de filas")
        constraints = [models.UniqueConstraint(fields=["contact_import", "number"], name="unique_batch_number")]

    def __str__(self) -> str:
        return f"{self.contact_import} · {self.number}"
