"""Who may write through Meta's webhook, and what it does with whatever else comes."""

import copy

import pytest

from agents.channels import inbound
from agents.channels.meta.webhooks import verify_token
from agents.channels.models import Batch, Channel
from agents.conversations.models import Conversation, Message, Turn
from tests.agents.channels.meta_helpers import address_of, connect, post, texts
from tests.support.builders import make_agent
from tests.support.meta_server import (
    SECOND_NUMBER,
    instagram_message,
    instagram_webhook,
    signed,
    whatsapp_message,
    whatsapp_status,
    whatsapp_webhook,
)
from workspaces.contacts.models import Contact
from workspaces.scoping import across_workspaces, in_workspace

HELLO = whatsapp_webhook(whatsapp_message())


@pytest.fixture
def channel(workspace, whatsapp):
    return connect(make_agent(workspace), whatsapp)


def times(channel):
    """Whether a webhook has arrived, and whether one has been refused."""
    channel.refresh_from_db()
    return bool(channel.last_webhook_at), bool(channel.last_refusal_at)


def test_the_handshake_gives_the_bare_challenge_for_the_right_token_only(channel, client, other_workspace):
    def shake(token, mode="subscribe"):
        return client.get(address_of(channel), {"hub.mode": mode, "hub.verify_token": token, "hub.challenge": "<b>1"})

    right = shake(token := verify_token(channel.workspace_id, "whatsapp"))
    assert (right.status_code, right.text, right["Content-Type"]) == (200, "<b>1", "text/plain; charset=utf-8")
    wrong = [shake(""), shake("ñ"), shake(token, "other"), shake(verify_token(other_workspace.pk, "whatsapp"))]
    assert {(each.status_code, each.text) for each in wrong} == {(403, "")}


@pytest.mark.parametrize("signature", [None, "", "sha256=", "sha256=ñ", signed(HELLO, "other")[1], signed(b"{}")[1]])
def test_a_wrong_or_missing_signature_stores_only_the_time_of_the_refusal(channel, client, signature):
    headers = {"X-Hub-Signature-256": signature} if isinstance(signature, str) else signature
    assert client.post(address_of(channel), signed(HELLO)[0], "application/json", headers=headers).status_code == 403
    assert (times(channel), Contact.objects.count(), texts(), Batch.objects.count()) == ((False, True), 0, [], 0)


def test_the_signature_covers_the_raw_body_up_to_four_megabytes(channel):
    body = signed(HELLO)[0].replace(b"Hola", "¿Sí?".encode())
    assert post(channel, body.ljust(4 * 1024 * 1024 + 1)) == 413
    assert post(channel, body.ljust(4 * 1024 * 1024)) == 200
    assert (texts(), times(channel)) == (["¿Sí?"], (True, False))


@pytest.mark.parametrize(
    "payload",
    [
        whatsapp_webhook(whatsapp_message(), number="999"),
        whatsapp_webhook(whatsapp_message(), field="account_update"),
        whatsapp_webhook(whatsapp_message(group_id="1")),
        whatsapp_webhook(whatsapp_message(phone="", user_id="")),
        whatsapp_webhook(errors=[{"code": 130429}]),
        whatsapp_webhook(statuses=[whatsapp_status("wamid.X", "deleted"), whatsapp_status("wamid.X", "read")]),
        instagram_webhook(instagram_message()),
        [],
        b"not json",
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_what_is_not_for_a_channel_gets_a_200_and_stores_nothing(channel, payload):
    assert (post(channel, payload), Contact.objects.count(), texts()) == (200, 0, [])


def damaged(value):
    """The value with each of its parts in turn replaced by something of another type."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for other in (None, [[]], {"": 1}, 10**30, "\x00\ud800", *damaged(value[key])):
            changed = copy.copy(value)
            changed[key] = other
            yield changed


def test_no_part_of_a_webhook_can_be_so_wrong_that_it_fails(channel, instagram, caplog):
    other = connect(channel.agent, instagram)
    failed = whatsapp_status("wamid.X", "failed", errors=[{"code": 1, "error_data": {"details": "x"}}])
    message = whatsapp_message({"id": "1", "caption": "a"}, "image", context={"id": "wamid.Y"})
    attachments = [{"type": "image", "payload": {"url": "x"}}]
    for target, payload in (
        (channel, whatsapp_webhook(message, statuses=[failed])),
        (other, instagram_webhook(instagram_message(attachments=attachments))),
    ):
        for each in damaged(payload):
            inbound.receive_webhook(target, each)
    assert caplog.records == []


def test_one_address_serves_all_the_numbers_of_an_app(channel, whatsapp):
    second = connect(make_agent(channel.workspace), whatsapp, phone_number_id=SECOND_NUMBER)
    both = whatsapp_webhook(whatsapp_message("uno"), whatsapp_message("dos"))
    both["entry"] += whatsapp_webhook(whatsapp_message("tres"), number=SECOND_NUMBER)["entry"]
    assert (address_of(second), post(channel, both), post(channel, both)) == (address_of(channel), 200, 200)
    stored = set(Message.objects.values_list("text", "conversation__channel_id"))
    assert (stored, Message.objects.count()) == ({("uno", channel.pk), ("dos", channel.pk), ("tres", second.pk)}, 3)


def test_one_apps_secret_does_not_write_to_another_apps_number(channel, whatsapp):
    second = connect(channel.agent, whatsapp, phone_number_id=SECOND_NUMBER, app_secret="other")
    assert post(channel, whatsapp_webhook(whatsapp_message(), number=SECOND_NUMBER)) == 200
    assert (texts(), times(second)) == ([], (False, True))


def test_a_webhook_never_writes_into_another_workspace(channel, whatsapp, other_workspace):
    with in_workspace(other_workspace.pk):
        theirs = connect(make_agent(other_workspace), whatsapp, phone_number_id=SECOND_NUMBER)
    assert (post(theirs, HELLO), post(channel, whatsapp_webhook(whatsapp_message(), number=SECOND_NUMBER))) == (
        200,
        200,
    )
    with across_workspaces():
        assert (Message.objects.count(), Channel.objects.exclude(last_refusal_at=None).count()) == (0, 0)


def test_a_large_batch_is_stored_whole_and_survives_its_workers_death(channel, monkeypatch):
    monkeypatch.setattr(inbound, "_EVENTS_PER_TASK", 10)
    messages = [whatsapp_message(str(n), phone=f"549112345000{n % 3}", user_id="", ago=n) for n in range(25)]
    assert (post(channel, whatsapp_webhook(*messages)), texts()) == (200, [])
    batch = Batch.objects.get()
    inbound.take_in_batch(str(batch.workspace_id), str(batch.pk))
    # The worker died before it could note how far it had got.
    Batch.objects.update(events_done=0)
    for _task in range(3):
        inbound.take_in_batch(str(batch.workspace_id), str(batch.pk))
    assert (Batch.objects.count(), Message.objects.count(), Turn.objects.count()) == (0, 25, 3)
    for conversation in Conversation.objects.all():
        numbers = [int(message.text) for message in conversation.messages.all()]
        assert numbers == sorted(numbers, reverse=True)
