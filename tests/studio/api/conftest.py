import pytest
import requests

from tests.support.api_client import ApiClient, make_key
from tests.support.services import *  # noqa: F403


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


@pytest.fixture
def http(api):
    """For the running server."""
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = f"Bearer {api.key}"
        yield session
