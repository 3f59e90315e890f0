"""Meta on loopback: the Graph API of WhatsApp and of Instagram, their files, and the webhooks that they post.

It is stricter than Meta. A request that breaks a documented rule is refused and kept in `mistakes`. With
STUDIO_CONFORMANCE_DATA, each WhatsApp send must also pass Meta's own schemas.
"""

import hashlib
import hmac
import json
import os
import re
import secrets
import time
from functools import cache
from pathlib import Path

from jsonschema import Draft202012Validator

from tests.support.endpoint import Reply
from tests.support.service_server import ServiceServer

APP_SECRET = "5f1d0c7be2a94c58a3d6e9b04f7c1a22"
BUSINESS, NUMBER, SECOND_NUMBER = "102290129340398", "106540352242922", "106540352242933"
ACCOUNT = "17841400008460056"
ANA_PHONE, ANA_ID, ANA_INSTAGRAM = "5491123456789", "AR.13491208655302741918", "9009123456789012"
V = r"/v\d+\.\d"


def error(code, status=400, *, subcode=None, details="Something went wrong"):
    body = {"code": code, "message": f"(#{code}) Error", "error_data": {"details": details}, "fbtrace_id": "Az8or"}
    return Reply({"error": body | ({"error_subcode": subcode} if subcode else {})}, status)


def signed(payload, secret=APP_SECRET):
    """The body and the headers of a webhook."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return body, {"X-Hub-Signature-256": f"sha256={signature}", "Content-Type": "application/json"}


def whatsapp_message(content="Hola", kind="text", *, phone=ANA_PHONE, user_id=ANA_ID, ago=0, **more):
    who = {name: value for name, value in {"from": phone, "from_user_id": user_id}.items() if value}
    body = {"type": kind, kind: {"body": content} if kind == "text" else content}
    return {"id": f"wamid.{secrets.token_hex(12)}", "timestamp": str(int(time.time() - ago)), **who, **body, **more}


def whatsapp_status(remote_id, status, **more):
    return {"id": remote_id, "status": status, "timestamp": str(int(time.time())), "recipient_id": ANA_PHONE, **more}


def whatsapp_webhook(*messages, number=NUMBER, field="messages", **more):
    value = {"messaging_product": "whatsapp", "metadata": {"display_phone_number": "549112", "phone_number_id": number}}
    if messages:
        names = {"from": "wa_id", "from_user_id": "user_id"}
        people = [{names[key]: each[key] for key in names if key in each} for each in messages]
        value |= {"messages": list(messages), "contacts": [{"profile": {"name": "Ana"}} | each for each in people]}
    changes = [{"field": field, "value": value | more}]
    return {"object": "whatsapp_business_account", "entry": [{"id": BUSINESS, "changes": changes}]}


def instagram_update(*, customer=ANA_INSTAGRAM, ago=0, **event):
    ends = (ACCOUNT, customer) if event.get("message", {}).get("is_echo") else (customer, ACCOUNT)
    at = int((time.time() - ago) * 1000)
    return {"sender": {"id": ends[0]}, "recipient": {"id": ends[1]}, "timestamp": at, **event}


def instagram_message(text="Hola", *, customer=ANA_INSTAGRAM, ago=0, **more):
    message = {"mid": f"mid.{secrets.token_hex(12)}", **({"text": text} if text else {}), **more}
    return instagram_update(customer=customer, ago=ago, message=message)


def instagram_webhook(*updates, account=ACCOUNT):
    return {"object": "instagram", "entry": [{"id": account, "time": 1798200000500, "messaging": list(updates)}]}


class Mistake(Exception):
    pass


def _need(condition, rule):
    if not condition:
        raise Mistake(rule)


@cache
def _metas_validator(name):
    """Meta's schemas reject Meta's own examples until they are corrected."""
    if not (folder := os.environ.get("STUDIO_CONFORMANCE_DATA")):
        return Draft202012Validator({})
    components = json.loads(Path(folder, "whatsapp", "send-schemas.json").read_text())["components"]
    schemas = components["schemas"]
    for kind in schemas["Message"]["oneOf"]:
        for member in schemas[kind["$ref"].rpartition("/")[2]].get("allOf", []):
            member.pop("additionalProperties", None)
    schemas["BaseMessageProperties"]["required"].remove("to")
    schemas["BaseMessageProperties"]["anyOf"] = [{"required": ["to"]}, {"required": ["recipient"]}]
    schemas["LanguageObject"]["required"].remove("policy")
    del schemas["TemplateComponent"]["properties"]["index"]["pattern"]
    return Draft202012Validator({"$ref": f"#/components/schemas/{name}", "components": components})


class _Graph(ServiceServer):
    TOKEN = ""

    def reset(self):
        super().reset()
        self.access_token = self.TOKEN
        self.subscribed = False
        self.mistakes = []
        self.sent = []  # The body of each message that was taken, with its `id`.
        self.marks = []
        self.files = {}
        self.on_send = lambda message: None

    def settings(self, *, oauth=False):
        return {"API_URL": self.url}

    def install(self, settings, *, oauth=False):
        before = getattr(settings, self.SETTING)
        super().install(settings)
        setattr(settings, self.SETTING, before | self.settings())
        return self

    def refusal(self, route, request, *parts):
        if route != "file" and request.headers.get("Authorization") != f"Bearer {self.access_token}":
            return error(190, 401, details=f"Malformed access token {request.headers.get('Authorization')}")
        if route in ("send", "mark"):
            try:
                _need(request.headers.get("Content-Type") == "application/json", "The body must be JSON")
                getattr(self, f"_check_{route}")(request.json)
            except (Mistake, LookupError, TypeError) as mistake:
                self.mistakes.append((repr(mistake), request.body))
                return error(100, details=repr(mistake))
        return None

    def _route(self, request):
        """Read and typing marks share the address of sends."""
        route, parts = super()._route(request)
        return "mark" if route == "send" and {"status", "sender_action"} & set(request.json) else route, parts

    def mark(self, request, account):
        self.marks.append(request.json)
        return Reply({"success": True})

    def _take(self, request, prefix):
        self.sent.append(message := request.json | {"id": f"{prefix}.{secrets.token_hex(12)}"})
        self.on_send(message)
        return message["id"]


class WhatsAppServer(_Graph):
    SETTING = "WHATSAPP"
    TOKEN = "EAAJBsystemUserToken7f3a9cQ2x"
    ROUTES = (
        ("GET", f"{V}/({NUMBER}|{SECOND_NUMBER})", "number"),
        ("GET", f"{V}/(\\d+)/phone_numbers", "numbers"),
        ("GET", f"{V}/({BUSINESS})/message_templates", "list_templates"),
        ("POST", f"{V}/({BUSINESS})/subscribed_apps", "subscribe"),
        ("POST", f"{V}/({NUMBER})/register", "register"),
        ("POST", f"{V}/({NUMBER}|{SECOND_NUMBER})/messages", "send"),
        ("GET", f"{V}/(\\d+)", "media"),
        ("GET", "/attachments/(\\d+)", "file"),
    )

    def reset(self):
        super().reset()
        self.pin = None
        self.test_list = None  # For a test number, the only phones that it may write to.
        self.templates = []
        self.add_template("aviso_turno", "Hola {{1}}, tu turno es el {{2}}. ¿Confirmas?")

    def channel_values(self, **changes):
        ids = {"phone_number_id": NUMBER, "business_account_id": BUSINESS}
        return {"kind": "whatsapp", **ids, "access_token": self.access_token, "app_secret": APP_SECRET} | changes

    def api_values(self, agent_id):
        number = {"phoneNumberId": NUMBER, "businessAccountId": BUSINESS, "accessToken": self.access_token}
        return {"kind": "whatsapp", "agentId": str(agent_id), "appSecret": APP_SECRET, **number}

    def texts(self, to=None):
        shown = [each for each in self.sent if "template" not in each and to in (None, each.get("to"))]
        return [each["text"]["body"] if "text" in each else each["interactive"]["body"]["text"] for each in shown]

    def add_template(self, name, body, *components, **more):
        style = "NAMED" if re.search(r"\{\{[a-z]", body) else "POSITIONAL"
        template = {"name": name, "language": "es_AR", "status": "APPROVED", "category": "UTILITY"}
        parts = {"parameter_format": style, "components": [{"type": "BODY", "text": body}, *components]}
        self.templates.append(template | parts | more)

    def add_file(self, content, content_type):
        """Its media object, as a message holds it."""
        self.files[media_id := str(10**15 + len(self.files))] = (content, content_type)
        return {"id": media_id, "mime_type": content_type, "sha256": "c2hh"}

    def number(self, request, number_id):
        number = {"display_phone_number": "+54 9 11 2345-0000", "verified_name": "Clínica Aurora"}
        return Reply(number | {"id": number_id, "quality_rating": "GREEN"})

    def numbers(self, request, business_id):
        return self._page(request, [{"id": NUMBER}, {"id": SECOND_NUMBER}] if business_id == BUSINESS else [])

    def list_templates(self, request, business_id):
        wanted = request.query.get("status", "").upper()
        return self._page(request, [each for each in self.templates if wanted in ("", each["status"])])

    def subscribe(self, request, business_id):
        self.subscribed = True
        return Reply({"success": True})

    def register(self, request, number_id):
        if request.json["messaging_product"] != "whatsapp" or self.pin not in (None, request.json["pin"]):
            return error(133005)
        self.pin = request.json["pin"]
        return Reply({"success": True})

    def media(self, request, media_id):
        if media_id not in self.files:
            return error(100, subcode=33, details="Unsupported get request")
        content, content_type = self.files[media_id]
        about = {"mime_type": content_type, "sha256": hashlib.sha256(content).hexdigest()}
        return Reply(about | {"url": f"{self.url}/attachments/{media_id}?hash=AT", "file_size": str(len(content))})

    def file(self, request, media_id):
        if request.headers.get("Authorization") != f"Bearer {self.access_token}" or "User-Agent" not in request.headers:
            return Reply("Sorry, something went wrong", 401)
        return Reply(self.files[media_id][0], headers={"Content-Type": self.files[media_id][1]})

    def send(self, request, number_id):
        to = request.json.get("to") or request.json["recipient"]
        if self.test_list is not None and to not in self.test_list:
            return error(131030)
        if "template" in request.json and self._template(request.json["template"]) is None:
            return error(132001, 404)
        contacts = [{"input": to, "wa_id": to.removeprefix("+")}]
        messages = [{"id": self._take(request, "wamid")}]
        return Reply({"messaging_product": "whatsapp", "contacts": contacts, "messages": messages})

    def _page(self, request, rows):
        start = int(request.query.get("after", 0))
        paging = {"cursors": {"before": str(start), "after": str(start + 2)}}
        more = {"next": f"{self.url}/not-to-be-followed"} if start + 2 < len(rows) else {}
        return Reply({"data": rows[start : start + 2], "paging": paging | more})

    def _template(self, asked):
        key = (asked["name"], asked["language"]["code"], "APPROVED")
        return next((each for each in self.templates if (each["name"], each["language"], each["status"]) == key), None)

    def _check_mark(self, body):
        _need(_metas_validator("MarkMessageRequestPayload").is_valid(body), "Meta's schema")
        mark = {"messaging_product": "whatsapp", "status": "read", "typing_indicator": {"type": "text"}}
        _need(body == mark | {"message_id": body["message_id"]}, "A mark has these fields and no other")
        _need(re.fullmatch(r"wamid\.\w+", body["message_id"]), "A mark names a message")

    def _check_send(self, body):
        _need(_metas_validator("Message").is_valid(body), "Meta's schema")
        kind, addressee = body["type"], "to" if "to" in body else "recipient"
        shared = {"messaging_product", "recipient_type", "type", "biz_opaque_callback_data"}
        _need(set(body) <= {*shared, kind, addressee}, "An unknown field")
        _need((body["messaging_product"], body["recipient_type"]) == ("whatsapp", "individual"), "The product")
        _need(re.fullmatch(r"\+\d+" if "to" in body else r"[A-Z]{2}\.\w{1,128}", body[addressee]), "The addressee")
        _need(len(body.get("biz_opaque_callback_data", "")) <= 512, "The callback data's length")
        {"text": self._check_text, "interactive": self._check_buttons, "template": self._check_template}[kind](
            body[kind]
        )

    def _check_text(self, text):
        _need(text["body"].strip() and len(text["body"]) <= 4096, "A text has 1 to 4,096 characters")

    def _check_buttons(self, question):
        _need(question["type"] == "button" and 0 < len(question["body"]["text"]) <= 1024, "The body's length")
        buttons = [each["reply"] for each in question["action"]["buttons"] if each["type"] == "reply"]
        _need(1 <= len(buttons) <= 3, "1 to 3 buttons")
        for field, limit in (("id", 256), ("title", 20)):
            values = {each[field] for each in buttons if 0 < len(each[field]) <= limit}
            _need(len(values) == len(buttons) and all(each == each.strip() for each in values), f"A button's {field}")

    def _check_template(self, asked):
        if (template := self._template(asked)) is None:
            return
        given = {each["type"]: each["parameters"] for each in asked.get("components", [])}
        wanted = {each["type"].lower(): set(re.findall(r"\{\{(\w+)}}", str(each))) for each in template["components"]}
        _need(set(given) == {part for part, names in wanted.items() if names}, "A component for each part with values")
        for part, values in given.items():
            names = {each.get("parameter_name") for each in values}
            _need(names == (wanted[part] if template["parameter_format"] == "NAMED" else {None}), "The values' names")
            _need(len(values) == len(wanted[part]), "The number of values")
            for value in values:
                _need(value["type"] == "text" and value["text"], "A value is a text")
                _need(not re.search(r"[\n\t]| {5}", value["text"]), "A value's white space")


class InstagramServer(_Graph):
    SETTING = "INSTAGRAM"
    TOKEN = "IGAAdashboardToken4c58a3d6"
    ROUTES = (
        ("GET", f"{V}/me", "me"),
        ("GET", "/refresh_access_token", "refresh"),
        ("POST", f"{V}/({ACCOUNT})/subscribed_apps", "subscribe"),
        ("POST", f"{V}/({ACCOUNT})/messages", "send"),
        ("GET", f"{V}/(\\d+)", "profile"),
        ("GET", "/ig_messaging_cdn/(\\d+)", "file"),
    )

    def reset(self):
        super().reset()
        self.account = ACCOUNT
        self.profiles = {ANA_INSTAGRAM: {"name": "Ana Muñoz", "username": "ana.munoz"}}

    def channel_values(self, **changes):
        return {"kind": "instagram", "access_token": self.access_token, "app_secret": APP_SECRET} | changes

    def texts(self):
        return [each["message"]["text"] for each in self.sent]

    def add_file(self, content):
        """Its signed link."""
        self.files[key := str(len(self.files))] = content
        return f"{self.url}/ig_messaging_cdn/{key}?signature=Ab"

    def me(self, request):
        account = {"user_id": self.account, "username": "clinica.aurora"}
        return Reply({"id": "26000111222333"} | {name: account[name] for name in request.query["fields"].split(",")})

    def refresh(self, request):
        if request.query != {"grant_type": "ig_refresh_token", "access_token": self.access_token}:
            return error(190)
        self.access_token = f"IGAA{secrets.token_hex(12)}"
        return Reply({"access_token": self.access_token, "token_type": "bearer", "expires_in": 5183944})

    def subscribe(self, request, account):
        self.subscribed = request.query["subscribed_fields"].split(",")
        return Reply({"success": True})

    def profile(self, request, customer):
        return Reply(self.profiles[customer] | {"id": customer}) if customer in self.profiles else error(230, 500)

    def file(self, request, key):
        if "Authorization" in request.headers:
            self.mistakes.append(("A signed link was sent the token", b""))
        return Reply(self.files[key], headers={"Content-Type": "application/octet-stream"})

    def send(self, request, account):
        return Reply({"recipient_id": request.json["recipient"]["id"], "message_id": self._take(request, "mid")})

    def _check_mark(self, body):
        _need(set(body) == {"recipient", "sender_action"}, "An action goes alone")
        _need(body["sender_action"] in ("typing_on", "mark_seen"), "An unknown action")

    def _check_send(self, body):
        tag = {name: value for name, value in body.items() if name not in ("recipient", "message")}
        _need(tag in ({}, {"messaging_type": "MESSAGE_TAG", "tag": "HUMAN_AGENT"}), "An unknown field")
        _need(body["recipient"]["id"].isdecimal(), "The addressee")
        _need(set(body["message"]) <= {"text", "quick_replies"}, "An unknown field")
        _need(0 < len(body["message"]["text"].encode()) <= 1000, "A text has 1 to 1,000 bytes")
        _need(len(replies := body["message"].get("quick_replies", [])) <= 13, "13 quick replies")
        for each in replies:
            _need(each["content_type"] == "text" and 0 < len(each["title"]) <= 20 and each["payload"], "A quick reply")
