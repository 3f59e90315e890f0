"""Connect links, the OAuth return and who may do what on the Integraciones page."""

import logging
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from studio.runtime.logs import hide_url_secrets
from tests.support.gohighlevel_server import LOCATION
from tests.tools.integrations.calls import codes
from tools.integrations.links import connect_link_create, connect_link_find
from tools.integrations.models import Connection, ConnectLink
from tools.integrations.services import connection_create
from workspaces.models import Membership, Role

GHL = "gohighlevel_booking"


@pytest.fixture
def link(workspace, actor):
    return connect_link_create(workspace=workspace, provider=GHL, base_url="http://testserver/", actor=actor).url


@pytest.fixture
def pasted(ghl):
    return {"location_id": LOCATION, "access_token": ghl.TOKEN}


@pytest.fixture
def oauth(ghl, settings):
    ghl.install(settings, oauth=True)


def approved(ghl, redirect):
    """The query with which the service sends the browser back."""
    query = dict(parse_qsl(urlsplit(redirect["Location"]).query))
    return {"code": ghl.issue_code(query["redirect_uri"]), "state": query["state"]}


def come_back(client, query):
    return client.get(reverse("connect-callback"), query)


def test_a_link_survives_previews_and_mistakes_and_works_once(workspace, link, pasted, client):
    assert [client.get(link).status_code, client.head(link).status_code] == [200, 200]
    assert "rechazó el token" in client.post(link, pasted | {"access_token": "pit-wrong"}).text

    done = client.post(link, pasted, follow=True)

    assert "Permitir que los agentes agenden directamente en el chat" in done.text
    assert (Connection.objects.get().workspace, Connection.objects.get().connected_by) == (workspace, "pruebas")
    assert [client.get(link).status_code, client.post(link, pasted).status_code] == [410, 410]


def test_a_link_opened_twice_connects_once(workspace, link, ghl, actor):
    first, second = (connect_link_find(link.split("/")[-2]) for _ in range(2))
    connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor, link=first)

    with pytest.raises(ValidationError) as caught:
        connection_create(workspace=workspace, values=ghl.connection_values(), actor=actor, link=second)

    assert codes(caught) == {"__all__": "link_used"}


def test_a_link_expires(link, pasted, client):
    ConnectLink.objects.update(expires_at=timezone.now())

    assert (client.post(link, pasted).status_code, Connection.objects.count()) == (410, 0)


def test_a_links_token_is_not_stored_logged_or_referred(link, client):
    token, response = link.split("/")[-2], client.get(link)
    line = logging.makeLogRecord({"msg": "GET %s", "args": (urlsplit(link).path,)})
    hide_url_secrets(line)

    assert token not in f"{list(ConnectLink.objects.values())} {line.getMessage()} {response.text}"
    assert response["Referrer-Policy"] == "strict-origin"
    assert "no-store" in response["Cache-Control"]


def test_tienda_nube_has_no_link(workspace, actor):
    with pytest.raises(ValidationError, match="Studio → Integraciones"):
        connect_link_create(workspace=workspace, provider="tiendanube", base_url="http://testserver", actor=actor)


def test_oauth_state_is_required_bound_to_the_browser_and_single_use(oauth, link, ghl, client):
    query = approved(ghl, client.post(link))

    assert come_back(client, {"code": query["code"]}).status_code == 400
    assert come_back(Client(), query).status_code == 400
    assert not ghl.received("token")
    assert come_back(client, query)["Location"] == reverse("connect-done")
    assert come_back(client, query).status_code == 400
    assert (len(ghl.received("token")), client.get(link).status_code) == (1, 410)


def test_declining_at_the_service_keeps_the_link(oauth, link, ghl, client):
    state = approved(ghl, client.post(link))["state"]

    assert "No se concedió el acceso" in come_back(client, {"state": state, "error": "access_denied"}).text
    assert (client.get(link).status_code, Connection.objects.count()) == (200, 0)


def test_someone_who_is_no_longer_an_admin_cannot_finish(oauth, workspace, studio, ghl):
    query = approved(ghl, studio.post(reverse("integration-authorize", args=[workspace.pk, GHL])))
    Membership.objects.update(role=Role.VIEWER)

    assert (come_back(studio, query).status_code, Connection.objects.count()) == (403, 0)


def test_a_viewer_only_reads_and_an_outsider_sees_nothing(workspace, clinic, ghl, viewer, client, other_workspace):
    page = reverse("integration-list", args=[workspace.pk])
    actions = [reverse("integration-booking", args=[workspace.pk])]
    for name in ("connect", "authorize", "test", "disconnect"):
        actions.append(reverse(f"integration-{name}", args=[workspace.pk, GHL]))

    client.force_login(viewer)
    text = client.get(page).text
    assert "Clínica Norte" in text
    assert "Desconectar" not in text
    assert ghl.TOKEN not in text
    assert {client.post(url).status_code for url in actions} == {403}

    client.force_login(type(viewer).objects.get(email="vecino@example.com"))
    assert {client.get(page).status_code, *(client.post(url).status_code for url in actions)} == {404}


def test_an_admin_tests_and_disconnects(workspace, shop, store, studio):
    test, disconnect = (
        reverse(f"integration-{name}", args=[workspace.pk, "tiendanube"]) for name in ("test", "disconnect")
    )
    assert "aceptó el token" in studio.post(test, follow=True).text
    store.access_token = "another"
    assert "Hay que reconectar" in studio.post(test, follow=True).text

    studio.get(disconnect)
    assert Connection.objects.exists()
    studio.post(disconnect)
    assert not Connection.objects.exists()


def test_allowing_booking_with_no_calendar_says_so(workspace, clinic, studio):
    response = studio.post(reverse("integration-booking", args=[workspace.pk]), {"allow_chat_booking": "on"})

    assert "Elige al menos un calendario" in response.text
    assert Connection.objects.get().calendar_ids == clinic.calendar_ids
