import base64
import json
from datetime import timedelta

import jwt
import pytest
from django.apps import apps
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from standardwebhooks import Webhook

from agents.conversations import recovery
from agents.conversations.models import Conversation, Turn
from tests.support.api_client import ApiClient
from tests.support.gohighlevel_server import LOCATION, SCOPES
from tests.support.model_server import say
from tests.support.services import *  # noqa: F403
from tools.actions.tasks import deliver_due
from tools.integrations.models import Connection
from tools.models import Tool, ToolCall
from tools.stats.figures import calls_by_period
from tools.stats.tasks import roll_up
from workspaces.models import Workspace
from workspaces.scoping import across_workspaces


def differences(released, today, path=""):
    """Where `today` says something other than `released`. It may have more fields."""
    if isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            yield from differences(value, today[key], f"{path}.{key}") if key in today else [f"{path}.{key} is gone"]
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, pair in enumerate(zip(released, today, strict=True)):
            yield from differences(*pair, f"{path}[{index}]")
    elif released != today or type(released) is not type(today):
        yield f"{path} was {released!r} and is {today!r}"


def sweep(worker):
    recovery.queue_unclaimed(timezone.now())
    recovery.resume_lost(timezone.now())
    worker.drain()


def asked_about(model_server, text):
    return next(request for request in model_server.requests if text in "\n".join(request.customer_texts))


@pytest.mark.parametrize("today", [{}, {"a": []}, {"a": [{}]}, {"a": [{"b": True}]}, {"a": [{"b": 1}, {"b": 1}]}])
def test_an_answer_may_gain_fields_and_change_in_no_other_way(today):
    assert list(differences({"a": [{"b": 1}]}, today))
    assert not list(differences({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3}))


def test_the_api_answers_as_it_did_about_transcripts_calls_and_everything_else(upgraded, api):
    today = {path: api.request("GET", path).json() for path in upgraded.answers}

    assert list(differences(upgraded.answers, today)) == []


def test_the_api_refuses_what_it_refused_with_the_same_codes(upgraded):
    def answer(method, path, body=None, key="key", content_type="application/json"):
        body = body.encode() if isinstance(body, str) else body
        response = ApiClient(upgraded.secrets[key]).request(method, path, body, content_type)
        error = response.json().get("error") or {"code": None, "fields": []}
        return [response.status_code, error["code"], *sorted([each["field"], each["code"]] for each in error["fields"])]

    today = [
        case | {"answer": answer(**{name: value for name, value in case.items() if name != "answer"})}
        for case in upgraded.refusals
    ]

    assert [pair for pair in zip(upgraded.refusals, today, strict=True) if pair[0] != pair[1]] == []


def test_every_row_keeps_its_values_history_included(upgraded):
    # Conversations are stored differently today, so the API's answers stand for their rows.
    for label in (label for label in upgraded.rows if not label.startswith("conversations.")):
        model = apps.get_model(label)
        for row in upgraded.rows[label]:
            with across_workspaces():
                stored = model._base_manager.get(pk=row[model._meta.pk.attname])
            expected = {name: model._meta.get_field(name).to_python(value) for name, value in row.items()}
            assert {name: getattr(stored, name) for name in row} == expected, label


def test_a_tools_history_goes_on_from_its_earlier_versions(upgraded, api):
    response = api.patch(f"tools/{upgraded.ids['orders']}/", {"description": "Busca pedidos."})
    assert response.status_code == 200, response.text

    descriptions = [version.description for version in Tool.objects.get(pk=upgraded.ids["orders"]).history.all()]
    assert descriptions == ["Busca pedidos.", "Busca un pedido del cliente.", *["Busca un pedido por su número."] * 3]


def test_each_api_key_reaches_its_own_workspace_only(upgraded):
    reader, neighbour = ApiClient(upgraded.secrets["read_only_key"]), ApiClient(upgraded.secrets["other_key"])

    assert reader.ids("agents/") == [upgraded.ids["agent"]]
    assert neighbour.ids("conversations/") == [upgraded.ids["other_chat"]]
    messages = neighbour.get(f"conversations/{upgraded.ids['other_chat']}/messages/").json()["results"]
    assert [message["text"] for message in messages] == ["Buenas", "Buenas tardes."]


def test_a_password_and_an_invitation_still_work(upgraded):
    client = Client()
    assert "Tienda Aurora" in client.get(reverse("invitation", args=[upgraded.secrets["invitation"]])).text

    client.post(reverse("account_login"), {"login": "duena@example.com", "password": upgraded.secrets["password"]})

    assert "Tienda Aurora" in client.get(f"/w/{upgraded.ids['workspace']}/", follow=True).text


def test_someone_who_was_signed_in_reads_a_transcript_in_studio(upgraded):
    client = Client()
    client.cookies["sessionid"] = upgraded.secrets["session"]

    page = client.get(f"/w/{upgraded.ids['workspace']}/conversaciones/{upgraded.ids['chat']}/").text

    said = ["¿Dónde está mi pedido 1042? 📦", "ver_stock", "Los dos van en camino.", "¿Y el 1044?", "Quedó agendada."]
    assert [text for text in said if text not in page] == []


def test_stored_conversations_with_failures_are_found_by_that_filter(upgraded):
    with across_workspaces():
        failing = {record.conversation_id for record in ToolCall.objects.all() if record.failed} - {None}
        failing |= set(Turn.objects.filter(status="failed").values_list("conversation", flat=True))
        assert failing
        assert set(Conversation.objects.filter(may_have_failures=True).values_list("pk", flat=True)) == failing


def test_a_tool_sends_its_header_and_signs_with_both_secrets(upgraded, api, worker, endpoint):
    api.post(f"tools/{upgraded.ids['orders']}/run/", {"arguments": {"numero": "1"}})

    [request] = endpoint.requests
    assert request.headers["X-Key"] == "clave-de-pedidos"
    headers = ["X-Tool-Signature", "X-Tool-Signature-Previous"]
    for header, secret in zip(headers, upgraded.secrets["tool_signing_secrets"], strict=True):
        assert jwt.decode(request.headers[header], secret, ["HS256"])["htu"] == endpoint.url("/pedidos")


def test_every_kind_of_credential_is_sent(upgraded, api, worker, endpoint):
    def basic(pair):
        return f"Basic {base64.b64encode(pair).decode()}"

    # The 401 makes the second OAuth2 call ask for a new token, with the client's secret.
    endpoint.respond(status=401)
    for kind in ("bearer", "basic", "header", "query", "oauth2", "oauth2"):
        api.post(f"tools/{upgraded.ids[kind]}/run/", {})

    sent = {request.path: request for request in reversed(endpoint.requests)}
    assert sent["/bearer"].headers["Authorization"] == "Bearer secreto-bearer"
    assert sent["/basic"].headers["Authorization"] == basic(b"ana:secreto-basic")
    assert sent["/header"].headers["X-Api-Key"] == "secreto-header"
    assert sent["/query"].query == {"clave": "secreto-query"}
    assert sent["/oauth2"].headers["Authorization"] == "Bearer token-guardado"
    assert sent["/token"].headers["Authorization"] == basic(b"cliente:secreto-oauth2")


def test_connections_send_their_tokens(upgraded, api, ghl, store, settings):
    ghl.install(settings, oauth=True)
    ghl.tokens[upgraded.secrets["gohighlevel_access_token"]] = (LOCATION, SCOPES)

    assert api.post(f"connections/{upgraded.ids['tiendanube']}/test/").status_code == 200
    assert api.post(f"connections/{upgraded.ids['gohighlevel']}/test/").status_code == 200
    assert not ghl.received("token")

    Connection.objects.update(token_expires_at=timezone.now())
    api.post(f"connections/{upgraded.ids['gohighlevel']}/test/")
    assert upgraded.secrets["gohighlevel_refresh_token"] in ghl.received("token")[0].body.decode()


def test_pending_deliveries_are_delivered_once_and_signed_with_both_secrets(upgraded, api, worker, endpoint):
    path = f"property-actions/{upgraded.ids['action']}/deliveries/"
    pending = [each["webhookId"] for each in upgraded.answers[path]["results"] if each["status"] == "pending"]

    deliver_due()
    worker.drain()

    assert len(pending) == 2
    assert sorted(request.headers["webhook-id"] for request in endpoint.requests) == sorted(pending)
    for request in endpoint.requests:
        assert request.headers["X-Key"] == "clave-del-crm"
        for secret in upgraded.secrets["action_signing_secrets"]:
            assert Webhook(secret).verify(request.body, dict(request.headers)) == request.json
    assert [each["status"] for each in api.get(path).json()["results"]] == ["delivered"] * 3


def test_queued_messages_are_answered_by_a_model_that_remembers_the_calls(upgraded, api, worker, model_server):
    model_server.default = say("Llega mañana.")

    sweep(worker)

    turns = [api.get(f"turns/{upgraded.ids[name]}/").json() for name in ("queued_turn", "second_queued_turn")]
    assert [(turn["status"], turn["reply"]) for turn in turns] == [("done", "Llega mañana.")] * 2
    request = asked_about(model_server, "¿Cuándo llega?")
    assert request.headers["Authorization"] == "Bearer sk-de-la-tienda"
    said = ["¿Dónde está mi pedido 1042? 📦", "¿Y el 1044?", "Quiero una cita", "Gracias", "¿Cuándo llega?"]
    assert "\n".join(request.customer_texts).split() == "\n".join(said).split()
    orders = [json.loads(result)["pedido"] for result in request.results if "en camino" in result]
    assert orders == ["1042", "1043", "1044"]
    assert len(request.results) == 7
    assert "Los dos van en camino." in json.dumps(request.json)


def test_what_was_under_way_ends_and_sends_nothing_again(upgraded, api, worker, model_server, endpoint):
    sweep(worker)

    assert api.get(f"turns/{upgraded.ids['running_turn']}/").json()["status"] in ("done", "failed")
    assert api.get(f"turns/{upgraded.ids['turn_behind']}/").json()["status"] == "done"
    assert "3001" in asked_about(model_server, "¿Sigues ahí?").results[0]
    assert not {"queued", "sending"} & {call["outcome"] for call in api.get("tool-calls/").json()["results"]}
    assert endpoint.requests == []


def test_a_conversation_goes_on_and_knows_its_external_ids(upgraded, api, worker, model_server):
    path = f"conversations/{upgraded.ids['burst']}/messages/"
    before = upgraded.answers[path]["results"]
    model_server.script(say("Hasta luego."))

    repeated = api.post(path, {"text": "Hola", "externalId": "wamid.3"}).json()
    new = api.post(path, {"text": "Adiós", "externalId": "wamid.9"}, wait=30).json()

    assert (repeated["id"], repeated["reply"]) == (before[0]["turnId"], "Hola, Luis.")
    assert (new["sequence"], new["reply"]) == (3, "Hasta luego.")
    texts = [message["text"] for message in api.get(path).json()["results"]]
    assert texts == [*(message["text"] for message in before), "Adiós", "Hasta luego."]


def test_statistics_count_each_ended_call_once(upgraded):
    def counted():
        now = timezone.now()
        [period] = calls_by_period([now - timedelta(days=1), now])
        return period.tally.calls, period.tally.failures

    outcomes = [call["outcome"] for call in upgraded.answers["tool-calls/"]["results"]]
    ended = [outcome for outcome in outcomes if outcome not in ("queued", "sending")]
    assert upgraded.rows["stats.HourlyCalls"]

    before = counted()
    roll_up()

    assert before == counted() == (len(ended), len(ended) - ended.count("success"))


def test_the_months_count_what_was_stored_and_do_not_call_it_free(upgraded, api):
    workspace = Workspace.objects.get(pk=upgraded.ids["workspace"])
    months = {f"{each.created_at.astimezone(workspace.zone):%Y-%m}" for each in Turn.objects.all()}
    shown = [api.get(f"usage/?month={month}").json() for month in months]

    def total(name):
        return sum(month[name] + month["tests"][name] for month in shown)

    assert (total("conversations"), total("turns")) == (Conversation.objects.count(), Turn.objects.count())
    assert total("failedCalls") == sum(record.failed for record in ToolCall.objects.all()) > 0
    assert total("calls") > total("writes") > 0
    assert None in [month["estimatedCost"] for month in shown]
