"""Outside MCP servers on loopback TLS: one from each official SDK, and a scripted one that misbehaves as told."""

import json
import re
import socket
import threading
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Annotated, Any
from uuid import uuid4

import requests
import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from agents.links import tool_create_linked
from tests.support.endpoint import Reply, authority, ca_file
from tests.support.processes import MissingProgram, Process, find_program, wait_until
from tools.importers.mcp import import_offers, offers_fetch
from workspaces.actors import SYSTEM

TOKEN = "token-del-servidor-mcp"
TYPESCRIPT = Path(__file__).parent / "typescript_mcp"
ORDER_SCHEMA = {"type": "object", "properties": {"numero": {"type": "string"}}, "required": ["numero"]}
ORDER_TOOL = {"name": "pedido", "description": "Busca un pedido por su número.", "inputSchema": ORDER_SCHEMA}


class PythonMcp:
    """At /{stateless,stateful}/{json,sse}/mcp. Under /older/ it speaks only the protocol that has sessions."""

    def __init__(self):
        self._bookings, self._sessions, self._shops, self._apps = [], set(), [], {}
        for state in ("stateless", "stateful"):
            for format in ("json", "sse"):
                self._shops.append(shop := self._shop())
                self._apps[state, format] = shop.streamable_http_app(
                    stateless_http=state == "stateless", json_response=format == "json"
                )

    def state(self):
        return {"bookings": self._bookings, "sessions": len(self._sessions)}

    @contextmanager
    def running(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.host_port = f"localhost:{listener.getsockname()[1]}"
            options = {"log_config": None, "interface": "asgi3", "timeout_graceful_shutdown": 1}
            server = uvicorn.Server(uvicorn.Config(self._serve, ssl_certfile=_pem_file(folder), **options))
            thread = threading.Thread(target=server.run, args=[[listener]], name="python-mcp", daemon=True)
            thread.start()
            try:
                wait_until(lambda: server.started)
                yield self
            finally:
                server.should_exit = True
                thread.join()

    def _shop(self):
        shop = MCPServer("tienda", log_level=None)

        @shop.tool(name="pedidos.Consultar", annotations=ToolAnnotations(read_only_hint=True))
        def look_up(numero: int, correo: str | None = None) -> dict[str, Any]:
            """Busca un pedido por su número."""
            if numero != 1042:
                raise ToolError("No existe ese pedido")
            return {"numero": numero, "estado": "en camino\u2028ñ"}

        @shop.tool()
        def reservar(hora: str, cliente: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Cliente"})]) -> str:
            """Reserva una hora para un cliente."""
            self._bookings.append(cliente)
            return f"Reservado a las {hora} para {cliente}"

        return shop

    @asynccontextmanager
    async def _started(self):
        async with AsyncExitStack() as stack:
            for shop in self._shops:
                await stack.enter_async_context(shop.session_manager.run())
            yield

    async def _serve(self, scope, receive, send):
        if scope["type"] == "lifespan":
            await receive()
            async with self._started():
                await send({"type": "lifespan.startup.complete"})
                await receive()
            return await send({"type": "lifespan.shutdown.complete"})

        async def watched(message):
            if session := dict(message.get("headers", [])).get(b"mcp-session-id"):
                (self._sessions.discard if scope["method"] == "DELETE" else self._sessions.add)(session)
            await send(message)

        headers, (*older, state, format, _mcp) = dict(scope["headers"]), scope["path"].split("/")[1:]
        is_known = headers.get(b"authorization") == f"Bearer {TOKEN}".encode()
        if is_known and not (older and b"mcp-method" in headers):
            return await self._apps[state, format](scope | {"path": "/mcp"}, receive, watched)
        while (await receive()).get("more_body"):
            pass
        await send({"type": "http.response.start", "status": 400 if is_known else 401})
        return await send({"type": "http.response.body", "body": b"Refused"})


class TypeScriptMcp:
    """typescript_mcp/server.js."""

    def state(self):
        with requests.Session() as client:
            client.trust_env = False
            return client.get(f"https://{self.host_port}/state", verify=ca_file()).json()

    @contextmanager
    def running(self, folder):
        node = find_program("node")
        if not (TYPESCRIPT / "node_modules").is_dir():
            raise MissingProgram(
                "The TypeScript MCP SDK is not installed: npm ci --prefix tests/support/typescript_mcp"
            )
        command = [node, TYPESCRIPT / "server.js", _pem_file(folder), TOKEN]
        process = Process(command, folder / "server.log", ready="Listening on")
        try:
            self.host_port = "localhost:" + re.search(r"Listening on (\d+)", process.start().log)[1]
            yield self
        finally:
            process.stop()


class ScriptedMcp:
    """A stateful server of the older protocol, on an `Endpoint`. It refuses whatever the protocol does.

    `on[method](message)` gives a result, or an `Endpoint`'s own kind of answer.
    """

    def __init__(self, endpoint):
        self.url, self.host_port, self.endpoint = endpoint.url("/mcp"), endpoint.host_port, endpoint
        self.tools, self.sessions, self.token = [ORDER_TOOL], {}, None
        self.on = {"tools/list": lambda message: {"tools": self.tools}}
        self.answer(structuredContent={"estado": "en camino"})
        endpoint.handler = self._handle

    def answer(self, *texts, **result):
        self.on["tools/call"] = lambda message: {"content": [{"type": "text", "text": t} for t in texts], **result}

    def received(self, method="tools/call"):
        return [each for each in self.endpoint.requests if each.body and each.json["method"] == method]

    def _handle(self, received):
        if self.token and received.headers.get("Authorization") != f"Bearer {self.token}":
            return Reply(f"Unknown: {received.headers.get('Authorization')}", 401)
        session = received.headers.get("Mcp-Session-Id")
        if received.method == "DELETE":
            return Reply(status=200 if self.sessions.pop(session, None) else 404)
        if received.headers["Accept"] != "application/json, text/event-stream":
            return Reply(status=406)
        message = received.json
        if message["method"] == "initialize":
            self.sessions[session := uuid4().hex] = "new"
            return reply_to(message, {"protocolVersion": "2025-06-18"}, headers={"Mcp-Session-Id": session})
        if session is None or received.headers.get("MCP-Protocol-Version") != "2025-06-18":
            return Reply(status=400)
        if message["method"] == "notifications/initialized":
            self.sessions[session] = "ready"
            return Reply(status=202)
        if self.sessions.get(session) != "ready":
            return Reply("Session not found", 404)
        result = self.on[message["method"]](message)
        return reply_to(message, result) if isinstance(result, dict) else result


def reply_to(message, result, **options):
    return Reply({"jsonrpc": "2.0", "id": message["id"], "result": result}, **options)


def event(**message):
    return f"event: message\r\ndata: {json.dumps({'jsonrpc': '2.0', **message})}\r\n\r\n".encode()


def make_mcp_tool(workspace, url, *, agent=None, **settings):
    """ORDER_TOOL, without asking its server. Keyword arguments are settings."""
    values = {"type": "MCP", "name": "Pedido", "function_name": "pedido", "description": ORDER_TOOL["description"]}
    values["settings"] = {"endpointUrl": url, "toolName": "pedido", "jsonSchema": ORDER_SCHEMA, **settings}
    return tool_create_linked(workspace=workspace, values=values, agent_ids=[agent.pk] if agent else [], actor=SYSTEM)


def import_mcp_tools(workspace, url, *, agent=None, credential=None):
    """All that the server offers. Needs the `worker` fixture."""
    drafts = import_offers(offers_fetch(workspace=workspace, url=url, credential=credential)).drafts
    links = {"agent_ids": [agent.pk] if agent else [], "actor": SYSTEM}
    return [tool_create_linked(workspace=workspace, values=draft.values, **links) for draft in drafts]


def _pem_file(folder):
    authority().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(path := folder / "server.pem")
    return str(path)
