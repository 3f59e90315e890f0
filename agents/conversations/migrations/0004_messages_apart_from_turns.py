import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0003_separate_steps_from_messages"),
        ("workspaces", "0002_invitations"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="message",
            options={"ordering": ["sequence"], "verbose_name": "mensaje"},
        ),
        migrations.RemoveConstraint(
            model_name="message",
            name="unique_message_position",
        ),
        migrations.RemoveConstraint(
            model_name="turn",
            name="unique_external_id",
        ),
        migrations.RemoveField(
            model_name="message",
            name="calls",
        ),
        migrations.AlterField(
            model_name="message",
            name="author",
            field=models.CharField(
                choices=[("customer", "Cliente"), ("agent", "Agente"), ("staff", "Equipo")],
                max_length=10,
                verbose_name="autor",
            ),
        ),
        migrations.AlterField(
            model_name="message",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="conversations.conversation",
                verbose_name="conversación",
            ),
        ),
        migrations.AlterField(
            model_name="message",
            name="position",
            field=models.PositiveSmallIntegerField(default=0, verbose_name="posición"),
        ),
        migrations.AlterField(
            model_name="message",
            name="turn",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="conversations.turn",
                verbose_name="turno",
            ),
        ),
        migrations.AlterField(
            model_name="turn",
            name="conversation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="turns",
                to="conversations.conversation",
                verbose_name="conversación",
            ),
        ),
        migrations.AlterField(
            model_name="turn",
            name="error_code",
            field=models.CharField(blank=True, max_length=40, verbose_name="código del error"),
        ),
        migrations.AlterField(
            model_name="turn",
            name="recover_at",
            field=models.DateTimeField(blank=True, null=True, verbose_name="próxima revisión"),
        ),
        migrations.AlterField(
            model_name="turn",
            name="sequence",
            field=models.PositiveIntegerField(verbose_name="número"),
        ),
        migrations.AlterField(
            model_name="turn",
            name="size",
            field=models.PositiveIntegerField(default=0, verbose_name="tamaño"),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("turn", None)), fields=["workspace", "created_at"], name="message_no_turn"
            ),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("conversation", "sequence"), name="unique_message_sequence"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id", ""), _negated=True),
                fields=("conversation", "external_id"),
                name="unique_message_id",
            ),
        ),
    ]
