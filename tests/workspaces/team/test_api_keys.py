import json
import shlex

import pytest
from django.core import serializers
from django.urls import reverse

from workspaces.actors import SYSTEM
from workspaces.api_keys import api_key_authenticate, api_key_create
from workspaces.models import ApiKey


@pytest.fixture
def keys_url(workspace):
    return reverse("api-key-list", args=[workspace.pk])


@pytest.mark.parametrize(
    ("site_url", "origin", "access"),
    [("", "http://testserver", "read"), ("https://s.example", "https://s.example", "write")],
)
def test_a_key_is_shown_once_with_ways_to_use_it(studio, keys_url, settings, site_url, origin, access):
    settings.SITE_URL = site_url
    response = studio.post(keys_url, {"name": "Canal", "access": access})
    token = response.context["token"]
    assert response.text.count(token) == 4
    assert "no-store" in response["Cache-Control"]
    assert json.loads(response.context["mcp_configuration"])["mcpServers"]["puente-studio"] == {
        "type": "http",
        "url": f"{origin}/mcp",
        "headers": {"Authorization": f"Bearer {token}"},
    }
    arguments = ["-y", "mcp-remote", f"{origin}/mcp", "--header", "Authorization:${AUTH}"]
    assert json.loads(response.context["desktop_configuration"])["mcpServers"]["puente-studio"] == {
        "command": "npx",
        "args": arguments if site_url else [*arguments, "--allow-http"],
        "env": {"AUTH": f"Bearer {token}"},
    }
    command = shlex.split(response.context["curl"].replace("\\\n", ""))
    assert command == ["curl", f"{origin}/api/v1/agents/", "-H", f"Authorization: Bearer {token}"]

    later = studio.get(keys_url).text
    assert "Nunca se ha usado" in later
    stored = serializers.serialize("json", ApiKey.objects.all())
    assert token not in f"{later} {dict(studio.session)} {response.headers} {stored}"
    assert "messages" not in response.cookies
    assert api_key_authenticate(token).can_write == (access == "write")
    assert "Último uso" in studio.get(keys_url).text


def test_a_refused_name_is_kept(studio, keys_url):
    response = studio.post(keys_url, {"name": "x" * 101, "access": "read"})
    assert response.context["form"].has_error("name", "max_length")
    assert "x" * 101 in response.text
    assert not ApiKey.objects.exists()


def test_only_the_workspaces_admin_revokes(studio, client, workspace, viewer, other_workspace, keys_url):
    key, token = api_key_create(workspace=workspace, name="Canal", actor=SYSTEM)
    foreign, _token = api_key_create(workspace=other_workspace, name="Ajena", actor=SYSTEM)
    revoke = reverse("api-key-revoke", args=[workspace.pk, key.pk])
    client.force_login(viewer)
    assert (client.get(keys_url).status_code, client.post(revoke).status_code) == (403, 403)
    assert studio.post(reverse("api-key-revoke", args=[workspace.pk, foreign.pk])).status_code == 404
    assert studio.get(revoke).status_code == 200
    assert api_key_authenticate(token)
    assert "Revocada" in studio.post(revoke, follow=True).text
    assert api_key_authenticate(token) is None
