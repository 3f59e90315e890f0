import pytest
from cryptography.fernet import Fernet
from django.db import connection

from tests.support.builders import make_tool
from tests.tools.helpers import URL, call_now, change, codes, error_of
from tools.services import tool_draft, tool_update
from workspaces.actors import SYSTEM, Actor, Door

TOKEN = {"Authorization": "Bearer token-secreto"}
MASKED = {"Authorization": "********"}


def test_a_value_is_in_no_table_and_every_read_is_masked(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), headers=TOKEN)
    record = call_now(tool)
    assert (tool.settings["headers"], record.request_headers["Authorization"]) == (MASKED, "********")
    assert "token-secreto" not in repr(vars(tool))
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            assert "token-secreto" not in repr(cursor.fetchall())


def test_writing_the_mask_back_keeps_the_token(workspace, endpoint):
    tool = make_tool(workspace, endpoint.url(), headers=TOKEN)
    changes = {"description": "Otra descripción.", "settings": tool.settings | {"endpointUrl": endpoint.url("/v2")}}
    call_now(tool_update(tool=tool, changes=changes, actor=Actor(Door.STUDIO_TOOL_FORM)))
    assert endpoint.requests[0].headers["Authorization"] == "Bearer token-secreto"


@pytest.mark.parametrize("url", ["https://otra.example.com/pedidos", "https://api.example.com:8443/pedidos"])
def test_a_new_host_or_port_needs_the_values_again(workspace, url):
    tool, retype = make_tool(workspace, URL, headers=TOKEN), {"settings.headers.Authorization": "retype"}
    for door in Door:
        assert codes(change, tool, Actor(door), endpointUrl=url) == retype
        assert codes(change, tool, Actor(door), endpointUrl=url, headers=MASKED) == retype
    values = {"settings": {"endpointUrl": url}}
    assert codes(tool_draft, workspace=workspace, values=values, base=tool, actor=SYSTEM) == retype
    assert change(tool, endpointUrl=url, headers=TOKEN).header_values.reveal() == TOKEN


def test_another_spelling_of_the_host_is_the_same_host(workspace):
    tool = change(make_tool(workspace, URL, headers=TOKEN), endpointUrl="https://API.example.com.:443/v2")
    assert tool.header_values.reveal() == TOKEN


def test_a_removed_value_is_gone(workspace):
    tool = change(make_tool(workspace, URL, headers=TOKEN), headers=None)
    assert tool.header_values is None
    assert codes(change, tool, headers=MASKED) == {"settings.headers.Authorization": "required"}


def test_headers_that_are_refused(workspace):
    owned = ["Host", "content-length", "Transfer-Encoding", "X-Tool-Metadata", "X-Tool-Signature", "Idempotency-Key"]
    cases = [(name, "v", "reserved") for name in owned] + [
        ("X Key", "v", "invalid_name"),
        ("X-Key", "a\r\nHost: b", "invalid_characters"),
        ("X-Key", "{{contact.email}}", "placeholder"),
        ("X-Key", "Bearer ********", "partly_masked"),
        ("X-Key", " ", "required"),
        ("Content-Type", "text/xml", "content_type"),
    ]
    for name, value, code in cases:
        assert codes(make_tool, workspace, URL, headers={name: value}) == {f"settings.headers.{name}": code}


def test_a_content_type_of_the_authors_is_sent_once(workspace, endpoint):
    call_now(make_tool(workspace, endpoint.url(), headers={"content-type": "application/vnd.api+json"}))
    assert endpoint.requests[0].headers["Content-Type"] == "application/vnd.api+json"


def test_an_older_encryption_key_still_opens_a_value_and_a_lost_one_sends_nothing(workspace, endpoint, settings):
    tool, new_key = make_tool(workspace, endpoint.url(), headers=TOKEN), Fernet.generate_key().decode()
    settings.ENCRYPTION_KEYS = [new_key, *settings.ENCRYPTION_KEYS]
    assert call_now(tool).outcome == "success"
    settings.ENCRYPTION_KEYS = [new_key]
    assert error_of(call_now(tool)) == "The tool's stored credentials cannot be read"
    assert len(endpoint.requests) == 1
    assert not tool_update(tool=tool, changes={"enabled": False}, actor=SYSTEM).enabled
    assert call_now(change(tool, headers=TOKEN)).outcome == "success"
