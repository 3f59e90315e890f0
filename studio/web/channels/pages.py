"""Channels of any kind: listing them, choosing a kind, and deleting."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.channels.models import Channel
from agents.channels.services import channel_delete
from agents.conversations.models import Conversation, Mode
from studio.web.channels.kinds import KINDS, state_of
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.forms import page_of


@member_view
def channel_list(request: WorkspaceRequest) -> HttpResponse:
    page = page_of(request, Channel.objects.select_related("agent").order_by("created_at"))
    items = [(channel, KINDS[channel.kind], state_of(channel)) for channel in page]
    return render(request, "channels/list.html", {"page": page, "items": items, "kinds": KINDS.values()})


@admin_view
def channel_remove(request: WorkspaceRequest, channel_id: UUID) -> HttpResponse:
    channel = Channel.objects.get(pk=channel_id)
    if request.method == "POST":
        channel_delete(channel=channel, actor=request.actor)
        messages.success(request, _("Eliminaste el canal «%(name)s».") % {"name": channel})
        return redirect_to(request, "channel-list")
    waiting = Conversation.objects.filter(channel_id=channel.pk, mode=Mode.HUMAN, waiting_since__isnull=False).count()
    loss = ngettext(
        "%(count)s cliente espera a una persona, y ya no podrás responderle.",
        "%(count)s clientes esperan a una persona, y ya no podrás responderles.",
        waiting,
    )
    context = {
        "title": _("¿Eliminar el canal «%(name)s»?") % {"name": channel},
        "message": _(
            "Dejará de recibir y de enviar mensajes, y no se puede deshacer. Sus conversaciones y sus contactos se "
            "conservan."
        ),
        "consequences": [loss % {"count": waiting}] if waiting else [],
        "confirm_label": _("Eliminar canal"),
        "cancel_url": workspace_url(request, KINDS[channel.kind].edit_url_name, channel.pk),
    }
    return render(request, "confirm.html", context)


urlpatterns = [
    path("canales/", channel_list, name="channel-list"),
    path("canales/<uuid:channel_id>/eliminar/", channel_remove, name="channel-delete"),
]
