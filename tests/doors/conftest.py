import pytest
from django.test import Client

from tests.support.api_client import ApiClient, McpClient, make_key
from tests.support.people import PASSWORD
from tests.support.populated import populate
from tests.support.services import *  # noqa: F403
from workspaces.models import User


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


@pytest.fixture
def mcp(site, api):
    return McpClient(site.url, api.key)


@pytest.fixture
def root(db):
    """A client signed in as a superuser."""
    client = Client()
    client.force_login(User.objects.create_superuser("raiz@example.com", PASSWORD))
    return client


@pytest.fixture
def fill(endpoint, ghl, store, model_server, worker):
    return lambda workspace, admin, mark="": populate(
        workspace, admin, endpoint=endpoint, ghl=ghl, store=store, worker=worker, mark=mark
    )
