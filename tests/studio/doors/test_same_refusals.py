"""The same bad tool is refused in the same words at every door."""

import json

import pytest
from django.utils.html import escape

from tests.studio.support import pages as admin
from tests.support.builders import make_tool
from tests.support.pages import resubmit, url
from tools.models import Tool

_ARGUMENTS = {"type": "object", "properties": {"a": {"$ref": "https://example.com/a.json"}}}


def setting(name, value, **typed):
    return {"settings": {name: value}}, typed or {name: value}


def header(name, value):
    return setting("headers", {name: value}, **{"headers-0-name": name, "headers-0-value": value})


def function(name):
    return {"functionName": name}, {"function_name": name}


def schema(value):
    return {"settings": {"parameters": None, "jsonSchema": value}}, {"mode": "schema", "jsonSchema": json.dumps(value)}


# The field at fault, the change as JSON, and the same change as typed in Studio.
BAD = {
    "no name": ("name", {"name": " "}, {"name": " "}),
    "long name": ("name", {"name": "x" * 101}, {"name": "x" * 101}),
    "function with a space": ("functionName", *function("Consultar Pedido")),
    "function taken": ("functionName", *function("ver_stock")),
    "native function": ("functionName", *function("ghl_book_appointment")),
    "short description": ("description", {"description": "Corta"}, {"description": "Corta"}),
    "plain http": ("settings.endpointUrl", *setting("endpointUrl", "http://api.example.com/pedidos")),
    "localhost": ("settings.endpointUrl", *setting("endpointUrl", "https://localhost/pedidos")),
    "loopback": ("settings.endpointUrl", *setting("endpointUrl", "https://127.0.0.1/pedidos")),
    "placeholder in url": (
        "settings.endpointUrl",
        *setting("endpointUrl", "https://api.example.com/?e={{contact.email}}"),
    ),
    "new host, old token": ("settings.headers.X-Key", *setting("endpointUrl", "https://otra.example.com/pedidos")),
    "method": ("settings.method", *setting("method", "TRACE")),
    "our header": ("settings.headers.Host", *header("Host", "otra.example.com")),
    "placeholder in header": ("settings.headers.X-Key", *header("X-Key", "{{contact.email}}")),
    "parameter name": (
        "settings.parameters.0.name",
        *setting("parameters", [{"name": "año"}], **{"parameters-0-name": "año"}),
    ),
    "schema of a list": ("settings.jsonSchema", *schema({"type": "array"})),
    "remote reference": ("settings.jsonSchema", *schema(_ARGUMENTS)),
    "filter": ("settings.responseFilter", *setting("responseFilter", "a[")),
    "allowance": ("settings.maxCallsPerContactPerHour", *setting("maxCallsPerContactPerHour", 0)),
}


@pytest.mark.parametrize(("field", "change", "typed"), BAD.values(), ids=BAD)
def test_a_bad_tool_gets_the_same_refusal_at_every_door(workspace, studio, api, mcp, root, field, change, typed):
    make_tool(workspace, "https://api.example.com/stock", function_name="ver_stock")
    tool = make_tool(workspace, "https://api.example.com/pedidos", headers={"X-Key": "token-guardado"})
    before = list(Tool.objects.order_by("pk").values())

    [refusal] = api.patch(f"tools/{tool.pk}/", change).json()["error"]["fields"]
    assert refusal["field"] == field
    expected = [refusal["code"]]

    assert mcp.call("update_tool", toolId=str(tool.pk), **change).structured_content["error"]["fields"] == [refusal]

    page = resubmit(studio, url(workspace, "tool-edit", tool.pk), **typed)
    form = page.context["form"]
    found = [
        error
        for each in (form, form.response, *form.headers, *form.parameters)
        for errors in each.errors.as_data().values()
        for error in errors
    ]
    assert [error.code for error in found] == expected
    assert escape(refusal["message"]) in page.text

    settings = {
        name: value for name, value in (tool.settings | change.get("settings", {})).items() if value is not None
    }
    edited = {"settings": json.dumps(settings)} if "settings" in change else typed
    page = root.post(admin.url(tool), admin.open_form(root, tool) | edited)
    assert [code for errors in admin.errors(page).values() for code, _message in errors] == expected
    assert escape(refusal["message"]) in page.text

    assert list(Tool.objects.order_by("pk").values()) == before
