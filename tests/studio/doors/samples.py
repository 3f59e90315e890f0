"""A request that works for each route and MCP operation. `{name}` stands for that row's id."""

from dataclasses import dataclass, field

from tests.support.gohighlevel_server import GENERAL
from tests.support.meta_server import APP_SECRET, BUSINESS, SECOND_NUMBER, InstagramServer, WhatsAppServer
from tests.support.tiendanube_server import STORE, TiendaNubeServer


@dataclass(frozen=True)
class Sample:
    # The methods that work for an admin. All but GET must change something, unless `inert`.
    methods: str = "GET"
    body: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    inert: bool = False
    # It waits for the worker, which sees nothing of an open transaction.
    waits: bool = False
    admins_only: bool = False
    # A CSV file to send as the body.
    file: str = ""


def form(body=None, query=None, *, methods="GET POST", **options):
    """A page that viewers may read."""
    return Sample(methods, body or {}, query or {}, **options)


def admin_form(*args, **options):
    return form(*args, admins_only=True, **options)


def button(*args, **options):
    return admin_form(*args, methods="POST", **options)


def filled(value, ids):
    if isinstance(value, dict):
        return {name: filled(item, ids) for name, item in value.items()}
    if isinstance(value, list):
        return [filled(item, ids) for item in value]
    return value.format(**ids) if isinstance(value, str) else value


NAME = {"name": "Otro nombre"}
URL = "{endpoint}/otra"
FROM_AGENT = {"agente": "{agent}"}
DESCRIPTION = "Una descripción distinta."
TOOL_FORM = {**NAME, "function_name": "otra", "description": DESCRIPTION, "endpointUrl": URL}
TOOL_FORM |= {"credentialId": "{credential}", "contact": "{contact}"}
TOOL = {**NAME, "functionName": "otra", "description": DESCRIPTION, "agentIds": ["{agent}"]}
TOOL |= {"settings": {"endpointUrl": URL, "credentialId": "{credential}"}}
RECIPE_FORM = {"copy": "1", "address": "{endpoint}", "title": "Seña", "price": "10", "credential": "{credential}"}
ACTION = {**NAME, "codename": "email", "url": URL}
CREDENTIAL = {**NAME, "kind": "bearer", "secret": "otro-secreto"}
POSTMAN = '{{"item": [{{"name": "Pedidos", "request": "https://api.example.com/pedidos"}}]}}'
CURL = "curl https://api.example.com/pedidos"
OPENAPI = "openapi: 3.0.0\nservers: [url: 'https://api.example.com']\npaths:\n  /a:\n    get:\n      summary: Lista"
CALL_FILTERS = {"toolId": "{tool}", "agentId": "{agent}", "conversationId": "{conversation}", "contactId": "{contact}"}
LOG_FILTERS = {"agente": "{agent}", "herramienta": "{tool}", "contacto": "{contact}"}
INSTAGRAM = {**NAME, "agent_id": "{agent}", "access_token": InstagramServer.TOKEN, "app_secret": APP_SECRET}
WHATSAPP = INSTAGRAM | {"access_token": WhatsAppServer.TOKEN}
WHATSAPP |= {"phone_number_id": SECOND_NUMBER, "business_account_id": BUSINESS}
AGENT_FILE = {"format": "puente-studio-agent", "version": 1, "agent": {**NAME, "prompt": ""}, "needs": {}}
AGENT_FILE |= {"tools": [], "properties": [], "actions": []}
PRICE = {"model": "own:otro", "input": 2, "output": 8}
ROW = "GET PATCH DELETE"

# They belong to no workspace: to an account, to whoever holds a link, or to nobody.
OUTSIDE = {
    "account_change_password",
    "account_inactive",
    "account_login",
    "account_logout",
    "account_reset_password",
    "account_reset_password_done",
    "account_reset_password_from_key",
    "api-openapi",
    "api-reference",
    "api-unknown",
    "connect-callback",
    "connect-done",
    "connect-link",
    "form-resume",
    "home",
    "instagram-webhook",
    "invitation",
    "tiendanube-webhook",
    "whatsapp-webhook",
    "web-chat",
    "web-chat-messages",
    "web-chat-widget",
    "workspace-create",
}

PAGES = {
    "action-create": admin_form(ACTION),
    "action-delete": admin_form(),
    "action-detail": Sample(),
    "action-edit": admin_form(ACTION),
    "action-list": Sample(),
    "action-secret": admin_form({"stamp": ""}),
    "action-switch": button(),
    "agent-chat": form({"text": "Hola", "contact": "{contact}"}, {"conversacion": "{test_chat}"}),
    # The agent is no copy, so it lacks nothing.
    "agent-checklist": admin_form(inert=True),
    "agent-checklist-close": button(inert=True),
    "agent-credential": admin_form(inert=True),
    "agent-copy": admin_form({"target": "{workspace}"}),
    "agent-create": admin_form(NAME),
    "agent-delete": admin_form(),
    "agent-diagnosis": button(NAME, inert=True),
    "agent-edit": form(NAME),
    "agent-export": admin_form(methods="GET"),
    "agent-history": Sample(),
    "agent-import": admin_form(inert=True),  # It takes a file.
    "agent-list": Sample(),
    "agent-move": admin_form({"target": "{spare_workspace}", "recreate_tools": "on"}),
    "agent-restore": button(),
    "agent-test-run": button({"repeats": "1"}),
    "agent-tests": Sample(),
    "agent-try": button({"prompt": "Otro prompt", "repeats": "1"}),
    "agent-tool-link": button({"tool": "{unlinked_tool}"}),
    "agent-tool-unlink": button(),
    "agent-tools": Sample(query={"guardada": "{tool}"}),
    "alert-list": form({"address": "{endpoint}/otra"}),
    "api-key-list": admin_form({**NAME, "access": "write"}),
    "api-key-revoke": admin_form(),
    "all-workspaces": Sample(),
    "budget-settings": form({"monthly_budget": "25"}),
    "call-detail": Sample(),
    "call-list": Sample(query=LOG_FILTERS),
    "call-overview": Sample(query=LOG_FILTERS),
    "channel-check": button(),
    "channel-instagram-create": admin_form(INSTAGRAM),
    "channel-instagram-edit": form({**NAME, "agent_id": "{agent}"}),
    "channel-whatsapp-create": admin_form(WHATSAPP),
    "channel-whatsapp-edit": form({**NAME, "agent_id": "{agent}"}),
    "channel-delete": admin_form(),
    "channel-list": Sample(),
    "channel-web-create": admin_form({**NAME, "agent_id": "{agent}"}),
    "channel-web-edit": form({**NAME, "agent_id": "{agent}"}),
    "channel-web-secret": admin_form(),
    "contact-create": admin_form({"first_name": "Eva"}),
    "contact-delete": admin_form(),
    "contact-edit": form({"first_name": "Eva"}),
    "contact-export": admin_form(methods="GET"),
    "contact-import-create": admin_form(inert=True),  # No file is sent.
    "contact-import-delete": admin_form(),
    "contact-import-detail": admin_form({"column-0": "firstName", "column-1": "email"}),
    "contact-import-rejected": admin_form(methods="GET"),
    "contact-import-stop": admin_form(inert=True),  # It has ended.
    "contact-list": Sample(),
    "contact-merge": admin_form(query={"con": "{second_contact}"}),
    "contact-options": Sample(query={"contact_query": "ana"}),
    "conversation-delete": admin_form(),
    "attachment": Sample(),
    "conversation-detail": Sample(),
    "conversation-list": Sample(query=LOG_FILTERS),
    "conversation-turn": Sample(),
    "credential-create": admin_form({**CREDENTIAL, "hosts": "api.example.com"}),
    "credential-delete": admin_form(inert=True),  # A tool uses it.
    "credential-edit": admin_form({**CREDENTIAL, "hosts": "{endpoint}"}),
    "credential-list": Sample(),
    "delivery-detail": Sample(),
    "delivery-resend": button(),
    "destination-delete": admin_form(),
    "destination-secret": admin_form(),
    "destination-trial": button(),
    "inbox": Sample(query={"ver": "todas"}),
    "inbox-conversation": form({"text": "Hola"}),
    "inbox-mode": button({"mode": "human"}),
    "inbox-template": form(query={"nombre": "saludo", "idioma": "es_AR"}),
    "inbox-read": button({"up_to": "999"}),
    "integration-authorize": button(inert=True),
    "integration-booking": button({"calendar_ids": GENERAL, "confirm_writes": "on"}),
    "integration-connect": admin_form({"store_id": STORE, "access_token": TiendaNubeServer.TOKEN}),
    "integration-disconnect": admin_form(),
    "integration-list": Sample(),
    "integration-test": button(),
    "invitation-revoke": admin_form(),
    "member-delete": admin_form(),
    "member-leave": form(),
    "member-list": form({"email": "otra@example.com", "role": "admin"}),
    "member-role": admin_form({"role": "viewer"}),
    "model-check": button({"provider": "openai", "model": "gpt"}),  # Its request is recorded.
    "model-remove": admin_form(),
    "model-settings": form({"provider": "openai", "key": "sk-otra"}),
    "price-create": admin_form(PRICE),
    "price-delete": admin_form(),
    "price-edit": admin_form(PRICE),
    "property-create": admin_form({"codename": "dni", "label": "DNI", "type": "text"}),
    "property-delete": admin_form(),
    "property-edit": admin_form({"label": "Fase", "type": "text"}),
    "property-list": Sample(),
    "usage": Sample(query=FROM_AGENT),
    "usage-csv": Sample(query=FROM_AGENT),
    "retention-settings": form({"retention_days": "30", "confirmed": "1"}),
    "saved-test-delete": admin_form(),
    "saved-test-edit": form(NAME),
    "saved-test-save": admin_form({**NAME, "agent": "{agent}"}),
    "test-hand-back": button(inert=True),
    "test-run-cancel": button(inert=True),  # It has ended.
    "test-run-detail": Sample(),
    "test-run-progress": Sample(),
    "tool-convert": button(query=FROM_AGENT, inert=True),
    "tool-create": admin_form(TOOL_FORM),
    "tool-create-for-agent": admin_form(TOOL_FORM),
    "tool-delete": admin_form(query=FROM_AGENT),
    "tool-edit": form(TOOL_FORM, FROM_AGENT),
    "tool-filter-preview": button({"last_call": "{trial}", "responseFilter": "estado"}, inert=True),
    "tool-function-name": admin_form(query=NAME, methods="GET"),
    "tool-gallery": admin_form(query=FROM_AGENT, methods="GET"),
    "tool-gallery-add": admin_form(RECIPE_FORM, FROM_AGENT),
    "tool-history": Sample(),
    "tool-import": admin_form({"text": OPENAPI}, FROM_AGENT, inert=True),
    "tool-import-curl": admin_form({"text": CURL}, FROM_AGENT, inert=True),
    "tool-import-mcp": admin_form({"url": "mi-servidor", "token": "otro-token"}, FROM_AGENT, inert=True),
    "tool-import-postman": admin_form({"text": POSTMAN}, FROM_AGENT, inert=True),
    "tool-list": Sample(query={"guardada": "{tool}"}),
    "tool-reapply": button(query=FROM_AGENT, inert=True),  # Nothing was dropped.
    "tool-restore": button(),
    "tool-secure-secret": button(query=FROM_AGENT, inert=True),  # It has no key to move.
    "tool-server-check": button(query=FROM_AGENT, inert=True),  # It is an HTTP tool.
    "tool-server-review": button({"decision": "accept"}, FROM_AGENT, inert=True),
    "tool-signing-secret": button(),
    "tool-switch": button(query=FROM_AGENT),
    "tool-test": admin_form({"contact": "{contact}", "confirmed": "1"}, {"llamada": "{call}"}, waits=True),
    "turn-progress": Sample(),
    "turn-answer": button(inert=True),
    "turn-cancel": button(inert=True),
    "workspace-home": Sample(),
    "workspace-settings": form({**NAME, "time_zone": "America/Lima", "country": "PE"}),
}
# All that an operator may read, and post to. Any other page, a new one included, refuses them.
OPERATORS_POST = {"inbox-conversation", "inbox-mode", "inbox-read", "inbox-template", "member-leave"}
OPERATORS_READ = {
    "all-workspaces",
    "attachment",
    "contact-edit",
    "contact-list",
    "inbox",
    "workspace-home",
    *OPERATORS_POST,
}

API = {
    "api-action-detail": Sample(ROW, NAME),
    "api-action-signing-secret": Sample("POST"),
    "api-action-list": Sample("GET POST", ACTION),
    "api-agent-detail": Sample(ROW, NAME),
    "api-agent-diagnostics": Sample(),
    "api-agent-checklist": Sample(),
    "api-agent-duplicate": Sample("POST"),
    "api-agent-export": Sample(),
    "api-agent-import-document": Sample("POST", AGENT_FILE),
    "api-agent-move": Sample("GET POST", {"targetKey": "{spare_key}", "recreateTools": True}),
    "api-agent-run-list": Sample("GET POST", {"prompt": "Otro prompt", "testIds": ["{test}"]}),
    "api-agent-test-list": Sample("GET POST", {**NAME, "conversationId": "{conversation}"}),
    "api-agent-tools": Sample(),
    "api-agent-list": Sample("GET POST", NAME, {"toolId": "{tool}"}),
    "api-alert-detail": Sample(),
    "api-alert-list": Sample(),
    "api-budget": Sample("GET PATCH", {"monthlyBudget": 25}),
    "api-call-detail": Sample(),
    "api-call-list": Sample(query=CALL_FILTERS),
    "api-channel-detail": Sample(ROW, {**NAME, "agentId": "{agent}"}),
    "api-channel-list": Sample("GET POST", {"kind": "web", "agentId": "{agent}"}, {"agentId": "{agent}"}),
    "api-channel-send": Sample("POST", {"contactId": "{contact}", "template": {"name": "saludo", "language": "es_AR"}}),
    "api-channel-templates": Sample(),
    "api-channel-signing-secret": Sample("POST"),
    "api-connection-detail": Sample(ROW, {"allowChatBooking": False}),
    "api-connection-test": Sample("POST"),
    "api-connection-list": Sample(
        "GET POST", {"provider": "tiendanube", "storeId": STORE, "accessToken": TiendaNubeServer.TOKEN}
    ),
    "api-contact-detail": Sample(ROW, {"firstName": "Eva"}),
    "api-contact-find-or-create": Sample("POST", {"whatsappNumber": "+573001112233"}, inert=True),
    "api-contact-export-file": Sample(),
    "api-contact-import-file": Sample("POST", file="Correo\neva@example.com", waits=True),
    "api-contact-list": Sample("GET POST", {"firstName": "Eva"}),
    "api-contact-merge": Sample("POST", {"contactId": "{second_contact}"}),
    "api-conversation-detail": Sample(ROW, {"mode": "human"}),
    "api-conversation-replies": Sample("POST", {"text": "Hola"}),
    "api-conversation-list": Sample("GET POST", *[{"agentId": "{agent}", "contactId": "{contact}"}] * 2),
    "api-credential-detail": Sample("GET PATCH", NAME),  # A tool uses it, so it cannot be deleted.
    "api-credential-list": Sample("GET POST", {**CREDENTIAL, "hosts": ["api.example.com"]}),
    "api-action-delivery-list": Sample(query={"contactId": "{contact}"}),
    "api-delivery-detail": Sample(),
    "api-delivery-resend": Sample("POST"),
    "api-destination-detail": Sample("GET DELETE"),
    "api-destination-list": Sample("GET POST", {"url": URL}),
    "api-destination-signing-secret": Sample("POST"),
    "api-destination-test": Sample("POST"),
    "api-message-list": Sample("GET POST", {"text": "Hola"}, {"turnId": "{turn}"}),
    "api-price-detail": Sample(ROW, PRICE),
    "api-price-list": Sample("GET POST", PRICE),
    "api-property-list": Sample("GET POST", {"codename": "dni", "label": "DNI"}),
    "api-property-detail": Sample(ROW, {"label": "Fase"}),
    "api-run-cancel": Sample("POST", inert=True),  # It has ended.
    "api-run-detail": Sample(),
    "api-test-detail": Sample(ROW, NAME),
    "api-tool-detail": Sample(ROW, TOOL),
    "api-tool-import-drafts": Sample("POST", {"format": "curl", "text": CURL}, inert=True),
    "api-tool-run": Sample("POST", {"contactId": "{contact}"}, waits=True),
    "api-tool-server-check": Sample("POST", waits=True),
    "api-tool-signing-secret": Sample("POST"),
    "api-tool-list": Sample("GET POST", TOOL, {"agentId": "{agent}"}),
    "api-turn-detail": Sample(),
    "api-usage": Sample(),
    "api-conversation-turn-list": Sample(),
}

MCP = {
    "create_connect_link": {"provider": "gohighlevel_booking"},
    "diagnose_agent": {"agentId": "{agent}"},
    "get_connection_status": {"provider": "gohighlevel_booking"},
    "get_test": {"testId": "{test}"},
    "get_test_run": {"runId": "{run}"},
    "get_tool": {"toolId": "{tool}"},
    "get_tool_call": {"callId": "{call}"},
    "get_turn": {"turnId": "{turn}"},
    "list_agent_tools": {"agentId": "{agent}"},
    "list_agents": {"toolId": "{tool}"},
    "list_contacts": {},
    "list_tests": {"agentId": "{agent}"},
    "list_tool_calls": CALL_FILTERS,
    "list_tools": {"agentId": "{agent}"},
    "run_tests": {"agentId": "{agent}", "testIds": ["{test}"]},
    "save_test": {"agentId": "{agent}", "conversationId": "{conversation}", **NAME},
    "send_test_message": {
        "agentId": "{agent}",
        "contactId": "{contact}",
        "conversationId": "{test_chat}",
        "text": "/consultar_pedido",
    },
    "update_test": {"testId": "{test}", **NAME},
    "update_tool": {"toolId": "{tool}", "description": DESCRIPTION, "settings": {"credentialId": "{credential}"}},
}
MCP_WRITES = {"create_connect_link", "run_tests", "save_test", "send_test_message", "update_test", "update_tool"}
