"""Rotating, backing up, restoring and moving with real servers. Each ends in a call that sends its stored token."""

import os
import re
import shutil
import subprocess

import pytest

from tests.studio.operations.helpers import TOOL_TOKEN, Shop
from tests.support import migrated
from tests.support.processes import find_program
from tests.support.stack import ROOT, Stack, env_for

pytestmark = pytest.mark.stack

EVERY_ROW = """
import json
from django.apps import apps
for model in apps.get_models(include_auto_created=True):
    rows = [[getattr(value, "ciphertext", value) for value in row] for row in model._base_manager.values_list()]
    print(model._meta.label, *sorted(json.dumps(row, default=str, sort_keys=True) for row in rows))
"""
ADD_PHOTO = """
from agents.conversations.models import Attachment, Message
message = Message._base_manager.first()
Attachment._base_manager.create(workspace_id=message.workspace_id, message=message, content=bytes(range(256)))
"""


def serve(stack, **env):
    return stack.launch("serve", "--port", stack.port, ready="is running at", env=env).wait_until_ready()


def open_shop(stack, endpoint):
    return Shop(stack.url, stack.create_workspace().api_key).open(endpoint)


def run_documented(program, stack, **env):
    find_program(program)
    [command] = re.findall(rf"^{program} .*", (ROOT / "docs/operations.md").read_text(), re.M)
    subprocess.run(command, shell=True, check=True, env=stack.env | env, cwd=stack.folder)


def test_sqlite_is_rotated_and_backed_up_while_serving_and_then_restored(endpoint):
    with Stack(embedded=True, env=env_for(endpoint=endpoint)) as stack:
        shop, data = open_shop(stack, endpoint), stack.folder / "data"
        assert "Re-encrypted: 1." in stack.manage("rotate_keys", "--new-key").stdout
        os.utime(data / "encryption.key", (0, 0))
        assert "dropped: 1" in stack.manage("rotate_keys", "--drop-old-keys").stdout
        assert shop.token_sent(endpoint) == TOOL_TOKEN

        stack.manage("backup", "backups/monday")
        assert "already exists" in stack.manage("backup", "backups/monday", check=False).stderr
        stack.server.kill()
        shutil.rmtree(data)
        shutil.copytree(stack.folder / "backups/monday", data)
        assert "Every stored secret opens" in stack.manage("after_restore").stdout
        stack.server.start()

        assert shop.token_sent(endpoint) == TOOL_TOKEN
        assert len(shop.request("GET", "tool-calls/")["results"]) == 2


def test_postgresql_is_restored_and_a_turn_that_waited_in_the_dump_does_not_post_again(endpoint):
    with Stack(workers=0, env=env_for(endpoint=endpoint)) as stack:
        shop = open_shop(stack, endpoint)
        turn = f"turns/{shop.say(wait=0)['id']}/?wait=30"
        run_documented("pg_dump", stack)
        worker = stack.add_worker()
        assert shop.request("GET", turn)["status"] == "done"
        worker.kill()
        stack.server.kill()

        stack.env["DATABASE_URL"] = stack.postgresql.create_database()
        run_documented("pg_restore", stack)
        without_keys = stack.manage("after_restore", env={"STUDIO_DATA_DIR": "elsewhere"}, check=False)
        assert without_keys.returncode == 1
        assert without_keys.stdout.splitlines() == [
            "Open turns failed: 1.",
            "Replies that will not be sent again: 0.",
            "E-mailed alerts that will not be sent again: 0.",
        ]
        stack.manage("after_restore")
        serve(stack)
        stack.add_worker()

        assert shop.request("GET", turn)["status"] == "failed"
        assert len(endpoint.requests) == 1
        assert shop.token_sent(endpoint) == TOOL_TOKEN


def test_sqlite_moves_to_postgresql_value_for_value(endpoint):
    with Stack(serve=False, workers=0, empty=True, env=env_for(endpoint=endpoint)) as stack:
        migrated.copy_sqlite(stack.folder / "data")
        stores = {name: stack.env.pop(name) for name in ("DATABASE_URL", "REDIS_URL")}
        server, shop = serve(stack), open_shop(stack, endpoint)
        shop.say()
        shop.request("PATCH", f"tools/{shop.tool['id']}/", {"name": "Otro 🦤 \\N"})
        server.stop()
        before, data = stack.python(ADD_PHOTO + EVERY_ROW), stack.folder / "data"

        keys = (data / "encryption.key").read_text()
        stack.env |= stores | {"STUDIO_DATA_DIR": "elsewhere", "STUDIO_ENCRYPTION_KEYS": keys}
        assert "Nothing was copied" in stack.manage("import_sqlite", data / "secret.key", check=False).stderr
        stack.manage("import_sqlite", data / "studio.sqlite3")
        assert "already has users" in stack.manage("import_sqlite", data / "studio.sqlite3", check=False).stderr
        assert stack.python(EVERY_ROW).splitlines() == before.splitlines()

        serve(stack)
        stack.add_worker()
        # A new history row needs its sequence to be past the copied ones.
        tool = shop.request("PATCH", f"tools/{shop.tool['id']}/", {"name": "Tercero"})
        assert list(tool["settings"]["jsonSchema"]["properties"]) == ["numero", "correo", "a"]
        assert shop.token_sent(endpoint) == TOOL_TOKEN
