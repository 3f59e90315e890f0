"""`data/requests.json` holds tools as the released version stored them, and what its calls put on the wire."""

import json
from pathlib import Path
from uuid import UUID

import pytest

from agents.conversations.models import Conversation, Turn
from tests.support.builders import make_contact
from tests.tools.helpers import call_now, change, make_credential
from tools.models import Tool
from workspaces.encryption import Secret

RECORDED = (Path(__file__).parent / "data" / "requests.json").read_text(encoding="utf-8")


def as_sent(request):
    headers = (f"{name}: {value}" for name, value in request.headers.items())
    return "\r\n".join([f"{request.method} {request.target}", *headers, "", request.body.decode()])


@pytest.mark.parametrize("name", json.loads(RECORDED))
def test_a_stored_tool_sends_the_same_bytes_before_and_after_a_save(workspace, endpoint, name):
    case = json.loads(RECORDED.replace("<host>", endpoint.host_port).replace("<workspace>", str(workspace.pk)))[name]
    contact = make_contact(workspace, email="ana@example.com", whatsapp_number="+5491155550100")
    credential = case["credential"] and make_credential(workspace, endpoint, **case["credential"])
    tool = Tool.objects.create(
        pk=UUID(int=1),
        workspace=workspace,
        name="Catálogo Ñandú",
        function_name="catalogo",
        description="Lista los productos.",
        settings=case["settings"] | ({"credentialId": str(credential.pk)} if credential else {}),
        header_values=case["headerValues"] and Secret.seal(case["headerValues"]),
        credential=credential,
    )

    conversation = Conversation.objects.create(workspace=tool.workspace)
    place = {"conversation": conversation, "sequence": 1, "answers_from": 1, "answers_to": 1}
    turn = Turn.objects.create(pk=UUID(int=2), workspace=tool.workspace, **place)
    for version in (tool, change(tool)):
        call_now(version, case["arguments"], contact, turn_id=turn.pk)

    assert [as_sent(request) for request in endpoint.requests] == [case["request"]] * 2
