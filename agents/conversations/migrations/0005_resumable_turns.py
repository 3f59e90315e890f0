from django.db import migrations, models

import workspaces.fields


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0004_messages_apart_from_turns"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="remembered_from",
            field=models.PositiveIntegerField(default=1, verbose_name="recordada desde el turno"),
        ),
        migrations.AddField(
            model_name="conversation",
            name="results_from",
            field=models.PositiveIntegerField(default=1, verbose_name="llamadas recordadas desde el turno"),
        ),
        migrations.AddField(
            model_name="step",
            name="kept",
            field=workspaces.fields.VerbatimJSONField(blank=True, default=dict, verbose_name="datos del proveedor"),
        ),
        migrations.AddField(
            model_name="turn",
            name="claim_id",
            field=models.UUIDField(blank=True, null=True, verbose_name="id de la ejecución"),
        ),
        migrations.AddField(
            model_name="turn",
            name="is_retrying",
            field=models.BooleanField(default=False, verbose_name="reintentando"),
        ),
        migrations.AddField(
            model_name="turn",
            name="resumes",
            field=models.PositiveSmallIntegerField(default=0, verbose_name="veces retomado"),
        ),
    ]
