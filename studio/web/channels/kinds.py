"""How each kind of channel is presented. Its pages are named `channel-<kind>-create` and `channel-<kind>-edit`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from agents.channels.models import Channel, Kind
from agents.channels.web.allowance import is_used_up

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class KindPages:
    kind: Kind
    icon: str
    pitch: "StrOrPromise"

    @property
    def create_url_name(self) -> str:
        return f"channel-{self.kind}-create"

    @property
    def edit_url_name(self) -> str:
        return f"channel-{self.kind}-edit"


KINDS: dict[str, KindPages] = {
    pages.kind: pages
    for pages in [
        KindPages(
            Kind.WEB, "globe", _("Un enlace para compartir y un botón de chat para tu sitio. Listo al instante.")
        ),
        KindPages(Kind.WHATSAPP, "phone", _("El número de tu negocio, con notas de voz, fotos y recordatorios.")),
        KindPages(Kind.INSTAGRAM, "camera", _("Los mensajes directos de tu cuenta profesional.")),
    ]
}


@dataclass(frozen=True)
class State:
    tone: str
    label: str
    advice: str = ""


def state_of(channel: Channel) -> State:
    if channel.problem:
        return State("danger", str(_("Necesita atención")), channel.problem)
    if channel.agent_id is None:
        advice = _("Sus clientes esperan a una persona hasta que elijas un agente.")
        return State("warning", str(_("Sin agente")), str(advice))
    if channel.refuses_webhooks:
        return State("danger", str(_("Avisos rechazados")), str(_("Llegan avisos con una firma que no coincide.")))
    if channel.kind != Kind.WEB and channel.last_webhook_at is None:
        return State("warning", str(_("Falta un paso")), str(_("Todavía no ha llegado ningún aviso de Meta.")))
    if channel.kind == Kind.WEB and is_used_up(channel):
        advice = _("Llegó a su máximo de mensajes por día, y no acepta más hasta que pasen las 24 horas o lo subas.")
        return State("danger", str(_("Límite alcanzado")), str(advice))
    return State("ok", str(_("Activo")))
