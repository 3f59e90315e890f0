import pytest
from django.test import Client
from django.urls import reverse

from tests.support.endpoint import Reply
from tools.integrations.models import Connection
from tools.integrations.services import connection_authorize


@pytest.fixture
def notify(store, settings):
    store.install(settings, oauth=True)
    client = Client(enforce_csrf_checks=True)
    return lambda event, **fields: (
        store.notify(client, reverse("tiendanube-webhook", args=[event]), **fields).status_code
    )


@pytest.mark.parametrize("event", ["app-uninstalled", "store-redact"])
def test_an_uninstalled_store_is_disconnected(shop, store, notify, event):
    store.access_token = None
    assert (notify(event, secret="another-app"), notify(event, store_id=7)) == (401, 200)
    store.fail("get_store", Reply("", 502))
    assert (notify(event), Connection.objects.count()) == (503, 1)

    assert (notify(event), notify(event), Connection.objects.count()) == (200, 200, 0)


def test_a_late_notice_leaves_a_store_that_was_connected_again(shop, notify):
    assert (notify("store-redact"), Connection.objects.count()) == (200, 1)


@pytest.mark.parametrize("event", ["customers-redact", "customers-data-request"])
def test_a_request_about_a_customer_is_acknowledged_if_signed(shop, notify, event):
    customer = {"id": 1, "email": "ana@example.com"}
    assert (notify(event, customer=customer), notify(event, secret="another-app")) == (200, 401)


def test_nothing_counts_as_signed_while_the_operator_has_no_app(shop, store, settings, notify):
    store.install(settings)
    assert notify("store-redact", secret="") == 401


def test_authorizing_subscribes_to_the_uninstall_notice(workspace, store, notify, actor):
    site = "https://studio.example.com"
    for _each in range(2):
        values = {"provider": "tiendanube", "code": store.issue_code(), "redirect_uri": f"{site}/conectar/retorno/"}
        connection_authorize(workspace=workspace, actor=actor, **values)

    assert store.webhooks == {"app/uninstalled": site + reverse("tiendanube-webhook", args=["app-uninstalled"])}
