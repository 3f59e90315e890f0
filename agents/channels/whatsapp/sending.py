"""Shaping and sending WhatsApp messages."""

from uuid import UUID

from agents.channels.meta.buttons import buttons_for
from agents.channels.meta.text import converted, split
from agents.channels.models import Address, Send
from agents.channels.protocol import Json, MaybeSent, NotSent
from agents.channels.whatsapp.client import NOT_ON_TEST_LIST, TEMPLATE_CODES, client
from agents.channels.whatsapp.events import PLACEHOLDER
from agents.channels.whatsapp.templates import forget_templates
from workspaces.contacts.identities import phone_spellings

_MAX_TEXT = 4096
_MAX_TEXT_WITH_BUTTONS = 1024
_MARKS = {"strong": "*", "em": "_", "s": "~", "code_inline": "`", "fence": "```"}


def parts(text: str, confirmation_id: UUID | None) -> list[Json]:
    if confirmation_id is None:
        return _texts(converted(text, _MARKS))
    # A question is no Markdown: its values must reach the customer as they will be sent.
    text = text.strip()
    last = split(text, _MAX_TEXT_WITH_BUTTONS, _size)[-1]
    buttons = [{"type": "reply", "reply": {"id": key, "title": title}} for key, title in buttons_for(confirmation_id)]
    question = {"type": "button", "body": {"text": last}, "action": {"buttons": buttons}}
    return [*_texts(text.removesuffix(last).strip()), {"type": "interactive", "interactive": question}]


def send(send: Send) -> str:
    phone = send.address.phone
    try:
        # In `to`, a scoped id is accepted and the message vanishes.
        return _post(send, {"to": phone} if phone else {"recipient": send.address.key})
    except NotSent as refusal:
        # A test number's list holds Argentine and Mexican mobiles without their extra digit.
        if refusal.code == str(NOT_ON_TEST_LIST) and (others := phone_spellings(phone)[1:]):
            return _post(send, {"to": others[0]})
        if refusal.code in map(str, TEMPLATE_CODES):
            forget_templates(send.address.channel)
        raise


def acknowledge(address: Address, remote_id: str) -> None:
    mark = {"status": "read", "message_id": remote_id.removesuffix(PLACEHOLDER), "typing_indicator": {"type": "text"}}
    client(address.channel).post(address.channel.account_id, "messages", body={"messaging_product": "whatsapp"} | mark)


def _post(send: Send, addressee: Json) -> str:
    channel = send.address.channel
    body = {"messaging_product": "whatsapp", "recipient_type": "individual", **addressee, **send.content}
    # It comes back in statuses, which then settle a send whose answer was lost.
    body["biz_opaque_callback_data"] = str(send.pk)
    if remote_id := client(channel).post(channel.account_id, "messages", body=body)["messages"].first["id"].id:
        return remote_id
    raise MaybeSent


def _texts(text: str) -> list[Json]:
    return [{"type": "text", "text": {"body": part, "preview_url": False}} for part in split(text, _MAX_TEXT, _size)]


def _size(text: str) -> int:
    """Meta does not say what a character is, so an emoji counts as two."""
    return len(text.encode("utf-16-le")) // 2
