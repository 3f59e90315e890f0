"""The examples of the API and MCP pages, run in order against the server. A `json` block is part of an output."""

import json
import re
import subprocess
import sys

from studio.mcp.server import OPERATIONS
from tests.support.environment import clean_environment
from tests.support.processes import find_program
from tests.support.stack import ROOT

DOCS = ROOT / "docs"


def blocks(page):
    return re.findall(r"^```(bash|python|json)\n(.*?)^```$", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def like(actual, shown):
    """`actual`, without the keys that the page leaves out."""
    if isinstance(actual, dict) and isinstance(shown, dict) and shown:
        return {key: like(actual[key], shown[key]) for key in shown if key in actual}
    if isinstance(actual, list) and isinstance(shown, list) and len(actual) == len(shown):
        return list(map(like, actual, shown))
    return actual


def output_of(command, env):
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_examples_print_what_the_pages_show(site, api, endpoint):
    find_program("curl")
    endpoint.respond({"estado": "enviado"})
    env = clean_environment() | {"PUENTE_URL": site.url, "PUENTE_KEY": api.key, "ORDERS_URL": endpoint.url("/pedidos")}

    for page in ("api.md", "mcp.md"):
        code = {kind: [text for name, text in blocks(page) if name == kind] for kind in ("bash", "python", "json")}
        printed = [line for script in code["bash"] for line in output_of(["sh", "-c", script], env)]
        printed += output_of([sys.executable, "-c", "\n".join(code["python"])], env)

        shown = [json.loads(text) for text in code["json"]]
        assert like(printed, shown) == shown

    assert len(endpoint.requests) == 3


def test_the_mcp_page_lists_every_operation():
    assert set(re.findall(r"^\| `(\w+)` \|", (DOCS / "mcp.md").read_text(), re.MULTILINE)) == set(OPERATIONS)
