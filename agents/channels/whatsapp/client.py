"""WhatsApp's host, and what its error codes mean."""

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.channels.meta import graph
from agents.channels.meta.credentials import token_of
from agents.channels.meta.graph import Error, Graph
from agents.channels.models import Channel
from agents.channels.protocol import NotSent, window_closed

NOT_ON_TEST_LIST = 131030
TEMPLATE_CODES = (132000, 132001, 132012, 132015, 132016)

_RESTRICTED = gettext_lazy("Meta restringió esta cuenta o este número. Revisa el aviso en WhatsApp Manager.")
_FOR_THE_ADMIN = {
    368: _RESTRICTED,
    131031: _RESTRICTED,
    131048: _RESTRICTED,
    130497: gettext_lazy("Meta no permite que esta cuenta escriba a ese país."),
    131042: gettext_lazy("Hay un problema con el medio de pago de la cuenta. Revísalo en WhatsApp Manager."),
    133010: gettext_lazy("El número no está registrado. Escribe su PIN de seis dígitos en la página del canal."),
}
_WITHHELD = gettext_lazy("Meta decidió no entregarle este mensaje de marketing.")
_WRONG_VALUES = gettext_lazy("Los valores no coinciden con los que pide la plantilla.")
_FINAL = {
    131021: gettext_lazy("El destinatario es el propio número del negocio."),
    131026: gettext_lazy("Ese número no puede recibirlo: quizá no tiene WhatsApp o usa una versión antigua."),
    NOT_ON_TEST_LIST: gettext_lazy("Un número de prueba solo escribe a los destinatarios que agregues en Meta."),
    131049: _WITHHELD,
    130472: _WITHHELD,
    131050: gettext_lazy("El cliente pidió no recibir mensajes de marketing de tu negocio."),
    131062: gettext_lazy("Este mensaje necesita el teléfono del cliente, que no lo ha compartido."),
    132000: _WRONG_VALUES,
    132012: _WRONG_VALUES,
    132001: gettext_lazy("La plantilla ya no existe en ese idioma o no está aprobada."),
    132015: gettext_lazy("Meta pausó la plantilla por su baja calidad."),
    132016: gettext_lazy("Meta desactivó la plantilla por su baja calidad."),
}


def client(channel: Channel) -> Graph:
    return Graph(settings.WHATSAPP["API_URL"], token_of(channel), explain)


def explain(error: Error) -> NotSent:
    code = str(error.code)
    if error.code in (0, 190):
        return graph.token_rejected(code)
    if error.code in (3, 10, 131005) or 200 <= error.code <= 299:
        return graph.permission_missing(code)
    if error.code in (4, 80007, 130429):
        return graph.too_many(code)
    if error.code == 131056:
        return NotSent(code, _("Se enviaron demasiados mensajes seguidos a este cliente."), retry=True)
    if error.code in (2, 131000, 131016, 131057):
        return graph.passing_fault(code)
    if error.code == 131047:
        return NotSent(code, f"{window_closed().reason} {_('Solo puedes enviarle una plantilla aprobada.')}")
    if reason := _FOR_THE_ADMIN.get(error.code) or _FINAL.get(error.code):
        return NotSent(code, str(reason), needs_admin=error.code in _FOR_THE_ADMIN)
    return error.unexplained()
