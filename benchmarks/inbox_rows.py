"""Fill a workspace's inbox on PostgreSQL. Import it once Django is set up, against a scratch database."""

from django.db import connection
from django.test import Client

from tests.support.builders import make_agent
from workspaces.contacts.models import Contact
from workspaces.models import User, Workspace
from workspaces.scoping import in_workspace

# A conversation every five minutes up to now. 30% are unread, 2% wait, 2% are the admin's and 1% are tests.
_CONVERSATIONS = """
INSERT INTO conversations_conversation (
    id, created_at, last_message_at, workspace_id, agent_id, agent_name, contact_id, is_test, turn_count, last_sequence,
    remembered_from, results_from, is_unread, mode, waiting_since, assignee_id
)
SELECT
    gen_random_uuid(), began, began, %(workspace)s, %(agent)s, 'Ventas',
    (%(contacts)s::uuid[])[1 + n %% cardinality(%(contacts)s::uuid[])], luck > 0.99, 0, 2, 1, 1, random() < 0.3,
    CASE WHEN luck < 0.04 THEN 'human' ELSE 'agent' END,
    CASE WHEN luck < 0.02 THEN began END,
    CASE WHEN luck >= 0.02 AND luck < 0.04 THEN %(user)s::uuid END
FROM (
    SELECT n, now() - interval '5 minutes' * (%(count)s - n) AS began, random() AS luck
    FROM generate_series(1, %(count)s) AS n
) AS drawn
"""
_MESSAGES = """
INSERT INTO conversations_message (
    id, created_at, workspace_id, conversation_id, sequence, position, author, text, external_id
)
SELECT gen_random_uuid(), created_at, workspace_id, id, n, 0, 'customer', '¿Dónde está mi pedido?', ''
FROM conversations_conversation, generate_series(1, 2) AS n
"""


def fill_and_sign_in(count: int) -> str:
    """Give the only workspace that many conversations. Returns the Cookie header of its admin."""
    workspace, user = Workspace.objects.get(), User.objects.get()
    with in_workspace(workspace.pk):
        agent = make_agent(workspace)
        contacts = Contact.objects.bulk_create(Contact(workspace=workspace, first_name="Ana") for _ in range(2000))
    ids = {"workspace": workspace.pk, "user": user.pk, "agent": agent.pk, "contacts": [each.pk for each in contacts]}
    with connection.cursor() as cursor:
        cursor.execute("SELECT setseed(0)")
        cursor.execute(_CONVERSATIONS, {"count": count, **ids})
        cursor.execute(_MESSAGES)
        cursor.execute("VACUUM ANALYZE")
    client = Client()
    client.force_login(user)
    return "; ".join(f"{name}={cookie.value}" for name, cookie in client.cookies.items())
