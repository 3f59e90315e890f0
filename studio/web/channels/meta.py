"""The guided pages of WhatsApp and Instagram."""

from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.urls import path
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from agents.channels.meta.webhooks import verify_token
from agents.channels.models import Channel, Kind
from agents.channels.services import channel_update
from studio.public_urls import webhook_url
from studio.web.channels.form import ChannelForm, render_channel
from studio.web.channels.kinds import KINDS
from studio.web.shared.access import WorkspaceRequest, admin_view, member_view, redirect_to
from studio.web.shared.forms import is_secret
from tools.outbound import host_is_refused
from workspaces.encryption import MASK

_LITERAL = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false", "class": "mono"}


def _id_field(label: Any, help_text: Any) -> forms.CharField:
    widget = forms.TextInput(_LITERAL | {"inputmode": "numeric"})
    return forms.CharField(label=label, help_text=help_text, widget=widget, required=False)


def _secret_field(label: Any, help_text: Any) -> forms.CharField:
    # It shows again only what was just typed, so that one wrong field does not lose the others.
    widget = forms.PasswordInput(_LITERAL | {"autocomplete": "new-password"}, render_value=True)
    return forms.CharField(label=label, help_text=help_text, widget=widget, required=False)


class MetaForm(ChannelForm):
    def __init__(self, request: WorkspaceRequest, channel: Channel | None) -> None:
        super().__init__(request, channel)
        for name in ("access_token", "app_secret") if channel else ():
            self.fields[name].widget.attrs["placeholder"] = _("Guardado")

    def values(self) -> dict[str, Any]:
        """A secret that is left empty stays as it is."""
        return {name: value for name, value in super().values().items() if value or not is_secret(self.fields[name])}


class WhatsAppForm(MetaForm):
    kind = Kind.WHATSAPP

    phone_number_id = _id_field(
        _("Identificador del número de teléfono"), _("No es el número: es un código que Meta muestra debajo de él.")
    )
    business_account_id = _id_field(_("Identificador de la cuenta de WhatsApp Business"), _("Está junto al anterior."))
    access_token = _secret_field(
        _("Token de acceso"), _("El de un usuario del sistema. El token de prueba del panel vence enseguida.")
    )
    app_secret = _secret_field(_("Clave secreta de la app"), _("En Configuración de la app → Básica."))
    pin = _secret_field(_("PIN del número"), _("Solo para registrar un número nuevo: seis dígitos. No se guarda."))

    def __init__(self, request: WorkspaceRequest, channel: Channel | None) -> None:
        super().__init__(request, channel)
        if channel:
            del self.fields["phone_number_id"], self.fields["business_account_id"]


class InstagramForm(MetaForm):
    kind = Kind.INSTAGRAM

    access_token = _secret_field(_("Token de acceso"), _("Dura 60 días, y lo renovamos por ti cada semana."))
    app_secret = _secret_field(_("Clave secreta de la app de Instagram"), _("Está en la misma página que el token."))
    meta_app_secret = _secret_field(
        _("Clave secreta de la app de Meta"),
        _("Opcional. Está en Configuración de la app → Básica. Meta puede firmar con cualquiera de las dos."),
    )
    human_agent = forms.BooleanField(
        label=_("Mi equipo puede responder hasta 7 días después"),
        required=False,
        help_text=_("Márcalo solo si Meta aprobó la función «Human Agent» para tu app. El agente nunca la usa."),
    )

    def own_initial(self, channel: Channel) -> dict[str, Any]:
        return {"human_agent": bool(channel.settings.get("humanAgent"))}


def meta_page(request: WorkspaceRequest, form_class: type[MetaForm], channel_id: UUID | None = None) -> HttpResponse:
    kind = form_class.kind
    channel = Channel.objects.get(pk=channel_id, kind=kind) if channel_id else None
    form = form_class(request, channel)
    if saved := form.save():
        messages.success(request, _("Guardaste el canal.") if channel else _("Meta aceptó los datos. Falta un paso."))
        return redirect_to(request, KINDS[kind].edit_url_name, saved.pk)
    url = webhook_url(request, kind, request.workspace.pk)
    context = {
        "webhook_url": url,
        "verify_token": verify_token(request.workspace.pk, kind),
        "is_public": _is_public(url),
    }
    return render_channel(form, f"channels/{kind}.html", context)


@admin_view
@require_POST
def check(request: WorkspaceRequest, channel_id: UUID) -> HttpResponse:
    channel = Channel.objects.exclude(kind=Kind.WEB).get(pk=channel_id)
    try:
        channel_update(channel=channel, changes={"access_token": MASK}, actor=request.actor)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, _("Meta acepta el token, y la app está suscrita a los mensajes."))
    return redirect_to(request, KINDS[channel.kind].edit_url_name, channel.pk)


def _is_public(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" and not host_is_refused(parts.hostname or "", parts.port or 443, allow=())


urlpatterns = [path("canales/<uuid:channel_id>/comprobar/", check, name="channel-check")]
for _form in (WhatsAppForm, InstagramForm):
    _pages, _options = KINDS[_form.kind], {"form_class": _form}
    urlpatterns += [
        path(f"canales/{_form.kind}/nuevo/", admin_view(meta_page), _options, name=_pages.create_url_name),
        path(f"canales/{_form.kind}/<uuid:channel_id>/", member_view(meta_page), _options, name=_pages.edit_url_name),
    ]
