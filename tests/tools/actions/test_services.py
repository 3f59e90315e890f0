from datetime import timedelta

import pytest
from django.core import serializers
from django.utils import timezone

from tests.support.builders import make_contact
from tests.tools.actions.helpers import refusals, set_properties, update
from tools.actions import outbox, services
from tools.actions.models import Attempt, Delivery, PropertyAction
from tools.actions.outbox import delete_deliveries_before
from tools.actions.services import action_create, action_rotate_secret, delivery_resend
from workspaces.contacts.services import contact_delete
from workspaces.encryption import MASK
from workspaces.scoping import in_workspace

TOKEN = {"Authorization": "Bearer token-secreto"}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"name": " ", "codename": "", "url": ""}, {"name": "blank", "codename": "blank", "url": "required"}),
        ({"codename": "dni"}, {"codename": "not_found"}),
        ({"codename": 7}, {"codename": "invalid"}),
        ({"codename": "saldo", "when_value": "1.500"}, {"when_value": "ambiguous"}),
        ({"codename": "saldo", "when_value": float("nan")}, {"when_value": "max_digits"}),
        ({"codename": "email", "when_value": "ana"}, {"when_value": "invalid"}),
        ({"when_value": {"a": 1}}, {"when_value": "invalid"}),
        ({"url": "http://crm.example.com/"}, {"url": "not_https"}),
        ({"url": "https://localhost/"}, {"url": "not_public"}),
        ({"url": "https://crm.example.com/{{contact.email}}"}, {"url": "placeholder"}),
        ({"headers": {"Webhook-Id": "1"}}, {"headers.Webhook-Id": "reserved"}),
        ({"headers": {"Host": "crm.example.com"}}, {"headers.Host": "reserved"}),
        ({"headers": {"X-Key": MASK}}, {"headers.X-Key": "required"}),
        ({"headers": ["X-Key"]}, {"headers": "invalid"}),
        ({"enabled": "no", "method": "GET"}, {"enabled": "invalid", "method": "unknown"}),
    ],
)
def test_bad_values_are_refused_by_field(make_action, values, expected):
    assert refusals(lambda: make_action(**values)) == expected
    assert not PropertyAction.objects.exists()


def test_the_number_of_actions_is_limited(make_action, monkeypatch):
    monkeypatch.setattr(services, "MAX_ACTIONS", 1)
    make_action()
    assert refusals(make_action) == {"__all__": "too_many"}


def test_secrets_are_stored_encrypted(make_action, actor):
    secret = action_rotate_secret(action=make_action(headers=TOKEN), actor=actor)
    dump = serializers.serialize("json", PropertyAction.objects.all())

    assert MASK in dump
    assert "token-secreto" not in dump
    assert secret.removeprefix("whsec_") not in dump


def test_the_mask_keeps_a_value_but_never_for_a_new_host(make_action, endpoint):
    action = update(make_action(headers=TOKEN), url=endpoint.url("/otra"), headers={"Authorization": MASK})
    assert action.header_values.reveal() == TOKEN

    for headers in ({}, {"headers": {"Authorization": MASK}}):
        moved = {"url": "https://crm.example.com/", **headers}
        assert refusals(lambda moved=moved: update(action, **moved)) == {"headers.Authorization": "retype"}
    assert update(action, url="https://crm.example.com/", headers=None).header_values is None


def test_an_action_whose_url_is_no_longer_allowed_can_be_switched_off(make_action, settings):
    action = make_action()
    settings.EGRESS_ALLOW = []
    assert not update(action, enabled=False).enabled


def test_resending_is_refused_in_flight_and_while_switched_off(workspace, make_action, actor):
    action = make_action()
    make_contact(workspace, properties={"etapa": "cliente"})
    outbox.claim_next(action.pk)

    def resend():
        delivery_resend(delivery=Delivery.objects.get(), actor=actor)

    assert refusals(resend) == {"__all__": "sending"}
    update(action, enabled=False)
    assert refusals(resend) == {"__all__": "disabled"}


def test_deliveries_go_with_their_contact_and_everything_with_the_workspace(workspace, make_action, actor):
    action = make_action()
    gone, kept = (make_contact(workspace, properties={"etapa": "cliente"}) for _ in range(2))
    _, attempt = outbox.claim_next(action.pk)
    contact_delete(contact=gone, actor=actor)
    outbox.finish(attempt)

    assert (Delivery.objects.get().contact, Attempt.objects.count()) == (kept, 0)
    workspace.delete()
    assert (PropertyAction.objects.count(), Delivery.objects.count()) == (0, 0)


def test_retention_takes_only_this_workspaces_old_ended_deliveries(workspace, other_workspace, make_action, actor):
    values = {"name": "Ajena", "codename": "firstName", "url": "https://crm.example.com/"}
    foreign = action_create(workspace=other_workspace, values=values, actor=actor)
    make_contact(other_workspace)
    update(foreign, enabled=False)
    action = make_action()
    contact = make_contact(workspace, properties={"etapa": "vieja"})
    _, attempt = outbox.claim_next(action.pk)
    attempt.outcome = "success"
    outbox.finish(attempt)
    set_properties(contact, etapa="pendiente")

    assert delete_deliveries_before(timezone.now() - timedelta(days=1)) == 0
    assert delete_deliveries_before(timezone.now()) == 1
    assert (Delivery.objects.get().status, Attempt.objects.count()) == ("pending", 0)
    with in_workspace(other_workspace.pk):
        assert Delivery.objects.get().status == "cancelled"
