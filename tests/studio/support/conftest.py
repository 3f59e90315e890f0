import pytest
from django.contrib.auth.models import Group
from django.test import Client

from tests.studio.support.pages import TOKEN
from tests.support.builders import make_tool
from tests.support.people import PASSWORD
from tests.support.services import *  # noqa: F403
from workspaces.models import User


@pytest.fixture
def staff(db):
    user = User.objects.create_user("soporte@example.com", PASSWORD, is_staff=True)
    user.groups.add(Group.objects.get(name="Soporte"))
    return user


@pytest.fixture
def support(staff):
    client = Client()
    client.force_login(staff)
    return client


@pytest.fixture
def tool(workspace):
    settings = {"headers": {"Authorization": TOKEN}, "timeoutMs": 5000, "metadataInBody": False, "sign": True}
    return make_tool(workspace, "https://api.example.com/pedidos", **settings)
