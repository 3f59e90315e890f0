"""Reading WhatsApp's webhooks."""

import re
from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.channels.meta.buttons import tapped
from agents.channels.meta.graph import Error
from agents.channels.meta.reading import Node
from agents.channels.meta.text import described
from agents.channels.models import Channel, Progress
from agents.channels.protocol import Deletion, Echo, Edit, Event, Incoming, Media, Reaction, Renumbering, Report, Sender
from agents.channels.whatsapp.client import explain

# Added to the id of a message that Meta could not show, so that the real one is no duplicate if it follows.
PLACEHOLDER = "#unavailable"

_SCOPED_ID = re.compile(r"[A-Za-z]{2}\.[A-Za-z0-9.]{1,190}")
_PHONE = re.compile(r"\+?([0-9]{5,20})")
_PROGRESS = {
    "sent": Progress.SENT,
    "delivered": Progress.DELIVERED,
    "read": Progress.READ,
    "played": Progress.READ,
    "failed": Progress.FAILED,
}


def parse(channel: Channel, payload: Any) -> list[Event]:
    timed = [
        (at, event)
        for entry in Node(payload)["entry"]
        for change in entry["changes"]
        if change["value"]["metadata"]["phone_number_id"].text == channel.account_id
        for at, event in _events(change["field"].text, change["value"])
        if event
    ]
    return [event for _at, event in sorted(timed, key=itemgetter(0))]


def _events(field: str, value: Node) -> Iterator[tuple[datetime, Event | None]]:
    people = {person[name].text: person for person in value["contacts"] for name in ("user_id", "wa_id")}
    people.pop("", None)
    if field == "messages":
        for message in value["messages"]:
            sender = _person(people, message["from_user_id"], message["from"])
            yield message["timestamp"].time(), _event(message, sender, is_echo=False)
        for status in value["statuses"]:
            yield status["timestamp"].time(), _report(status)
    elif field == "smb_message_echoes":
        for message in value["message_echoes"]:
            customer = _person(people, message["to_user_id"], message["to"])
            yield message["timestamp"].time(), _event(message, customer, is_echo=True)


def _person(people: dict[str, Node], *ids: Node) -> Sender:
    """A scoped id may stand where a phone should, so each is told by its shape."""
    card = next((people[each.text] for each in ids if each.text in people), Node())
    texts = [each.text for each in (*ids, card["user_id"], card["wa_id"])]
    key = next(filter(_SCOPED_ID.fullmatch, texts), "")
    phone = next((f"+{match[1]}" for match in map(_PHONE.fullmatch, texts) if match), "")
    return Sender(key, phone, card["profile"]["name"].text or card["profile"]["username"].text)


def _event(message: Node, customer: Sender, *, is_echo: bool) -> Event | None:
    kind, remote_id, at = message["type"].text, message["id"].id, message["timestamp"].time()
    content = message[kind]
    if message["group_id"]:
        return None
    if kind == "system":
        return _renumbering(message, content)
    if not (remote_id and (customer.key or customer.phone)):
        return None
    match kind:
        case "reaction":
            return None if is_echo else Reaction(customer, content["message_id"].id, content["emoji"].text)
        case "edit":
            return Edit(customer, content["original_message_id"].id, _text(content["message"]), at)
        case "revoke":
            return Deletion(customer, content["original_message_id"].id, at, by_staff=is_echo)
    if is_echo:
        return Echo(customer, remote_id, _text(message), at)
    if message["errors"].first["code"].number == 131060:
        remote_id = Node(remote_id + PLACEHOLDER).id
    button = tapped(message["interactive"]["button_reply"]["id"].text)
    media = (Media(kind, content["id"].text),) if kind in ("audio", "image") and content["id"].text else ()
    text = " ".join([*_circumstances(message), _text(message)])
    return Incoming(customer, remote_id, text, at, button, media, quotes=message["context"]["id"].id)


def _renumbering(message: Node, system: Node) -> Renumbering | None:
    if system["type"].text not in ("user_changed_number", "user_changed_user_id", "customer_changed_number"):
        return None
    old = _person({}, system["previous_user_id"], message["from_user_id"], message["from"])
    new = _person({}, system["user_id"], system["wa_id"], system["new_wa_id"])
    return Renumbering(old, new) if new.key or new.phone else None


def _report(status: Node) -> Report | None:
    if (progress := _PROGRESS.get(status["status"].text)) is None:
        return None
    try:
        send_id = UUID(status["biz_opaque_callback_data"].text)
    except ValueError:
        send_id = None
    if progress != Progress.FAILED:
        return Report(progress, status["id"].id, send_id)
    if (error := Error.of(status["errors"].first)) is None:
        return Report(progress, status["id"].id, send_id, "failed", _("Meta no dijo por qué."))
    refusal = explain(error)
    return Report(progress, status["id"].id, send_id, refusal.code, refusal.reason, refusal.needs_admin)


def _circumstances(message: Node) -> Iterator[str]:
    if referral := message["referral"]:
        yield described(_("Desde un anuncio"), referral["headline"].text, referral["body"].text[:300])
    if message["context"]["forwarded"] or message["context"]["frequently_forwarded"]:
        yield described(_("Reenviado"))
    if product := message["context"]["referred_product"]:
        yield described(_("Sobre un producto del catálogo"), product["product_retailer_id"].text)


def _text(message: Node) -> str:
    kind = message["type"].text
    content = message[kind]
    caption, choice = content["caption"].text, content["button_reply"] or content["list_reply"]
    match kind:
        case "text" if content["body"].text:
            return content["body"].text
        case "button" if words := content["text"].text or content["payload"].text:
            return words
        case "interactive" if choice["title"].text:
            return "\n".join(filter(None, (choice["title"].text, choice["description"].text)))
        case "audio":
            return described(_("Nota de voz") if content["voice"] else _("Audio"))
        case "image":
            return described(_("Foto"), caption=caption)
        case "video":
            return described(_("Video"), caption=caption)
        case "document":
            return described(_("Documento"), content["filename"].text, caption=caption)
        case "sticker":
            return described(_("Sticker"))
        case "location":
            return described(
                _("Ubicación"), *(content[key].text for key in ("name", "address", "latitude", "longitude"))
            )
        case "contacts":
            return " ".join(map(_card, content)) or described(_("Contacto compartido"))
        case "order":
            items = map(_item, content["product_items"])
            return described(_("Pedido del catálogo"), *items, caption=content["text"].text)
    if message["errors"].first["code"].number == 131052:
        return described(_("Archivo demasiado grande para recibirlo"))
    name = content["type"].text or ("" if kind in ("unsupported", "text") else kind)
    return described(_("Mensaje que no se puede mostrar"), name[:40])


def _card(card: Node) -> str:
    phones = (phone["phone"].text for phone in card["phones"])
    return described(_("Contacto compartido"), card["name"]["formatted_name"].text, *phones)


def _item(item: Node) -> str:
    price = f"{item['item_price'].text} {item['currency'].text}".strip()
    return f"{item['quantity'].text} x {item['product_retailer_id'].text}" + (f" ({price})" if price else "")
