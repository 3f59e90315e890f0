"""Clients for the two doors that take an API key."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx2
import mcp
from django.test import Client
from mcp.client.streamable_http import streamable_http_client

from workspaces.actors import SYSTEM
from workspaces.api_keys import api_key_create


def make_key(workspace, *, can_write=True):
    return api_key_create(workspace=workspace, name="pruebas", can_write=can_write, actor=SYSTEM)[1]


def refusals(body):
    """`{(field, code)}` of an API response, an MCP result or an error body."""
    if hasattr(body, "structured_content"):
        body = body.structured_content
    elif hasattr(body, "json"):
        body = body.json()
    return {(item["field"], item["code"]) for item in body["error"]["fields"]}


class ApiClient:
    """Django's test client under /api/v1/. A body is JSON data, or bytes to send as they are."""

    def __init__(self, key):
        self.key = key
        self._client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {key}"} if key else {})

    def request(self, method, path, body=None, content_type="application/json", **options):
        url = path if path.startswith(("/", "http")) else f"/api/v1/{path}"
        data = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        return self._client.generic(method, url, data, content_type, **options)

    def get(self, path, **params):
        return self.request("GET", path, query_params=params)

    def post(self, path, body=None, **params):
        return self.request("POST", path, body, query_params=params)

    def patch(self, path, body):
        return self.request("PATCH", path, body)

    def delete(self, path):
        return self.request("DELETE", path)

    def ids(self, path, **params):
        return [row["id"] for row in self.get(path, **params).json()["results"]]


class McpClient:
    """The official client against a running server, for synchronous tests."""

    def __init__(self, site_url, key, **options):
        self.url, self.key, self._options = f"{site_url}/mcp", key, options

    @asynccontextmanager
    async def connect(self):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {self.key}"}, timeout=60, trust_env=False) as http,
            mcp.Client(streamable_http_client(self.url, http_client=http), **self._options) as client,
        ):
            yield client

    def run(self, use):
        """Await `use(client)`, in a thread because Playwright may be running a loop in this one."""

        async def session():
            async with self.connect() as client:
                return await use(client)

        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, session()).result()

    def operations(self):
        return {tool.name: tool for tool in self.run(lambda client: client.list_tools()).tools}

    def call(self, operation, /, **arguments):
        """The whole result, error or not."""
        return self.run(lambda client: client.call_tool(operation, arguments))

    def ok(self, operation, /, **arguments):
        result = self.call(operation, **arguments)
        assert not result.is_error, result.content
        return result.structured_content
