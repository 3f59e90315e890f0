import json
import sqlite3
from contextlib import closing

import pytest
from standardwebhooks import Webhook

from tests.support.endpoint import hang
from tests.support.processes import wait_until
from tests.support.stack import Stack, env_for

SET_UP = """
from tools.actions.services import action_create, action_rotate_secret
from workspaces.actors import SYSTEM
from workspaces.contacts.services import contact_create
from workspaces.models import User
from workspaces.services import workspace_create

admin = User.objects.create_user("duena@example.com")
workspace = workspace_create(values={{"name": "Tienda Aurora"}}, admin=admin, actor=SYSTEM)
action = action_create(workspace=workspace, values={values}, actor=SYSTEM)
print(action_rotate_secret(action=action, actor=SYSTEM))
contact_create(workspace=workspace, values={{"first_name": "Ana"}}, actor=SYSTEM)
"""


def sql(stack, statement):
    [path] = (stack.folder / "data").glob("*.sqlite3")
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        return [row[0] for row in database.execute(statement)]


@pytest.mark.stack
def test_a_delivery_survives_a_lost_message_and_a_process_killed_mid_send(endpoint):
    values = json.dumps({"name": "CRM", "codename": "firstName", "url": endpoint.url()})
    endpoint.handler = hang
    env = env_for(endpoint=endpoint) | {"DJANGO_SETTINGS_MODULE": "tests.support.hurried_settings"}
    with Stack(embedded=True, env=env) as stack:
        # The shell's queue dies with it, so only the database tells the server about the delivery.
        secret = stack.python(SET_UP.format(values=values))
        endpoint.wait_for(1, timeout=60)
        stack.server.kill()
        endpoint.respond()
        assert sql(stack, "SELECT status FROM actions_delivery") == ["sending"]
        # Stands for the lease running out.
        sql(stack, "UPDATE actions_delivery SET due_at = created_at")

        stack.server.start()
        wait_until(lambda: sql(stack, "SELECT status FROM actions_delivery") == ["delivered"], 90)
        assert sql(stack, "SELECT outcome FROM actions_attempt ORDER BY number") == ["interrupted", "success"]

    first, second = endpoint.requests
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert Webhook(secret).verify(second.body, dict(second.headers))["data"]["newValue"] == "Ana"
