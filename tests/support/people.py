"""Two workspaces and the people in them."""

import pytest
from django.test import Client

from workspaces.actors import SYSTEM, Actor, Door
from workspaces.models import Membership, Role, User
from workspaces.scoping import in_workspace
from workspaces.services import workspace_create

PASSWORD = "caballo-bateria-grapa"


@pytest.fixture
def owner(db):
    return User.objects.create_user("duena@example.com", PASSWORD)


@pytest.fixture
def workspace(owner):
    """Its scope is open in the test's body, but not in the requests that the test makes."""
    workspace = workspace_create(values={"name": "Tienda Aurora"}, admin=owner, actor=SYSTEM)
    with in_workspace(workspace.pk):
        yield workspace


@pytest.fixture
def viewer(workspace):
    user = User.objects.create_user("lector@example.com", PASSWORD)
    Membership.objects.create(workspace=workspace, user=user, role=Role.VIEWER)
    return user


@pytest.fixture
def operator(workspace):
    user = User.objects.create_user("operadora@example.com", PASSWORD)
    Membership.objects.create(workspace=workspace, user=user, role=Role.OPERATOR)
    return user


@pytest.fixture
def outsider(other_workspace):
    return User.objects.get(membership__workspace=other_workspace)


@pytest.fixture
def other_workspace(db):
    admin = User.objects.create_user("vecino@example.com", PASSWORD)
    return workspace_create(values={"name": "Clínica Vecina"}, admin=admin, actor=SYSTEM)


@pytest.fixture
def actor():
    return Actor(Door.API, key_name="pruebas")


@pytest.fixture
def studio(workspace, owner):
    """A client signed in as the workspace's admin."""
    client = Client()
    client.force_login(owner)
    return client


@pytest.fixture
def root(db):
    """A client signed in as a superuser."""
    client = Client()
    client.force_login(User.objects.create_superuser("raiz@example.com", PASSWORD))
    return client
