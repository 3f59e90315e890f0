import time

import pytest

from tools.outbound import OutboundError, Request


def loopback(host, port):
    return ["127.0.0.1"]


def call(client, url, method="GET", *, headers=None, body=None, seconds=20):
    return client.send(Request(method, url, headers or {}, body), deadline=time.monotonic() + seconds)


def failure(client, url, method="GET", **options):
    with pytest.raises(OutboundError) as caught:
        call(client, url, method, **options)
    return caught.value
