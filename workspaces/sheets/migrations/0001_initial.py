import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import workspaces.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0003_sent_forms"),
    ]

    operations = [
        migrations.CreateModel(
            name="ContactImport",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("name", models.CharField(blank=True, max_length=200, verbose_name="archivo")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("reading", "Leyendo el archivo"),
                            ("ready", "Falta confirmar"),
                            ("running", "Importando"),
                            ("done", "Terminada"),
                            ("stopped", "Detenida"),
                            ("failed", "Falló"),
                        ],
                        default="reading",
                        max_length=10,
                        verbose_name="estado",
                    ),
                ),
                ("is_unattended", models.BooleanField(default=False, verbose_name="sin revisión")),
                ("is_dry_run", models.BooleanField(default=False, verbose_name="de prueba")),
                ("fires_actions", models.BooleanField(default=False, verbose_name="dispara acciones")),
                ("sheet_name", models.CharField(blank=True, max_length=100, verbose_name="hoja")),
                ("headers", workspaces.fields.VerbatimJSONField(blank=True, default=list, verbose_name="encabezados")),
                ("month_first", models.JSONField(blank=True, default=list, verbose_name="columnas con el mes primero")),
                ("targets", models.JSONField(blank=True, default=list, verbose_name="destino de cada columna")),
                ("total", models.PositiveIntegerField(default=0, verbose_name="filas")),
                ("created", models.PositiveIntegerField(default=0, verbose_name="contactos nuevos")),
                ("updated", models.PositiveIntegerField(default=0, verbose_name="contactos actualizados")),
                ("unchanged", models.PositiveIntegerField(default=0, verbose_name="contactos sin cambios")),
                ("rejected", models.PositiveIntegerField(default=0, verbose_name="filas rechazadas")),
                ("error_code", models.CharField(blank=True, max_length=40, verbose_name="código del error")),
                ("error", models.TextField(blank=True, verbose_name="error")),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="próximo intento")),
                ("attempts", models.PositiveSmallIntegerField(default=0, verbose_name="intentos sin avanzar")),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                        verbose_name="espacio de trabajo",
                    ),
                ),
            ],
            options={
                "verbose_name": "importación de contactos",
                "verbose_name_plural": "importaciones de contactos",
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("content", models.BinaryField(verbose_name="contenido")),
                (
                    "contact_import",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="sheets.contactimport",
                        verbose_name="importación",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                        verbose_name="espacio de trabajo",
                    ),
                ),
            ],
            options={
                "verbose_name": "archivo por leer",
                "verbose_name_plural": "archivos por leer",
            },
        ),
        migrations.CreateModel(
            name="RowBatch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("number", models.PositiveIntegerField(verbose_name="número")),
                ("is_done", models.BooleanField(default=False, verbose_name="importado")),
                ("rows", workspaces.fields.VerbatimJSONField(blank=True, default=list, verbose_name="filas")),
                (
                    "rejections",
                    workspaces.fields.VerbatimJSONField(blank=True, default=list, verbose_name="filas rechazadas"),
                ),
                ("people", workspaces.fields.VerbatimJSONField(blank=True, default=dict, verbose_name="personas")),
                (
                    "contact_import",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="sheets.contactimport",
                        verbose_name="importación",
                    ),
                ),
                (
                    "workspace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="workspaces.workspace",
                        verbose_name="espacio de trabajo",
                    ),
                ),
            ],
            options={
                "verbose_name": "lote de filas",
                "verbose_name_plural": "lotes de filas",
                "constraints": [
                    models.UniqueConstraint(fields=("contact_import", "number"), name="unique_batch_number")
                ],
            },
        ),
    ]
