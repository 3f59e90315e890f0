"""The page of a web chat."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.urls import path
from django.utils.translation import gettext_lazy as _

from agents.channels.models import Channel, Kind
from studio.web.channels.form import ChannelForm, render_channel
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to


class WebChatForm(ChannelForm):
    kind = Kind.WEB


def web_chat_page(request: WorkspaceRequest, channel_id: UUID | None = None) -> HttpResponse:
    channel = Channel.objects.get(pk=channel_id, kind=Kind.WEB) if channel_id else None
    form = WebChatForm(request, channel)
    if saved := form.save():
        messages.success(request, _("Guardaste el canal.") if channel else _("Tu chat ya está listo."))
        return redirect_to(request, "channel-web-edit", saved.pk)
    return render_channel(form, "channels/base.html")


urlpatterns = [
    path("canales/web/nuevo/", admin_view(web_chat_page), name="channel-web-create"),
    path("canales/web/<uuid:channel_id>/", member_view(web_chat_page), name="channel-web-edit"),
]
