"""Asking a service about an account for an admin, with its failures worded as refusals."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext as _

from tools.integrations.exchange import AccessDenied, ServiceError, UnreadableAnswer
from tools.integrations.models import Problem, Provider
from tools.outbound import Failure, OutboundError
from workspaces.encryption import UnreadableSecret
from workspaces.validation import refusal


def problem_message(provider: str, problem: str) -> str:
    messages: dict[str, str] = {
        Problem.TOKEN_REJECTED: _("%(service)s rechazó el token: venció, fue revocado o es de otra cuenta."),
        Problem.SCOPE_MISSING: _("Al token de %(service)s le falta alguno de los permisos necesarios."),
        Problem.UNPAID: _("%(service)s suspendió el acceso por un pago pendiente. Volverá cuando se pague."),
    }
    return messages[problem] % {"service": Provider(provider).label}


@contextmanager
def as_refusals(
    provider: str, *, token_field: str = NON_FIELD_ERRORS, id_field: str = NON_FIELD_ERRORS
) -> Iterator[None]:
    names: dict[str, object] = {"service": Provider(provider).label}
    try:
        yield
    except AccessDenied as denial:
        field = NON_FIELD_ERRORS if denial.problem == Problem.UNPAID else token_field
        raise refusal(field, denial.problem.value, problem_message(provider, denial.problem)) from None
    except ServiceError as error:
        names["status"] = status = error.response.status
        if status in (400, 403, 404, 422):
            message = _("%(service)s no encontró esa cuenta, o el token no da acceso a ella (código %(status)s).")
            raise refusal(id_field, "account_not_found", message % names) from None
        message = _("%(service)s no pudo responder (código %(status)s). Inténtalo de nuevo en un momento.")
        raise refusal(NON_FIELD_ERRORS, "unavailable", message % names) from None
    except UnreadableAnswer:
        raise refusal(
            NON_FIELD_ERRORS, "unavailable", _("No entendimos la respuesta de %(service)s.") % names
        ) from None
    except OutboundError as error:
        message = _("No pudimos comunicarnos con %(service)s. Inténtalo de nuevo en un momento.")
        if error.kind is Failure.BLOCKED:
            message = _("La dirección de %(service)s que tiene este servidor no es pública. Avisa a quien lo opera.")
        raise refusal(NON_FIELD_ERRORS, "unreachable", message % names) from None
    except UnreadableSecret:
        message = _("No se puede leer el token guardado de %(service)s. Vuelve a conectar la cuenta.")
        raise refusal(NON_FIELD_ERRORS, "unreadable_secret", message % names) from None
