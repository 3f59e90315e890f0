import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("workspaces", "0002_invitations"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelRequest",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("agent_id", models.UUIDField(blank=True, null=True, verbose_name="id del agente")),
                ("turn_id", models.UUIDField(blank=True, db_index=True, null=True, verbose_name="id del turno")),
                ("step", models.PositiveSmallIntegerField(blank=True, null=True, verbose_name="paso")),
                ("is_test", models.BooleanField(default=False, verbose_name="de prueba")),
                ("model", models.CharField(max_length=250, verbose_name="modelo")),
                (
                    "paid_by",
                    models.CharField(
                        choices=[("workspace", "Espacio de trabajo"), ("operator", "Operador de la instalación")],
                        max_length=10,
                        verbose_name="clave usada",
                    ),
                ),
                ("duration_ms", models.PositiveIntegerField(verbose_name="duración (ms)")),
                ("error_code", models.CharField(blank=True, max_length=40, verbose_name="código del error")),
                (
                    "input_tokens",
                    models.PositiveBigIntegerField(blank=True, null=True, verbose_name="tokens de entrada"),
                ),
                (
                    "cached_tokens",
                    models.PositiveBigIntegerField(blank=True, null=True, verbose_name="tokens leídos de la caché"),
                ),
                (
                    "cache_write_tokens",
                    models.PositiveBigIntegerField(blank=True, null=True, verbose_name="tokens escritos en la caché"),
                ),
                (
                    "output_tokens",
                    models.PositiveBigIntegerField(blank=True, null=True, verbose_name="tokens de salida"),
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
                "verbose_name": "solicitud al modelo",
                "verbose_name_plural": "solicitudes al modelo",
                "indexes": [models.Index(fields=["-created_at"], name="model_request_newest")],
            },
        ),
    ]
