"""Every route and MCP operation, with every method, as each kind of person who should get little or nothing."""

import re
from collections import Counter

import pytest
import requests
from django.apps import apps

from studio.mcp.server import OPERATIONS
from studio.support.site import site as admin_site
from tests.studio.doors.looking import whole
from tests.studio.doors.samples import (
    API,
    MCP,
    MCP_WRITES,
    OPERATORS_POST,
    OPERATORS_READ,
    OUTSIDE,
    PAGES,
    Sample,
    filled,
)
from tests.studio.doors.walking import MARK, METHODS, READS, Request, Visitor, mixtures, undone
from tests.support.api_client import McpClient, make_key
from tests.support.routes import routes
from workspaces.models import WorkspaceOwned
from workspaces.scoping import across_workspaces

SAMPLES = PAGES | API
ROUTES = [route for route in routes() if route.door != "admin"]
WRONG_TOKENS = {"invitation_token": "adivinado", "link_token": "adivinado"}


def admin_requests():
    """Every route of the admin, on a real row where there is one."""
    models = {f"admin/{each._meta.app_label}/{each._meta.model_name}/": each for each in admin_site._registry}
    for route in routes():
        if route.door == "admin":
            model = models.get(route.pattern.partition("<path:object_id>")[0]) if route.parameters else None
            with across_workspaces():
                row = model and model._base_manager.first()
            pattern = route.pattern.replace("<path:object_id>", str(row.pk) if row else "1")
            address = re.sub(r"\^\(.*\)/\$", "agents/", pattern.replace("(?P<url>.*)$", "nada"))
            yield route, row, Request("/" + re.sub("<.*?>", "1", address), body="name=Otro&post=yes")


def destroys(route, before, after):
    """It deletes or revokes something that one more click would not bring back."""
    lost = Counter(row.split()[0] for row in before) - Counter(row.split()[0] for row in after)
    deletes = any(not table.isdecimal() for table in lost) and route.name != "agent-tool-unlink"
    return deletes or (route.name.endswith("-revoke") and after != before)


def asks_first(client, request):
    return bool(re.search(r"<h1>¿.+\?</h1>|No se puede deshacer", request.send(client, "GET").text))


def test_every_route_and_operation_has_a_sample():
    assert sorted(route.name for route in ROUTES) == sorted([*SAMPLES, *OUTSIDE])
    assert {route.name for route in ROUTES if "workspace_id" in route.parameters} == set(PAGES)
    assert set(OPERATIONS) == set(MCP)


def test_the_owner_reaches_each_route_and_the_watch_notices(ours, watch, workspace, owner, store, settings, worker):
    settings.TIENDANUBE = store.settings(oauth=True)
    client, faults = Visitor(owner, make_key(workspace)).client(), []
    for route in (route for route in ROUTES if route.name in SAMPLES):
        sample = SAMPLES[route.name]
        request = Request.of(route, sample, ours)
        for method in sample.methods.split():
            before = watch.state()
            with undone(unless=sample.waits):
                response = request.send(client, method)
                after = watch.state()
            changed = after != before
            if route.door == "studio" and destroys(route, before, after) and not asks_first(client, request):
                faults.append((route.name, "does not ask first"))
            if method == "GET" and response.status_code == 302:
                response = client.get(response.url)
            seen = watch.given_away(whole(response), request) or route.name in ("api-budget", "tool-function-name")
            worked = changed == (method != "GET" and not sample.inert) and (seen or method != "GET")
            if response.status_code >= 400 or not worked:
                faults.append((route.name, method, response.status_code, changed, bool(seen)))
            worker.drain()
    assert not faults, "\n".join(map(str, faults))


def test_a_superuser_reaches_each_row_in_the_admin(ours, root):
    for route, row, request in admin_requests():
        if row and route.name and route.name.endswith("_change"):
            page = request.send(root, "GET")
            assert page.status_code == 200, route.name
            assert str(getattr(row, "workspace_id", "")) != ours["workspace"] or MARK in page.text, route.name
    with across_workspaces():
        owned = [model for model in apps.get_models() if issubclass(model, WorkspaceOwned)]
        assert {model._meta.app_label for model in owned if not model._base_manager.exists()} <= {"stats"}


def may_read(role, route):
    if role == "operator":
        return route.door == "studio" and route.name in {*OPERATORS_READ, *OUTSIDE}
    if role == "viewer":
        return route.door == "studio" and not SAMPLES.get(route.name, Sample()).admins_only
    return role == "read-only key" and route.door == "api"


@pytest.mark.parametrize("role", ["stranger", "viewer", "operator", "read-only key", "another workspace's admin"])
def test_nobody_reads_or_changes_more_than_their_role_allows(
    role, ours, watch, workspace, viewer, operator, outsider, other_workspace, worker
):
    visitor = {
        "stranger": Visitor(),
        "viewer": Visitor(viewer),
        "operator": Visitor(operator),
        "read-only key": Visitor(key=make_key(workspace, can_write=False)),
        "another workspace's admin": Visitor(outsider, make_key(other_workspace)),
    }[role]
    walk = [(route, Request.of(route, SAMPLES.get(route.name, Sample()), ours | WRONG_TOKENS)) for route in ROUTES]
    walk += [(route, request) for route, _row, request in admin_requests()]
    client, before, faults = visitor.client(), watch.state(), []

    for route, request in walk:
        for method in METHODS:
            if (role, route.name, method) == ("viewer", "member-leave", "POST"):
                continue
            if role == "operator" and route.name in OPERATORS_POST and method == "POST":
                with undone():
                    assert request.send(client, method).status_code < 400, route.name
                continue
            response = request.send(client, method)
            if role == "operator" and route.name in PAGES.keys() - OPERATORS_READ:
                assert response.status_code == 403, (route.name, method)
            allowed = may_read(role, route) and (method in READS or route.name in {*OUTSIDE, "member-leave"})
            if not allowed and (leak := watch.given_away(whole(response), request)):
                faults.append((route.pattern, method, leak))
            if route.name == "account_logout":
                client = visitor.client()
            if allowed and method == "GET" and "GET" in SAMPLES.get(route.name, Sample("")).methods:
                assert response.status_code < 400, route.name
        if route.door != "admin" and (after := watch.state()) != before:
            faults.append((route.pattern, after ^ before))
            before = after

    worker.drain()
    assert not faults, "\n".join(map(str, faults))
    assert watch.state() == before


def test_another_workspaces_admin_gains_nothing_by_mixing_our_ids_with_theirs(
    ours, theirs, watch, other_workspace, outsider
):
    client = Visitor(outsider, make_key(other_workspace)).client()
    known = {name: value for name, value in ours.items() if name != "spare_key"} | {
        "spare_workspace": ours["workspace"]
    }
    before, faults, tried = watch.state(), [], 0

    for route in (route for route in ROUTES if route.name in SAMPLES):
        sample = SAMPLES[route.name]
        for request in mixtures(lambda ids, route=route: Request.of(route, SAMPLES[route.name], ids), theirs, known):
            tried += 1
            with undone(unless=sample.waits):
                for method in METHODS:
                    if leak := watch.given_away(whole(request.send(client, method)), request):
                        faults.append((request, method, leak))
                if changes := watch.state() ^ before:
                    faults.append((request, changes))

    assert not faults, "\n".join(map(str, faults))
    assert tried > 2 * len(SAMPLES)


def test_mcp_operations_keep_to_the_keys_workspace_and_rights(site, ours, theirs, watch, workspace, other_workspace):
    owner, reader = (McpClient(site.url, make_key(workspace, can_write=right)) for right in (True, False))
    neighbour, before = McpClient(site.url, make_key(other_workspace)), watch.state()

    for name, sample in MCP.items():
        call = {"name": name, "arguments": filled(sample, ours)}
        with requests.Session() as stranger:
            stranger.trust_env = False
            answer = stranger.post(owner.url, json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
        assert answer.status_code == 401
        assert reader.call(name, **call["arguments"]).is_error == (name in MCP_WRITES)
        mixed = mixtures(lambda ids, sample=sample: filled(sample, ids), theirs, ours)
        for arguments in mixed or [sample]:
            assert not watch.given_away(str(neighbour.call(name, **arguments)), arguments), name
        assert watch.state() == before, name

    for name, sample in MCP.items():
        arguments, before = filled(sample, ours), watch.state()
        answer = owner.ok(name, **arguments)
        assert (watch.state() != before) if name in MCP_WRITES else watch.given_away(str(answer), arguments), name
