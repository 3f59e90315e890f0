"""PostgreSQL restarted, and a connection to it lost at the worst statement."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.clinic import new_reference, post_as_meta
from tests.faults.deployment import LEASE_SECONDS, frozen
from tests.support.meta_server import SECOND_NUMBER, whatsapp_message, whatsapp_webhook
from tests.support.processes import wait_until

pytestmark = pytest.mark.stack

# How long a request waits for a connection before it is refused.
POOL_SECONDS = 30
SWEEP_SECONDS = LEASE_SECONDS // 6
OPEN_SENDS = "SELECT 1 FROM channels_send WHERE due_at IS NOT NULL"


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_postgresql_restarted_during_a_model_call_and_a_post(deployment, clinic, outside, mode):
    bookings = [clinic.book_until("model"), clinic.book_until("endpoint")]
    bookings.append(clinic.book(conversation_id=bookings[0].conversation_id))
    deployment.stop_postgresql(mode)
    # Both answers arrive while there is nowhere to store them.
    outside.release_all()
    time.sleep(0.5)
    deployment.postgresql.start()
    assert {clinic.ending(booking) for booking in bookings} == {"done"}
    clinic.check_promises()


def test_postgresql_restarted_while_idle(deployment, clinic):
    # Fills the pools with connections that are about to die.
    with ThreadPoolExecutor(12) as pool:
        assert set(pool.map(lambda _: clinic.ending(clinic.book()), range(12))) == {"done"}
    deployment.stop_postgresql("fast")
    deployment.postgresql.start()
    assert clinic.ending(clinic.book()) == "done"
    clinic.check_promises()


LOSSES = pytest.mark.parametrize("action", ["lose the statement", "lose the answer"])

# What a statement contains, and whether it is the commit of its transaction that is cut off.
STATEMENTS = {
    "claim": (['UPDATE "conversations_turn"', '"started_at" ='], False),
    "load": (['FROM "conversations_turn"', '"agents_agent"."prompt"'], False),
    "answer": (['INSERT INTO "conversations_step"', "logId"], True),
    "result": (['UPDATE "tools_toolcall"', "success"], False),
    "reply": (['UPDATE "conversations_turn"', "done"], True),
}


@LOSSES
@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_turn_rides_out_a_lost_connection(deployment, clinic, statement, action):
    markers, at_commit = STATEMENTS[statement]
    trap = deployment.relay.trap(action, *markers, at_commit=at_commit)
    assert clinic.ending(clinic.book()) == "done"
    assert trap.sprung.is_set()
    clinic.check_promises()


def test_a_read_that_is_cut_off_again_and_again_is_repeated(deployment, clinic):
    traps = [deployment.relay.trap("lose the answer", *STATEMENTS["load"][0]) for _ in range(3)]
    booking = clinic.book()
    assert (clinic.ending(booking), [trap.sprung.is_set() for trap in traps]) == ("done", [True] * 3)
    assert deployment.sql("SELECT resumes FROM conversations_turn WHERE id = %s", booking.turn_id) == [(0,)]


@LOSSES
def test_a_call_that_may_not_be_in_the_log_is_not_sent(deployment, clinic, outside, action):
    trap = deployment.relay.trap(action, 'INSERT INTO "tools_toolcall"')
    booking = clinic.book()
    assert clinic.ending(booking) == "done"
    assert trap.sprung.is_set()
    assert clinic.outcomes(booking) == ["internal_error"]
    assert outside.posts()[booking.reference] == 0
    clinic.accepted.clear()
    clinic.book(conversation_id=booking.conversation_id)
    clinic.check_promises()


@LOSSES
def test_a_message_whose_commit_was_cut_off_is_accepted_once(deployment, clinic, action):
    reference = new_reference()
    trap = deployment.relay.trap(action, 'INSERT INTO "conversations_message"', reference, at_commit=True)
    booking = clinic.book(reference)
    assert trap.sprung.is_set()
    assert clinic.ending(booking) == "done"
    assert clinic.ok("GET", f"conversations/{booking.conversation_id}/")["turnCount"] == 1
    clinic.check_promises()


@LOSSES
def test_a_reply_whose_claim_was_cut_off_reaches_whatsapp_once(deployment, clinic, outside, action):
    meta, reference = outside.whatsapp, new_reference()
    values = meta.api_values(clinic.agent_id) | {"phoneNumberId": SECOND_NUMBER, "mergeSeconds": 0}
    channel = clinic.ok("POST", "channels/", values)
    before = len(meta.sent)
    trap = deployment.relay.trap(action, 'UPDATE "channels_send"', '"attempts" =', at_commit=True)
    try:
        post_as_meta(channel["webhookUrl"], whatsapp_webhook(whatsapp_message(reference), number=SECOND_NUMBER))
        wait_until(lambda: len(meta.sent) > before and not deployment.sql(OPEN_SENDS), what="the reply")
    finally:
        clinic.request("DELETE", f"channels/{channel['id']}/")
    assert (trap.sprung.is_set(), len(meta.sent) - before) == (True, 1)


def test_a_write_that_the_database_did_not_take_is_a_503(deployment, clinic):
    deployment.relay.trap("lose the statement", 'INSERT INTO "agents_agent"')
    refused = clinic.request("POST", "agents/", {"name": "Urgencias"})
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "unavailable")
    assert clinic.ok("POST", "agents/", {"name": "Urgencias"})["name"] == "Urgencias"


@pytest.mark.slow
def test_an_outage_longer_than_the_lease_fails_no_live_turn(deployment, clinic, outside):
    booking = clinic.book_until("endpoint")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(clinic.turn, booking, wait=2 * POOL_SECONDS)
        time.sleep(1)
        deployment.stop_postgresql("immediate")
        message = {"text": "Hola", "externalId": "refused"}
        refused = clinic.request("POST", f"conversations/{booking.conversation_id}/messages/", message)
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert waiting.result()["status"] == "running"
    time.sleep(SWEEP_SECONDS)
    # The other worker gets to the database first, and finds the lease run out.
    with frozen(deployment.worker_of(booking)):
        deployment.postgresql.start()
        assert deployment.sql("SELECT recover_at < now() FROM conversations_turn WHERE id = %s", booking.turn_id)[0][0]
        assert clinic.turn(booking, wait=SWEEP_SECONDS + 1)["status"] == "running"
    outside.release_all()
    assert clinic.ending(booking) == "done"
    clinic.check_promises()
