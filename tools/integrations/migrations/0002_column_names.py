from django.db import migrations, models

import workspaces.fields


class Migration(migrations.Migration):
    dependencies = [
        ("integrations", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="connection",
            name="details",
            field=workspaces.fields.VerbatimJSONField(blank=True, default=dict, verbose_name="datos de la cuenta"),
        ),
        migrations.AlterField(
            model_name="connection",
            name="refreshing_until",
            field=models.DateTimeField(blank=True, editable=False, null=True, verbose_name="renovándose hasta"),
        ),
        migrations.AlterField(
            model_name="connection",
            name="token_expires_at",
            field=models.DateTimeField(blank=True, editable=False, null=True, verbose_name="vencimiento del token"),
        ),
        migrations.AlterField(
            model_name="connection",
            name="token_version",
            field=models.PositiveIntegerField(default=0, editable=False, verbose_name="versión del token"),
        ),
    ]
