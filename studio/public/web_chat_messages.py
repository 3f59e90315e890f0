"""What the web chat's page reads and posts. A header says who the visitor is, so no other site can act as them."""

import json
import random
import re
from typing import Any
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils.html import linebreaks
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from agents.channels.limits import MAX_VISITOR_MESSAGE_CHARS
from agents.channels.models import Channel
from agents.channels.web.allowance import MINUTE, TooMany
from agents.channels.web.markup import to_html
from agents.channels.web.visitors import NotRecognised, Visitor, anonymous, vouched
from agents.channels.web_chat import ID_PREFIX, Standing, latest_messages, standing_of, visitor_message_post
from agents.conversations.confirmations import Button
from agents.conversations.models import Author, Message
from studio.access.held_open import WATCH_PARAMETER, no_news
from studio.public.web_chat import chat_view
from tools.rules.basics import clean_boolean, clean_integer, clean_object, clean_text
from workspaces.encryption import token_digest

# Under the minute after which many proxies give up, and uneven so that pages do not all ask together.
_HOLD_SECONDS = (40, 50)
# An announcement can be lost, and someone who sees "typing" is watching.
_HOLD_SECONDS_WHILE_TYPING = 4
_MESSAGE_ID = re.compile(r"[A-Za-z0-9-]{8,64}")
_MAX_SEQUENCE = 2**31 - 1


def _gone(request: HttpRequest) -> HttpResponse:
    return _refusal(404, _("Este chat ya no está disponible."))


@csrf_exempt
@require_http_methods(["GET", "POST"])
@never_cache
@chat_view(_gone)
def messages(request: HttpRequest, channel: Channel) -> HttpResponse:
    try:
        token = request.headers.get("X-Visitor-Token")
        visitor = vouched(channel, token) if token else anonymous(request.headers.get("X-Visitor", ""))
        return (_post if request.method == "POST" else _read)(request, channel, visitor)
    except NotRecognised as error:
        return _refusal(401, _("Tu sesión terminó. Recarga la página para seguir."), reason=str(error))
    except ValidationError as error:
        return _refusal(400, error.messages[0])
    except TooMany as error:
        if error.seconds > MINUTE:
            return _refusal(429, _("Por ahora no podemos recibir más mensajes. Vuelve a intentarlo más tarde."))
        response = _refusal(429, _("Enviaste muchos mensajes seguidos. Espera un minuto y vuelve a intentarlo."))
        response["Retry-After"] = error.seconds
        return response
    except ObjectDoesNotExist:
        return _gone(request)


def _read(request: HttpRequest, channel: Channel, visitor: Visitor) -> HttpResponse:
    standing = standing_of(channel, visitor)
    is_known = request.GET.get(WATCH_PARAMETER) == str(standing.conversation_id)
    if is_known and request.GET.get("visto") == _stamp(standing):
        return no_news(_HOLD_SECONDS_WHILE_TYPING if standing.is_typing else random.uniform(*_HOLD_SECONDS))
    after = _sequence(request, "desde", 0) if is_known else 0
    found, has_earlier = latest_messages(standing, after=after, up_to=_sequence(request, "hasta", _MAX_SEQUENCE))
    return JsonResponse(
        {
            "conversation": standing.conversation_id,
            "stamp": _stamp(standing),
            "last": standing.last_sequence,
            "typing": standing.is_typing,
            "withPerson": standing.with_person,
            "question": standing.question_id,
            "messages": [_shown(message) for message in found],
            "hasEarlier": has_earlier,
        }
    )


def _post(request: HttpRequest, channel: Channel, visitor: Visitor) -> HttpResponse:
    try:
        body = clean_object(json.loads(request.body))
        message_id, button = clean_text(body["id"], 64), _button(body.get("confirmation"))
        if not _MESSAGE_ID.fullmatch(message_id):
            raise ValueError
    except (ValueError, KeyError, RecursionError):
        raise ValidationError(_("No pudimos leer el mensaje. Recarga la página.")) from None
    if button:
        text = _("Sí") if button.accept else _("No")
    elif not (text := clean_text(body.get("text", ""), MAX_VISITOR_MESSAGE_CHARS)):
        raise ValidationError(_("Escribe un mensaje."))
    visitor_message_post(
        channel=channel,
        visitor=visitor,
        message_id=message_id,
        text=text,
        button=button,
        seen=clean_integer(body.get("seen", _MAX_SEQUENCE), 0, _MAX_SEQUENCE),
        address=request.META.get("REMOTE_ADDR", ""),
    )
    return JsonResponse({"id": message_id}, status=202)


def _button(value: Any) -> Button | None:
    if value is None:
        return None
    return Button(UUID(clean_text(clean_object(value)["id"], 64)), clean_boolean(value["accept"]))


def _shown(message: Message) -> dict[str, Any]:
    """Only words: no call, no error, and no name of whoever on the team wrote it."""
    is_own = message.author == Author.CUSTOMER
    return {
        "sequence": message.sequence,
        "id": message.external_id.removeprefix(ID_PREFIX) if is_own else None,
        "author": message.author,
        "html": linebreaks(message.text, autoescape=True) if is_own else to_html(message.text),
        "at": message.created_at,
    }


def _stamp(standing: Standing) -> str:
    return token_digest(repr(standing))[:16]


def _sequence(request: HttpRequest, name: str, default: int) -> int:
    given = request.GET.get(name, "")
    return int(given) if re.fullmatch(r"[0-9]{1,9}", given) else default


def _refusal(status: int, message: str, **more: str) -> HttpResponse:
    """`message` is for the visitor."""
    return JsonResponse({"message": message, **more}, status=status)


urlpatterns = [path("chat/<uuid:channel_id>/mensajes/", messages, name="web-chat-messages")]
