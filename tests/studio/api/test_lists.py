import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.conversations.services import message_post
from agents.models import Agent
from tests.support.api_client import refusals
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tools.credentials.services import credential_create
from tools.models import ToolCall
from workspaces.actors import SYSTEM
from workspaces.contacts.services import property_definition_create

pytestmark = pytest.mark.both_databases

LISTS = ["agents", "tools", "contacts", "property-definitions", "credentials", "conversations", "tool-calls"]


@pytest.fixture
def chat(workspace):
    """Five rows in every list."""
    for number in range(5):
        agent = make_agent(workspace)
        make_tool(workspace, "https://api.example.com/", agent=agent, function_name=f"f{number}")
        chat = start_chat(agent, make_contact(workspace))
        property_definition_create(workspace=workspace, values={"codename": f"p{number}", "label": "P"}, actor=SYSTEM)
        values = {"name": f"c{number}", "kind": "bearer", "hosts": ["api.example.com"], "secret": "secreto"}
        credential_create(workspace=workspace, values=values, actor=SYSTEM)
    for _number in range(5):
        turn = message_post(conversation=chat, text="Hola", actor=SYSTEM)
        call = ToolCall.objects.create(workspace=workspace, source="chat", function_name="f", deadline=timezone.now())
        turn.steps.create(
            workspace=workspace, position=1, calls=[{"name": "f", "arguments": "{}", "logId": str(call.pk)}]
        )
    return chat


def walk(api, path):
    ids, page = [], {"next": f"{path}?limit=2"}
    while page["next"]:
        page = api.get(page["next"]).json()
        ids += [row["id"] for row in page["results"]]
    return ids


def queries(api, path, limit):
    with CaptureQueriesContext(connection) as captured:
        assert len(api.ids(path, limit=limit)) == limit
    return [query["sql"] for query in captured]


@pytest.mark.parametrize("name", [*LISTS, "conversations/{}/messages", "conversations/{}/turns"])
def test_a_list_pages_through_every_row_with_constant_queries(api, chat, name):
    path = name.format(chat.pk) + "/"

    assert walk(api, path) == api.ids(path)
    one, five = queries(api, path, 1), queries(api, path, 5)
    # The list of messages also reads the steps.
    assert len(one) == len(five) <= 4 + path.count("messages")
    assert not any("COUNT(" in sql or "OFFSET" in sql for sql in five)


def test_rows_made_in_the_same_instant_are_neither_skipped_nor_repeated(api, chat):
    Agent.objects.update(created_at=timezone.now())

    assert sorted(walk(api, "agents/")) == sorted(str(agent.pk) for agent in Agent.objects.all())


def test_deleting_each_page_before_the_next_skips_no_row_of_the_same_instant(api, chat):
    Agent.objects.update(created_at=timezone.now())

    page = {"next": "agents/?limit=2"}
    while page["next"]:
        page = api.get(page["next"]).json()
        for agent in page["results"]:
            api.delete(f"agents/{agent['id']}/")

    assert not Agent.objects.exists()


def test_an_empty_filter_is_a_value_and_not_every_row(api, chat):
    message_post(conversation=chat, text="Hola", external_id="wamid.1", actor=SYSTEM)

    assert api.ids("tools/", functionName="") == api.ids("contacts/", instagramUsername="") == []
    assert len(api.ids(f"conversations/{chat.pk}/turns/", externalId="")) == 5


def test_the_next_page_keeps_the_filters_and_uses_the_public_address(api, chat, settings):
    settings.SITE_URL = "https://studio.example.com"

    link = api.get("tools/", enabled="true", limit=1).json()["next"]

    assert link.startswith("https://studio.example.com/api/v1/tools/?")
    assert "enabled=true" in link
    assert refusals(api.get(link.replace("/tools/", "/agents/").replace("enabled=true", "q="))) == {
        ("cursor", "invalid")
    }


def test_filters_narrow(api, chat):
    [tool] = api.ids("tools/", agentId=chat.agent_id)

    assert api.ids("tools/", functionName="f4") == api.ids("tools/", q="F4") == [tool]
    assert api.ids("agents/", toolId=tool) == [str(chat.agent_id)]
    assert api.ids("conversations/", contactId=chat.contact_id, isTest="false") == [str(chat.pk)]
    assert api.ids("conversations/", createdAfter=chat.created_at.isoformat()) == [str(chat.pk)]
    assert api.ids("conversations/", createdBefore="2020-01-01") == api.ids("tools/", enabled="false") == []
