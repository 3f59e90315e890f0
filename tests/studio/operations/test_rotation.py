import io
import os

import pytest
from django.core.management import CommandError, call_command

from agents.model_access import own_server_set, provider_key_set
from studio.configuration.keys import KeyFile, new_encryption_key
from studio.operations import rotation
from tests.support.builders import make_tool
from tools.models import Tool
from workspaces.actors import SYSTEM
from workspaces.encryption import Secret

pytestmark = pytest.mark.both_databases

ROWS = Tool._base_manager


@pytest.fixture
def tools(workspace, other_workspace, monkeypatch):
    monkeypatch.setattr(rotation, "BATCH_ROWS", 2)
    provider_key_set(workspace=workspace, provider="openai", key="sk-1", actor=SYSTEM)
    own_server_set(workspace=workspace, url="https://ia.example.com", key="sk-2", model="llama", actor=SYSTEM)
    return [
        make_tool(owner, "https://tienda.example.com/", function_name=f"f{number}", headers={"X-Key": f"k{number}"})
        for number, owner in enumerate([workspace, workspace, other_workspace])
    ]


def rotate_keys(*args):
    output = io.StringIO()
    call_command("rotate_keys", *args, stdout=output)
    return output.getvalue()


def revealed():
    return {str(stored): stored.secret.reveal() for stored in rotation.stored_secrets()}


def add_key(settings):
    settings.ENCRYPTION_KEYS = [key := new_encryption_key(), *settings.ENCRYPTION_KEYS]
    return key


def test_secret_columns_are_found_in_every_app():
    found = {model.__name__ for model, _ in rotation.secret_columns()}
    assert found >= {"Tool", "ToolCall", "Credential", "Connection", "PropertyAction", "ProviderKey"}


def test_an_interrupted_run_is_finished_by_the_next_and_changes_nothing_else(tools, settings, monkeypatch):
    before, versions = revealed(), set(ROWS.values_list("pk", "version", "updated_at"))
    key, everything = add_key(settings), rotation.stored_secrets

    def interrupted():
        yield next(everything())
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rotation, "stored_secrets", interrupted)
        rotate_keys()

    assert rotate_keys() == "Re-encrypted: 4. Already current: 1. Unreadable: 0.\n"
    settings.ENCRYPTION_KEYS = [key]
    assert revealed() == before
    assert set(ROWS.values_list("pk", "version", "updated_at")) == versions


def test_a_value_saved_during_the_run_is_kept(tools, settings, monkeypatch):
    add_key(settings)
    read_earlier = list(rotation.stored_secrets())
    monkeypatch.setattr(rotation, "stored_secrets", lambda: read_earlier)
    ROWS.filter(pk=tools[0].pk).update(header_values=Secret.seal("newer"))
    rotate_keys()
    assert ROWS.get(pk=tools[0].pk).header_values.reveal() == "newer"


def test_an_unreadable_row_is_named_and_left_while_the_rest_go_on(tools, settings, capsys):
    ROWS.filter(pk=tools[1].pk).update(header_values=Secret("dañado"))
    add_key(settings)
    with pytest.raises(CommandError, match="unreadable"):
        call_command("rotate_keys")

    printed = capsys.readouterr()
    assert printed.out == "Re-encrypted: 4. Already current: 0. Unreadable: 1.\n"
    assert printed.err == f"No key opens tools.Tool.header_values of {tools[1].pk}\n"
    assert ROWS.get(pk=tools[1].pk).header_values == Secret("dañado")


def test_the_key_file_keeps_old_keys_until_no_turn_can_need_them(tools, settings, tmp_path):
    before, old = revealed(), list(settings.ENCRYPTION_KEYS)
    settings.ENCRYPTION_KEYS = file = KeyFile(tmp_path / "encryption.key")
    file.replace(old)

    assert "Re-encrypted: 5." in rotate_keys("--new-key")
    with pytest.raises(CommandError, match="Try again in 10 minutes"):
        rotate_keys("--drop-old-keys")
    new, *kept = file
    assert kept == old

    os.utime(file.path, (0, 0))
    rotate_keys("--drop-old-keys")
    assert (list(file), revealed(), file.path.stat().st_mode & 0o777) == ([new], before, 0o600)


def test_keys_in_the_variable_are_not_for_the_command_to_change(db, settings):
    add_key(settings)
    with pytest.raises(CommandError, match="STUDIO_ENCRYPTION_KEYS"):
        rotate_keys("--new-key")
