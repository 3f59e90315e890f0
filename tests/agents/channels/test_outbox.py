"""The outbox, through WhatsApp: in order, at most once, and again only when Meta took nothing."""

from datetime import timedelta

import pytest
from django.utils import timezone
from kombu.exceptions import OperationalError

from agents.channels import outbox
from agents.channels.limits import RETRY_WAITS
from agents.channels.models import Address, Channel, Send
from agents.conversations.models import Turn
from tests.agents.channels.meta_helpers import connect, post, progress, send_due, staff_says
from tests.support.builders import make_agent
from tests.support.endpoint import Reply, cut_body, hang_up
from tests.support.meta_server import error, whatsapp_message, whatsapp_status, whatsapp_webhook
from tests.support.processes import wait_until
from tests.tools.helpers import at_once


@pytest.fixture
def channel(workspace, whatsapp, model_server):
    return connect(make_agent(workspace), whatsapp, merge_seconds=0)


@pytest.fixture
def waiting(channel):
    """Two replies that wait to be sent."""
    post(channel, whatsapp_webhook(whatsapp_message()))
    staff_says("uno")
    staff_says("dos")


def time_passes():
    Send.objects.exclude(due_at=None).update(due_at=timezone.now())
    send_due()


def report(channel, sent, status, **more):
    update = whatsapp_status(sent["id"], status, biz_opaque_callback_data=sent["biz_opaque_callback_data"], **more)
    post(channel, whatsapp_webhook(statuses=[update]))


@pytest.mark.parametrize("fault", [error(130429), error(131016, 503), Reply("Slow down", 429)])
def test_a_send_that_meta_did_not_take_is_tried_again_and_the_next_waits_behind_it(waiting, whatsapp, fault):
    whatsapp.fail("send", fault)
    send_due()
    send_due()
    assert (progress(), len(whatsapp.received("send"))) == (["pending", "pending"], 1)
    time_passes()
    assert (whatsapp.texts(), progress(), {send.error for send in Send.objects.all()}) == (
        ["uno", "dos"],
        ["sent"] * 2,
        {""},
    )


def test_a_send_that_could_not_connect_is_tried_again(waiting, whatsapp, settings):
    trusted, settings.EGRESS_CA_FILE = settings.EGRESS_CA_FILE, None
    send_due()
    assert progress() == ["pending", "pending"]
    settings.EGRESS_CA_FILE = trusted
    time_passes()
    assert whatsapp.texts() == ["uno", "dos"]


def test_retries_end_and_then_the_next_message_goes(waiting, whatsapp):
    whatsapp.fail("send", error(131056), times=len(RETRY_WAITS) + 1)
    for _attempt in range(len(RETRY_WAITS) + 1):
        time_passes()
    assert (progress(), whatsapp.texts()) == (["failed", "sent"], ["dos"])


@pytest.mark.parametrize("fault", [hang_up, cut_body, Reply("<html>", 502), error(1, 500), Reply({"messages": []})])
def test_a_send_that_may_have_arrived_is_never_repeated_and_its_status_settles_it(waiting, channel, whatsapp, fault):
    whatsapp.fail("send", fault, carried_out=True)
    send_due()
    time_passes()
    assert (progress(), whatsapp.texts()) == (["unknown", "sent"], ["uno", "dos"])
    report(channel, whatsapp.sent[0], "delivered")
    assert (progress()[0], Send.objects.get(message__text="uno").remote_id) == ("delivered", whatsapp.sent[0]["id"])


def test_a_send_whose_worker_died_is_not_repeated_and_holds_up_the_next_only_for_a_while(
    waiting, whatsapp, monkeypatch
):
    def die(send, changes):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(outbox, "_settle", die)
        send_due()
    send_due()
    assert (progress(), whatsapp.texts()) == (["sending", "pending"], ["uno"])
    time_passes()
    assert (progress(), whatsapp.texts()) == (["unknown", "sent"], ["uno", "dos"])


def test_a_status_that_beats_the_sends_answer_stands(worker, channel, whatsapp):
    whatsapp.on_send = lambda sent: report(channel, sent, "failed", errors=[{"code": 131026}])
    post(channel, whatsapp_webhook(whatsapp_message()))
    worker.drain()
    assert (progress(), Send.objects.get().error_code) == (["failed"], "131026")


def test_the_rest_of_a_long_message_is_not_sent_without_its_start(waiting, whatsapp):
    send_due()
    staff_says("palabra " * 1000)
    staff_says("tres")
    whatsapp.fail("send", error(131026))
    send_due()
    assert (progress()[2:], whatsapp.texts()[2:]) == (["failed", "failed", "sent"], ["tres"])


def test_a_status_that_fails_the_start_of_a_long_message_stops_the_rest(waiting, channel, whatsapp):
    send_due()
    staff_says("palabra " * 1000)
    whatsapp.fail("send", hang_up, carried_out=True)
    whatsapp.fail("send", error(130429))
    send_due()
    report(channel, whatsapp.sent[2], "failed", errors=[{"code": 131026}])
    time_passes()
    assert (progress()[2:], len(whatsapp.sent)) == (["failed", "failed"], 3)


def test_a_reply_that_waited_past_the_window_is_not_sent(waiting, whatsapp):
    Address.objects.update(last_wrote_at=timezone.now() - timedelta(hours=24))
    send_due()
    assert ({send.error_code for send in Send.objects.all()}, whatsapp.received("send")) == ({"window_closed"}, [])


def test_a_send_that_works_ends_the_channels_problem(waiting, whatsapp):
    whatsapp.fail("send", error(131042))
    send_due()
    assert (progress(), Channel.objects.get().problem) == (["failed", "sent"], "")


def test_many_workers_send_each_reply_once_and_in_order(transactional_db, waiting, whatsapp):
    for number in range(8):
        staff_says(str(number))
    address = Address.objects.get()
    at_once(4, lambda: outbox.deliver(str(address.workspace_id), str(address.pk)))
    assert whatsapp.texts() == ["uno", "dos", *map(str, range(8))]


def test_a_message_is_answered_although_the_brokers_client_fails_oddly_once(worker, channel, whatsapp, monkeypatch):
    def fail_once(*args, **kwargs):
        patch.undo()
        raise AttributeError

    with monkeypatch.context() as patch:
        patch.setattr("celery.Task.apply_async", fail_once)
        assert post(channel, whatsapp_webhook(whatsapp_message())) == 200
    wait_until(lambda: progress() == ["sent"], what="the reply")


def test_with_the_broker_down_a_message_is_stored_and_later_answered(worker, channel, whatsapp, monkeypatch):
    def refuse(*args, **kwargs):
        raise OperationalError

    with monkeypatch.context() as patch:
        patch.setattr("celery.Task.apply_async", refuse)
        assert post(channel, whatsapp_webhook(whatsapp_message())) == 200
        assert Turn.objects.get().status == "queued"
    wait_until(lambda: progress() == ["sent"], what="the reply")


def test_the_sweep_sends_what_the_queue_lost(worker, channel, whatsapp, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "enqueue", lambda *args, **kwargs: None)
        post(channel, whatsapp_webhook(whatsapp_message()))
        worker.drain()
    assert progress() == ["pending"]
    outbox.deliver_due()
    worker.drain()
    assert progress() == ["sent"]
