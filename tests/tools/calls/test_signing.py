import base64
import hashlib
import json
import re
import subprocess
from datetime import timedelta
from unittest.mock import ANY

import jwt
import pytest
from django.utils import timezone

from tests.support.builders import make_contact, make_tool
from tests.support.endpoint import Reply
from tests.support.processes import find_program
from tests.support.stack import ROOT
from tests.tools.helpers import call_now, metadata_of
from tools.models import Source, Tool
from tools.services import tool_rotate_signing_secret
from workspaces.actors import SYSTEM

PAGE = ROOT / "docs" / "signing.md"


def printed(language):
    [code] = re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)
    return code


def verify_in_python(cases):
    names = {}
    exec(printed("python"), names)
    return [names["verify"](**case | {"body": case["body"].encode()}) for case in cases]


def verify_in_node(cases):
    driver = """
    const cases = JSON.parse(process.argv[1]);
    console.log(JSON.stringify(cases.map((c) => verify(c.secret, c.method, c.url, c.headers, Buffer.from(c.body)))));
    """
    command = [find_program("node"), "--input-type=module", "-e", printed("js") + driver, json.dumps(cases)]
    return json.loads(subprocess.run(command, check=True, capture_output=True, timeout=60).stdout)


def rotate(tool):
    secret = tool_rotate_signing_secret(tool=tool, actor=SYSTEM)
    tool.refresh_from_db()
    return secret


def as_received(request, secret):
    return {
        "secret": secret,
        "method": request.method,
        "url": f"https://{request.headers['Host']}{request.target}",
        "headers": dict(request.headers.lower_items()),
        "body": request.body.decode(),
    }


def test_the_signature_says_who_asks_and_leaves_the_metadata_as_it_was(workspace, endpoint):
    tool, contact = make_tool(workspace, endpoint.url("/pedidos"), sign=True), make_contact(workspace)
    secret = rotate(tool)
    endpoint.handler = lambda request: Reply(request.headers["X-Tool-Signature"])
    record = call_now(tool, {"numero": "7"}, contact)
    call_now(tool, source=Source.TEST)
    real, test = (jwt.decode(each.headers["X-Tool-Signature"], secret, ["HS256"]) for each in endpoint.requests)
    assert real == {
        "sub": str(contact.pk),
        "htm": "POST",
        "htu": endpoint.url("/pedidos"),
        "bodySha256": hashlib.sha256(endpoint.requests[0].body).hexdigest(),
        "jti": ANY,
        "iat": ANY,
        "exp": real["iat"] + 300,
        "metadata": metadata_of(tool),
        "test": False,
    }
    assert endpoint.requests[0].json == {"numero": "7", "_metadata": metadata_of(tool)}
    assert (test["test"], "sub" in test, test["jti"] == real["jti"]) == (True, False, False)
    assert record.result == record.request_headers["X-Tool-Signature"] == "********"


@pytest.mark.parametrize("verify", [verify_in_python, verify_in_node])
def test_the_documented_verifiers(workspace, endpoint, verify):
    good = []
    for method, path in [("POST", "/año?v=1"), ("GET", ""), ("DELETE", "/{numero}")]:
        tool = make_tool(workspace, endpoint.url(path), function_name=method.lower(), method=method, sign=True)
        retired, old, new = rotate(tool), rotate(tool), rotate(tool)
        call_now(tool, {"numero": "ñ /1"}, make_contact(workspace))
        good += [as_received(endpoint.requests[-1], secret) for secret in (old, new)]
    case = good[-1]
    head, _payload, signature = case["headers"]["x-tool-signature"].split(".")
    claims = jwt.decode(case["headers"]["x-tool-signature"], new, ["HS256"])
    forged = base64.urlsafe_b64encode(json.dumps(claims | {"sub": "otro"}).encode()).decode().rstrip("=")
    tokens = [
        f"{head}.{forged}.{signature}",
        jwt.encode(claims | {"exp": claims["iat"] - 60}, new),
        jwt.encode({name: value for name, value in claims.items() if name != "exp"}, new),
        jwt.encode(claims, None, "none"),
        "ñ.ñ.ñ",
    ]
    changes = [{"secret": retired}, {"method": "GET"}, {"url": case["url"] + "?x"}, {"body": " "}, {"headers": {}}]
    bad = [case | change for change in changes + [{"headers": {"x-tool-signature": token}} for token in tokens]]
    verdicts = verify(good + bad)
    assert [verdict and verdict["htu"] for verdict in verdicts] == [each["url"] for each in good] + [None] * len(bad)


def test_the_old_secret_stops_signing_a_day_after_a_rotation(workspace, endpoint):
    rotate(make_tool(workspace, endpoint.url(), sign=True))
    for hours in (23, 25):
        Tool.objects.update(signing_secret_changed_at=timezone.now() - timedelta(hours=hours))
        call_now(Tool.objects.get())
    assert ["X-Tool-Signature-Previous" in request.headers for request in endpoint.requests] == [True, False]
