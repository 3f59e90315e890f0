import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError, call_command

from tests.support.people import PASSWORD
from tests.support.stack import Stack
from workspaces.api_keys import api_key_authenticate
from workspaces.members import workspaces_administered_by
from workspaces.models import User, Workspace


def create(name="Tienda", email="ana@example.com", password=PASSWORD):
    call_command("create_workspace", name, "--email", email, "--password", password, "--json")


def test_it_prints_the_id_and_a_working_key(db, capsys):
    create(email=" Ana@Example.com ")
    output = capsys.readouterr()
    printed = json.loads(output.out)
    assert list(printed) == ["workspaceId", "apiKey"]
    assert output.err == ""
    user = User.objects.get(email="ana@example.com")
    assert user.check_password(PASSWORD)
    workspace = workspaces_administered_by(user).get()
    assert str(workspace.pk) == printed["workspaceId"]
    assert api_key_authenticate(printed["apiKey"]).workspace == workspace


def test_an_existing_user_keeps_their_password(owner, capsys):
    create(email=owner.email.upper(), password="otra")
    assert "keeps its password" in capsys.readouterr().err
    assert User.objects.get().check_password(PASSWORD)
    assert workspaces_administered_by(owner).count() == 1


@pytest.mark.parametrize(
    ("field", "value"),
    [("email", "ana"), ("email", "a\udcff@example.com"), ("password", "123"), ("password", ""), ("name", " ")],
    ids=ascii,
)
def test_bad_input_creates_nothing(db, field, value):
    with pytest.raises(CommandError, match=f"{field}: "):
        create(**{field: value})
    assert not User.objects.exists()
    assert not Workspace.objects.exists()


@pytest.mark.stack
@pytest.mark.parametrize("embedded", [True, False], ids=["sqlite", "postgresql"])
def test_processes_that_start_together_on_an_empty_database_both_succeed(embedded):
    with Stack(embedded=embedded, serve=False, workers=0, empty=True) as stack, ThreadPoolExecutor() as pool:
        accounts = pool.map(lambda email: stack.create_workspace(email=email), ["a@example.com", "b@example.com"])
        assert len({account.workspace_id for account in accounts}) == 2
