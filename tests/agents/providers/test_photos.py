"""Photos in each provider's format, and models that take none."""

import pytest

from agents.conversations.shortening import shortened
from agents.providers import Answer, CustomerText, Note, Photo
from agents.providers.protocol import UNSEEN_PHOTO
from tests.agents.providers.helpers import Watching, ask_with, choice_for, error, failure, with_results
from tests.support.media import picture
from tests.support.model_server import call, fail, say

RED, BLUE = Photo("1", picture(color="red")), Photo("2", picture(color="blue"))
SHOWN = [CustomerText("[Foto] ¿Tienen este?", photos=(RED,))]


def test_photos_arrive_in_order_among_the_words(server, choice):
    ask_with(choice, [CustomerText("Hola"), *SHOWN, Note("Ojo"), CustomerText("[Foto]", photos=(BLUE,))])
    (request,) = server.requests
    assert (request.photos, request.notes) == ([RED.jpeg, BLUE.jpeg], ["Ojo"])
    assert request.customer_texts == ["Hola", "[Foto] ¿Tienen este?", "[Foto]"]


def test_a_later_round_begins_as_the_one_with_the_photo_did(server, choice):
    server.script(call("consultar_pedido", {"numero": "1"}))
    ask_with(choice, [*SHOWN, *with_results(ask_with(choice, SHOWN))])
    first, second = server.requests
    assert (second.refusal, second.pieces[: len(first.pieces)]) == (None, first.pieces)


@pytest.mark.parametrize(
    "refusal",
    [
        fail(400, error("Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`")),
        fail(400, error("messages[1].content must be a string")),
        fail(404, error("No endpoints found that support image input")),
        fail(500, error("image input is not supported - hint: you may need to provide the mmproj")),
    ],
)
def test_a_model_that_refuses_photos_answers_from_the_description(server, choice, refusal):
    server.script(refusal, say("¿Me lo describes?"))
    assert ask_with(choice, SHOWN, watcher=(watcher := Watching())).text == "¿Me lo describes?"
    assert ([len(each.photos) for each in server.requests], watcher.pauses) == ([1, 0], [])
    assert server.requests[1].customer_texts == [f"[Foto] ¿Tienen este?\n{UNSEEN_PHOTO}"]


def test_a_refusal_that_was_not_about_the_photo_is_reported(server, choice):
    server.default = fail(400, error("Invalid schema"))
    assert (failure(choice, SHOWN).code, len(server.requests)) == ("request_refused", 2)


def test_a_short_outage_costs_no_photo(server, choice):
    server.script(fail(503), fail(429))
    ask_with(choice, SHOWN)
    assert [len(each.photos) for each in server.requests] == [1, 1, 1]


def test_a_server_that_fails_on_every_photo_without_saying_why_still_answers(server):
    server.default = lambda request: fail(500) if request.photos else say("Hola")
    assert ask_with(choice_for(server, "compatible"), SHOWN).text == "Hola"


def test_an_empty_answer_is_still_asked_for_again_once_the_photo_is_dropped(server, choice):
    server.script(fail(400), say(""), say("Hola"))
    assert (ask_with(choice, SHOWN).text, server.requests[-1].photos) == ("Hola", [])


def test_a_prompt_that_is_too_long_loses_its_photos_before_any_words():
    history, _done = shortened([*SHOWN, Answer("Sí"), CustomerText("¿Precio?")], [])
    assert history == [CustomerText(f"{SHOWN[0].text}\n{UNSEEN_PHOTO}"), Answer("Sí"), CustomerText("¿Precio?")]
