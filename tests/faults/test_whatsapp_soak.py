"""The soak, through WhatsApp: Meta's stand-in posts the messages, takes the replies and reports on them."""

import random
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.faults.clinic import PATIENCE_SECONDS, new_reference, post_as_meta
from tests.faults.test_soak import BURST, BURSTS, CONVERSATIONS, break_something, think
from tests.support.meta_server import whatsapp_message, whatsapp_status, whatsapp_webhook
from tests.support.processes import wait_until

pytestmark = [pytest.mark.stack, pytest.mark.slow]

REPLIES = """
    SELECT address.phone, message.text, send.progress FROM channels_send send
    JOIN channels_address address ON address.id = send.address_id
    JOIN conversations_message message ON message.id = send.message_id ORDER BY message.sequence
"""
OPEN = """
    SELECT 1 FROM conversations_turn JOIN channels_address USING (conversation_id) WHERE finished_at IS NULL
    UNION SELECT 1 FROM channels_send WHERE due_at IS NOT NULL
"""


def test_no_reply_is_doubled_out_of_order_or_lost_without_saying_so(deployment, clinic, outside, monkeypatch):
    meta, worded, reports = outside.whatsapp, defaultdict(threading.Event), []
    sent_before = len(meta.sent)
    url = clinic.ok("POST", "channels/", meta.api_values(clinic.agent_id) | {"mergeSeconds": 0})["webhookUrl"]

    def think_and_tell(request):
        if request.ends_with_result:
            worded[request.customer_texts[-1]].set()
        return think(request)

    def converse(phone):
        references = []
        for _burst in range(BURSTS):
            for _message in range(BURST):
                references.append(reference := new_reference())
                answered = worded[reference]
                webhook = whatsapp_webhook(whatsapp_message(reference, phone=phone[1:], user_id=""))
                # Meta also repeats some that it was answered.
                for _delivery in range(1 if len(references) % 10 else 2):
                    post_as_meta(url, webhook)
            assert answered.wait(2 * PATIENCE_SECONDS)
        return references

    def report(sent):
        status = whatsapp_status(sent["id"], "delivered", biz_opaque_callback_data=sent["biz_opaque_callback_data"])
        reports.append(reporters.submit(post_as_meta, url, whatsapp_webhook(statuses=[status])))

    monkeypatch.setattr(outside.model, "default", think_and_tell)
    monkeypatch.setattr(meta, "on_send", report)
    phones, chance, faults = [f"+549112345{number:04}" for number in range(CONVERSATIONS)], random.Random(11), Counter()
    with ThreadPoolExecutor(8) as reporters, ThreadPoolExecutor(CONVERSATIONS) as pool:
        customers = [pool.submit(converse, phone) for phone in phones]
        while wait(customers, timeout=chance.uniform(1, 4)).not_done:
            faults[break_something(deployment, chance)] += 1
        wait_until(lambda: not deployment.sql(OPEN), what="the outbox to empty", timeout=2 * PATIENCE_SECONDS)
    assert [each.exception() for each in reports if each.exception()] == meta.mistakes == []

    stored, posts = deployment.sql(REPLIES), outside.posts()
    for phone, customer in zip(phones, customers, strict=True):
        replies = [(text, progress) for to, text, progress in stored if to == phone]
        assert [text for text, _progress in replies] == [f"Listo {reference}" for reference in customer.result()]
        assert meta.texts(phone) == [text for text, progress in replies if progress == "delivered"]
        assert all(posts[reference] <= 1 for reference in customer.result())

    # A worker killed between committing "sending" and writing to Meta leaves a reply that the customer never gets.
    # Nothing tells it from one that arrived, so it is not repeated: it stays `unknown`, which the transcript shows.
    endings = Counter(progress for _to, _text, progress in stored)
    print("Faults:", dict(faults))
    print(f"Replies: {endings['delivered']} delivered once, {endings['unknown']} cut off before Meta and marked so")
    assert len(meta.sent) - sent_before == endings["delivered"]
    assert set(endings) <= {"delivered", "unknown"}
    assert endings["unknown"] <= min(faults["worker"] + faults["postgresql"], len(stored) // 100)
    assert len(faults) >= 4
