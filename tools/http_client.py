"""The process's one guarded client."""

import time
from functools import lru_cache

from django.conf import settings

from tools.outbound import Client, Request, Response
from workspaces.background.database import release_connection


def send(request: Request, deadline: float) -> Response:
    """Send through the address guard, holding no database connection meanwhile. `deadline` is monotonic."""
    release_connection()
    return _client(tuple(settings.EGRESS_ALLOW), settings.EGRESS_CA_FILE).send(request, deadline=deadline)


def seconds_left(deadline: float) -> float:
    return max(0.0, deadline - time.monotonic())


@lru_cache(maxsize=2)
def _client(allow: tuple[str, ...], ca_file: str | None) -> Client:
    return Client(allow=allow, ca_file=ca_file)
