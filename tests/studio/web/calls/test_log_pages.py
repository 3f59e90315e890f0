import html
import re
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.conversations.models import Conversation
from tests.agents.conversations.helpers import ORDER, answer
from tests.support.builders import make_agent, make_contact, make_tool, start_chat
from tests.support.call_rows import ago, log_call, log_turn, url
from tests.support.model_server import calls, fail, say
from tools.models import ToolCall
from tools.stats.tasks import roll_up

pytestmark = pytest.mark.both_databases


def listed(studio, workspace, name="call-list", **query):
    return studio.get(url(name, workspace), query).context["page"].rows


def test_each_filter_narrows_the_log(studio, workspace, other_workspace):
    agent, tool = make_agent(workspace), make_tool(workspace, "https://tienda.example.com/")
    contact = make_contact(workspace, first_name="Íñigo", whatsapp_number="+525512345678")
    plain = log_call(workspace, at=ago(minutes=1), agent_id=agent.pk)
    slow = log_call(workspace, "timeout", ago(minutes=2), tool_id=tool.pk, contact=contact)
    unloaded = log_call(workspace, "unknown_function", ago(minutes=3), function_name="verStock")
    pending = log_call(workspace, "sending", ago(minutes=4), function_name="agendar")
    log_call(other_workspace, "timeout")

    for query, expected in [
        ({}, [plain, slow, unloaded, pending]),
        ({"agente": agent.pk}, [plain]),
        ({"herramienta": tool.pk}, [slow]),
        ({"resultado": "fallos"}, [slow, unloaded]),
        ({"resultado": "timeout"}, [slow]),
        ({"funcion": "verStock"}, [unloaded]),
        ({"funcion": " Agendar "}, [pending]),
        ({"contacto": contact.pk}, [slow]),
        ({"q": "inigo"}, [slow]),
        ({"q": "55 1234-5678"}, [slow]),
        ({"agente": agent.pk, "resultado": "fallos"}, []),
    ]:
        assert listed(studio, workspace, **query) == expected, query


def test_times_are_the_workspaces_and_include_the_last_minute_or_day(studio, workspace):
    workspace.time_zone = "America/Bogota"
    workspace.save()
    call = log_call(workspace, at=datetime(2026, 3, 2, 4, 30, 45, tzinfo=UTC))

    assert listed(studio, workspace, desde="2026-03-01T23:30", hasta="2026-03-01T23:30") == [call]
    assert listed(studio, workspace, desde="1/3/2026", hasta="1/3/2026") == [call]
    assert listed(studio, workspace, hasta="2026-03-01T23:29") == listed(studio, workspace, desde="2026-03-02") == []
    page = studio.get(url("call-list", workspace), {"desde": "2026-03-02T04:00Z"}).text
    assert "01/03/2026 23:30:45" in page
    assert 'value="2026-03-01T23:00"' in page


@pytest.mark.parametrize(
    ("name", "query", "message"),
    [
        ("call-list", {"agente": "ventas"}, "Ese agente no está"),
        ("call-list", {"herramienta": str(uuid4())}, "Esa herramienta no está"),
        ("call-list", {"contacto": str(uuid4())}, "Ese contacto ya no existe"),
        ("call-list", {"resultado": "mal"}, "Elige una opción"),
        ("call-list", {"funcion": "a\0"}, "nulos"),
        ("call-list", {"q": "nadie"}, "Ningún contacto coincide"),
        ("call-list", {"desde": "ayer"}, "Escribe una fecha"),
        ("call-list", {"desde": "0001-01-01T00:00"}, "Escribe un año"),
        ("call-list", {"hasta": "9999-12-31T23:59-05:00"}, "Escribe un año"),
        ("call-list", {"desde": "2026-03-29T02:30"}, "cambio de horario"),
        ("call-list", {"desde": "2026-05-02", "hasta": "2026-05-01"}, "posterior"),
        ("call-list", {"antes": "2026"}, "está incompleto"),
        ("call-overview", {"periodo": "1a"}, "Elige una opción"),
        ("call-overview", {"agente": "\0"}, "Ese agente no está"),
        ("conversation-list", {"despues": "x-y"}, "está incompleto"),
    ],
)
def test_a_bad_filter_gets_a_message(studio, workspace, name, query, message):
    workspace.time_zone = "Europe/Madrid"
    workspace.save()
    log_call(workspace)

    page = studio.get(url(name, workspace), query)

    assert page.status_code == 200
    assert message in page.text
    assert "<table" not in page.text


def test_paging_visits_simultaneous_calls_once_in_both_directions(studio, workspace):
    moments = [ago(minutes=1), ago(minutes=2)]
    calls = [log_call(workspace, "timeout", moments[index % 2]) for index in range(60)]
    log_call(workspace, at=moments[1])

    def follow(page, rel):
        link = re.search(rf'rel="{rel}" href="([^"]+)"', page.text)
        return link and studio.get(url("call-list", workspace) + html.unescape(link[1]))

    pages = [studio.get(url("call-list", workspace), {"resultado": "fallos"})]
    while older := follow(pages[-1], "next"):
        pages.append(older)

    rows = [page.context["page"].rows for page in pages]
    assert [call for page in rows for call in page] == sorted(calls, key=lambda c: (c.created_at, c.pk), reverse=True)
    assert [follow(page, "prev").context["page"].rows for page in pages[1:]] == rows[:-1]
    assert follow(follow(pages[1], "prev"), "prev") is None


def test_the_list_neither_counts_nor_loads_bodies(studio, workspace):
    for index in range(5):
        log_call(workspace, "http_error", status_code=500, contact=make_contact(workspace, first_name=f"Ana {index}"))

    with CaptureQueriesContext(connection) as queries:
        studio.get(url("call-list", workspace))

    [sql] = [query["sql"] for query in queries if "tools_toolcall" in query["sql"]]
    assert not re.search(r'COUNT|OFFSET|_body|"result"|"arguments"', sql)
    assert sum("contacts_contact" in query["sql"] for query in queries) == 1


def test_a_calls_page_explains_it_and_keeps_text_as_text(studio, workspace, viewer, outsider):
    tool = make_tool(workspace, "https://tienda.example.com/")
    request = {"method": "POST", "url": "https://tienda.example.com/", "request_body": "cuerpo-enviado", "sent": True}
    answer = {"status_code": 401, "response_body": "<b>denegado</b>", "result": "para-el-modelo"}
    call = log_call(workspace, "http_error", tool_id=tool.pk, **request, **answer)
    address = url("call-detail", workspace, call.pk)

    page = studio.get(address).text

    for shown in ("cuerpo-enviado", "&lt;b&gt;denegado", "para-el-modelo"):
        assert shown in page
    assert page.count("no aceptó la autenticación") == 1
    assert f"{url('tool-test', workspace, tool.pk)}?llamada={call.pk}" in page
    studio.force_login(viewer)
    assert "Repetir en Probar" not in studio.get(address).text
    studio.force_login(outsider)
    assert studio.get(address).status_code == 404


def test_a_call_outlives_its_tool_and_agent_and_stays_in_its_workspace(studio, workspace, other_workspace):
    call = log_call(workspace, tool_id=uuid4(), agent_id=uuid4())

    page = studio.get(url("call-detail", workspace, call.pk)).text

    assert "Eliminada" in page
    assert "Repetir en Probar" not in page
    assert studio.get(url("call-detail", workspace, log_call(other_workspace).pk)).status_code == 404


@pytest.mark.parametrize(("window", "calls", "rows"), [("24h", 2, 24), ("7d", 3, 7), ("30d", 4, 30)])
def test_the_overview_agrees_with_the_log_it_links_to(studio, workspace, window, calls, rows):
    workspace.time_zone = "Asia/Kolkata"
    workspace.save()
    tool = make_tool(workspace, "https://tienda.example.com/")
    failed = log_call(workspace, "timeout", tool_id=tool.pk, sent=True, duration_ms=30_000)
    for age in (0.5, 3, 20, 31):
        log_call(workspace, at=ago(days=age), sent=True)

    page = studio.get(url("call-overview", workspace), {"periodo": window})

    figures = page.context
    assert (figures["total"].calls, figures["total"].failures, len(figures["rows"])) == (calls, 1, rows)
    assert f"Gráfico de llamadas: {calls} en total" in page.text
    assert not re.search(r'="\d+,\d+%"', page.text)
    assert len(studio.get(figures["log_url"]).context["page"].rows) == calls
    assert studio.get(figures["tools"][0]["failures_url"]).context["page"].rows == [failed]
    assert studio.get(url("call-overview", workspace), {"herramienta": tool.pk}).context["total"].calls == 1


def test_the_overview_says_why_it_counts_a_call_that_the_log_no_longer_has(studio, workspace):
    log_call(workspace, "timeout", at=ago(hours=2))
    roll_up()
    ToolCall.objects.all().delete()

    page = studio.get(url("call-overview", workspace))

    assert (page.context["total"].failures, listed(studio, workspace)) == (1, [])
    assert "se borraron con su conversación" in page.text


@pytest.mark.parametrize(
    ("name", "words"),
    [("call-list", "Aún no hay llamadas"), ("call-overview", "No hubo llamadas"), ("conversation-list", "Aún no hay")],
)
def test_an_empty_workspace_says_so(studio, workspace, name, words):
    assert words in studio.get(url(name, workspace)).text


def test_each_filter_narrows_the_conversations(studio, workspace):
    sales, support, contact = make_agent(workspace), make_agent(workspace, name="Soporte"), make_contact(workspace)
    fine, bad_call, bad_turn = start_chat(sales, contact), start_chat(sales), start_chat(support)
    Conversation.objects.filter(pk=bad_turn.pk).update(is_test=True)
    log_turn(fine, ago(hours=1), text="¿Y mi pedido?", outcome="success")
    log_turn(bad_call, ago(hours=2), outcome="timeout")
    log_turn(bad_turn, ago(hours=3), status="failed")

    for query, expected in [
        ({}, [fine, bad_call, bad_turn]),
        ({"agente": support.pk}, [bad_turn]),
        ({"q": "ana"}, [fine]),
        ({"tipo": "reales"}, [fine, bad_call]),
        ({"tipo": "pruebas"}, [bad_turn]),
        ({"fallos": "on"}, [bad_call, bad_turn]),
    ]:
        assert listed(studio, workspace, "conversation-list", **query) == expected, query
    assert "¿Y mi pedido?" in studio.get(url("conversation-list", workspace)).text


def test_a_turn_or_call_that_fails_puts_its_conversation_among_the_failures(studio, workspace, model_server, endpoint):
    agent = make_agent(workspace)
    make_tool(workspace, endpoint.url(), agent=agent)
    fine, bad_call, bad_turn = (start_chat(agent) for _ in range(3))
    model_server.script(ORDER, say("Listo."), calls(("no_existe", {})), say("No pude."), fail(401))
    for chat in (fine, bad_call, bad_turn):
        answer(chat)

    assert listed(studio, workspace, "conversation-list", fallos="on") == [bad_turn, bad_call]


@pytest.mark.needs_postgresql
@pytest.mark.parametrize("narrowing", ["fallos", "tipo", "agente"])
def test_a_filter_that_matches_few_conversations_reads_only_those(studio, workspace, narrowing):
    busy, quiet = make_agent(workspace), make_agent(workspace, name="Soporte")
    rare = start_chat(quiet)
    Conversation.objects.update(is_test=True)
    log_turn(rare, ago(days=30), outcome="timeout")
    Conversation.objects.bulk_create(Conversation(workspace=workspace, agent=busy) for _ in range(1000))
    value = {"fallos": "on", "tipo": "pruebas", "agente": quiet.pk}[narrowing]
    read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = %s"

    with connection.cursor() as cursor:
        cursor.execute("ANALYZE conversations_conversation")
        before = cursor.execute(read, ["conversations_conversation"]).fetchone()[0]
        assert listed(studio, workspace, "conversation-list", **{narrowing: value}) == [rare]
        assert cursor.execute(read, ["conversations_conversation"]).fetchone()[0] - before < 20


def test_a_call_links_to_its_page_of_a_long_transcript(studio, workspace):
    chat = start_chat(make_agent(workspace))
    turns = [log_turn(chat, text=f"mensaje-{n}.", outcome="success" if n == 21 else None) for n in range(1, 46)]
    link = url("conversation-turn", workspace, chat.pk, turns[20].pk)
    assert link in studio.get(url("call-detail", workspace, ToolCall.objects.get().pk)).text

    page = studio.get(link, follow=True).text

    assert re.findall(r"mensaje-(\d+)\.", page) == [str(n) for n in range(21, 41)]
    assert f'id="turn-{turns[20].pk}"' in page


def test_only_an_admins_post_deletes_a_conversation(studio, workspace, owner, viewer):
    chat = start_chat(make_agent(workspace))
    log_turn(chat, outcome="success")
    address = url("conversation-delete", workspace, chat.pk)

    studio.force_login(viewer)
    assert studio.post(address).status_code == 403
    studio.force_login(owner)
    assert "No se puede deshacer" in studio.get(address).text
    assert Conversation.objects.exists()
    studio.post(address)

    assert (Conversation.objects.count(), ToolCall.objects.count()) == (0, 0)
