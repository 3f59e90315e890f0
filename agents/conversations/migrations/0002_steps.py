import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import workspaces.fields


class Migration(migrations.Migration):
    """The new table and columns, which the next migration fills."""

    dependencies = [("conversations", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False, verbose_name="creación"),
                ),
                ("position", models.PositiveSmallIntegerField(verbose_name="posición")),
                ("is_last", models.BooleanField(default=False, verbose_name="último")),
                ("model", models.CharField(blank=True, max_length=250, verbose_name="modelo")),
                ("text", models.TextField(blank=True, verbose_name="texto")),
                ("calls", workspaces.fields.VerbatimJSONField(blank=True, default=list, verbose_name="llamadas")),
                (
                    "turn",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="conversations.turn",
                        verbose_name="turno",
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
                "verbose_name": "paso",
                "ordering": ["position"],
                "indexes": [models.Index(fields=["-created_at"], name="step_newest")],
                "constraints": [models.UniqueConstraint(fields=("turn", "position"), name="unique_step_position")],
            },
        ),
        migrations.AddField(
            "conversation",
            "last_sequence",
            models.PositiveIntegerField(default=0, verbose_name="número del último mensaje"),
        ),
        migrations.AddField(
            "turn",
            "agent_version",
            models.PositiveIntegerField(blank=True, null=True, verbose_name="versión del agente"),
        ),
        migrations.AddField(
            "turn",
            "answers_from",
            models.PositiveIntegerField(default=0, verbose_name="desde el mensaje"),
            preserve_default=False,
        ),
        migrations.AddField(
            "turn",
            "answers_to",
            models.PositiveIntegerField(default=0, verbose_name="hasta el mensaje"),
            preserve_default=False,
        ),
        migrations.AddField(
            "message", "sequence", models.PositiveIntegerField(default=0, verbose_name="número"), preserve_default=False
        ),
        migrations.AddField(
            "message", "external_id", models.CharField(blank=True, max_length=255, verbose_name="id externo")
        ),
        migrations.AddField(
            "message",
            "conversation",
            models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="conversations.conversation",
            ),
        ),
    ]
