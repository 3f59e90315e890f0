"""The page of a web chat."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _

from agents.channels.limits import DEFAULT_DAILY_MESSAGES
from agents.channels.models import Channel, Kind
from agents.channels.web.options import options_of
from agents.channels.web.visitors import web_chat_rotate_secret
from agents.model_access import is_simulated
from studio.public_urls import chat_snippet, chat_url
from studio.web.channels.form import ChannelForm, render_channel
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to, workspace_url
from studio.web.shared.repeats import render_once


class TextField(forms.CharField):
    def has_changed(self, initial: Any, data: Any) -> bool:
        """A browser may send the line breaks of a box and of its hidden copy differently."""
        return (initial or "").strip().splitlines() != (data or "").strip().splitlines()


class WebChatForm(ChannelForm):
    kind = Kind.WEB

    title = forms.CharField(
        label=_("Título del chat"),
        required=False,
        help_text=_("Lo ven tus clientes. Si lo dejas vacío, ven el nombre del espacio de trabajo."),
    )
    greeting = TextField(
        label=_("Saludo"),
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": _("¡Hola! ¿En qué podemos ayudarte?")}),
    )
    allowed_origins = TextField(
        label=_("Sitios que pueden mostrar el chat"),
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "https://mitienda.com", "spellcheck": "false"}),
        help_text=_("Uno por línea. Si lo dejas vacío, puede mostrarlo cualquier sitio. El enlace funciona siempre."),
    )
    daily_limit = forms.IntegerField(
        label=_("Máximo de mensajes por día"),
        required=False,
        initial=DEFAULT_DAILY_MESSAGES,
        help_text=_("Entre todos los visitantes. Limita lo que este chat puede gastar en tu proveedor de IA."),
    )

    def own_initial(self, channel: Channel) -> dict[str, Any]:
        options = options_of(channel)
        return asdict(options) | {"allowed_origins": "\n".join(options.allowed_origins)}

    def clean_allowed_origins(self) -> list[str]:
        return self.cleaned_data["allowed_origins"].replace(",", " ").replace(";", " ").split()


def web_chat_page(request: WorkspaceRequest, channel_id: UUID | None = None) -> HttpResponse:
    channel = Channel.objects.get(pk=channel_id, kind=Kind.WEB) if channel_id else None
    form = WebChatForm(request, channel)
    if saved := form.save():
        messages.success(request, _("Guardaste el canal.") if channel else _("Tu chat ya está listo."))
        return redirect_to(request, "channel-web-edit", saved.pk)
    if channel is None:
        return render_channel(form, "channels/web_chat.html")
    context = {
        "chat_url": chat_url(request, channel.pk),
        "snippet": chat_snippet(request, channel.pk),
        "is_simulated": channel.agent and is_simulated(channel.agent),
        "has_secret": channel.secrets is not None,
    }
    return render_channel(form, "channels/web_chat.html", context)


@admin_view
def web_chat_secret(request: WorkspaceRequest, channel_id: UUID) -> HttpResponse:
    channel = Channel.objects.get(pk=channel_id, kind=Kind.WEB)
    if request.method == "POST":
        secret = web_chat_rotate_secret(channel=channel, actor=request.actor)
        return render_once(request, "channels/web_chat_secret.html", {"channel": channel, "secret": secret})
    replaced = _("El actual dejará de servir de inmediato. Tus clientes serán anónimos hasta que pongas el nuevo.")
    context = {
        "title": _("¿Generar un secreto de firma?"),
        "message": _("Quien lo tenga puede chatear como cualquiera de tus clientes. Se muestra una sola vez."),
        "consequences": [replaced] if channel.secrets else [],
        "confirm_label": _("Generar secreto"),
        "cancel_url": workspace_url(request, "channel-web-edit", channel.pk),
    }
    return render(request, "confirm.html", context)


urlpatterns = [
    path("canales/web/nuevo/", admin_view(web_chat_page), name="channel-web-create"),
    path("canales/web/<uuid:channel_id>/", member_view(web_chat_page), name="channel-web-edit"),
    path("canales/web/<uuid:channel_id>/secreto/", web_chat_secret, name="channel-web-secret"),
]
