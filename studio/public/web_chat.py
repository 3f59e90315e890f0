"""The web chat's page, and the script that puts it on a business's site. Neither sets a cookie or writes a row."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from agents.channels.limits import MAX_VISITOR_MESSAGE_CHARS
from agents.channels.models import Channel, Kind
from agents.channels.web.markup import to_html
from agents.channels.web.options import options_of
from agents.functions import load_functions, spec_of
from agents.model_access import is_simulated
from agents.providers import BLANK, simulator_command
from studio.public_urls import chat_url
from workspaces.scoping import across_workspaces, in_workspace

View = Callable[..., HttpResponse]


def chat_view(if_gone: View) -> Callable[[View], View]:
    """The view gets the channel, in its workspace's scope."""

    def decorate(view: View) -> View:
        @wraps(view)
        def enter(request: HttpRequest, channel_id: UUID) -> HttpResponse:
            with across_workspaces():
                channels = Channel.objects.filter(pk=channel_id, kind=Kind.WEB)
                channel = channels.select_related("workspace", "agent").first()
            if channel is None:
                return if_gone(request)
            with in_workspace(channel.workspace_id):
                return view(request, channel)

        return enter

    return decorate


def _gone_page(request: HttpRequest) -> HttpResponse:
    return render(request, "web_chat/gone.html", status=404)


@require_safe
@never_cache
@xframe_options_exempt
@chat_view(_gone_page)
def page(request: HttpRequest, channel: Channel) -> HttpResponse:
    options = options_of(channel)
    context = {
        "channel_id": channel.pk,
        "title": options.title or channel.workspace.name,
        "greeting": to_html(options.greeting or _("¡Hola! ¿En qué podemos ayudarte?")),
        "is_embedded": "incrustado" in request.GET,
        "max_chars": MAX_VISITOR_MESSAGE_CHARS,
        **_simulator(channel),
    }
    response = render(request, "web_chat/page.html", context)
    # django-csp changes a response's policy only through a view's decorator.
    csp_replace({"frame-ancestors": options.embedders or ["*"]})(lambda request: response)(request)
    return response


def _simulator(channel: Channel) -> dict[str, Any]:
    if channel.agent is None or not is_simulated(channel.agent):
        return {}
    specs = map(spec_of, load_functions(channel.agent).values())
    return {"is_simulator": True, "blank": BLANK, "commands": [(spec.name, simulator_command(spec)) for spec in specs]}


@require_safe
@cache_control(max_age=60)
@chat_view(lambda request: HttpResponse(status=404))
def widget(request: HttpRequest, channel: Channel) -> HttpResponse:
    configuration = {
        "id": str(channel.pk),
        "url": chat_url(request, channel.pk),
        "origins": options_of(channel).embedders,
        "words": {"chat": _("Chat"), "open": _("Abrir el chat"), "close": _("Cerrar el chat")},
    }
    context = {"configuration": json.dumps(configuration)}
    response = render(request, "web_chat/widget.js", context, content_type="text/javascript; charset=utf-8")
    response["Cross-Origin-Resource-Policy"] = "cross-origin"
    return response


urlpatterns = [
    path("chat/<uuid:channel_id>/", page, name="web-chat"),
    path("chat/<uuid:channel_id>/widget.js", widget, name="web-chat-widget"),
]
