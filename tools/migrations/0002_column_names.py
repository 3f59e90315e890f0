import django.db.models.deletion
from django.db import migrations, models

import workspaces.fields


class Migration(migrations.Migration):
    dependencies = [
        ("tools", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="credential",
            name="access_token_expires_at",
            field=models.DateTimeField(blank=True, editable=False, null=True, verbose_name="vencimiento del token"),
        ),
        migrations.AlterField(
            model_name="historicaltool",
            name="credential",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="tools.credential",
                verbose_name="credencial",
            ),
        ),
        migrations.AlterField(
            model_name="historicaltool",
            name="dropped_settings",
            field=workspaces.fields.VerbatimJSONField(
                blank=True, default=dict, editable=False, verbose_name="opciones descartadas"
            ),
        ),
        migrations.AlterField(
            model_name="historicaltool",
            name="header_values_changed_at",
            field=models.DateTimeField(
                blank=True, editable=False, null=True, verbose_name="último cambio de los headers"
            ),
        ),
        migrations.AlterField(
            model_name="historicaltool",
            name="history_actor",
            field=models.CharField(blank=True, max_length=254, verbose_name="autor"),
        ),
        migrations.AlterField(
            model_name="historicaltool",
            name="history_door",
            field=models.CharField(
                choices=[
                    ("studio", "Studio"),
                    ("studio_tool_form", "Formulario de Studio"),
                    ("api", "API"),
                    ("mcp", "MCP"),
                    ("admin", "Soporte"),
                    ("system", "Sistema"),
                ],
                default="system",
                max_length=20,
                verbose_name="origen",
            ),
        ),
        migrations.AlterField(
            model_name="historicaltool",
            name="signing_secret_changed_at",
            field=models.DateTimeField(
                blank=True, editable=False, null=True, verbose_name="último cambio del secreto de firma"
            ),
        ),
        migrations.AlterField(
            model_name="historicaltool",
            name="version",
            field=models.PositiveIntegerField(default=1, editable=False, verbose_name="versión"),
        ),
        migrations.AlterField(
            model_name="tool",
            name="credential",
            field=models.ForeignKey(
                blank=True,
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="tools",
                to="tools.credential",
                verbose_name="credencial",
            ),
        ),
        migrations.AlterField(
            model_name="tool",
            name="dropped_settings",
            field=workspaces.fields.VerbatimJSONField(
                blank=True, default=dict, editable=False, verbose_name="opciones descartadas"
            ),
        ),
        migrations.AlterField(
            model_name="tool",
            name="header_values_changed_at",
            field=models.DateTimeField(
                blank=True, editable=False, null=True, verbose_name="último cambio de los headers"
            ),
        ),
        migrations.AlterField(
            model_name="tool",
            name="signing_secret_changed_at",
            field=models.DateTimeField(
                blank=True, editable=False, null=True, verbose_name="último cambio del secreto de firma"
            ),
        ),
        migrations.AlterField(
            model_name="tool",
            name="version",
            field=models.PositiveIntegerField(default=1, editable=False, verbose_name="versión"),
        ),
        migrations.AlterField(
            model_name="toolcall",
            name="agent_id",
            field=models.UUIDField(blank=True, null=True, verbose_name="id del agente"),
        ),
        migrations.AlterField(
            model_name="toolcall",
            name="conversation_id",
            field=models.UUIDField(blank=True, null=True, verbose_name="id de la conversación"),
        ),
        migrations.AlterField(
            model_name="toolcall",
            name="deadline",
            field=models.DateTimeField(verbose_name="plazo"),
        ),
        migrations.AlterField(
            model_name="toolcall",
            name="response_body",
            field=models.TextField(blank=True, verbose_name="cuerpo recibido"),
        ),
        migrations.AlterField(
            model_name="toolcall",
            name="tool_id",
            field=models.UUIDField(blank=True, null=True, verbose_name="id de la herramienta"),
        ),
        migrations.AlterField(
            model_name="toolcall",
            name="turn_id",
            field=models.UUIDField(blank=True, null=True, verbose_name="id del turno"),
        ),
    ]
