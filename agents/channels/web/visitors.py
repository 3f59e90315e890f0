"""Who is in a web chat: a browser that holds a random key, or someone for whom the business's site has signed."""

import json
import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import jwt
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from agents.channels.limits import MAX_TOKEN_LIFE
from agents.channels.models import Address, Channel, Kind
from tools.rules.basics import clean_text
from workspaces.actors import SYSTEM, Actor
from workspaces.contacts.identities import normalize_identity
from workspaces.contacts.models import Contact
from workspaces.contacts.services import contact_create, contact_find_or_create, contact_update
from workspaces.contacts.sources import Source, SourceKind, sources_of
from workspaces.encryption import Secret, UnreadableSecret, token_digest
from workspaces.scoping import locked, writing_in

_KEY = re.compile(r"[0-9a-f]{64}")
_ANONYMOUS = "browser:"
_CLAIMS = {"firstName": "first_name", "lastName": "last_name", "email": "email", "whatsappNumber": "whatsapp_number"}
_LEEWAY_SECONDS = 60


class NotRecognised(Exception):
    """Its text is for the developer of the business's site."""


@dataclass(frozen=True)
class Visitor:
    key: str
    """Of their address. It is a digest, so the database holds nothing that opens a conversation."""
    contact_id: UUID | None = None
    values: Mapping[str, str] = field(default_factory=dict)
    """What the site says of them, as a contact's fields."""


def anonymous(browser_key: str) -> Visitor:
    if not _KEY.fullmatch(browser_key):
        raise NotRecognised("X-Visitor must be 64 random hexadecimal digits.")
    return Visitor(_ANONYMOUS + token_digest(browser_key))


def vouched(channel: Channel, token: str) -> Visitor:
    claims = _verified(channel, token)
    try:
        values = {name: clean_text(claims[claim], 150) for claim, name in _CLAIMS.items() if claims.get(claim)}
        values = {name: normalize_identity(name, text, channel.workspace.country) for name, text in values.items()}
        if "email" in values:
            validate_email(values["email"])
        contact_id = UUID(str(claims["contactId"])) if claims.get("contactId") else None
    except (ValidationError, ValueError):
        raise NotRecognised("A name, `email`, `whatsappNumber` or `contactId` in the token is malformed.") from None
    if contact_id and not Contact.objects.filter(pk=contact_id).exists():
        raise NotRecognised("The token's `contactId` is not a contact of this workspace.")
    # When the site says that they are someone else, they must not go on as the earlier contact.
    who = [claims["sub"], str(contact_id), values.get("email"), values.get("whatsapp_number")]
    return Visitor(f"site:{token_digest(json.dumps(who))}", contact_id, values)


def contact_id_for(channel: Channel, visitor: Visitor) -> UUID | None:
    """For their first message, in its transaction. None gives them a new, empty contact."""
    if visitor.contact_id or not visitor.values:
        return visitor.contact_id
    values = dict(visitor.values)
    origin: dict[str, Any] = {"actor": SYSTEM, "source": Source(SourceKind.CHANNEL, str(channel))}
    if claimant := _claimant(values):
        if claimant.whatsapp_number or claimant.instagram_username:
            del values["email"]
        else:
            contact_update(contact=claimant, changes={"email": ""}, **origin)
    try:
        return contact_find_or_create(workspace=channel.workspace, values=values, **origin)[0].pk
    except ValidationError:
        # There is nothing to match them by, or it belongs to two people.
        names = {name: text for name, text in values.items() if name in ("first_name", "last_name")}
        return contact_create(workspace=channel.workspace, values=names, **origin).pk


def web_chat_rotate_secret(*, channel: Channel, actor: Actor) -> str:
    """Tokens signed with the earlier one stop working at once."""
    secret = secrets.token_urlsafe(32)
    with writing_in(channel.workspace_id):
        channel = locked(channel)
        channel.secrets = Secret.seal({"signing_secret": secret})
        channel.save(update_fields=["secrets"])
    return secret


def signing_secret(channel: Channel) -> str | None:
    try:
        return channel.secrets.reveal()["signing_secret"] if channel.secrets else None
    except UnreadableSecret:
        return None


def _verified(channel: Channel, token: str) -> dict[str, Any]:
    if (secret := signing_secret(channel)) is None:
        raise NotRecognised("This chat has no signing secret. Make one on its page in Studio.")
    try:
        claims = jwt.decode(token, secret, ["HS256"], options={"require": ["sub", "exp"]}, leeway=_LEEWAY_SECONDS)
    except (jwt.InvalidTokenError, OverflowError, TypeError) as error:
        raise NotRecognised(f"The token was refused: {error}.") from None
    if not claims["sub"].strip():
        raise NotRecognised("The token's `sub` is empty.")
    if int(claims["exp"]) > time.time() + MAX_TOKEN_LIFE.total_seconds() + _LEEWAY_SECONDS:
        raise NotRecognised("The token's `exp` must be in seconds, and at most 24 hours away.")
    return claims


def _claimant(values: Mapping[str, str]) -> Contact | None:
    """Whoever has this e-mail only from what they typed in a chat. They must not become the site's customer."""
    holder = Contact.objects.filter(email=values["email"]).first() if values.get("email") else None
    if holder is None or holder.whatsapp_number == values.get("whatsapp_number"):
        return None
    source = sources_of(holder).get("email")
    if source and source.kind == SourceKind.TOOL:
        # A tool may have looked it up by an order number, say, that a stranger gave.
        return holder if Address.objects.filter(contact=holder, channel__kind=Kind.WEB).exists() else None
    return holder if source and source.kind == SourceKind.CUSTOMER else None
