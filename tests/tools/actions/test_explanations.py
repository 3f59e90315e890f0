"""An admin can tell why an action did not fire, or why it does not arrive."""

import pytest

from tests.support.builders import make_contact
from tests.support.endpoint import Endpoint, certificate_without_its_chain
from tests.support.pages import resubmit, url
from tests.tools.actions.helpers import set_properties, skip_the_wait
from tools.actions.models import Delivery
from workspaces.contacts.services import contact_update


@pytest.fixture
def fire(workspace, worker):
    def change():
        set_properties(make_contact(workspace, first_name="Ana"), etapa="cliente")
        worker.drain()
        return Delivery.objects.get()

    return change


def test_a_failing_delivery_shows_from_its_first_attempt(make_action, fire, endpoint, workspace, studio, worker):
    def pages():
        failed = studio.get(url(workspace, "action-detail", action.pk), {"estado": "failed"})
        return studio.get(url(workspace, "action-list")).text + failed.text

    action, signs = make_action(), ["Hay envíos que fallan", "Falló, se reintentará", "(HTTP 500)"]
    endpoint.respond(status=500)
    fire()
    assert [sign for sign in signs if sign in pages()] == signs

    endpoint.respond()
    skip_the_wait(worker)

    assert [sign for sign in [*signs, "No hay envíos fallidos"] if sign in pages()] == ["No hay envíos fallidos"]


def test_google_apps_scripts_redirect_counts_as_delivered(make_action, fire, endpoint):
    make_action()
    endpoint.respond(status=302, headers={"Location": "https://script.googleusercontent.com/macros/echo?k=1"})

    assert (fire().status, len(endpoint.requests)) == ("delivered", 1)


def test_a_redirect_to_a_sign_in_fails_and_shows_where_it_points(make_action, fire, endpoint, workspace, studio):
    make_action()
    endpoint.respond(status=302, headers={"Location": "https://accounts.google.com/ServiceLogin?continue=x"})

    delivery = fire()

    assert delivery.waits_to_retry
    page = studio.get(url(workspace, "delivery-detail", delivery.pk)).text
    assert "Redirige a: https://accounts.google.com/ServiceLogin<" in page


def test_an_incomplete_certificate_chain_is_named(make_action, fire, workspace, studio, settings):
    with Endpoint(certificate=certificate_without_its_chain()) as careless:
        settings.EGRESS_ALLOW = [careless.host_port]
        make_action(url=careless.url("/avisos"))
        delivery = fire()

    assert "certificado intermedio" in studio.get(url(workspace, "delivery-detail", delivery.pk)).text


def test_the_form_offers_to_ignore_case(make_action, workspace, studio, worker):
    address = url(workspace, "action-edit", make_action(when_value="Cliente").pk)
    set_properties(make_contact(workspace), etapa="cliente")
    assert not Delivery.objects.exists()
    assert "no avisa si el valor cambia a «cliente»" in studio.get(address).text

    resubmit(studio, address, ignore_case="on")
    contact = set_properties(make_contact(workspace), etapa="cliente")
    set_properties(contact, etapa="CLIENTE")
    worker.drain()

    assert Delivery.objects.get().contact == contact


def test_a_watched_phone_matches_in_either_spelling(make_action, workspace, worker, actor):
    make_action(codename="whatsappNumber", when_value="+54 9 11 5555-0102")

    contact = make_contact(workspace, whatsapp_number="+54 11 5555-0102")
    contact_update(contact=contact, changes={"whatsapp_number": "+5491155550102"}, actor=actor)
    worker.drain()

    assert Delivery.objects.count() == 1
