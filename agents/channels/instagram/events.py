"""Reading Instagram's webhooks."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from agents.channels.meta.buttons import tapped
from agents.channels.meta.reading import Node
from agents.channels.meta.text import described
from agents.channels.models import Channel, Progress
from agents.channels.protocol import Deletion, Echo, Edit, Event, Incoming, Media, Reaction, Report, Sender

_MAX_KEY_CHARS = 200


def parse(channel: Channel, payload: Any) -> list[Event]:
    entries = (entry for entry in Node(payload)["entry"] if entry["id"].text == channel.account_id)
    updates = sorted((update for entry in entries for update in entry["messaging"]), key=_time)
    return [event for update in updates if (event := _event(channel, update))]


def _time(update: Node) -> datetime:
    return update["timestamp"].time(per_second=1000)


def _event(channel: Channel, update: Node) -> Event | None:
    message, at = update["message"], _time(update)
    is_ours = bool(message["is_echo"]) or update["sender"]["id"].text == channel.account_id
    customer = Sender(key=update["recipient" if is_ours else "sender"]["id"].text[:_MAX_KEY_CHARS])
    if customer.key in ("", channel.account_id):
        return None
    if mid := message["mid"].id:
        # A deletion has the id of the message that it deletes.
        if message["is_deleted"]:
            return Deletion(customer, mid, at, by_staff=is_ours)
        text = " ".join(filter(None, _words(message))) or described(_("Mensaje que no se puede mostrar"))
        if is_ours:
            return Echo(customer, mid, text, at)
        button, quotes = tapped(message["quick_reply"]["payload"].text), message["reply_to"]["mid"].id
        return Incoming(customer, mid, text, at, button, tuple(_media(message)), quotes=quotes)
    if (edit := update["message_edit"])["text"].text:
        return Edit(customer, edit["mid"].id, edit["text"].text, at)
    if is_ours:
        return None
    if (postback := update["postback"])["mid"].id and (text := postback["title"].text or postback["payload"].text):
        return Incoming(customer, postback["mid"].id, text, at, tapped(postback["payload"].text))
    if reaction := update["reaction"]:
        emoji = "" if reaction["action"].text == "unreact" else reaction["emoji"].text or "❤"
        return Reaction(customer, reaction["mid"].id, emoji)
    last_read = update["read"]["mid"].id
    return Report(Progress.READ, last_read, covers_earlier=True) if last_read else None


def _words(message: Node) -> Iterator[str]:
    if referral := message["referral"]:
        yield described(_("Desde un anuncio"), referral["ads_context_data"]["ad_title"].text)
    if message["reply_to"]["story"]:
        yield described(_("En respuesta a una historia"))
    yield from map(_attachment, message["attachments"])
    yield message["text"].text


def _attachment(attachment: Node) -> str:
    match kind := attachment["type"].text:
        case "image":
            return described(_("Foto"))
        case "audio":
            return described(_("Nota de voz"))
        case "video":
            return described(_("Video"))
        case "file":
            return described(_("Documento"))
        case "share" | "ig_post" | "ig_reel" | "reel":
            return described(_("Publicación compartida"), attachment["payload"]["title"].text[:300])
        case "story_mention":
            # Meta forbids storing the story itself.
            return described(_("Mención en una historia"), attachment["payload"]["url"].text)
        case "ephemeral":
            return described(_("Foto o video temporal, que solo se ve en Instagram"))
        case "like_heart":
            return "❤"
    return described(_("Mensaje que no se puede mostrar"), kind[:40])


def _media(message: Node) -> Iterator[Media]:
    for attachment in message["attachments"]:
        if attachment["type"].text in ("audio", "image") and (url := attachment["payload"]["url"].text):
            yield Media(attachment["type"].text, url)
