"""Confirmations in Studio: the tool's switch, the chat's buttons and the log."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from agents.conversations.models import Confirmation
from agents.conversations.services import conversation_start
from tests.agents.conversations.helpers import answer
from tests.support.builders import make_agent, make_tool, start_chat
from tests.support.pages import form_data, url
from tools.models import Tool, ToolCall

COMMAND = '/reservar {"fecha": "2027-03-04"}'
PARAMETERS = [{"name": "fecha", "type": "date"}, {"name": "nota", "type": "string"}]


@pytest.fixture
def agent(workspace):
    return make_agent(workspace, model="simulator")


@pytest.fixture
def tool(workspace, agent, endpoint):
    names = {"name": "Reservar", "function_name": "reservar"}
    return make_tool(workspace, endpoint.url("/turnos"), agent=agent, parameters=PARAMETERS, confirm={}, **names)


def test_the_form_keeps_explains_and_removes_the_question(studio, workspace, tool):
    address = url(workspace, "tool-edit", tool.pk)
    typed = form_data(studio.get(address))
    assert "«hora» no es un parámetro" in studio.post(address, typed | {"question": "¿{{arg.hora}}?"}).text
    studio.post(address, typed | {"question": " ¿El {{arg.fecha}}? "})
    assert Tool.objects.get().settings["confirm"] == {"question": "¿El {{arg.fecha}}?"}
    typed = form_data(studio.get(address))
    del typed["asks_first"]
    studio.post(address, typed)
    assert "confirm" not in Tool.objects.get().settings


def test_an_admin_previews_a_question_and_answers_it_in_the_chat(site, page, owner, workspace, agent, tool, endpoint):
    site.sign_in(page, owner)
    page.goto(site.url + url(workspace, "tool-edit", tool.pk))
    page.get_by_label("Argumentos", exact=False).last.fill('{"fecha": "2027-03-04"}')
    page.get_by_label("Pregunta", exact=True).fill("¿Te espero el")
    page.get_by_role("button", name="{{arg.fecha}}").click()
    expect(page.locator("#question-preview")).to_contain_text("¿Te espero el jueves 4 de marzo de 2027")
    expect(page.locator("#question-preview")).to_contain_text("La pregunta no muestra «nota»")
    page.get_by_role("button", name="Guardar cambios").click()

    page.goto(site.url + url(workspace, "agent-chat", agent.pk))
    message, yes = page.get_by_label("Mensaje", exact=True), page.get_by_role("button", name="Sí", exact=True)
    message.fill(COMMAND)
    message.press("Enter")
    yes.dblclick()
    expect(page.locator("#transcript")).to_contain_text("reservar respondió")
    expect(page.locator("#transcript")).to_contain_text("El cliente confirmó con el botón")

    message.fill(COMMAND)
    message.press("Enter")
    expect(yes).to_be_visible()
    message.fill("no")
    message.press("Enter")
    expect(page.locator("#transcript")).to_contain_text("El cliente dijo que no por escrito")
    expect(yes).to_have_count(0)
    assert (len(endpoint.requests), page.locator(".turn").count()) == (1, 4)


def test_the_log_says_what_was_asked_and_what_became_of_it(studio, workspace, agent, tool, owner, actor):
    chat = conversation_start(agent=agent, contact=None, is_test=True, actor=actor)
    asked = answer(chat, COMMAND)
    log, detail = url(workspace, "call-list"), url(workspace, "call-detail", ToolCall.objects.get().pk)
    assert "Por confirmar" in studio.get(log).text
    for _press in range(2):
        studio.post(url(workspace, "turn-answer", asked.pk), {"answer": "no"})
    page = studio.get(detail).text
    assert all(text in page for text in ("jueves 4 de marzo", "dijo que no con el botón", owner.email))
    assert ("Rechazada" in studio.get(log).text, chat.turns.count()) == (True, 2)

    Confirmation.objects.update(decision="pending", expires_at=timezone.now())
    assert "La pregunta venció" in studio.get(detail).text


def test_nobody_answers_for_a_real_customer_from_studio(studio, workspace, agent, tool):
    chat = start_chat(agent)
    asked = answer(chat, COMMAND)
    assert "answer-buttons" not in studio.get(url(workspace, "conversation-detail", chat.pk)).text
    studio.post(url(workspace, "turn-answer", asked.pk), {"answer": "yes"})
    assert Confirmation.objects.get().status == "pending"
