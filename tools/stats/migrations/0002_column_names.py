import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("stats", "0001_initial"),
        ("workspaces", "0002_invitations"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="hourlycalls",
            options={"verbose_name": "resumen por hora", "verbose_name_plural": "resúmenes por hora"},
        ),
        migrations.AlterModelOptions(
            name="rollupmark",
            options={"verbose_name": "avance del resumen", "verbose_name_plural": "avance del resumen"},
        ),
        migrations.AlterField(
            model_name="hourlycalls",
            name="agent_id",
            field=models.UUIDField(verbose_name="id del agente"),
        ),
        migrations.AlterField(
            model_name="hourlycalls",
            name="calls",
            field=models.PositiveIntegerField(default=0, verbose_name="llamadas"),
        ),
        migrations.AlterField(
            model_name="hourlycalls",
            name="durations",
            field=models.JSONField(default=dict, verbose_name="duraciones"),
        ),
        migrations.AlterField(
            model_name="hourlycalls",
            name="failures",
            field=models.PositiveIntegerField(default=0, verbose_name="fallos"),
        ),
        migrations.AlterField(
            model_name="hourlycalls",
            name="hour",
            field=models.DateTimeField(db_index=True, verbose_name="hora"),
        ),
        migrations.AlterField(
            model_name="hourlycalls",
            name="tool_id",
            field=models.UUIDField(verbose_name="id de la herramienta"),
        ),
        migrations.AlterField(
            model_name="hourlycalls",
            name="workspace",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                to="workspaces.workspace",
                verbose_name="espacio de trabajo",
            ),
        ),
        migrations.AlterField(
            model_name="rollupmark",
            name="until",
            field=models.DateTimeField(verbose_name="resumido hasta"),
        ),
    ]
