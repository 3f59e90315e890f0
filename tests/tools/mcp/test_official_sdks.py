"""Listing and calling the tools of servers made with the official SDKs, in every mode that they have."""

import json
from dataclasses import asdict
from itertools import product
from uuid import uuid4

import pytest

from tests.support.endpoint import ca_file
from tests.support.mcp_servers import TOKEN, PythonMcp, TypeScriptMcp
from tests.tools.helpers import call_now, change, error_of, make_credential
from tools.importers.mcp import import_offers
from tools.mcp.checking import check_now
from tools.mcp.listing import list_tools
from tools.mcp.review import review_of
from tools.services import tool_create
from workspaces.actors import SYSTEM

MODES = [f"/{state}/{format}/mcp" for state, format in product(("stateless", "stateful"), ("json", "sse"))]
SETUPS = [
    *(("python", path, "2026-07-28") for path in MODES),
    *(("python", f"/older{path}", "2025-11-25") for path in MODES),
    *(("typescript", path, "2025-11-25") for path in MODES),
]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    with PythonMcp().running(tmp_path_factory.mktemp("python-mcp")) as server:
        yield server


@pytest.fixture(scope="module")
def typescript(tmp_path_factory):
    with TypeScriptMcp().running(tmp_path_factory.mktemp("typescript-mcp")) as server:
        yield server


@pytest.mark.parametrize(("sdk", "path", "version"), SETUPS)
def test_a_servers_tools_are_imported_called_and_checked(sdk, path, version, request, workspace, settings):
    server = request.getfixturevalue(sdk)
    settings.EGRESS_ALLOW, settings.EGRESS_CA_FILE = [server.host_port], ca_file()
    url, customer = f"https://{server.host_port}{path}", f"Íñigo {uuid4()}"
    credential = make_credential(workspace, server, "bearer", secret=TOKEN)
    listing = list_tools(url, credential, {})
    offers = [asdict(listing.offer(name)) for name in listing.tools]
    fetched = {"url": url, "credentialId": str(credential.pk), "offers": offers, "skipped": []}
    look_up, book = (
        tool_create(workspace=workspace, values=d.values, actor=SYSTEM) for d in import_offers(fetched).drafts
    )

    found = call_now(look_up, {"numero": "1042", "correo": "ana@example.com"})
    missing = call_now(look_up, {"numero": 7})
    booked = call_now(book, {"hora": "10:30", "cliente": customer})
    stranger = call_now(change(book, credentialId=None), {"hora": "11:00", "cliente": customer})
    unknown = call_now(change(book, credentialId=str(credential.pk), toolName="cancelar"), {"hora": "", "cliente": ""})
    check_now(str(workspace.pk), str(look_up.pk))
    look_up.refresh_from_db()
    book.refresh_from_db()

    assert [offer["claims_to_only_read"] for offer in offers] == [True, False]
    assert (look_up.function_name, look_up.description) == ("pedidos_consultar", "Busca un pedido por su número.")
    assert (found.outcome, json.loads(found.result)) == ("success", {"numero": 1042, "estado": "en camino\u2028ñ"})
    assert found.request_headers["MCP-Protocol-Version"] == version
    assert ("Mcp-Session-Id" in found.request_headers) == ("stateful" in path and version < "2026")
    assert (missing.outcome, "No existe ese pedido" in error_of(missing)) == ("api_error", True)
    assert (booked.outcome, booked.result) == ("success", f"Reservado a las 10:30 para {customer}")
    assert (stranger.outcome, stranger.status_code, stranger.sent) == ("http_error", 401, False)
    assert (unknown.outcome, "cancelar" in error_of(unknown)) == ("api_error", True)
    assert (review_of(look_up).status, review_of(book).status) == ("same", "gone")
    assert server.state()["bookings"].count(customer) == 1
    assert server.state()["sessions"] == 0
