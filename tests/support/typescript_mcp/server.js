// The same shop as PythonMcp in ../mcp_servers.py, at /{stateless,stateful}/{json,sse}/mcp.
// Usage: node server.js KEY_AND_CERTIFICATE.pem TOKEN
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";

import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

const [pemFile, token] = process.argv.slice(2);
const sessions = new Map();
const bookings = [];

const text = (value) => ({ content: [{ type: "text", text: value }] });
const data = (value) => ({ ...text(JSON.stringify(value)), structuredContent: value });

function shop() {
  const server = new McpServer({ name: "tienda", version: "1" }, { capabilities: { logging: {} } });
  server.registerTool(
    "pedidos.Consultar",
    {
      description: "Busca un pedido por su número.",
      inputSchema: { numero: z.number().int(), correo: z.email().optional(), zona: z.tuple([z.number(), z.number()]).optional() },
      annotations: { readOnlyHint: true },
    },
    async ({ numero }, extra) => {
      await extra.sendNotification({ method: "notifications/message", params: { level: "info", data: "Buscando" } });
      if (numero !== 1042) throw new Error("No existe ese pedido");
      return data({ numero, estado: "en camino\u2028ñ" });
    },
  );
  server.registerTool(
    "reservar",
    { description: "Reserva una hora para un cliente.", inputSchema: { hora: z.string(), cliente: z.string() } },
    async ({ hora, cliente }) => {
      bookings.push(cliente);
      return text(`Reservado a las ${hora} para ${cliente}`);
    },
  );
  return server;
}

async function transportFor(request) {
  const [, state, format] = request.url.split("/");
  const id = request.headers["mcp-session-id"];
  if (id) return sessions.get(id);
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: state === "stateful" ? randomUUID : undefined,
    enableJsonResponse: format === "json",
    onsessioninitialized: (made) => sessions.set(made, transport),
    onsessionclosed: (closed) => sessions.delete(closed),
  });
  await shop().connect(transport);
  return transport;
}

const pem = readFileSync(pemFile);
const listener = createServer({ key: pem, cert: pem }, async (request, response) => {
  if (request.url === "/state") return response.end(JSON.stringify({ bookings, sessions: sessions.size }));
  if (request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end("Unauthorized");
  const transport = await transportFor(request);
  if (!transport) return response.writeHead(404).end("Session not found");
  await transport.handleRequest(request, response);
});
listener.listen(0, "127.0.0.1", () => console.log(`Listening on ${listener.address().port}.`));
