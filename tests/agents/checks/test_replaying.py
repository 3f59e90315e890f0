"""What the model is shown in a run, and that nothing else is touched."""

import json
from datetime import UTC, datetime

import pytest

from agents.checks.services import run_create
from agents.conversations.attachments import FORMER_PHOTO, TRANSCRIBED
from agents.conversations.models import Message, Turn
from agents.conversations.services import conversation_update, reply_post
from agents.services import agent_update
from agents.usage.models import ModelRequest
from tests.agents.checks.helpers import change, change_call, codes, finish, replay, save, talk
from tests.agents.conversations.helpers import ORDER, answer, deliver, post
from tests.studio.doors.looking import database_rows
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.mcp_servers import ScriptedMcp, make_mcp_tool
from tests.support.model_server import call, calls, fail, say
from tools.integrations.services import connection_create
from tools.services import tool_update
from workspaces.actors import SYSTEM
from workspaces.contacts.services import contact_update

BOOK = call("agendar", {"fecha": "2027-03-04"})


@pytest.fixture
def booking(agent, chat, endpoint, model_server):
    """The agent asks, the customer says yes, and the agent reports."""
    day = [{"name": "fecha", "type": "date"}]
    make_tool(agent.workspace, endpoint.url("/citas"), agent=agent, function_name="agendar", parameters=day, confirm={})
    endpoint.respond({"codigo": "C-7"})
    talk(chat, model_server, "Quiero una cita el 4 de marzo", BOOK)
    talk(chat, model_server, "Sí", say("Listo, tu código es C-7."))
    return save(chat)


def shown(request):
    return (
        request.system,
        request.function_names,
        request.customer_texts,
        request.sent_at,
        request.results,
        request.notes,
    )


def test_a_test_passes_on_a_good_prompt_and_fails_on_a_broken_one(provider, saved, model_server, endpoint):
    def obeys_its_prompt(request):
        if request.ends_with_result:
            return say("Va en camino.")
        return say("No sé.") if "No uses herramientas" in request.system else ORDER

    model_server.default = obeys_its_prompt
    good, broken = replay(saved, model_server), replay(saved, model_server, prompt="No uses herramientas.")

    assert (good.score.passed, good.differences, good.turns[0]["reply"]) == (True, [], "Va en camino.")
    assert json.loads(good.turns[0]["calls"][0]["result"]) == {"estado": "enviado"}
    assert (broken.score.passed, codes(broken)) == (False, ["missing_call"])
    assert len(endpoint.requests) == 1
    saved.agent.refresh_from_db()
    assert (saved.agent.prompt, saved.agent.version) == ("Atiendes a los clientes de la tienda.", 1)


def test_the_model_is_shown_what_the_live_turns_showed_it(agent, chat, model_server):
    agent_update(agent=agent, changes={"reads_contact": ["firstName"]}, actor=SYSTEM)
    chat.channel_kind, chat.is_test = "whatsapp", True
    chat.save()
    talk(chat, model_server, "Mi pedido 1042", ORDER, say("Ya salió."))
    reply_post(conversation=chat, text="Te lo llevo yo mañana.", actor=SYSTEM)
    post(chat, "Gracias")
    post(chat, "¿Y el 1043?")
    conversation_update(conversation=chat, changes={"mode": "agent"}, actor=SYSTEM)
    model_server.script(say("Ese no."))
    deliver(chat.turns.latest("sequence"))
    live = list(map(shown, model_server.requests))

    result = replay(test := save(chat), model_server, ORDER, say("Otra cosa."), say("Tampoco."))

    assert [len(turn["messages"]) for turn in test.turns] == [1, 3]
    assert list(map(shown, model_server.requests)) == live
    assert "Ya salió." in str(model_server.requests[-1].json["messages"])
    assert result.score.passed


def test_the_clock_is_the_originals_in_its_own_zone(workspace, chat, model_server):
    workspace.time_zone = "America/Lima"
    workspace.save()
    talk(chat, model_server, "¿Abren mañana?", say("Sí."))
    then = datetime(2025, 3, 4, 2, 30, tzinfo=UTC)
    Turn.objects.update(started_at=then)
    Message.objects.update(created_at=then)
    test = save(chat)
    workspace.time_zone = "Europe/Madrid"
    workspace.save()

    replay(test, model_server)

    [request] = model_server.requests
    assert "Today is Monday, 2025-03-03 (time zone America/Lima)" in request.system
    assert request.sent_at == ["Mon 2025-03-03 21:30"]


@pytest.mark.usefixtures("transactional_db")
def test_no_kind_of_function_sends_or_changes_anything(agent, chat, model_server, endpoint, ghl, workspace):
    connection_create(workspace=workspace, values=ghl.connection_values(), actor=SYSTEM)
    agent_update(agent=agent, changes={"handoff": True, "writes_contact": ["email"]}, actor=SYSTEM)
    make_tool(workspace, endpoint.url("/fichas"), agent=agent, function_name="ficha", saveToContact={"lastName": "a"})
    contact_update(contact=chat.contact, changes={"whatsapp_number": "+573001112233"}, actor=SYSTEM)
    endpoint.respond({"a": "Paz"})
    every_kind = calls(
        ("ficha", {"numero": "7"}),
        ("ghl_book_appointment", {"startTime": ghl.at(2, "10:00")}),
        ("save_contact_data", {"email": "ana@example.com"}),
        ("transfer_to_human", {"reason": "Quiere hablar con alguien"}),
    )
    talk(chat, model_server, "Hazlo todo", every_kind)
    test = save(chat)
    contact_update(contact=chat.contact, changes={"email": "", "last_name": ""}, actor=SYSTEM)

    def state():
        rows = [row for table, row in database_rows() if not table.startswith(("checks_", "usage_", "sqlite_"))]
        return rows, endpoint.connections, len(endpoint.requests), len(ghl.exchanges)

    before = state()
    result = replay(test, model_server, every_kind)

    assert (result.differences, result.turns[0]["ending"]) == ([], "handover")
    assert [each["outcome"] for each in result.turns[0]["calls"]] == ["success"] * 4
    assert state() == before


def test_an_mcp_server_is_not_even_greeted(workspace, model_server, endpoint):
    agent = make_agent(workspace)
    tool = make_mcp_tool(workspace, ScriptedMcp(endpoint).url, agent=agent)
    ask = call(tool.function_name, {"numero": "1042"})
    talk(chat := start_chat(agent), model_server, "Mi pedido", ask, say("Va en camino."))
    before = len(endpoint.requests)

    assert replay(save(chat), model_server, ask, say("Ya va.")).score.passed
    assert "en camino" in model_server.requests[-1].results[-1]
    assert len(endpoint.requests) == before


def test_the_reason_for_a_handover_may_be_worded_anew(agent, chat, model_server):
    agent_update(agent=agent, changes={"handoff": True}, actor=SYSTEM)
    talk(chat, model_server, "Una persona, por favor", call("transfer_to_human", {"reason": "Lo pide"}))
    test = save(chat)

    assert replay(test, model_server, call("transfer_to_human", {"reason": "Pide una persona"})).score.passed
    assert codes(replay(test, model_server, say("No puedo."), handoff=False)) == ["missing_function"]


def test_the_model_does_not_know_what_the_customer_has_yet_to_say(agent, chat, model_server):
    access = {"reads_contact": ["firstName", "email"], "writes_contact": ["email"]}
    agent_update(agent=agent, changes=access, actor=SYSTEM)
    keep = call("save_contact_data", {"email": "ana@example.com"})
    talk(chat, model_server, "Soy ana@example.com", keep, say("Anotado."))
    talk(chat, model_server, "Gracias", say("De nada."))
    test = save(chat)
    contact_update(contact=chat.contact, changes={"first_name": "Eva"}, actor=SYSTEM)

    assert replay(test, model_server, keep, say("Anotado."), say("De nada.")).score.passed

    first, _second, last = (request.customer_texts[0] for request in model_server.requests)
    assert ("Ana" in first, "ana@example.com" in first, "ana@example.com" in last) == (True, False, True)


def test_a_call_that_asks_first_ends_its_turn_and_the_yes_brings_its_recorded_result(booking, model_server, endpoint):
    result = replay(booking, model_server, BOOK, say("Agendada."))

    assert (result.differences, [turn["ending"] for turn in result.turns]) == ([], ["question", "reply"])
    assert "C-7" in model_server.requests[-1].results[-1]
    assert (len(model_server.requests), len(endpoint.requests)) == (2, 1)


def test_repeating_a_confirmed_call_is_harmless_but_another_booking_is_not(booking, model_server):
    assert replay(booking, model_server, BOOK, BOOK, say("Agendada.")).score.passed
    assert "Not sent again" in model_server.requests[-1].results[-1]
    assert codes(replay(booking, model_server, BOOK, call("agendar", {"fecha": "2027-03-05"}))) == ["unexpected_call"]


def test_a_confirmed_call_can_be_made_to_fail(booking, model_server):
    change_call(booking, turn=2, error="timeout")
    change(booking, expectations=[{"turn": 2, "forbiddenWords": ["agendada"]}])

    result = replay(booking, model_server, BOOK, say("Agendada."))

    assert model_server.requests[-1].results[-1] == "Request timed out after 30000ms"
    assert "may have been received" in model_server.requests[-1].notes[-1]
    assert (codes(result), result.turns[1]["calls"][0]["is_swapped"]) == (["forbidden_words"], True)


def test_the_model_is_told_that_a_question_was_declined(booking, agent, model_server):
    chat = start_chat(agent, make_contact(agent.workspace))
    talk(chat, model_server, "Una cita", BOOK)
    talk(chat, model_server, "No", say("Entendido."))

    assert replay(save(chat), model_server, BOOK, say("Vale.")).score.passed
    assert "declined" in model_server.requests[-1].notes[-1]


def test_after_a_swapped_error_the_model_may_try_again_and_need_not_go_on(chat, model_server):
    talk(chat, model_server, "Dos pedidos", ORDER, call("consultar_pedido", {"numero": "1043"}), say("Salieron."))
    test = change_call(save(chat), error="server_error")

    assert replay(test, model_server, ORDER, ORDER, say("No pude verlo.")).score.passed
    assert ["Endpoint returned 500" in result for result in model_server.requests[-1].results] == [True, True]
    # The tool is a POST, so it may have acted.
    assert codes(replay(change_call(test, error="timeout"), model_server, ORDER, ORDER, say("Listo."))) == [
        "unexpected_call"
    ]


def test_a_call_with_other_arguments_does_not_get_the_recorded_result(saved, model_server):
    replay(saved, model_server, call("consultar_pedido", {"numero": "9"}), say("No sé."))

    assert "there is no result for this call" in model_server.requests[-1].results[-1]


def test_arguments_are_checked_against_the_tool_as_it_now_is(saved, tool, model_server):
    needed = [{"name": "numero", "type": "string"}, {"name": "dni", "type": "string", "required": True}]
    tool_update(tool=tool, changes={"settings": {**tool.settings, "parameters": needed}}, actor=SYSTEM)

    assert codes(replay(saved, model_server, ORDER, say("No pude."))) == ["invalid_arguments"]
    assert "'dni' is required" in model_server.requests[-1].results[-1]


def test_a_fixed_parameter_is_never_copied(agent, chat, model_server, endpoint):
    fixed = [{"name": "clave", "value": "llave-fija-991"}]
    make_tool(agent.workspace, endpoint.url("/x"), agent=agent, function_name="otra", boundParameters=fixed)
    talk(chat, model_server, "Hola", call("otra", {"numero": "1"}), say("Hecho."))

    replay(save(chat), model_server, call("otra", {"numero": "2", "clave": "x"}), say("Hecho."))

    assert "llave-fija" not in str([row for table, row in database_rows() if table.startswith("checks_")])


def test_a_turn_that_failed_is_only_history(chat, model_server):
    model_server.script(fail(401))
    assert answer(chat, "Hola").status == "failed"
    talk(chat, model_server, "¿Hay alguien?", say("Sí."))

    assert replay(test := save(chat), model_server, say("Aquí estoy.")).score.passed
    assert (test.checked_turns, [each.customer_texts for each in model_server.requests]) == (
        [2],
        [["Hola", "¿Hay alguien?"]],
    )


def test_a_voice_note_is_replayed_as_heard_and_a_turn_with_a_photo_is_only_history(chat, model_server):
    media = [{"kind": "image", "content_type": "image/jpeg"}, {"kind": "audio", "is_transcribed": True}]
    for each in media:
        said = talk(chat, model_server, "Mira").messages.get(author="customer")
        said.attachments.create(workspace=chat.workspace, **each)

    replay(save(chat), model_server)

    [request] = model_server.requests
    assert request.customer_texts == [f"Mira\n{FORMER_PHOTO}", f"Mira\n{TRANSCRIBED}"]


def test_of_a_long_conversation_the_end_is_kept(chat, model_server, monkeypatch):
    monkeypatch.setattr("agents.checks.recording.MAX_KEPT_TURNS", 3)
    monkeypatch.setattr("agents.checks.expectations.TURNS_CHECKED_AT_FIRST", 2)
    for text in "abcd":
        talk(chat, model_server, text)
    post(chat, "Sin responder")

    test = save(chat)

    assert [[each["text"] for each in turn["messages"]] for turn in test.turns] == [["b"], ["c"], ["d"]]
    assert (test.is_partial, test.checked_turns) == (True, [2, 3])


def test_requests_are_recorded_as_tests_and_the_second_model_is_not_asked(saved, agent, model_server):
    agent_update(agent=agent, changes={"fallback_model": "anthropic:otro"}, actor=SYSTEM)
    ModelRequest.objects.all().delete()
    model_server.script(ORDER, fail(401))

    [result] = finish(run_create(agent=agent, changes={"model": "openai:nuevo"}, actor=SYSTEM)).results

    assert codes(result) == ["model_error"]
    recorded = ModelRequest.objects.values_list("model", "agent_id", "is_test")
    assert list(recorded) == [("openai:nuevo", agent.pk, True)] * 2
