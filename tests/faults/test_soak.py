"""Thousands of messages, while workers, the web server, Redis and PostgreSQL are killed at random."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import requests

from tests.faults.clinic import PATIENCE_SECONDS, new_reference
from tests.faults.deployment import LEASE_SECONDS, frozen
from tests.support.model_server import call, say

pytestmark = [pytest.mark.stack, pytest.mark.slow]

CONVERSATIONS, BURSTS, BURST = 60, 25, 2


def think(request):
    reference = request.customer_texts[-1]
    time.sleep(0.02)
    return say(f"Listo {reference}") if request.ends_with_result else call("reservar", {"reference": reference})


def insist(clinic, method, path, body=None):
    """As a channel would: ask again until the answer is a 200, or a 202 for a message."""
    deadline = time.monotonic() + 2 * PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            response = clinic.request(method, path, body)
        except requests.RequestException:
            time.sleep(0.5)
            continue
        assert response.status_code in (200, 202, 503), response.text
        if response.status_code == 200 or (body and response.ok):
            return response.json()
    pytest.fail(f"No answer to {method} {path}")


def converse(clinic, conversation_id):
    references = []
    for _burst in range(BURSTS):
        for _message in range(BURST):
            references.append(reference := new_reference())
            message = {"text": reference, "externalId": reference}
            turn = insist(clinic, "POST", f"conversations/{conversation_id}/messages/", message)
        insist(clinic, "GET", f"turns/{turn['id']}/?wait=30")
    return references


def break_something(deployment, chance):
    worker = chance.choice(deployment.workers)
    fault = chance.choices(["worker", "web", "redis", "postgresql", "frozen worker"], weights=[8, 3, 3, 4, 1])[0]
    if fault == "frozen worker":
        with frozen(worker):
            time.sleep(LEASE_SECONDS * 1.5)
    elif fault == "postgresql":
        deployment.stop_postgresql("immediate")
    else:
        {"worker": worker, "web": deployment.server, "redis": deployment.redis}[fault].kill()
    deployment.repair()
    return fault


def test_no_message_is_lost_doubled_out_of_order_or_unanswered(deployment, clinic, outside, monkeypatch):
    monkeypatch.setattr(outside.model, "default", think)
    conversation_ids = [clinic.start_conversation() for _ in range(CONVERSATIONS)]
    chance, faults = random.Random(11), Counter()
    with ThreadPoolExecutor(CONVERSATIONS) as pool:
        customers = [pool.submit(converse, clinic, each) for each in conversation_ids]
        while wait(customers, timeout=chance.uniform(1, 4)).not_done:
            faults[break_something(deployment, chance)] += 1
    assert len(faults) >= 4

    posts = [request.json["reference"] for request in outside.endpoint.requests]
    for conversation_id, customer in zip(conversation_ids, customers, strict=True):
        sent = customer.result()
        lines = clinic.ok("GET", f"conversations/{conversation_id}/messages/?limit=200")["results"]
        said = [line["text"] for line in lines if not line["calls"]]
        assert said == [text for reference in sent for text in (reference, f"Listo {reference}")]
        arrived = [reference for reference in posts if reference in sent]
        assert len(arrived) == len(set(arrived))
        calls = [line["calls"][0] for line in lines if line["calls"]]
        outcomes = dict(zip(sent, (each["outcome"] for each in calls), strict=True))
        assert all(outcomes[reference] in ("success", "unknown") for reference in arrived)
        assert {reference for reference in sent if outcomes[reference] == "success"} <= set(arrived)

    ours = "FROM conversations_turn WHERE conversation_id = ANY(%s::uuid[])"
    print("Faults:", dict(faults))
    print("Turns by times resumed:", deployment.sql(f"SELECT resumes, count(*) {ours} GROUP BY 1", conversation_ids))
    by_outcome = f"SELECT outcome, count(*) FROM tools_toolcall WHERE turn_id IN (SELECT id {ours}) GROUP BY 1"
    print("Calls:", deployment.sql(by_outcome, conversation_ids))
