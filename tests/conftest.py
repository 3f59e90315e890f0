import signal

import pytest
from django.core.cache import cache

from tests.support.endpoint import Endpoint, authority, ca_file, server_context
from tests.support.model_server import ModelServer

pytest_plugins = [
    "tests.support.skips",
    "tests.support.seeded",
    "tests.support.parallel",
    "tests.support.migrated",
    "tests.support.database",
    "tests.support.mail_server",
    "tests.support.meta",
    "tests.support.names",
    "tests.support.people",
    "tests.support.runtime",
    "tests.support.browser",
]

# A run that is told to end still stops its servers and removes its folders.
signal.signal(signal.SIGTERM, signal.default_int_handler)
# A shell ignores Ctrl-C in a background job, and the servers that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _empty_cache():
    """Rate limits count in the cache."""
    cache.clear()


@pytest.fixture(scope="session")
def _shared_endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture
def endpoint(_shared_endpoint, settings):
    """A customer's HTTPS endpoint, exempt from the address rule and trusted."""
    _shared_endpoint.reset()
    settings.EGRESS_ALLOW = [_shared_endpoint.host_port]
    settings.EGRESS_CA_FILE = ca_file()
    yield _shared_endpoint
    _shared_endpoint.reset()


@pytest.fixture(scope="session")
def _shared_model_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def model_server(_shared_model_server, settings, monkeypatch):
    """A scripted model that stands for every provider. The pauses between retries take no time."""
    monkeypatch.setattr("agents.providers.asking.sleep", lambda seconds: None)
    server = _shared_model_server
    server.reset()
    settings.PROVIDER_URLS = {
        "openai": server.openai_url,
        "anthropic": server.anthropic_url,
        "compatible": server.compatible_url,
    }
    settings.OPERATOR_PROVIDER_KEYS = {provider: f"operator-{provider}-key" for provider in settings.PROVIDER_URLS}
    settings.DEFAULT_MODEL = "compatible:test"
    yield server
    server.reset()


@pytest.fixture
def own_server(settings):
    """A scripted model on HTTPS, for a workspace to use as its own. It is trusted and exempt from the address rule."""
    with ModelServer(tls=server_context(authority().issue_cert("127.0.0.1", "ia.example.com"))) as server:
        settings.EGRESS_ALLOW = [*settings.EGRESS_ALLOW, server.origin.removeprefix("https://")]
        settings.EGRESS_CA_FILE = ca_file()
        yield server
