from django.db import migrations

# Every answer of the model becomes a step with the same id. A reply also stays a message.
# A turn kept its model as a label, such as "OpenAI · gpt-5.4-mini".
COPY_STEPS = """
INSERT INTO conversations_step (id, workspace_id, created_at, turn_id, position, is_last, text, calls, model)
SELECT m.id, m.workspace_id, m.created_at, m.turn_id, m.position, m.calls = '[]',
    CASE WHEN m.calls = '[]' THEN '' ELSE m.text END,
    m.calls,
    CASE WHEN t.model LIKE 'Simulador%' THEN 'simulator:simulator' ELSE
        REPLACE(REPLACE(REPLACE(t.model,
            'Servidor compatible con OpenAI · ', 'compatible:'), 'OpenAI · ', 'openai:'), 'Anthropic · ', 'anthropic:')
    END
FROM conversations_message m JOIN conversations_turn t ON t.id = m.turn_id
WHERE m.author = 'agent'
"""

# Each turn had one customer message and at most one reply, so turn n takes the sequences 2n - 1 and 2n.
NUMBER_MESSAGES = """
UPDATE conversations_message SET (conversation_id, sequence, external_id) = (
    SELECT t.conversation_id,
        2 * t.sequence - CASE WHEN conversations_message.author = 'customer' THEN 1 ELSE 0 END,
        CASE WHEN conversations_message.author = 'customer' THEN t.external_id ELSE '' END
    FROM conversations_turn t WHERE t.id = conversations_message.turn_id
)
"""


class Migration(migrations.Migration):
    """On its own, since PostgreSQL cannot alter a table in the transaction that changed its rows."""

    dependencies = [("conversations", "0002_steps")]

    operations = [
        migrations.RunSQL(
            [
                COPY_STEPS,
                "DELETE FROM conversations_message WHERE author = 'agent' AND calls <> '[]'",
                NUMBER_MESSAGES,
                "UPDATE conversations_turn SET answers_from = 2 * sequence - 1, answers_to = 2 * sequence - 1",
                "UPDATE conversations_conversation SET last_sequence = 2 * turn_count",
            ]
        )
    ]
