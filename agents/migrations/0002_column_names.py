from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="agent",
            name="left_behind",
            field=models.JSONField(
                blank=True, default=list, editable=False, verbose_name="herramientas perdidas al moverlo"
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="version",
            field=models.PositiveIntegerField(default=1, editable=False, verbose_name="versión"),
        ),
        migrations.AlterField(
            model_name="historicalagent",
            name="history_actor",
            field=models.CharField(blank=True, max_length=254, verbose_name="autor"),
        ),
        migrations.AlterField(
            model_name="historicalagent",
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
            model_name="historicalagent",
            name="version",
            field=models.PositiveIntegerField(default=1, editable=False, verbose_name="versión"),
        ),
    ]
