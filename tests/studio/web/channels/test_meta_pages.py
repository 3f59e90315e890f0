import pytest
from django.urls import reverse

from agents.channels.meta.webhooks import verify_token
from agents.channels.models import Channel
from tests.agents.channels.meta_helpers import address_of, connect, post
from tests.support.builders import make_agent
from tests.support.meta_server import APP_SECRET, whatsapp_webhook
from tests.support.pages import form_data, forms_in


@pytest.fixture
def agent(workspace):
    return make_agent(workspace)


def page_of(channel, name=None):
    return reverse(name or f"channel-{channel.kind}-edit", args=[channel.workspace_id, channel.pk])


@pytest.mark.parametrize("kind", ["whatsapp", "instagram"])
def test_connecting_keeps_what_was_typed_and_ends_with_what_to_paste_in_meta(studio, agent, request, kind):
    server, address = request.getfixturevalue(kind), reverse(f"channel-{kind}-create", args=[agent.workspace_id])

    refused = studio.post(address, form_data(studio.get(address)) | server.channel_values(access_token="vencido"))
    assert "Meta no acepta este token" in refused.text
    page = studio.post(address, form_data(refused) | {"access_token": server.TOKEN}, follow=True).text

    channel = Channel.objects.get()
    assert all(text in page for text in (address_of(channel), verify_token(agent.workspace_id, kind), "Falta un paso"))
    assert (bool(server.subscribed), server.TOKEN in page, APP_SECRET in page) == (True, False, False)


def test_the_page_tells_of_refused_webhooks_until_the_secret_is_mended(studio, agent, whatsapp):
    channel = connect(agent, whatsapp, app_secret="mal-copiada")
    post(channel, whatsapp_webhook())
    page = studio.get(page_of(channel))
    assert "Avisos rechazados" in page.text

    form = next(each for each in forms_in(page, page_of(channel)) if "app_secret" in each)
    studio.post(page_of(channel), form | {"app_secret": APP_SECRET})

    assert post(channel, whatsapp_webhook()) == 200
    assert 'badge-ok">Activo' in studio.get(page_of(channel)).text
    post(channel, whatsapp_webhook(), "cambiada-en-meta")
    assert "Avisos rechazados" in studio.get(page_of(channel)).text


def test_checking_again_says_what_meta_answers(studio, agent, whatsapp):
    channel = connect(agent, whatsapp)
    Channel.objects.update(problem="Medio de pago")
    assert "Medio de pago" not in studio.post(page_of(channel, "channel-check"), follow=True).text
    whatsapp.access_token = "otro"
    assert "Meta no acepta este token" in studio.post(page_of(channel, "channel-check"), follow=True).text


def test_a_channel_is_renamed_without_asking_meta(studio, agent, instagram):
    channel = connect(agent, instagram)
    form = next(each for each in forms_in(studio.get(page_of(channel)), page_of(channel)) if "name" in each)
    instagram.reset()
    studio.post(page_of(channel), form | {"name": "Tienda", "human_agent": "on"})
    saved = Channel.objects.get()
    assert (saved.name, saved.settings["humanAgent"], saved.secrets) == ("Tienda", True, channel.secrets)
    assert instagram.endpoint.requests == []
