"""FastMCP serving the shop's OpenAPI document as a tool: `fastmcp_server URL CA_FILE PORT`."""

import ssl
import sys

import httpx2
from fastmcp import FastMCP

from benchmarks import job


def main(url: str, ca_file: str, port: str) -> None:
    origin, _slash, path = url.rpartition("/")
    schema = {"type": "object", "properties": {"numero": {"type": "string"}}, "required": ["numero"]}
    operation = {
        "operationId": job.FUNCTION,
        "description": job.DESCRIPTION,
        "requestBody": {"required": True, "content": {"application/json": {"schema": schema}}},
        "responses": {"200": {"description": "El pedido"}},
    }
    document = {
        "openapi": "3.1.0",
        "info": {"title": "Tienda", "version": "1"},
        "paths": {f"/{path}": {"post": operation}},
    }
    client = httpx2.AsyncClient(
        base_url=origin, headers={"Authorization": job.AUTHORIZATION}, verify=ssl.create_default_context(cafile=ca_file)
    )
    FastMCP.from_openapi(document, client=client).run(
        transport="http", host="127.0.0.1", port=int(port), json_response=True, uvicorn_config={"access_log": False}
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
