import pytest
from django.urls import reverse

from agents.channels.models import Channel
from agents.conversations.models import Conversation
from agents.services import agent_create, agent_delete
from tests.agents.channels.helpers import make_channel, write
from tests.support.pages import form_data, resubmit
from workspaces.actors import SYSTEM


@pytest.fixture
def agent(workspace):
    return agent_create(workspace=workspace, values={"name": "Ventas"}, actor=SYSTEM)


def url(name, row):
    return reverse(name, args=[row.workspace_id, row.pk])


def test_the_only_agent_is_already_chosen_for_a_new_channel(studio, workspace, agent):
    address = reverse("channel-web-create", args=[workspace.pk])

    page = studio.post(address, form_data(studio.get(address)), follow=True)

    assert Channel.objects.get().agent == agent
    assert "Activo" in page.text


def test_two_people_who_change_different_fields_both_keep_their_change(studio, agent):
    address = url("channel-web-edit", make_channel(agent))
    first, second = (form_data(studio.get(address)) for _ in range(2))

    studio.post(address, first | {"name": "Tienda"})
    studio.post(address, second | {"merge_seconds": "9"})

    assert Channel.objects.values_list("name", "merge_seconds").get() == ("Tienda", 9)


def test_deleting_a_channel_says_that_transcripts_stay_and_they_do(studio, agent, worker):
    channel = make_channel(agent)
    write(channel)

    assert "Sus conversaciones y sus contactos se conservan" in studio.get(url("channel-delete", channel)).text
    studio.post(url("channel-delete", channel))

    assert not Channel.objects.exists()
    assert Conversation.objects.get().messages.get().text == "Hola"


@pytest.mark.parametrize("page", ["agent-delete", "agent-move"])
def test_an_agents_channels_are_named_before_they_lose_it(studio, agent, page):
    make_channel(agent, name="Tienda")

    assert "El canal «Tienda» se quedará sin agente" in studio.get(url(page, agent)).text


def test_the_list_says_which_channel_has_no_agent(studio, workspace, agent):
    make_channel(agent)
    agent_delete(agent=agent, actor=SYSTEM)

    assert "Sin agente" in studio.get(reverse("channel-list", args=[workspace.pk])).text


def test_a_web_chats_page_gives_its_link_and_keeps_a_mistyped_site(studio, agent):
    channel = make_channel(agent)
    address = url("channel-web-edit", channel)

    refused = resubmit(studio, address, allowed_origins="tienda.com\r\ntienda")
    resubmit(studio, address, allowed_origins="tienda.com, https://blog.tienda.com/inicio\r\n")

    assert f"http://testserver/chat/{channel.pk}/widget.js" in refused.text
    assert "«tienda» no es la dirección de un sitio" in refused.text
    assert form_data(refused)["allowed_origins"] == "tienda.com\r\ntienda"
    assert Channel.objects.get().settings == {"allowed_origins": ["https://tienda.com", "https://blog.tienda.com"]}
