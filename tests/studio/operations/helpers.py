import json
import secrets

import requests
from cryptography.fernet import Fernet
from prometheus_client.parser import text_string_to_metric_families

HOST = "studio.example.com"
METRICS_TOKEN = "token-for-prometheus"
TOOL_TOKEN = "Bearer token-de-la-tienda"
COMMAND = '/consultar_pedido {"numero": "pedido-privado", "correo": "{{contact.email}}"}'
THROUGH_PROXY = {"Host": HOST, "X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.7"}


def production_env():
    return {
        "STUDIO_PRODUCTION": "true",
        "STUDIO_SITE_URL": f"https://{HOST}",
        "STUDIO_SECRET_KEY": secrets.token_hex(32),
        "STUDIO_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
        "STUDIO_METRICS_TOKEN": METRICS_TOKEN,
    }


def fetch(url, method="GET", **options):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, url, timeout=60, allow_redirects=False, **options)


def health(url):
    response = fetch(f"{url}/healthz")
    return response.status_code, {name for name, value in response.json().items() if value is False}


def samples(text):
    """`{"name": value}`, or `{"name:label": value}`."""
    return {
        ":".join([sample.name, *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def scrape(url):
    return samples(fetch(f"{url}/metrics", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}).text)


def json_lines(*processes):
    return [json.loads(line) for process in processes for line in process.log.splitlines()]


class Shop:
    """A workspace of a running server, used through its API."""

    def __init__(self, url, api_key, headers=None):
        self.url = url
        self.headers = {"Authorization": f"Bearer {api_key}", **(headers or {})}

    def request(self, method, path, body=None, headers=None):
        response = fetch(f"{self.url}/api/v1/{path}", method, json=body, headers=self.headers | (headers or {}))
        assert response.ok, response.text
        return response.json()

    def open(self, endpoint):
        self.agent = self.request("POST", "agents/", {"name": "Ventas", "prompt": "Atiende.", "model": "simulator"})
        properties = {name: {"type": "string"} for name in ("numero", "correo", "a")}
        settings = {
            "endpointUrl": endpoint.url("/pedidos"),
            "method": "POST",
            "headers": {"Authorization": TOOL_TOKEN},
            "jsonSchema": {"type": "object", "properties": properties},
        }
        tool = {"name": "Catálogo Ñandú", "functionName": "consultar_pedido", "description": "Busca un pedido.\n\\N\t"}
        self.tool = self.request("POST", "tools/", {**tool, "agentIds": [self.agent["id"]], "settings": settings})
        contact = self.request("POST", "contacts/", {"firstName": "Anastasia", "email": "anastasia@example.com"})
        self.chat = self.request("POST", "conversations/", {"agentId": self.agent["id"], "contactId": contact["id"]})
        return self

    def say(self, text=COMMAND, *, wait=30, headers=None):
        return self.request("POST", f"conversations/{self.chat['id']}/messages/?wait={wait}", {"text": text}, headers)

    def token_sent(self, endpoint):
        endpoint.reset()
        assert self.say()["status"] == "done"
        [received] = endpoint.requests
        return received.headers["Authorization"]
