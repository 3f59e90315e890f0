import threading
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.db import transaction
from django.utils import timezone
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.builders import make_contact
from tests.support.endpoint import Endpoint, Reply, ca_file, hang, hang_up
from tests.tools.actions.helpers import outcomes, set_properties, skip_the_wait, sweep, update
from tools import http_client
from tools.actions import outbox, posting
from tools.actions.limits import MAX_ATTEMPTS, MAX_KEPT_RESPONSE_CHARS, MAX_SENDING_PER_ACTION, RETRY_WAITS
from tools.actions.models import Attempt, Delivery, PropertyAction
from tools.actions.services import action_delete, action_rotate_secret, delivery_resend
from tools.actions.tasks import deliver
from tools.calls.signing import ROTATION_OVERLAP
from tools.outbound import Client
from workspaces.encryption import MASK, Secret

TOKEN = {"Authorization": "Bearer token-secreto"}


@pytest.fixture
def fire(workspace, worker):
    def fire():
        contact = make_contact(workspace, first_name="Begoña", properties={"etapa": "cliente"})
        worker.drain()
        return Delivery.objects.get(contact=contact)

    return fire


def test_the_standardwebhooks_package_verifies_a_delivery(workspace, make_action, fire, endpoint, actor):
    action = make_action(headers=TOKEN, url=endpoint.url("/año?de=puente"))
    secret = action_rotate_secret(action=action, actor=actor)
    delivery = fire()

    [request] = endpoint.requests
    payload = Webhook(secret).verify(request.body, dict(request.headers))
    assert (request.method, request.target) == ("POST", "/a%C3%B1o?de=puente")
    assert request.headers["Authorization"] == "Bearer token-secreto"
    assert request.headers["Content-Type"] == "application/json"
    assert payload["type"] == "contact.property_changed"
    assert payload["data"] == {
        "workspaceId": str(workspace.pk),
        "actionId": str(action.pk),
        "codename": "etapa",
        "oldValue": None,
        "newValue": "cliente",
        "contact": {
            "id": str(delivery.contact_id),
            "firstName": "Begoña",
            **dict.fromkeys(["lastName", "whatsappNumber", "phoneNumber", "email", "instagramUsername"]),
            "properties": {"etapa": "cliente"},
        },
    }
    assert (delivery.status, outcomes(delivery)) == ("delivered", ["success"])


def test_both_secrets_sign_until_the_overlap_ends(make_action, fire, endpoint, actor):
    action = make_action()
    old, new = (action_rotate_secret(action=action, actor=actor) for _ in range(2))
    fire()
    PropertyAction.objects.update(signing_secret_shown_at=timezone.now() - ROTATION_OVERLAP)
    fire()

    during, after = endpoint.requests
    for secret, request in [(old, during), (new, during), (new, after)]:
        assert Webhook(secret).verify(request.body, dict(request.headers))
    with pytest.raises(WebhookVerificationError):
        Webhook(old).verify(after.body, dict(after.headers))


def test_retries_wait_longer_each_time_under_one_id_and_then_stop(make_action, fire, endpoint, worker):
    make_action()
    endpoint.respond("caído", status=503)
    delivery = fire()
    set_properties(delivery.contact, saldo=9)
    for wait in RETRY_WAITS:
        delivery.refresh_from_db()
        assert delivery.due_at - delivery.attempts.latest("number").created_at >= wait
        skip_the_wait(worker)
    skip_the_wait(worker)
    delivery.refresh_from_db()

    assert (delivery.status, outcomes(delivery)) == ("failed", ["http_error"] * MAX_ATTEMPTS)
    assert len(endpoint.requests) == MAX_ATTEMPTS
    sent = {(request.headers["webhook-id"], request.body) for request in endpoint.requests}
    assert sent == {(delivery.webhook_id, delivery.body.encode())}
    assert "saldo" not in delivery.body


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("600", 600), ("date", 600), ("1", 5), ("pronto", 5), ("-9", 5), ("9" * 5000, 5), ("9" * 30, 15 * 3600)],
    ids=["seconds", "date", "shorter", "text", "negative", "endless", "past the limit"],
)
def test_retry_after_lengthens_a_wait_up_to_a_limit(make_action, fire, endpoint, header, seconds):
    make_action()
    before = timezone.now()
    if header == "date":
        header = format_datetime(before + timedelta(seconds=seconds + 1), usegmt=True)
    endpoint.respond(status=429, headers={"Retry-After": header})

    due_at = fire().due_at

    assert before + timedelta(seconds=seconds) <= due_at <= timezone.now() + timedelta(seconds=seconds + 1) * 1.1


def test_a_retry_is_not_sent_early(make_action, fire, endpoint, worker):
    make_action()
    endpoint.respond(status=500)
    fire()
    Delivery.objects.update(due_at=timezone.now() + timedelta(minutes=5))
    deliver.delay(*map(str, Delivery.objects.values_list("workspace_id", "action_id").get()))
    sweep(worker)
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("handler", "outcome", "status"),
    [
        (hang, "timeout", "pending"),
        (hang_up, "connection", "pending"),
        (lambda received: Reply(status=307, headers={"Location": "/otra"}), "redirect", "pending"),
        (lambda received: Reply(status=410), "gone", "failed"),
        (lambda received: Reply(b"\x00\xff", status=202), "success", "delivered"),
    ],
)
def test_each_ending_is_recorded(make_action, fire, endpoint, monkeypatch, handler, outcome, status):
    if handler is hang:
        monkeypatch.setattr(posting, "ATTEMPT_TIMEOUT", timedelta(seconds=3))
    make_action()
    endpoint.handler = handler
    delivery = fire()
    assert (outcomes(delivery), delivery.status, len(endpoint.requests)) == ([outcome], status, 1)


def test_a_name_that_resolves_to_loopback_is_refused_and_not_retried(make_action, fire, endpoint, monkeypatch):
    client = Client(ca_file=ca_file(), resolver=lambda host, port: ["127.0.0.1"])
    monkeypatch.setattr(http_client, "_client", lambda allow, ca_file: client)
    make_action(url=f"https://crm.example.com:{endpoint.port}/")
    delivery = fire()

    assert (outcomes(delivery), delivery.status, delivery.due_at) == (["blocked"], "failed", None)
    assert endpoint.connections == 0


def test_an_echoed_secret_is_masked_even_where_the_response_is_cut(make_action, fire, endpoint):
    make_action(headers=TOKEN)
    padding = "x" * (MAX_KEPT_RESPONSE_CHARS - 18)
    endpoint.respond(f"token-secreto{padding}token-secreto y más", status=401)
    assert fire().attempts.get().response == f"{MASK}{padding}{MASK} y…"


def test_unreadable_headers_send_nothing(make_action, fire, endpoint):
    make_action(headers=TOKEN)
    PropertyAction.objects.update(header_values=Secret("sealed-under-another-key"))
    assert (outcomes(fire()), endpoint.requests) == (["unreadable_secret"], [])


def test_a_retry_goes_to_the_new_host_without_the_old_headers(make_action, fire, endpoint, worker, settings):
    action = make_action(headers=TOKEN)
    endpoint.respond(status=500)
    delivery = fire()
    with Endpoint() as moved:
        settings.EGRESS_ALLOW = [endpoint.host_port, moved.host_port]
        update(action, url=moved.url(), headers={"X-Key": "clave-nueva"})
        skip_the_wait(worker)

    [request] = moved.requests
    assert (request.headers["X-Key"], request.headers.get("Authorization")) == ("clave-nueva", None)
    assert [each.host for each in delivery.attempts.order_by("number")] == [endpoint.host_port, moved.host_port]


def test_switching_off_cancels_for_good_and_deleting_stops(make_action, fire, endpoint, worker, actor):
    action = make_action()
    endpoint.respond(status=500)
    fire()
    update(update(action, enabled=False), enabled=True)
    skip_the_wait(worker)
    assert Delivery.objects.get().status == "cancelled"

    fire()
    action_delete(action=action, actor=actor)
    skip_the_wait(worker)
    assert (len(endpoint.requests), Delivery.objects.count()) == (2, 0)


def test_resending_keeps_the_id_and_starts_the_retries_afresh(make_action, fire, endpoint, worker, actor):
    make_action()
    endpoint.respond(status=410)
    delivery = fire()
    Delivery.objects.update(attempt_count=MAX_ATTEMPTS)
    endpoint.respond(status=500)
    delivery_resend(delivery=delivery, actor=actor)
    worker.drain()
    endpoint.respond()
    skip_the_wait(worker)

    assert outcomes(delivery) == ["gone", "http_error", "success"]
    assert {request.headers["webhook-id"] for request in endpoint.requests} == {delivery.webhook_id}


def test_one_contacts_changes_arrive_in_order(workspace, make_action, endpoint, worker):
    make_action(codename="saldo")
    with transaction.atomic():
        contact = make_contact(workspace)
        for amount in range(12):
            set_properties(contact, saldo=amount)
    worker.drain()
    assert [request.json["data"]["newValue"] for request in endpoint.requests] == list(range(12))


def test_a_burst_is_sent_once_each_and_a_few_at_a_time(workspace, make_action, endpoint, worker):
    make_action()
    answer = threading.Event()
    endpoint.handler = lambda received: answer.wait(30) and Reply()
    for _ in range(30):
        make_contact(workspace, properties={"etapa": "cliente"})
    endpoint.wait_for(MAX_SENDING_PER_ACTION, timeout=30)
    assert outbox.claim_next(PropertyAction.objects.get().pk) is None
    assert Attempt.objects.count() == MAX_SENDING_PER_ACTION
    answer.set()
    worker.drain()

    assert len({request.headers["webhook-id"] for request in endpoint.requests}) == len(endpoint.requests) == 30
    assert Delivery.objects.filter(status="delivered").count() == 30


def test_a_worker_that_outlives_its_lease_does_not_steer_the_delivery(workspace, make_action):
    action = make_action()
    make_contact(workspace, properties={"etapa": "cliente"})
    _, late = outbox.claim_next(action.pk)
    for _ in range(2):
        Delivery.objects.update(due_at=timezone.now())
        outbox.claim_next(action.pk)
    late.outcome = "gone"
    outbox.finish(late)

    delivery = Delivery.objects.get()
    assert (delivery.status, outcomes(delivery)) == ("sending", ["gone", "sending"])
