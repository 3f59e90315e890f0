import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from django.core.exceptions import ImproperlyConfigured

from studio.access import rate_limit
from tests.support.api_client import ApiClient, make_key
from tests.support.servers import Redis


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=6020.5, time=lambda: clock.now, monotonic=time.monotonic)
    monkeypatch.setattr(rate_limit, "time", clock)
    return clock


def test_each_key_has_its_own_allowance_for_each_window(api, workspace, settings, clock):
    settings.API_RATE = "2/min"

    responses = [api.get("agents/") for _request in range(3)]

    assert [response.status_code for response in responses] == [200, 200, 429]
    assert (responses[2]["Retry-After"], responses[2].json()["error"]["code"]) == ("40", "rate_limited")
    assert ApiClient(make_key(workspace)).get("agents/").status_code == 200
    clock.now += 40
    assert api.get("agents/").status_code == 200


def test_mcp_shares_the_allowance(site, http, settings):
    settings.API_RATE = "1/min"
    http.get(f"{site.url}/api/v1/agents/")

    response = http.post(f"{site.url}/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})

    assert (response.status_code, response.headers["Retry-After"]) == (429, "40")


def test_redis_counts_exactly_and_is_not_needed_to_serve(api, settings):
    settings.API_RATE = "25/min"
    with Redis() as redis, ThreadPoolExecutor(8) as pool:
        settings.REDIS_URL = redis.url
        assert list(pool.map(rate_limit.seconds_to_wait, [uuid.uuid4()] * 40)).count(0) == 25
        settings.API_RATE = "1/min"
        assert [api.get("agents/").status_code for _request in range(2)] == [200, 429]

    assert [api.get("agents/").status_code for _request in range(2)] == [200, 200]


def test_a_request_is_served_when_redis_dies_during_a_handshake(api, settings, monkeypatch):
    def use_dropped_socket(connection):
        raise AttributeError("'NoneType' object has no attribute 'sendall'")

    settings.REDIS_URL = "redis://127.0.0.1:1/7"
    monkeypatch.setattr("redis.Connection.connect", use_dropped_socket)
    assert api.get("agents/").status_code == 200


@pytest.mark.parametrize("rate", ["6000", "0/min", "10/month"])
def test_a_mistyped_rate_names_its_variable(settings, rate):
    settings.API_RATE = rate

    with pytest.raises(ImproperlyConfigured, match="STUDIO_API_RATE"):
        rate_limit.configured_rate()
