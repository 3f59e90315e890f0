"""Where Meta delivers a workspace's WhatsApp and Instagram messages."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from agents.channels.inbound import receive_webhook
from agents.channels.meta.reading import Node
from agents.channels.meta.webhooks import channels_signed_for, verify_token
from agents.channels.models import Kind
from workspaces.scoping import in_workspace


@csrf_exempt
@require_http_methods(["GET", "POST"])
def webhook(request: HttpRequest, workspace: UUID, kind: str) -> HttpResponse:
    if request.method == "GET":
        return _handshake(request, verify_token(workspace, kind))
    with in_workspace(workspace):
        if not (channels := channels_signed_for(kind, request.body, request.headers.get("X-Hub-Signature-256", ""))):
            return HttpResponse(status=403)
        # Meta repeats whatever does not get a 200 for days, so what cannot be read gets one too.
        payload = Node.of(request.body).value
        for channel in channels:
            receive_webhook(channel, payload)
    return HttpResponse()


def _handshake(request: HttpRequest, token: str) -> HttpResponse:
    query = request.GET
    if query.get("hub.mode") == "subscribe" and constant_time_compare(query.get("hub.verify_token", ""), token):
        return HttpResponse(query.get("hub.challenge", ""), content_type="text/plain; charset=utf-8")
    return HttpResponse(status=403)


urlpatterns = [
    path(f"webhooks/{kind}/<uuid:workspace>/", webhook, {"kind": kind}, name=f"{kind}-webhook")
    for kind in (Kind.WHATSAPP.value, Kind.INSTAGRAM.value)
]
