"""Our requests, and the test server's answers, against GoHighLevel's own OpenAPI files."""

import json
from urllib.parse import parse_qsl

import pytest
from django.utils import timezone
from jsonschema import Draft4Validator
from referencing import Registry
from referencing.jsonschema import DRAFT4

from tests.support.gohighlevel_server import GENERAL
from tests.tools.integrations.calls import BOOK, CANCEL, CHECK, RESCHEDULE, ask, authorize
from tools.integrations.gohighlevel.oauth import SCOPES
from tools.integrations.models import Connection
from tools.integrations.services import connection_update

OPERATIONS = {
    "token": ("oauth", "/oauth/token"),
    "location_token": ("oauth", "/oauth/locationToken"),
    "find_contact": ("contacts", "/contacts/search/duplicate"),
    "get_location": ("locations", "/locations/{locationId}"),
    "list_calendars": ("calendars", "/calendars/"),
    "free_slots": ("calendars", "/calendars/{calendarId}/free-slots"),
    "upsert_contact": ("contacts", "/contacts/upsert"),
    "get_contact": ("contacts", "/contacts/{contactId}"),
    "list_appointments": ("contacts", "/contacts/{contactId}/appointments"),
    "create_appointment": ("calendars", "/calendars/events/appointments"),
    "get_appointment": ("calendars", "/calendars/events/appointments/{eventId}"),
    "update_appointment": ("calendars", "/calendars/events/appointments/{eventId}"),
}


@pytest.fixture
def documents(conformance_data):
    folder = conformance_data / "gohighlevel"
    found = {f"file:///{path.relative_to(folder)}": json.loads(path.read_text()) for path in folder.glob("*/*.json")}
    # The file types these four as objects, though its own examples are ISO texts.
    event = found["file:///apps/calendars.json"]["components"]["schemas"]["CalendarEventDTO"]["properties"]
    for name in ("startTime", "endTime", "dateAdded", "dateUpdated"):
        event[name]["type"] = {str: "string"}[type(event[name]["example"])]
    return found


@pytest.fixture
def traffic(workspace, ghl, settings, ana, beto, actor):
    ghl.install(settings, oauth=True)
    ghl.as_reported = False
    authorize(workspace, ghl)
    ghl.agency_install = True
    changes = {"calendar_ids": [GENERAL], "allow_chat_booking": True}
    connection_update(connection=authorize(workspace, ghl), changes=changes, actor=actor)
    Connection.objects.update(token_expires_at=timezone.now())
    ask(CHECK)
    ghl.tokens.clear()
    for contact in (ana, beto):
        ask(BOOK, contact, startTime=ghl.at(2, "10:00"), notes="Control")
    ask(RESCHEDULE, ana, newStartTime=ghl.at(3, "10:00"))
    ask(CANCEL, ana)
    ghl.add_appointment(ghl.contacts[ghl.received("create_appointment")[0].json["contactId"]], ghl.at(4, "10:00"))
    ask(RESCHEDULE, ana)
    return ghl.exchanges


@pytest.mark.django_db(transaction=True)
def test_requests_and_answers_match_the_openapi_files(documents, traffic):
    registry = Registry().with_resources((uri, DRAFT4.create_resource(each)) for uri, each in documents.items())
    assert {route for route, _request, _reply in traffic} == OPERATIONS.keys()
    assert {reply.status for _route, _request, reply in traffic} == {200, 400, 401}

    for route, request, reply in traffic:
        app, path = OPERATIONS[route]
        uri, method = f"file:///apps/{app}.json", request.method.lower()
        operation = documents[uri]["paths"][path][method]
        pointer = f"{uri}#/paths/{path.replace('/', '~1')}/{method}"

        check_parameters(operation, request)
        granted = {*SCOPES, "oauth.write"} if route == "location_token" else set(SCOPES)
        assert all(set(scopes) <= granted for way in operation.get("security", []) for scopes in way.values())
        if request.body:
            kind = request.headers["Content-Type"]
            body = request.json if kind == "application/json" else dict(parse_qsl(request.body.decode()))
            schema = operation["requestBody"]["content"][kind]["schema"]["$ref"]
            Draft4Validator({"$ref": uri + schema}, registry=registry).validate(body)
            assert body.keys() <= registry.resolver().lookup(uri + schema).contents["properties"].keys()
        if route == "find_contact":  # The file does not describe its answer.
            continue
        answer_schema = f"{pointer}/responses/{reply.status}/content/application~1json/schema"
        Draft4Validator({"$ref": answer_schema}, registry=registry).validate(reply.body)


def check_parameters(operation, request):
    declared = [each for each in operation.get("parameters", []) if each["in"] != "path"]
    assert request.query.keys() <= {each["name"] for each in declared if each["in"] == "query"}
    for parameter in declared:
        value = (request.query if parameter["in"] == "query" else request.headers).get(parameter["name"])
        if value is None:
            assert not parameter.get("required"), parameter["name"]
        else:
            schema = parameter["schema"]
            Draft4Validator(schema).validate(value if schema["type"] == "string" else json.loads(value))
