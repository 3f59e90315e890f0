from django.db import migrations, models

MARK_FAILURES = """
UPDATE conversations_conversation SET may_have_failures = TRUE WHERE id IN (
    SELECT conversation_id FROM conversations_turn WHERE status = 'failed'
    UNION
    SELECT conversation_id FROM tools_toolcall WHERE outcome NOT IN ('success', 'queued', 'sending')
)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0007_channels_and_people"),
        ("tools", "0002_column_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="may_have_failures",
            field=models.BooleanField(
                db_default=False, default=False, editable=False, verbose_name="puede tener fallos"
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(fields=["agent", "-last_message_at"], name="conversation_by_agent"),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("is_test", True)),
                fields=["workspace", "-last_message_at"],
                name="conversation_tests",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("may_have_failures", True)),
                fields=["workspace", "-last_message_at"],
                name="conversation_failing",
            ),
        ),
        migrations.RunSQL(MARK_FAILURES, migrations.RunSQL.noop),
    ]
