"""A business that uses the REST API, and the model and endpoint behind it. Every message books one appointment."""

import threading
import time
import uuid
from collections import Counter
from dataclasses import dataclass, field

import pytest
import requests

from tests.support.endpoint import Reply
from tests.support.meta_server import signed
from tests.support.model_server import call, say
from tests.support.processes import wait_until

PATIENCE_SECONDS = 120


def new_reference():
    return uuid.uuid4().hex


def post_as_meta(url, payload):
    """Post a webhook again until the answer is a 200."""
    deadline, (body, headers) = time.monotonic() + 2 * PATIENCE_SECONDS, signed(payload)
    while time.monotonic() < deadline:
        with requests.Session() as http:
            http.trust_env = False
            try:
                if http.post(url, body, headers=headers, timeout=PATIENCE_SECONDS).status_code == 200:
                    return
            except requests.RequestException:
                pass
        time.sleep(0.5)
    pytest.fail("A webhook was never accepted")


@dataclass
class Hold:
    """Keeps the answer to one booking back, at the model or at the endpoint."""

    reference: str = field(default_factory=new_reference)
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)


class Outside:
    """The model calls `reservar` with the message's text, and the endpoint counts what it is sent."""

    def __init__(self, endpoint, model, whatsapp):
        self.endpoint, self.model, self.whatsapp = endpoint, model, whatsapp
        # The key that each booking's model request came with, which tells the workers apart.
        self.model_keys = {}
        self._holds = {}
        model.default = self._think
        endpoint.handler = self._book

    def hold(self, place):
        """`place` is "model" or "endpoint"."""
        hold = Hold()
        self._holds[place, hold.reference] = hold
        return hold

    def release(self, place, reference):
        self._holds[place, reference].released.set()

    def release_all(self):
        for hold in self._holds.values():
            hold.released.set()

    def posts(self):
        return Counter(request.json["reference"] for request in list(self.endpoint.requests))

    def _think(self, request):
        if request.ends_with_result:
            return say("Listo.")
        reference = request.customer_texts[-1].split()[-1]
        self.model_keys[reference] = request.headers.get("Authorization", "").removeprefix("Bearer ")
        self._pass("model", reference)
        return call("reservar", {"reference": reference})

    def _book(self, request):
        self._pass("endpoint", request.json["reference"])
        return Reply({"reservada": True})

    def _pass(self, place, reference):
        if hold := self._holds.get((place, reference)):
            hold.reached.set()
            hold.released.wait(PATIENCE_SECONDS)


@dataclass(frozen=True)
class Booking:
    reference: str
    conversation_id: str
    turn_id: str


class Clinic:
    def __init__(self, stack, outside, email="clinica@example.com"):
        self._outside = outside
        self._url = f"{stack.url}/api/v1/"
        self._key = stack.create_workspace(email=email).api_key
        self.accepted = []
        self.agent_id = self.ok("POST", "agents/", {"name": "Recepción"})["id"]
        tool = {
            "name": "Reservar",
            "functionName": "reservar",
            "description": "Reserva una cita en la agenda.",
            "agentIds": [self.agent_id],
            "settings": {
                "endpointUrl": outside.endpoint.url("/citas"),
                "timeoutMs": PATIENCE_SECONDS * 1000,
                "parameters": [{"name": "reference", "type": "string", "required": True}],
            },
        }
        self._tool_id = self.ok("POST", "tools/", tool)["id"]

    def request(self, method, path, body=None):
        with requests.Session() as http:
            http.trust_env = False
            headers = {"Authorization": f"Bearer {self._key}"}
            return http.request(method, self._url + path, json=body, headers=headers, timeout=PATIENCE_SECONDS + 30)

    def ok(self, method, path, body=None):
        response = self.request(method, path, body)
        assert response.ok, response.text
        return response.json()

    def start_conversation(self):
        return self.ok("POST", "conversations/", {"agentId": self.agent_id})["id"]

    def book(self, reference=None, *, conversation_id=None):
        """Post a message, without waiting for its answer."""
        reference, conversation_id = reference or new_reference(), conversation_id or self.start_conversation()
        turn = self.ok(
            "POST", f"conversations/{conversation_id}/messages/", {"text": reference, "externalId": reference}
        )
        self.accepted.append(booking := Booking(reference, conversation_id, turn["id"]))
        return booking

    def book_until(self, place):
        """Post a message, and return once its turn is waiting at `place`."""
        hold = self._outside.hold(place)
        booking = self.book(hold.reference)
        assert hold.reached.wait(60), f"The turn did not reach the {place}"
        return booking

    def run(self, reference):
        return self.ok("POST", f"tools/{self._tool_id}/run/", {"arguments": {"reference": reference}})

    def turn(self, booking, wait=0):
        return self.ok("GET", f"turns/{booking.turn_id}/?wait={wait}")

    def ending(self, booking):
        """The turn's status, or its error code if it failed. Prints the wait, which is the time to recover."""
        started = time.monotonic()
        turn = self.turn(booking, wait=PATIENCE_SECONDS)
        if (waited := time.monotonic() - started) > 1:
            print(f"{turn['status']} after {waited:.1f} s")
        return turn["error"]["code"] if turn["status"] == "failed" else turn["status"]

    def calls(self, booking):
        calls = self.ok("GET", f"tool-calls/?conversationId={booking.conversation_id}")["results"]
        return [each for each in calls if each["turnId"] == booking.turn_id]

    def outcomes(self, booking):
        return [each["outcome"] for each in self.calls(booking)]

    def check_promises(self):
        """What must hold after any fault, for every message that was accepted."""
        bookings, self.accepted = self.accepted, []
        for booking in bookings:
            self.ending(booking)
        conversation_ids = {booking.conversation_id for booking in bookings}
        follow_ups = [self.book(conversation_id=each) for each in conversation_ids]
        assert [self.ending(booking) for booking in follow_ups] == ["done"] * len(follow_ups)
        self.accepted = []

        posts = self._outside.posts()
        assert max(posts.values()) == 1
        for booking in bookings + follow_ups:
            self._check(booking, posts[booking.reference])

    def _check(self, booking, posts):
        path = f"conversations/{booking.conversation_id}/messages/?turnId={booking.turn_id}&author=customer"
        assert [message["text"] for message in self.ok("GET", path)["results"]] == [booking.reference]
        turn = self.turn(booking)
        assert (turn["status"], turn["reply"]) == ("done", "Listo.")
        wait_until(lambda: not {"queued", "sending"} & set(self.outcomes(booking)), what="the calls to end")
        sent = [each["outcome"] for each in self.calls(booking) if each["sent"]]
        assert (sent, posts) in [(["success"], 1), (["unknown"], 1), (["unknown"], 0)]
        path = f"conversations/{booking.conversation_id}/messages/?turnId={booking.turn_id}&author=agent"
        assert [message["text"] for message in self.ok("GET", path)["results"]] == ["", "Listo."]
