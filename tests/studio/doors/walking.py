"""Sending a route's sample, and watching one workspace for what it gives away or lets change."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

from django.db import transaction
from django.test import Client

from tests.studio.doors.looking import database_rows
from tests.studio.doors.samples import filled
from workspaces.models import User

METHODS = ("GET", "HEAD", "OPTIONS", "PUT", "POST", "PATCH", "DELETE")
READS = ("GET", "HEAD")
MARK = "marcaurora"
# Signing in and using a key are themselves recorded.
_BOOKKEEPING = ("last_login", "last_used_at")


@dataclass
class Visitor:
    user: User | None = None
    key: str | None = None

    def client(self):
        client = Client(headers={"Authorization": f"Bearer {self.key}"} if self.key else {})
        if self.user:
            client.force_login(self.user)
        return client


@dataclass(frozen=True)
class Request:
    address: str
    query: str = ""
    body: str = ""
    content_type: str = "application/x-www-form-urlencoded"

    @classmethod
    def of(cls, route, sample, ids):
        address, query, body = route.address(ids), urlencode(filled(sample.query, ids)), filled(sample.body, ids)
        if sample.file:
            return cls(address, query, sample.file, "text/csv")
        if route.door == "api":
            return cls(address, query, json.dumps(body), "application/json")
        return cls(address, query, urlencode(body))

    def send(self, client, method):
        if method in READS:
            return client.generic(method, f"{self.address}?{self.query}")
        if self.content_type == "application/json":
            # The API takes filters only on a GET, and no body on a DELETE.
            return client.generic(method, self.address, "" if method == "DELETE" else self.body, self.content_type)
        return client.generic(method, f"{self.address}?{self.query}", self.body, self.content_type)


class Watch:
    def __init__(self, ids, endpoint):
        self._ids = [value for name, value in ids.items() if len(value) == 36 and not name.startswith("spare")]
        self._traces = [MARK, *self._ids, *(value.replace("-", "") for value in self._ids)]
        self._endpoint = endpoint

    def state(self):
        """Every account, every row anywhere that has a trace of the workspace, and what its endpoint received."""
        rows = {
            f"{table} {[str(value) for name, value in row.items() if name not in _BOOKKEEPING]}"
            for table, row in database_rows()
        }
        ours = {row for row in rows if row.startswith("workspaces_user") or any(map(row.__contains__, self._traces))}
        return ours | {f"{len(self._endpoint.requests)} requests"}

    def given_away(self, answer, asked):
        return [trace for trace in (MARK, *self._ids) if trace in answer and trace not in str(asked)]


@contextmanager
def undone(unless=False):
    if unless:
        yield
        return
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def mixtures(build, theirs, ours):
    """Their request with each id in turn swapped for ours, with all but the workspace swapped, and with all."""
    swaps = [{name: value} for name, value in ours.items()] + [ours | {"workspace": theirs["workspace"]}, ours]
    found = []
    for request in (build(theirs | swap) for swap in swaps):
        if request not in found and request != build(theirs):
            found.append(request)
    return found
