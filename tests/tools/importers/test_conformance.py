"""Public samples. The hosts they name are never contacted: a request is only built, or sent to our own server."""

import json
import re
import shutil
import subprocess
import uuid
from collections import Counter
from urllib.parse import parse_qsl

import pytest
from django.core.exceptions import ValidationError

from tests.support.builders import run
from tests.support.endpoint import ca_file
from tests.tools.importers.helpers import SERVER, arguments_for, assert_passes_the_rules, form_fields, grouped, plan_for
from tests.tools.importers.source_check import check_request, sample
from tools.credentials.services import credential_create
from tools.importers import import_text
from tools.importers.curl.shell import split_commands
from tools.rules.parameter_schema import model_schema
from tools.services import tool_create, tool_draft
from workspaces.actors import SYSTEM

REASONS = {
    "archivo": "bash_redirect bash_redirect_herestring multiple_commands multiple_urls put_with_T_option "
    "redirect_command_data redirect_variable_and_string_data",
    "multipart": "form_quotes j_data_priority_than_f j_patch_file_only multipart_post",
    "certificado de cliente": "get_cert_key_capath",
    "El método": "head_with_I_option options strange_http_method",
    "texto libre": "post_number",
    "--digest": "read_cookies_and_mixed_auth",
    "varias URL": "url_query",
}
REQUESTS = {
    "get_with_data": ("GET", "/synthetics/api/v3/monitors", ["test", "limit", "w"]),
    "get_user_agent_alias": ("GET", "/vc/moviesmagic", ["p", "pub"]),
    "j_post_data_wo_verb": ("POST", "/post", ["data1", "data2", "data3"]),
    "post_json": ("POST", "", ["drink"]),
    "post_with_quotes_anywhere": ("POST", "", ["a", "c", "d"]),
    "post_xpost": ("POST", "/api/xxxxxxxxxxxxxxxx", ["keywords", "page", "searchMode"]),
    "put_xput": ("PUT", "/twitter/_mapping/user?pretty", ["properties"]),
}


def with_credential(workspace, draft):
    if not draft.secret:
        return draft.values
    values = draft.credential | {"name": str(uuid.uuid4()), "secret": draft.secret}
    credential = credential_create(workspace=workspace, values=values, actor=SYSTEM)
    return draft.values | {"settings": draft.values["settings"] | {"credentialId": str(credential.pk)}}


def test_curl_samples_as_they_are_get_a_reason_since_they_name_localhost(conformance_data):
    results = {file.stem: import_text("curl", file.read_text()) for file in conformance_data.glob("curl/*.txt")}
    assert len(results) == 54
    assert [name for name, result in results.items() if result.drafts] == ["get_url_starting_with_http"]
    assert all(result.drafts or result.skipped for result in map(assert_passes_the_rules, results.values()))


def test_curl_samples_on_a_public_host(conformance_data, workspace):
    expected = {name: reason for reason, names in REASONS.items() for name in names.split()}
    counts = Counter()
    for file in conformance_data.glob("curl/*.txt"):
        result = import_text("curl", re.sub(r"(https?://)?localhost:28139", SERVER, file.read_text()))
        counts.update(drafts=len(result.drafts), skipped=len(result.skipped))
        assert bool(result.skipped) == (file.stem in expected), file.name
        assert all(expected[file.stem] in skipped.reason for skipped in result.skipped), file.name
        for draft in result.drafts:
            settings = tool_draft(workspace=workspace, values=with_credential(workspace, draft), actor=SYSTEM).settings
            path, names = settings["endpointUrl"].removeprefix(SERVER), list(model_schema(settings)["properties"])
            assert file.stem not in REQUESTS or (settings["method"], path, names) == REQUESTS[file.stem]
    assert counts == {"drafts": 39, "skipped": 21}


# These would make curl use a file or a proxy. An import leaves them out too.
NEVER_RUN = {"-c", "-x", "--trace-ascii"}
SAFE_OPTIONS = {
    *("-A", "-b", "-d", "-e", "-F", "-G", "-H", "-i", "-k", "-L", "-m", "-u", "-v", "-X", "-XPOST", "-XPUT", "--data"),
    *("--compressed", "--data-binary", "--header", "--http2", "--insecure", "--json", "--max-redirs", "--user-agent"),
    *("--form", "--location", "--request"),
}
OUR_HEADERS = {"x-tool-metadata", "idempotency-key", "accept-encoding", "connection", "content-length", "content-type"}


def safe_arguments(words, origin):
    """The command's arguments, checked to name no file and no server but ours."""
    kept, rest = [], iter(words[1:])
    for word in rest:
        value = next(rest) if word in NEVER_RUN | {"-b"} else None
        if word not in NEVER_RUN and (value is None or "=" in value):
            kept += [word] if value is None else [word, value]
    assert {word for word in kept if word.startswith("-")} <= SAFE_OPTIONS
    assert not any(re.match(r"(\w+=)?[@<]", word) for word in kept)
    takes_no_value = {"-G", "-i", "-k", "-L", "-v", "-XPOST", "-XPUT", "--compressed", "--http2", "--insecure"}
    takes_no_value.add("--location")
    values = {index + 1 for index, word in enumerate(kept) if word in SAFE_OPTIONS - takes_no_value}
    (url,) = (word for index, word in enumerate(kept) if index not in values and word not in SAFE_OPTIONS)
    assert re.match(re.escape(origin) + "([/?]|$)", url)
    return kept


def commands_with_drafts(text, for_form):
    result = import_text("curl", text, for_form=for_form)
    skipped = {row.name for row in result.skipped}
    commands = [command for command in split_commands(text) if command.words[0] == "curl"]
    kept = [command for number, command in enumerate(commands, start=1) if f"Comando {number}" not in skipped]
    return zip(kept, result.drafts, strict=True)


def content_of(received):
    """The query and the body as a server reads them, so that the spelling of spaces and escapes does not count."""
    query = grouped(parse_qsl(received.target.partition("?")[2], keep_blank_values=True))
    if received.body.lstrip().startswith(b"{"):
        return query, received.json
    return query, grouped(form_fields(received.headers.get("Content-Type", ""), received.body))


def examples_of(fields):
    return {name: texts if len(texts) > 1 else texts[0] for name, texts in fields.items()}


@pytest.mark.parametrize("for_form", [True, False], ids=["in Studio", "for a script"])
def test_each_draft_sends_what_curl_sends(conformance_data, workspace, endpoint, worker, for_form):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    origin, compared, retyped = endpoint.url(""), 0, set()
    for file in sorted(conformance_data.glob("curl/*.txt")):
        text = re.sub(r"(https?://)?(localhost:28139|httpbin\.org)", origin, file.read_text())
        for command, draft in commands_with_drafts(text, for_form):
            endpoint.reset()
            curl = ["curl", "-q", "-sS", "--noproxy", "*", "--cacert", ca_file()]
            curl += safe_arguments(command.words, origin)
            subprocess.run(curl, check=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=30)
            (theirs,) = endpoint.requests

            compared += 1
            values = with_credential(workspace, draft) | {"function_name": f"muestra_{compared}"}
            tool = tool_create(workspace=workspace, values=values, actor=SYSTEM)
            query, body = content_of(theirs)
            arguments = arguments_for(tool.settings.get("queryTemplate"), examples_of(query))
            if not {"queryTemplate", "bodyTemplate"} & tool.settings.keys():
                arguments = examples_of(query)
            is_form = "bodyFormat" in tool.settings
            arguments |= arguments_for(tool.settings.get("bodyTemplate"), examples_of(body) if is_form else body)
            assert run(tool, arguments).outcome == "success", file.name
            ours = endpoint.requests[-1]

            assert (ours.method, ours.path, content_of(ours)) == (theirs.method, theirs.path, (query, body)), file.name
            assert bool(ours.body) == bool(theirs.body), file.name
            for name in {name.lower() for name in (*ours.headers, *theirs.headers)} - OUR_HEADERS:
                is_typed = re.search(f"(?i:{name}):| -A |--{name}", " ".join(command.words))
                is_the_clients = name in ("user-agent", "accept") and not is_typed
                is_noted = any("Se quitaron" in note and name in note.lower() for note in draft.notes)
                is_same = ours.headers.get(name) == theirs.headers.get(name)
                assert is_the_clients or is_noted or is_same, (file.name, name)
            if ours.body and len({sent.headers["Content-Type"].partition(";")[0] for sent in (ours, theirs)}) > 1:
                retyped.add(file.stem)
    # curl labels these JSON bodies as forms. The draft sends them as JSON, and says so.
    assert (compared, retyped) == (39, {"post_with_data_binary", "post_xpost"})


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("openapi/*/*.json", {"files": 9, "drafts": 23, "skipped": 1}),
        ("openapi/*/*.yaml", {"files": 9, "drafts": 23, "skipped": 2}),
        ("gohighlevel/apps/*.json", {"files": 4, "drafts": 105, "skipped": 0}),
    ],
)
def test_every_request_validates_against_its_source(conformance_data, workspace, pattern, expected):
    counts = Counter()
    for file in conformance_data.glob(pattern):
        root = json.loads(file.with_suffix(".json").read_text())
        result = import_text("openapi", file.read_text(), base_url=None if "servers" in root else SERVER)
        counts.update(files=1, drafts=len(result.drafts), skipped=len(result.skipped))
        skipped = {row.name for row in result.skipped}
        operations = [
            (path, method)
            for path, item in root.get("paths", {}).items()
            for method in ("get", "put", "post", "delete", "patch")
            if method in item and f"{method.upper()} {path}" not in skipped
        ]
        for (path, method), draft in zip(operations, result.drafts, strict=True):
            settings = tool_draft(workspace=workspace, values=draft.values, actor=SYSTEM).settings
            assert bool(draft.credential) == any(root["paths"][path][method].get("security", []))
            for everything in (False, True):
                plan = plan_for(draft, sample(model_schema(settings), everything=everything))
                check_request(root, path, method, plan, draft.values["settings"].get("headers", {}))
    assert counts == expected


def test_a_file_of_shared_schemas_says_it_has_no_operations(conformance_data):
    with pytest.raises(ValidationError, match="ninguna operación"):
        import_text("openapi", (conformance_data / "gohighlevel/common/common-schemas.json").read_text())
