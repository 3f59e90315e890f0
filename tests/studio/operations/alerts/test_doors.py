"""Alerts and their destinations in Studio and in the API."""

import re

import pytest
from standardwebhooks import Webhook

from studio.operations.alerts.destinations import MAX_DESTINATIONS, MAX_TRIALS_PER_HOUR
from studio.operations.alerts.watching import check
from tests.studio.operations.alerts.helpers import add, log_calls, send_due, stay_calm, time_passes, told
from tests.support.api_client import ApiClient, make_key, refusals
from tests.support.pages import resubmit, url
from tools.services import tool_update
from workspaces.actors import SYSTEM
from workspaces.alerts.models import Alert, AlertDestination


@pytest.fixture
def api(workspace):
    return ApiClient(make_key(workspace))


def verified(request, secret):
    return Webhook(secret).verify(request.body, dict(request.headers))["type"]


def test_the_pages_follow_an_alert_from_its_start_to_its_end(workspace, tool, studio):
    def pages():
        return [studio.get(url(workspace, name)).text for name in ("agent-list", "alert-list")]

    assert "alerta" not in pages()[0].lower()
    tool_update(tool=tool, changes={"name": "<b>Pedidos</b>"}, actor=SYSTEM)
    title = "La herramienta «&lt;b&gt;Pedidos&lt;/b&gt;» está fallando"
    log_calls(tool, "timeout")
    check(workspace)
    assert all(title in page and f"?herramienta={tool.pk}" in page for page in pages())
    log_calls(tool, "success")
    check(workspace)
    assert all("Parece resuelto" in page for page in pages())
    stay_calm(workspace)
    agents, alerts = pages()
    assert title not in agents
    assert title in alerts.partition("Alertas anteriores")[2]


def test_a_url_added_in_studio_shows_its_secret_once_and_a_trial_says_how_it_went(workspace, studio, endpoint):
    address = url(workspace, "alert-list")
    shown = resubmit(studio, address, address=endpoint.url("/alertas"))
    secret = re.search(r"whsec_[\w+/=]+", shown.text)[0]
    assert "no-store" in shown["Cache-Control"]
    trial = url(workspace, "destination-trial", AlertDestination.objects.get().pk)

    endpoint.respond(status=401)
    assert "hx-trigger" in studio.post(trial, follow=True).text
    studio.post(trial)
    send_due()
    time_passes()
    page = studio.get(address).text
    assert ("(HTTP 401)" in page, "hx-trigger" in page, secret in page) == (True, False, False)
    endpoint.respond()
    studio.post(trial)
    send_due()
    assert "Entregado" in studio.get(address).text
    assert [verified(each, secret) for each in endpoint.requests] == ["alert.trial"] * 2
    assert not Alert.objects.exists()


def test_a_trial_reaches_a_mailbox_and_claims_no_problem(workspace, studio, mail_server):
    resubmit(studio, url(workspace, "alert-list"), address="guardia@example.com")
    studio.post(url(workspace, "destination-trial", AlertDestination.objects.get().pk))
    send_due()
    [(recipients, message)] = mail_server.messages
    assert recipients == ["guardia@example.com"]
    assert "Esto es una prueba" in message.get_content() and "Hay una alerta" not in message.get_content()


def test_without_a_mail_server_the_page_says_that_no_email_goes(workspace, studio, settings):
    settings.EMAIL_BACKEND = "studio.configuration.stores.NoMailServer"
    destination, _secret = add(workspace, email="guardia@example.com")
    studio.post(url(workspace, "destination-trial", destination.pk))
    send_due()
    assert studio.get(url(workspace, "alert-list")).text.count("no tiene un servidor de correo") == 2


@pytest.mark.parametrize(("typed", "advice"), [("guardia", "correo"), ("example.com/alertas", "https://")])
def test_a_wrong_address_is_explained_and_kept(workspace, studio, typed, advice):
    page = resubmit(studio, url(workspace, "alert-list"), address=typed)
    assert advice in page.context["form"].errors["address"][0]
    assert f'value="{typed}"' in page.text


def test_the_api_makes_tries_and_deletes_a_destination(api, endpoint):
    created = api.post("alert-destinations/", {"url": endpoint.url("/alertas")}).json()
    route = f"alert-destinations/{created['id']}/"
    renewed = api.post(f"{route}signing-secret/").json()["secret"]
    trial = api.post(f"{route}test/")
    send_due()

    assert {verified(endpoint.requests[0], secret) for secret in (created["secret"], renewed)} == {"alert.trial"}
    read = api.get(route).json()
    assert (trial.status_code, read["lastNotice"]["id"]) == (202, trial.json()["id"])
    assert (read["lastNotice"]["status"], "secret" in read) == ("delivered", False)
    assert (api.delete(route).status_code, api.ids("alert-destinations/")) == (204, [])


def test_the_api_refuses_a_destination_that_cannot_work(api, endpoint, settings):
    mailbox = api.post("alert-destinations/", {"email": "Guardia@example.com"}).json()
    assert (mailbox["email"], mailbox["secret"]) == ("guardia@example.com", None)
    assert refusals(api.post(f"alert-destinations/{mailbox['id']}/signing-secret/")) == {(None, "not_signed")}
    settings.EGRESS_ALLOW = []
    for body, refused in [
        ({}, (None, "one_of")),
        ({"email": "a@example.com", "url": endpoint.url()}, (None, "one_of")),
        ({"email": "guardia@EXAMPLE.com"}, ("email", "unique")),
        ({"email": "a@example.com\nBcc: b@example.com"}, ("email", "invalid")),
        ({"email": 5}, ("email", "invalid")),
        ({"url": endpoint.url().replace("https", "http")}, ("url", "not_https")),
        ({"url": endpoint.url()}, ("url", "not_public")),
    ]:
        assert refusals(api.post("alert-destinations/", body)) == {refused}, body


def test_destinations_and_trials_have_limits(workspace, api, hook, endpoint):
    for number in range(1, MAX_DESTINATIONS):
        add(workspace, email=f"{number}@example.com")
    assert refusals(api.post("alert-destinations/", {"email": "otro@example.com"})) == {(None, "too_many")}
    for _trial in range(MAX_TRIALS_PER_HOUR + 1):
        last = api.post(f"alert-destinations/{hook.pk}/test/")
        send_due()
    assert (refusals(last), len(told(endpoint))) == ({(None, "too_many")}, MAX_TRIALS_PER_HOUR)


def test_a_key_in_a_destinations_url_is_hidden_from_those_who_only_read(workspace, endpoint, studio, root):
    destination, _secret = add(workspace, url=endpoint.url("/alertas?token=plantado7391"))
    answers = [
        ApiClient(make_key(workspace, can_write=False)).get("alert-destinations/"),
        studio.get(url(workspace, "alert-list")),
        root.get(f"/admin/alerts/alertdestination/{destination.pk}/change/"),
    ]
    assert [("/alertas?token=" in each.text, "plantado" in each.text) for each in answers] == [(True, False)] * 3


def test_the_api_lists_open_and_past_alerts(workspace, api, tool):
    log_calls(tool, "timeout")
    check(workspace)
    log_calls(tool, "success")
    stay_calm(workspace)
    log_calls(tool, "timeout")
    check(workspace)

    current, past = api.get("alerts/").json()["results"]
    assert (current["status"], current["subject"], current["endedAt"]) == ("open", str(tool.pk), None)
    assert (past["status"], past["ending"]) == ("ended", "cleared")
    assert current["link"] == f"http://testserver{url(workspace, 'call-list')}?herramienta={tool.pk}&resultado=fallos"
    assert [api.ids("alerts/", status=status) for status in ("open", "ended")] == [[current["id"]], [past["id"]]]
    assert api.ids("alerts/", kind="budget_80") == []
