"""Public samples. The hosts they name are never contacted: requests are built, not sent."""

import json
import re
from collections import Counter

import pytest
from django.core.exceptions import ValidationError

from tests.tools.importers.helpers import SERVER, assert_passes_the_rules, plan_for
from tests.tools.importers.source_check import check_request, sample
from tools.importers import import_text
from tools.rules.parameter_schema import model_schema
from tools.services import tool_draft
from workspaces.actors import SYSTEM

REASONS = {
    "archivo": "bash_redirect bash_redirect_herestring multiple_commands multiple_urls put_with_T_option "
    "redirect_command_data redirect_variable_and_string_data",
    "multipart": "form_quotes j_data_priority_than_f j_patch_file_only multipart_post post_form",
    "certificado de cliente": "get_cert_key_capath",
    "El método": "head_with_I_option options strange_http_method",
    "texto libre": "post_number",
    "repite el campo": "post_same_field_multiple_times",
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
            settings = tool_draft(workspace=workspace, values=draft.values, actor=SYSTEM).settings
            path, names = settings["endpointUrl"].removeprefix(SERVER), list(model_schema(settings)["properties"])
            assert file.stem not in REQUESTS or (settings["method"], path, names) == REQUESTS[file.stem]
    assert counts == {"drafts": 36, "skipped": 24}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("openapi/*/*.json", {"files": 9, "drafts": 22, "skipped": 2}),
        ("openapi/*/*.yaml", {"files": 9, "drafts": 22, "skipped": 3}),
        ("gohighlevel/apps/*.json", {"files": 4, "drafts": 103, "skipped": 2}),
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
