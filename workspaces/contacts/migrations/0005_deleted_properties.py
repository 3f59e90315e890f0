import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("contacts", "0004_value_sources"),
        ("workspaces", "0003_sent_forms"),
    ]

    operations = [
        migrations.CreateModel(
            name="DeletedProperty",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("codename", models.CharField(max_length=64, verbose_name="código")),
                (
                    "cleared_until",
                    models.DateTimeField(blank=True, null=True, verbose_name="borrada en los contactos creados hasta"),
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
                "verbose_name": "propiedad en borrado",
                "verbose_name_plural": "propiedades en borrado",
            },
        ),
    ]
