"""deploy/nginx.conf in a real nginx. The main path in the browser goes through it too."""

import json
import re
import socket
import ssl

import pytest

from studio.access.body_limits import ROUTE_LIMITS
from tests.studio.operations.helpers import HOST, fetch
from tests.support.api_client import make_key
from tests.support.builders import make_agent
from tests.support.endpoint import ca_file
from tests.support.nginx import CONFIGURATION, Nginx


@pytest.fixture
def nginx(site, settings):
    settings.ALLOWED_HOSTS = [HOST]
    with Nginx(site.url) as proxy:
        yield proxy


@pytest.mark.parametrize(
    ("host_header", "seen"), [("", HOST), (f"Host: {HOST}:8443\r\n", f"{HOST}:8443")], ids=["as in HTTP/3", "a port"]
)
def test_studio_learns_its_public_address(nginx, workspace, host_header, seen):
    """As under HTTP/3, an HTTP/1.0 request can name its host without the header."""
    make_agent(workspace)
    make_agent(workspace, name="Soporte")
    head = f"GET https://{HOST}/api/v1/agents/?limit=1 HTTP/1.0\r\nAuthorization: Bearer {make_key(workspace)}\r\n"

    tls = ssl.create_default_context(cafile=ca_file())
    with tls.wrap_socket(socket.create_connection(("127.0.0.1", nginx.port), 30), server_hostname=HOST) as sock:
        sock.sendall(f"{head}{host_header}\r\n".encode())
        with sock.makefile("rb") as answer:
            body = answer.read().partition(b"\r\n\r\n")[2]

    assert json.loads(body)["next"].startswith(f"https://{seen}/api/v1/agents/?")


def test_it_is_studio_that_refuses_a_large_body(nginx):
    allowed = int(re.search(r"client_max_body_size (\d+)m;", CONFIGURATION.read_text())[1]) * 2**20
    assert allowed > max(ROUTE_LIMITS.values())

    body = b" " * (ROUTE_LIMITS["api-tool-import-drafts"] + 1)
    refused = fetch(f"{nginx.url}/api/v1/tools/import/", "POST", data=body, headers={"Host": HOST}, verify=ca_file())

    assert (refused.status_code, refused.json()["error"]["code"]) == (413, "too_large")
