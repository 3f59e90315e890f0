"""What an admin pastes from Meta's dashboard: cleaning it, storing it, and wording why Meta refuses it."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from agents.channels.meta.graph import no_answer, token_rejected
from agents.channels.models import Channel
from agents.channels.protocol import MaybeSent, NotSent
from tools.rules.basics import clean_text
from workspaces.encryption import MASK, Secret, UnreadableSecret
from workspaces.validation import Problems, refusal

_MAX_SECRET_CHARS = 2000


def secrets_of(channel: Channel) -> dict[str, str]:
    """Empty if the key that encrypted them is lost."""
    try:
        return channel.secrets.reveal() if channel.secrets else {}
    except UnreadableSecret:
        return {}


def token_of(channel: Channel) -> str:
    if token := secrets_of(channel).get("access_token"):
        return token
    raise token_rejected("no_token")


def set_secrets(
    channel: Channel, changes: Mapping[str, Any], problems: Problems, *, optional: Collection[str] = ()
) -> None:
    """The mask keeps a stored value."""
    secrets = secrets_of(channel)
    for name in ("access_token", "app_secret", *optional):
        with problems.at(name):
            if changes.get(name, MASK) != MASK:
                secrets[name] = _clean_secret(changes[name] or "")
            if not (secrets.get(name) or name in optional):
                raise ValidationError(_("Este campo es obligatorio."), code="required")
    if not Secret.holds(channel.secrets, secrets):
        channel.secrets = Secret.seal(secrets)


def clean_id(value: Any) -> str:
    text = clean_text(str(value) if type(value) is int else value or "", 128)
    if not text:
        raise ValidationError(_("Este campo es obligatorio."), code="required")
    if not re.fullmatch(r"[0-9]+", text):
        message = _("Aquí va el identificador que muestra Meta, solo con dígitos. No es el número de teléfono.")
        raise ValidationError(message, code="invalid")
    return text


def set_account(channel: Channel, account_id: str, field: str) -> None:
    """Customers' ids and windows belong to one account."""
    if channel.account_id not in ("", account_id):
        raise refusal(field, "immutable", _("Es de otra cuenta. Para conectarla, crea otro canal."))
    channel.account_id = account_id


@contextmanager
def checking(field: str, message: str) -> Iterator[None]:
    """Turn a failed request into a refusal: `message` at `field`, unless the token or Meta is at fault."""
    try:
        yield
    except MaybeSent:
        raise refusal(NON_FIELD_ERRORS, "unreachable", no_answer()) from None
    except NotSent as error:
        if error.retry or error.code == "unreachable":
            raise refusal(NON_FIELD_ERRORS, "unreachable", no_answer()) from None
        if error.code in ("0", "190", "no_token"):
            message = _("Meta no acepta este token. Puede estar incompleto o haber vencido.")
            raise refusal(field if field == NON_FIELD_ERRORS else "access_token", "token_rejected", message) from None
        raise refusal(field, "rejected", f"{message} ({_('código de Meta')}: {error.code})") from None


def _clean_secret(value: Any) -> str:
    text = re.sub(r"(?i)^bearer\s+", "", clean_text(value, _MAX_SECRET_CHARS).strip("\"'"))
    if not re.fullmatch(r"[!-~]*", text):
        message = _("Tiene espacios o caracteres que no corresponden. Cópialo de nuevo desde Meta.")
        raise ValidationError(message, code="invalid")
    return text
