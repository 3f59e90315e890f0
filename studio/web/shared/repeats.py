"""A form acts once, however often a reload, the back button or a double click sends it.

A view has acted when it redirects, or when it answers with `render_once`. Any other answer, such as the form with its
errors, may be asked for again.
"""

import json
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from studio.web.shared.addresses import is_local
from studio.web.shared.tickets import TICKET_DAYS, ticket_holder
from studio.web.shared.unsaved import NotSaved, keep, show_again
from workspaces.background.database import release_connection
from workspaces.models import SentForm

# How long after the first copy arrived a second one still waits for it to end.
WAIT_SECONDS = 20


class _ShownOnce(HttpResponse):
    pass


def render_once(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """A page that shows a new secret. A redirect would need the secret to be kept somewhere."""
    response = _ShownOnce(render_to_string(template, context, request))
    add_never_cache_headers(response)
    return response


def only_once(request: HttpRequest, answer: Callable[[], HttpResponse]) -> HttpResponse:
    if (user_id := ticket_holder(request)) is None or user_id != request.user.pk:
        return answer()
    SentForm.objects.filter(user=user_id, created_at__lt=timezone.now() - timedelta(days=TICKET_DAYS)).delete()
    while True:
        sent, is_first = SentForm.objects.get_or_create(digest=_digest(request), defaults={"user_id": user_id})
        if is_first:
            return _answer_first(request, sent, answer)
        if sent.next_address:
            return _answer_repeat(request, sent)
        if timezone.now() > sent.created_at + timedelta(seconds=WAIT_SECONDS):
            notice = _("Ya habías enviado esto, y no sabemos si se completó. Compruébalo antes de volver a enviarlo.")
            keep(request, request.get_full_path())
            return show_again(request, request.get_full_path(), notice)
        release_connection()
        time.sleep(0.2)


def answer_if_done(request: HttpRequest) -> HttpResponse | None:
    """For a form that cannot reach its view now, but may have reached it before."""
    sent = ticket_holder(request) and SentForm.objects.filter(digest=_digest(request)).exclude(next_address="").first()
    return _answer_repeat(request, sent) if sent else None


def _answer_first(request: HttpRequest, sent: SentForm, answer: Callable[[], HttpResponse]) -> HttpResponse:
    row = SentForm.objects.filter(pk=sent.pk)
    try:
        response = answer()
    except Exception:
        row.delete()
        raise
    if isinstance(response, _ShownOnce):
        row.update(next_address=request.get_full_path(), shown_once=True)
    elif is_local(response.get("Location", "")) and not isinstance(response, NotSaved):
        row.update(next_address=response["Location"])
    else:
        row.delete()
    return response


def _answer_repeat(request: HttpRequest, sent: SentForm) -> HttpResponse:
    notice = _("Ya habías enviado esto, así que no se repitió.")
    if sent.shown_once:
        notice += " " + _("La clave o el enlace que viste no cambió. Si no llegaste a copiarlo, crea otro.")
    messages.info(request, notice)
    return redirect(sent.next_address)


def _digest(request: HttpRequest) -> str:
    """Keyed, since what was typed may hold a password. The CSRF token changes with each sign-in."""
    typed = sorted(item for item in request.POST.lists() if item[0] != "csrfmiddlewaretoken")
    files = [(upload.name, upload.size) for name in request.FILES for upload in request.FILES.getlist(name)]
    return salted_hmac("sent-form", json.dumps([request.get_full_path(), typed, files]), algorithm="sha256").hexdigest()
