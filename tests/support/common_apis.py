"""Stand-ins for common business APIs, written from their documentation. Each is a handler for `Endpoint`.

They take only what the service documents: another path, key, type or header is a 400 that says what was wrong.
"""

import base64
import json
import re
from decimal import Decimal
from functools import cache
from urllib.parse import parse_qsl, unquote

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.endpoint import Reply

SECRET = "s3creto-de-prueba-4821"
CLIENT = "cliente-demo"
BOT_TOKEN = "123456:ABC-DEF1234ghIkl-zyx57W2v1u123ew11"
WEBHOOK_KEY = "k3j9x0q7m2w8z5ab"
SHEET = "1AbCdEfGhIjKlMnOpQrStUvWxYz0123456789"
ROBOT = "robot@demo.iam.gserviceaccount.com"
ANA = {"phone": "+54 9 11 5555-0100", "email": "ana@example.com"}
LUIS = {"phone": "+54 9 11 5555-0199", "email": "luis@example.com"}
ORDERS = {"1042": ANA, "1043": LUIS}


class Refused(Exception):
    pass


def need(condition, what):
    if not condition:
        raise Refused(what)


def shaped(value, shape):
    """`shape` is a type, a constant, a one-item list for every item, or a dictionary with exactly the keys."""
    if isinstance(shape, dict):
        need(isinstance(value, dict) and value.keys() == shape.keys(), f"{value!r} must have the keys {list(shape)}")
        for key in shape:
            shaped(value[key], shape[key])
    elif isinstance(shape, list):
        need(isinstance(value, list) and value, f"{value!r} must be a list")
        for item in value:
            shaped(item, shape[0])
    else:
        need(type(value) is shape if isinstance(shape, type) else value == shape, f"{value!r} must be {shape}")
    return value


def json_body(request, shape):
    need(request.headers.get("Content-Type", "").startswith("application/json"), "not JSON")
    return shaped(request.json, shape)


def form_body(request):
    need(request.headers.get("Content-Type") == "application/x-www-form-urlencoded", "not a form")
    return dict(parse_qsl(request.body.decode(), strict_parsing=True))


def bearer(request, token=SECRET):
    need(request.headers.get("Authorization") == f"Bearer {token}", "wrong token")


def basic(request, user=CLIENT, password=SECRET):
    expected = base64.b64encode(f"{user}:{password}".encode()).decode()
    need(request.headers.get("Authorization") == f"Basic {expected}", "wrong user or password")


class Api:
    """`routes` maps `METHOD /path`, a regular expression, to a method's name. `stored` holds what was written."""

    routes = {}

    def __init__(self):
        self.stored = []

    def __call__(self, request):
        for route, name in self.routes.items():
            if match := re.fullmatch(route, f"{request.method} {unquote(request.path)}"):
                try:
                    answer = getattr(self, name)(request, *match.groups())
                except (Refused, ValueError) as error:
                    return Reply({"refused": str(error)}, 400)
                return answer if isinstance(answer, Reply) else Reply(answer)
        return Reply({"refused": "no such route"}, 405)


class MercadoPago(Api):
    routes = {"POST /v1/orders": "order", "POST /checkout/preferences": "preference"}

    def preference(self, request):
        bearer(request)
        self.stored.append(json_body(request, {"items": [{"title": str, "quantity": int, "unit_price": float}]}))
        return Reply({"init_point": "https://mpago.example.com/p1"}, 201)

    def order(self, request):
        bearer(request)
        need(request.headers.get("X-Idempotency-Key"), "X-Idempotency-Key is required")
        shape = {"type": "online", "processing_mode": "manual", "external_reference": str, "total_amount": str}
        order = json_body(request, shape | {"items": [{"title": str, "quantity": int, "unit_price": str}]})
        total = sum(Decimal(item["unit_price"]) * item["quantity"] for item in order["items"])
        need(total == Decimal(order["total_amount"]), "the total is not the items' sum")
        self.stored.append(order)
        return Reply({"id": "ORD01", "status": "created", "checkout_url": "https://mpago.example.com/ORD01"}, 201)


class Stripe(Api):
    routes = {"POST /v1/payment_links": "link"}

    def link(self, request):
        bearer(request)
        need(request.headers.get("Idempotency-Key"), "no Idempotency-Key")
        fields = shaped(form_body(request), {"line_items[0][price]": str, "line_items[0][quantity]": str})
        self.stored.append((fields["line_items[0][price]"], int(fields["line_items[0][quantity]"])))
        return {"object": "payment_link", "url": "https://buy.example.com/demo"}


class Shopify(Api):
    routes = {"POST /admin/oauth/access_token": "token", r"POST /admin/api/\d{4}-\d\d/graphql\.json": "graphql"}
    is_throttled = False

    def token(self, request):
        shaped(form_body(request), {"grant_type": "client_credentials", "client_id": CLIENT, "client_secret": SECRET})
        return {"access_token": "shpat_de_un_dia", "scope": "read_orders", "expires_in": 86399}

    def graphql(self, request):
        need(request.headers.get("X-Shopify-Access-Token") == "shpat_de_un_dia", "wrong token")
        need("Authorization" not in request.headers, "the token does not go in Authorization")
        body = json_body(request, {"query": str, "variables": {"q": str}})
        need(body["query"].count("{") == body["query"].count("}") and "$q" in body["query"], "bad document")
        if self.is_throttled:
            return {"errors": [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}]}
        wanted = re.findall(r"name:(\S+)", body["variables"]["q"])
        nodes = [
            {"name": f"#{number}", "displayFulfillmentStatus": "FULFILLED", "email": owner["email"], "phone": None}
            | {"billingAddress": {"phone": owner["phone"]}, "fulfillments": []}
            for number, owner in ORDERS.items()
            if number in wanted or "*" in wanted
        ]
        return {"data": {"orders": {"nodes": nodes[:1]}}}


class WooCommerce(Api):
    routes = {r"GET /wp-json/wc/v3/orders/(\d+)": "order", "GET /wp-json/wc/v3/products": "products"}

    def order(self, request, number):
        basic(request)
        if number not in ORDERS:
            return Reply({"code": "woocommerce_rest_shop_order_invalid_id", "data": {"status": 404}}, 404)
        items = [{"name": "Yerba", "quantity": 1, "product_id": 7}]
        return {"number": number, "status": "processing", "billing": ORDERS[number], "line_items": items}

    def products(self, request):
        """On a host that drops Authorization."""
        shaped(request.query, {"search": str, "consumer_key": f"ck_{CLIENT}", "consumer_secret": f"cs_{SECRET}"})
        return [{"name": request.query["search"].title(), "price": "450.00"}]


class MercadoLibre(Api):
    routes = {"POST /oauth/token": "token", r"GET /orders/(\d+)": "order"}
    renewals = 0

    def token(self, request):
        shape = {"grant_type": "refresh_token", "client_id": CLIENT, "client_secret": SECRET, "refresh_token": str}
        if shaped(form_body(request), shape)["refresh_token"] != f"TG-renovar-{self.renewals}":
            return Reply({"error": "invalid_grant"}, 400)
        self.renewals += 1
        tokens = {"access_token": f"APP_USR-{self.renewals}", "refresh_token": f"TG-renovar-{self.renewals}"}
        return tokens | {"expires_in": 21600}

    def order(self, request, number):
        bearer(request, f"APP_USR-{self.renewals}")
        return {"id": int(number), "status": "paid"}


class Airtable(Api):
    routes = {"POST /v0/appDemo1/tblDemo1": "create", "GET /v0/appDemo1/tblDemo1": "search"}

    def create(self, request):
        bearer(request)
        records = json_body(request, {"records": [{"fields": {"Nombre": str, "Teléfono": str, "Notas": str}}]})
        self.stored += [record["fields"] for record in records["records"]]
        return {"records": [{"id": "rec1", **record} for record in records["records"]]}

    def search(self, request):
        bearer(request)
        formula = shaped(request.query, {"filterByFormula": str})["filterByFormula"]
        match = re.fullmatch(r"\{Código\}='((?:[^'\\]|\\.)*)'", formula)
        need(match, "the formula is more than one comparison")
        return {"records": [{"id": "rec1", "fields": {"Código": "A-17"}}] if match[1] == "A-17" else []}


class AppsScript(Api):
    routes = {"POST /macros/s/AKfycbDemo/exec": "run", "GET /macros/echo": "output"}

    def __init__(self, output_url):
        super().__init__()
        self._output_url, self._unread = output_url, []

    def run(self, request):
        self.stored.append(json_body(request, {"nombre": str}))
        self._unread.append({"fila": len(self.stored)})
        return Reply(status=302, headers={"Location": self._output_url("/macros/echo?user_content_key=una-vez")})

    def output(self, request):
        need(self._unread and not request.body and "Authorization" not in request.headers, "not a plain first GET")
        return self._unread.pop()


@cache
def _google_key():
    return rsa.generate_private_key(65537, 2048)


class Google(Api):
    routes = {
        "POST /token": "token",
        f"POST /v4/spreadsheets/{SHEET}/values/[^/]+:append": "append",
        "POST /calendar/v3/calendars/primary/events": "event",
        "POST /calendar/v3/freeBusy": "free_busy",
    }

    def __init__(self, token_url):
        super().__init__()
        self._token_url, self._scopes = token_url, []

    def key_file(self):
        formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        key = {"private_key": _google_key().private_bytes(*formats).decode(), "token_uri": self._token_url}
        return json.dumps({"type": "service_account", "client_email": ROBOT, **key}, indent=2).replace("\n", "\r\n")

    def token(self, request):
        form = shaped(
            form_body(request), {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": str}
        )
        claims = jwt.decode(
            form["assertion"], _google_key().public_key(), ["RS256"], audience=self._token_url, issuer=ROBOT
        )
        need(claims["exp"] - claims["iat"] <= 3600, "the assertion lasts over an hour")
        self._scopes = claims["scope"].split()
        return {"access_token": "ya29.demo", "expires_in": 3599}

    def _authorize(self, request, scope):
        bearer(request, "ya29.demo")
        need(f"https://www.googleapis.com/auth/{scope}" in self._scopes, "insufficient scope")

    def append(self, request):
        self._authorize(request, "spreadsheets")
        shaped(request.query, {"valueInputOption": "RAW"})
        self.stored += json_body(request, {"values": [[str]]})["values"]
        return {"spreadsheetId": SHEET, "updates": {"updatedRows": 1, "updatedRange": "Hoja1!A2:D2"}}

    def event(self, request):
        self._authorize(request, "calendar")
        moment = {"dateTime": str, "timeZone": str}
        self.stored.append(json_body(request, {"summary": str, "start": moment, "end": moment}))
        return {"id": "evento1", "status": "confirmed"}

    def free_busy(self, request):
        self._authorize(request, "calendar")
        asked = json_body(request, {"timeMin": str, "timeMax": str, "items": [{"id": str}]})
        missing = {"errors": [{"domain": "global", "reason": "notFound"}], "busy": []}
        return {
            "calendars": {item["id"]: {"busy": []} if item["id"] == "primary" else missing for item in asked["items"]}
        }


class CalCom(Api):
    routes = {"GET /v2/slots": "slots", "POST /v2/bookings": "book"}

    def slots(self, request):
        bearer(request)
        need(request.headers.get("cal-api-version") == "2024-09-04", "wrong version")
        query = shaped(request.query, {"eventTypeId": "12", "start": str, "end": str, "timeZone": str})
        return {"status": "success", "data": {query["start"]: [{"start": f"{query['start']}T10:00:00.000-05:00"}]}}

    def book(self, request):
        bearer(request)
        need(request.headers.get("cal-api-version") == "2026-02-25", "wrong version")
        attendee = {"name": str, "email": str, "timeZone": str}
        booking = json_body(request, {"eventTypeId": 12, "start": str, "attendee": attendee})
        need(booking["start"].endswith("Z"), "start is in UTC")
        self.stored.append(booking)
        return Reply({"status": "success", "data": {"uid": "r1", "status": "pending", "start": booking["start"]}}, 201)


class HubSpot(Api):
    routes = {"POST /crm/objects/2026-03/contacts/search": "search"}

    def search(self, request):
        bearer(request)
        filters = [{"propertyName": "email", "operator": "EQ", "value": str}]
        body = json_body(request, {"filterGroups": [{"filters": filters}], "properties": ["firstname"]})
        is_ana = body["filterGroups"][0]["filters"][0]["value"] == ANA["email"]
        return {"total": int(is_ana), "results": [{"id": "1", "properties": {"firstname": "Ana"}}] * is_ana}


class Telegram(Api):
    routes = {"POST /bot([^/]+)/sendMessage": "send"}

    def send(self, request, token):
        need(request.path == f"/bot{BOT_TOKEN}/sendMessage", "wrong token, or its colon is encoded")
        self.stored.append(json_body(request, {"chat_id": int, "text": str}))
        return {"ok": True, "result": {"message_id": 1}}


class Bitrix24(Api):
    routes = {rf"POST /rest/1/{WEBHOOK_KEY}/crm\.lead\.add\.json": "add"}

    def add(self, request):
        self.stored.append(json_body(request, {"fields": {"NAME": str, "PHONE": [{"VALUE": str}]}})["fields"])
        return {"result": len(self.stored)}


class Slack(Api):
    routes = {r"POST /api/chat\.postMessage": "post"}
    channels = ("C01DEMO",)

    def post(self, request):
        bearer(request)
        message = json_body(request, {"channel": str, "text": str})
        if message["channel"] not in self.channels:
            return {"ok": False, "error": "not_in_channel"}
        self.stored.append(message)
        return {"ok": True, "ts": "1.2"}


class Odoo(Api):
    routes = {"POST /jsonrpc": "rpc", r"POST /json/2/sale\.order/search_read": "search_read"}
    key = SECRET

    def rpc(self, request):
        params = {"service": "object", "method": "execute_kw", "args": list}
        args = json_body(request, {"jsonrpc": "2.0", "method": "call", "params": params})["params"]["args"]
        if args[:3] != ["db", 2, self.key]:
            return {"jsonrpc": "2.0", "error": {"code": 200, "message": "Access Denied"}}
        need(args[3:5] == ["sale.order", "search_read"] and len(args) == 6, "wrong arguments")
        return {"jsonrpc": "2.0", "result": self._found(args[5][0])}

    def search_read(self, request):
        bearer(request)
        return self._found(json_body(request, {"domain": [[str]]})["domain"])

    def _found(self, domain):
        [[field, operator, name]] = domain
        need((field, operator) == ("name", "="), "wrong domain")
        return [{"name": name, "state": "sale"}] if name == "S00042" else []
