import pytest

from tests.support.builders import make_tool
from tests.tools.helpers import URL, call_now, change, codes
from tools.hooks import reapply_call
from tools.models import Tool
from tools.services import tool_update
from workspaces.actors import Actor, Door

FORM = Actor(Door.STUDIO_TOOL_FORM)
HIDDEN = {"timeoutMs": 5000, "metadataInBody": False}


def test_the_two_hidden_settings_have_defaults_and_are_not_stored(workspace):
    tool = make_tool(workspace, URL)
    assert tool.timeout_ms == 30_000
    assert not HIDDEN.keys() & tool.settings.keys()


@pytest.mark.parametrize("changes", [{}, {"name": "Otro"}, {"settings": HIDDEN}])
def test_every_save_of_the_form_drops_both(workspace, endpoint, changes):
    tool_update(tool=make_tool(workspace, endpoint.url(), **HIDDEN), changes=changes, actor=FORM)
    tool = Tool.objects.get()
    call_now(tool)
    assert (tool.timeout_ms, tool.dropped_settings) == (30_000, HIDDEN)
    assert "_metadata" in endpoint.requests[0].json


@pytest.mark.parametrize("door", [door for door in Door if door is not Door.STUDIO_TOOL_FORM])
def test_every_other_door_keeps_both(workspace, door):
    changes = {"enabled": False, "settings": {"method": "GET"}}
    tool_update(tool=make_tool(workspace, URL, **HIDDEN), changes=changes, actor=Actor(door))
    assert HIDDEN.items() <= Tool.objects.get().settings.items()


def test_the_call_that_is_shown_puts_them_back(workspace):
    original = make_tool(workspace, URL, **HIDDEN)
    tool = change(change(original, FORM), FORM)
    call = reapply_call(tool, tool.dropped_settings)
    assert call == {"name": "update_tool", "arguments": {"toolId": str(tool.pk), "settings": HIDDEN}}
    tool = change(tool, Actor(Door.MCP), **call["arguments"]["settings"])
    assert (tool.settings, tool.dropped_settings) == (original.settings, {})


def test_a_refused_save_drops_nothing(workspace):
    tool = make_tool(workspace, URL, **HIDDEN)
    assert codes(change, tool, FORM, method="HEAD") == {"settings.method": "invalid_choice"}
    assert Tool.objects.get().settings == tool.settings


def test_the_opt_in_settings_survive_the_form(workspace):
    tool = make_tool(
        workspace,
        URL,
        boundParameters=[{"name": "tel", "value": "{{contact.phoneNumber}}"}],
        queryParameters=["numero"],
        bodyFormat="form",
        responseFilter="estado",
        followRedirects=True,
        sign=True,
        maxCallsPerContactPerHour=3,
    )
    saved = change(tool, FORM)
    assert (saved.settings, saved.signing_secret) == (tool.settings, tool.signing_secret)
