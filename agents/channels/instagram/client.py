"""Instagram's host, and what its error codes mean."""

from datetime import timedelta

from django.conf import settings
from django.utils.translation import gettext as _

from agents.channels.limits import SEND_TIMEOUT
from agents.channels.meta import graph
from agents.channels.meta.credentials import token_of
from agents.channels.meta.graph import Error, Graph
from agents.channels.models import Channel
from agents.channels.protocol import NotSent, window_closed


def client(channel: Channel, timeout: timedelta = SEND_TIMEOUT) -> Graph:
    return Graph(settings.INSTAGRAM["API_URL"], token_of(channel), explain, timeout)


def explain(error: Error) -> NotSent:
    code = str(error.code)
    match error.code, error.subcode:
        case 190, _:
            return graph.token_rejected(code)
        case 10, 2534022:
            return NotSent(code, window_closed().reason)
        case (551, _) | (100, 2534014):
            return NotSent(code, _("Esta persona no puede recibir mensajes: quizá bloqueó la cuenta o cerró la suya."))
        case 3 | 10 | 200, _:
            return NotSent(code, error.with_details(_("La app de Meta no tiene permiso para enviarlo.")))
        case 2, _:
            return graph.passing_fault(code)
        case 4 | 17 | 32 | 613 | 80002, _:
            return graph.too_many(code)
    return error.unexplained()
