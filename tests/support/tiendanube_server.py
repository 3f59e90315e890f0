"""A stateful Tienda Nube store on loopback, with the quirks that its documents and its integrators describe.

with TiendaNubeServer() as store:
    store.install(settings)
    connection_create(workspace=workspace, values=store.connection_values(), actor=actor)
"""

import hmac
import json
import re
import secrets
from urllib.parse import urlencode

from tests.support.endpoint import Reply
from tests.support.service_server import ServiceServer

STORE = 1234567
COST = "777.77"


def _error(status, message, description=None):
    return Reply({"code": status, "message": message, "description": description}, status)


def variant(value=None, **fields):
    defaults = {"price": "25000.00", "promotional_price": None, "stock_management": True, "stock": 5, "sku": None}
    return defaults | {"values": [{"es": value}] if value else [], "cost": COST} | fields


class TiendaNubeServer(ServiceServer):
    SETTING = "TIENDANUBE"
    TOKEN = "61181d08b7e328d256736hdcb671c3ce50b8af5"
    ROUTES = (
        ("GET", "/apps/([^/]+)/authorize", "authorize"),
        ("POST", "/apps/authorize/token", "token"),
        ("GET", "/2025-03/([^/]+)/store", "get_store"),
        ("GET", "/2025-03/([^/]+)/products", "list_products"),
        ("POST", "/2025-03/([^/]+)/webhooks", "create_webhook"),
    )

    def reset(self):
        super().reset()
        self.access_token = self.TOKEN
        self.unpaid = False
        self.webhooks = {}
        # Set in the partner panel, not in the authorization's address.
        self.redirect_uri = None
        self.products, self._codes = [], set()
        self.add_product("Remera Luna", variant("M", promotional_price="19900.00", stock=3), variant("L", stock=0))
        self.add_product("Remera secreta", variant(), published=False)
        self.add_product("Tarjeta de regalo", variant(stock_management=False, stock=None))
        self.add_product("Mesa a medida", variant(price=None))

    def connection_values(self, **changes):
        return {"provider": "tiendanube", "store_id": str(STORE), "access_token": self.access_token} | changes

    def add_product(self, name, *variants, **fields):
        handle = name.lower().replace(" ", "-")
        product = {
            "id": len(self.products) + 1,
            "name": {"es": name, "pt": ""},
            "handle": {"es": handle},
            "description": {"es": "<p>Algodón</p>"},
            "attributes": [{"es": "Talle"}] if variants[0]["values"] else [],
            "tags": "",
            "published": True,
            "canonical_url": f"https://aurora.example.com/productos/{handle}/",
            "variants": list(variants),
        } | fields
        self.products.append(product)
        return product

    def refusal(self, route, request, *parts):
        if route in ("authorize", "token"):
            return None
        if not re.fullmatch(r".+ \(\S+[.@]\S+\)", request.headers.get("User-Agent", "")):
            return Reply({"error": "The User-Agent must name the app and a contact"}, 400)
        if request.headers.get("Authentication") != f"bearer {self.access_token}" or parts[0] != str(STORE):
            return _error(401, "Unauthorized", "Invalid access token")
        return _error(402, "Payment Required") if self.unpaid else None

    def authorize(self, request, app_id):
        if app_id != self.CLIENT_ID:
            return _error(404, "Not Found")
        answer = urlencode({"code": self.issue_code(), "state": request.query["state"]})
        page = f'<!doctype html><a href="{self.redirect_uri}?{answer}">Authorize</a>'
        return Reply(page, headers={"Content-Type": "text/html"})

    def issue_code(self):
        self._codes.add(code := secrets.token_hex(12))
        return code

    def token(self, request):
        form = request.json
        client = (form["client_id"], form["client_secret"], form["grant_type"])
        if client != (self.CLIENT_ID, self.CLIENT_SECRET, "authorization_code") or form["code"] not in self._codes:
            return Reply({"error": "invalid_grant", "error_description": "The authorization code has expired"})
        self._codes.remove(form["code"])
        # A new token ends the one before it.
        self.access_token = secrets.token_hex(20)
        grant = {"access_token": self.access_token, "token_type": "bearer", "scope": "read_products"}
        return Reply(grant | {"user_id": STORE})

    def create_webhook(self, request, store_id):
        if request.headers.get("Content-Type") != "application/json":
            return _error(415, "Unsupported Media Type")
        if not request.json["url"].startswith("https://") or request.json["event"] in self.webhooks:
            return Reply({"url": ["invalid url specified"]}, 422)
        self.webhooks[request.json["event"]] = request.json["url"]
        return Reply({"id": 1, **request.json}, 201)

    def notify(self, client, address, secret=ServiceServer.CLIENT_SECRET, **fields):
        """Post a signed notice with Django's test client."""
        body = json.dumps({"store_id": STORE, **fields}).encode()
        headers = {"X-Linkedstore-HMAC-SHA256": hmac.new(secret.encode(), body, "sha256").hexdigest()}
        return client.post(address, body, "application/json", headers=headers)

    def get_store(self, request, store_id):
        store = {"name": {"es": "Aurora"}, "main_currency": "ARS", "main_language": "es", "country": "AR"}
        return Reply(store | {"domains": [], "original_domain": "aurora.example.test"})

    def list_products(self, request, store_id):
        text, published = request.query.get("q", "").lower(), request.query.get("published")
        matches = [
            product
            for product in self.products
            if published in (None, str(product["published"]).lower())
            and text in str([product["name"], product["tags"], [row["sku"] for row in product["variants"]]]).lower()
        ]
        if not matches:
            return _error(404, "Not Found", "Last page is 0")
        page = matches[: int(request.query.get("per_page", 30))]
        return Reply(page, headers={"x-total-count": str(len(matches)), "x-main-language": "es"})
