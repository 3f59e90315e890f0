"""Fill a workspace's call log on PostgreSQL. Import it once Django is set up, against a scratch database."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import connection
from django.test import Client

from agents.models import Agent
from tests.support.builders import make_agent, make_tool
from tools.models import Tool
from tools.stats.models import HourlyCalls, RollupMark
from tools.stats.rollup import roll_up_batch
from workspaces.contacts.models import Contact
from workspaces.models import User, Workspace
from workspaces.scoping import across_workspaces, in_workspace

# Calls are evenly spaced up to now. The first tools get most of them, 5% fail, and durations are log-normal.
_INSERT = """
INSERT INTO tools_toolcall (
    id, created_at, deadline, workspace_id, tool_id, function_name, agent_id, contact_id, source, arguments, method,
    url, request_headers, request_body, sent, outcome, status_code, response_body, result, duration_ms
)
SELECT
    gen_random_uuid(), began, began + interval '5 minutes', %(workspace)s,
    (%(tools)s::uuid[])[tool], (%(functions)s::text[])[tool],
    (%(agents)s::uuid[])[1 + n %% cardinality(%(agents)s::uuid[])],
    (%(contacts)s::uuid[])[1 + n / 3 %% cardinality(%(contacts)s::uuid[])],
    'chat', '{"numero":"1042"}', 'POST', 'https://tienda.example/pedidos', '{"Content-Type":"application/json"}',
    '{"numero":"1042"}', true,
    CASE WHEN luck < 0.04 THEN 'http_error' WHEN luck < 0.05 THEN 'timeout' ELSE 'success' END,
    CASE WHEN luck < 0.04 THEN 500 WHEN luck >= 0.05 THEN 200 END,
    '', '{"estado":"' || repeat('enviado ', 25) || '"}',
    CASE WHEN luck >= 0.04 AND luck < 0.05 THEN 30000 ELSE round(exp(5.3 + 0.8 * normal)) END
FROM (
    SELECT
        n, now() - %(span)s * (1 - n::float / %(count)s) AS began, random() AS luck,
        1 + floor(random() ^ 2 * cardinality(%(tools)s::uuid[])) AS tool,
        sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()) AS normal
    FROM generate_series(1, %(count)s) AS n
) AS drawn
"""


def fill_and_sign_in(count: int) -> str:
    """Give the only workspace that many calls. Returns the Cookie header of its admin, made a superuser."""
    workspace = Workspace.objects.get()
    with in_workspace(workspace.pk):
        names = [f"herramienta_{number}" for number in range(10)]
        tools = [make_tool(workspace, "https://tienda.example.com/", name=name, function_name=name) for name in names]
        agents = [make_agent(workspace, name=f"Agente {number}") for number in range(3)]
        contacts = Contact.objects.bulk_create(Contact(workspace=workspace, first_name="Ana") for _ in range(2000))
    _add_calls(workspace, count, tools, agents, contacts)
    User.objects.update(is_staff=True, is_superuser=True)
    client = Client()
    client.force_login(User.objects.get())
    return "; ".join(f"{name}={cookie.value}" for name, cookie in client.cookies.items())


def _add_calls(
    workspace: Workspace, count: int, tools: Sequence[Tool], agents: Sequence[Agent], contacts: Sequence[Contact]
) -> None:
    """Also rebuilds every workspace's hourly rows, which would otherwise miss calls dated in the past."""
    values = {
        "workspace": workspace.pk,
        "count": count,
        "span": timedelta(days=29),
        "tools": [tool.pk for tool in tools],
        "functions": [tool.function_name for tool in tools],
        "agents": [agent.pk for agent in agents],
        "contacts": [contact.pk for contact in contacts],
    }
    with connection.cursor() as cursor, across_workspaces():
        cursor.execute("SELECT setseed(0)")
        cursor.execute(_INSERT, values)
        cursor.execute("ANALYZE")
        HourlyCalls.objects.all().delete()
        RollupMark.objects.all().delete()
        while roll_up_batch():
            pass
        cursor.execute("VACUUM ANALYZE")
