import json
import subprocess
import sys
import threading
import time
from urllib.parse import parse_qsl

import jwt
import pytest
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db import connection
from django.utils import timezone

from studio.operations.rotation import rotate
from tests.support.builders import make_tool
from tests.support.endpoint import Reply
from tests.support.environment import ROOT, clean_environment
from tests.support.processes import wait_until
from tests.tools.helpers import at_once, call_now, change, codes, error_of, make_credential
from tools.credentials.services import credential_update
from tools.credentials.tokens import basic_token, forget_access_token
from tools.models import Credential, Tool
from workspaces.actors import SYSTEM

pytestmark = [pytest.mark.both_databases, pytest.mark.usefixtures("transactional_db")]

SHEETS = "https://www.googleapis.com/auth/spreadsheets"
ROBOT = "robot@demo.iam.gserviceaccount.com"
# Another worker: it says when it is ready, waits for a line, and prints the token that it got.
WORKER = """
import json, sys, time, django
from django.conf import settings
overrides, pk = json.loads(sys.argv[1]), sys.argv[2]
for name, value in overrides.items():
    setattr(settings, name, value)
django.setup()
from tools.credentials.tokens import access_token
from tools.models import Credential
from workspaces.scoping import in_workspace
credential = Credential._base_manager.get(pk=pk)
print("ready", flush=True)
input()
with in_workspace(credential.workspace_id):
    print(access_token(credential, time.monotonic() + 30))
"""


class SingleUseTokens:
    """A token endpoint where each refresh token works once. It answers only while `open` is set."""

    def __init__(self):
        self.valid, self.issued, self.extra, self.wants_basic = {"refresh-0"}, 0, {}, False
        self.open = threading.Event()
        self.open.set()

    def __call__(self, request):
        form = dict(parse_qsl(request.body.decode()))
        in_form = (form.get("client_id"), form.get("client_secret")) == ("app", "secreto")
        in_header = request.headers.get("Authorization") == f"Basic {basic_token('app', 'secreto')}"
        if (in_form, in_header) != (not self.wants_basic, self.wants_basic):
            return Reply({"error": "invalid_client"}, 401)
        if form["grant_type"] != "refresh_token" or form["refresh_token"] not in self.valid:
            return Reply({"error": "invalid_grant", "message": form["refresh_token"]}, 400)
        self.issued += 1
        answer = {"access_token": f"access-{self.issued}", "refresh_token": f"refresh-{self.issued}", **self.extra}
        if answer["refresh_token"]:
            self.valid.remove(form["refresh_token"])
            self.valid.add(answer["refresh_token"])
        self.open.wait(30)
        return Reply({"expires_in": 21600, **answer})


@pytest.fixture
def tokens(elsewhere):
    elsewhere.handler = server = SingleUseTokens()
    yield server
    server.open.set()


@pytest.fixture
def tool(workspace, endpoint, elsewhere, tokens):
    values = {"username": "app", "secret": "secreto", "refresh_token": "refresh-0", "token_url": elsewhere.url("/t")}
    credential = make_credential(workspace, endpoint, "oauth2_refresh", **values)
    return make_tool(workspace, endpoint.url(), method="GET", credentialId=str(credential.pk))


@pytest.fixture
def start_worker(tool, settings, tmp_path):
    names = ("ENGINE", "NAME", "USER", "PASSWORD", "HOST", "PORT")
    overrides = {
        "DATABASES": {"default": {name: str(connection.settings_dict[name]) for name in names}},
        "ENCRYPTION_KEYS": list(settings.ENCRYPTION_KEYS),
        "EGRESS_ALLOW": settings.EGRESS_ALLOW,
        "EGRESS_CA_FILE": settings.EGRESS_CA_FILE,
    }
    if connection.vendor == "sqlite":
        overrides["DATABASES"]["default"]["OPTIONS"] = connection.settings_dict["OPTIONS"]
    command = [sys.executable, "-c", WORKER, json.dumps(overrides), str(tool.credential_id)]
    environment = clean_environment() | {"STUDIO_DATA_DIR": str(tmp_path)}
    started = []

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **pipes))
        assert started[-1].stdout.readline() == "ready\n"
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def call(tool):
    return call_now(Tool.objects.get(pk=tool.pk))


def edit(tool, **changes):
    return credential_update(credential=tool.credential, changes=changes, actor=SYSTEM)


def expire():
    Credential.objects.update(access_token_expires_at=timezone.now())


def sent_tokens(endpoint):
    return [request.headers["Authorization"].removeprefix("Bearer ") for request in endpoint.requests]


def start_renewal(tool, tokens):
    """Leaves a renewal whose refresh token is spent and whose answer is held, after its call has given up."""
    tokens.open.clear()
    assert call(change(tool, timeoutMs=500)).outcome == "credential_error"
    change(tool, timeoutMs=None)
    wait_until(lambda: tokens.issued)


def end_renewal(tokens):
    tokens.open.set()
    wait_until(lambda: Credential.objects.get().renewing_until is None)


@pytest.mark.parametrize("wants_basic", [False, True])
def test_each_renewal_uses_the_refresh_token_that_the_last_one_brought(tool, tokens, endpoint, wants_basic):
    tokens.wants_basic = wants_basic
    endpoint.handler = lambda request: Reply(request.headers["Authorization"])
    results = [call(tool).result, call(tool).result]
    expire()
    results.append(call(tool).result)

    assert sent_tokens(endpoint) == ["access-1", "access-1", "access-2"]
    assert set(results) == {"Bearer ********"}


def test_the_refresh_token_is_kept_when_no_new_one_comes(tool, tokens, endpoint):
    tokens.extra = {"refresh_token": None, "expires_in": 0}
    call(tool), call(tool)
    assert sent_tokens(endpoint) == ["access-1", "access-2"]


def test_calls_at_once_share_one_renewal(tool, endpoint, elsewhere):
    for _round in range(3):
        assert {record.outcome for record in at_once(6, lambda: call(tool))} == {"success"}
        expire()
    assert len(elsewhere.requests) == 3


def test_two_processes_share_one_renewal(start_worker, tokens, elsewhere):
    workers = [start_worker(), start_worker()]
    tokens.open.clear()
    for worker in workers:
        print(file=worker.stdin, flush=True)
    elsewhere.wait_for(1, timeout=30)
    # Long enough for the other process to send a request of its own, if it were going to.
    time.sleep(0.5)
    tokens.open.set()

    assert [worker.stdout.read() for worker in workers] == ["access-1\n"] * 2
    assert len(elsewhere.requests) == 1


def test_a_process_killed_before_its_request_was_taken_loses_nothing(start_worker, tool, tokens, endpoint, elsewhere):
    worker = start_worker()
    elsewhere.respond(status=503, delay=30)
    print(file=worker.stdin, flush=True)
    elsewhere.wait_for(1, timeout=30)
    worker.kill()
    elsewhere.handler = tokens

    assert "did not arrive in time" in error_of(call(change(tool, timeoutMs=300)))
    Credential.objects.update(renewing_until=timezone.now())
    assert call(change(tool, timeoutMs=None)).outcome == "success"
    assert sent_tokens(endpoint) == ["access-1"]


@pytest.mark.parametrize("meanwhile", ["nothing", "rename", "same token again", "key rotation"])
def test_a_late_answer_is_stored_whatever_happened_meanwhile(tool, tokens, endpoint, settings, meanwhile):
    start_renewal(tool, tokens)
    if meanwhile == "key rotation":
        settings.ENCRYPTION_KEYS = [Fernet.generate_key().decode(), *settings.ENCRYPTION_KEYS]
        assert rotate().rewritten == 2
        settings.ENCRYPTION_KEYS = settings.ENCRYPTION_KEYS[:1]
    elif meanwhile != "nothing":
        edit(tool, **({"name": "Otro"} if meanwhile == "rename" else {"refresh_token": "refresh-0"}))
    end_renewal(tokens)

    call(tool)
    expire()
    call(tool)
    assert sent_tokens(endpoint) == ["access-1", "access-2"]


def test_a_refresh_token_typed_during_a_renewal_wins(tool, tokens):
    start_renewal(tool, tokens)
    edit(tool, refresh_token="otra-cuenta")
    end_renewal(tokens)

    stored = Credential.objects.get()
    assert (stored.refresh_token.reveal(), stored.access_token) == ("otra-cuenta", None)


def test_writing_the_spent_token_again_keeps_its_successor(tool):
    call(tool)
    edit(tool, refresh_token="refresh-0")
    assert call(tool).outcome == "success"


def test_the_successor_is_kept_even_if_the_access_token_is_unusable(tool, tokens):
    tokens.extra = {"access_token": None}
    assert call(tool).outcome == "credential_error"
    tokens.extra = {}
    assert call(tool).outcome == "success"


def test_a_revoked_refresh_token_is_named_by_its_code_and_sent_once(tool, tokens, endpoint, elsewhere):
    tokens.valid.clear()
    assert error_of(call(tool)) == "The token endpoint returned 400 invalid_grant, so nothing was sent"
    assert (len(elsewhere.requests), endpoint.requests) == (1, [])


def test_a_401_discards_only_the_token_that_it_refused(tool, endpoint):
    endpoint.respond(status=401)
    call(tool)
    endpoint.respond()
    call(tool)
    forget_access_token(tool.credential, "access-1")
    call(tool)
    assert sent_tokens(endpoint) == ["access-1", "access-2", "access-2"]


def test_a_call_loaded_before_an_edit_does_not_take_the_new_token_to_its_old_host(tool, endpoint):
    edit(tool, hosts=["api.example.com"], secret="secreto", refresh_token="refresh-0")
    assert "changed during the call" in error_of(call_now(tool))
    assert not endpoint.requests


def test_a_new_destination_needs_the_refresh_token_again(tool):
    assert codes(edit, tool, token_url="https://otro.example.com/t", secret="x") == {"refresh_token": "retype"}
    assert edit(tool, kind="bearer", secret="x").refresh_token is None
    values = {"username": "app", "secret": "x", "token_url": "https://otro.example.com/t"}
    assert codes(edit, tool, kind="oauth2_refresh", **values) == {"refresh_token": "required"}


def test_a_token_may_go_in_a_named_header(tool, endpoint):
    assert codes(edit, tool, token_header="Host") == {"token_header": "reserved"}
    edit(tool, token_header="X-Shopify-Access-Token")

    record = call(tool)

    [request] = endpoint.requests
    assert (request.headers["X-Shopify-Access-Token"], request.headers.get("Authorization")) == ("access-1", None)
    assert record.request_headers["X-Shopify-Access-Token"] == "********"


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


def key_file(key, **fields):
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return json.dumps({"client_email": ROBOT, "private_key": key.private_bytes(*formats).decode(), **fields}, indent=2)


def test_a_service_account_trades_a_signed_assertion_for_a_token(workspace, endpoint, elsewhere, key):
    elsewhere.respond({"access_token": "ya29.demo", "expires_in": 3599})
    secret = key_file(key, token_uri=elsewhere.url("/token"))
    credential = make_credential(workspace, endpoint, "google_service_account", secret=secret, scope=SHEETS)
    tool = make_tool(workspace, endpoint.url(), credentialId=str(credential.pk))

    call(tool), call(tool)

    [request] = elsewhere.requests
    form = dict(parse_qsl(request.body.decode()))
    claims = jwt.decode(form.pop("assertion"), key.public_key(), ["RS256"], audience=elsewhere.url("/token"))
    assert form == {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer"}
    assert (claims["iss"], claims["scope"]) == (ROBOT, SHEETS)
    assert 0 < claims["exp"] - claims["iat"] <= 3600
    assert sent_tokens(endpoint) == ["ya29.demo"] * 2


def test_a_key_file_is_checked_on_save_and_survives_an_edit(workspace, endpoint, key):
    def create(secret, scope=SHEETS):
        return make_credential(workspace, endpoint, "google_service_account", secret=secret, scope=scope)

    for wrong in ("clave", "[]", key_file(key, private_key="x"), key_file(key, client_email=None)):
        assert codes(create, wrong) == {"secret": "invalid"}
    assert codes(create, key_file(key, token_uri="https://localhost/token")) == {"secret": "not_public"}
    assert codes(create, "", "") == {"secret": "required", "scope": "required"}

    saved = create(key_file(key))
    edited = credential_update(credential=saved, changes={"name": "Otro", "username": "x"}, actor=SYSTEM)
    assert (edited.username, edited.secret) == (ROBOT, saved.secret)
    assert edited.token_url == "https://oauth2.googleapis.com/token"
