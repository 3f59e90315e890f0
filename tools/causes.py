"""Why a call probably failed and what to do about it, for an admin who is not a programmer."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from tools.locations import apps_script_ran
from tools.models import Outcome, ToolCall
from tools.outbound.messages import INCOMPLETE_CHAIN
from tools.rules.mcp import NO_SESSION, VERSION_HEADER
from tools.rules.names import SAVE_CONTACT_DATA
from workspaces.encryption import MASK

_BY_OUTCOME = {
    Outcome.API_ERROR: _(
        "El endpoint respondió con un código de éxito, pero su respuesta informa de un error o no es JSON. "
        "Léela: suele decir el motivo. Si no es un error, ajusta la regla de error de la herramienta."
    ),
    Outcome.NOT_OWNER: _(
        "La respuesta no demuestra que los datos sean de este contacto, así que el modelo solo supo que no se "
        "encontraron. Si pasa siempre, repite la llamada con Probar y revisa «Dice de quién es», en Respuesta."
    ),
    Outcome.CHANGED: _(
        "El cliente confirmó, pero la herramienta o la cita cambió después de la pregunta, así que no se envió nada. "
        "El agente puede volver a preguntarle."
    ),
    Outcome.REPEATED: _(
        "El modelo repitió una llamada que el cliente acababa de confirmar, así que no se envió otra vez. "
        "No tienes que hacer nada."
    ),
    Outcome.TIMEOUT: _(
        "El endpoint no respondió a tiempo. Comprueba que esté en marcha; si necesita más tiempo, "
        "aumenta timeoutMs con update_tool (MCP) o con la API."
    ),
    Outcome.UNKNOWN: _(
        "La solicitud pudo llegar al endpoint, pero no hubo respuesta. Antes de repetirla, revisa en tu sistema "
        "si la operación se hizo: podrías duplicar una reserva o un pedido."
    ),
    Outcome.CONNECTION_ERROR: _(
        "El servidor rechazó o cortó la conexión. Comprueba que esté en marcha, que el puerto de la URL sea "
        "el correcto y que ningún firewall bloquee la entrada."
    ),
    Outcome.DNS_ERROR: _(
        "No se encontró el dominio de la URL. Revisa que esté bien escrito y que siga activo; "
        "la dirección de un túnel de pruebas suele cambiar al reiniciarlo."
    ),
    Outcome.TLS_ERROR: _(
        "No se pudo establecer una conexión segura. El certificado HTTPS puede estar vencido, incompleto, "
        "autofirmado o ser de otro dominio. Pide a quien administra el servidor que lo revise."
    ),
    Outcome.BLOCKED: _(
        "La URL, o una redirección suya, lleva a una dirección privada o sin HTTPS, y Studio no se conecta ahí. "
        "Publica el endpoint en una dirección HTTPS accesible desde internet."
    ),
    Outcome.INVALID_ARGUMENTS: _(
        "Los argumentos no cumplen lo que piden los parámetros de la herramienta, así que no se envió nada. "
        "El error dice cuál falló: aclara su formato en la descripción del parámetro, con un ejemplo."
    ),
    Outcome.UNKNOWN_FUNCTION: _(
        "El modelo pidió una función que el agente no tenía cargada, así que no se envió nada. Comprueba que "
        "la herramienta esté vinculada y activa, y que el prompt escriba su nombre de función tal cual."
    ),
    Outcome.URL_TOO_LONG: _(
        "Los argumentos no caben en la URL, así que no se envió nada. "
        "Cambia el método a POST o pide valores más cortos."
    ),
    Outcome.MISSING_CONTACT_DATA: _(
        "La herramienta necesita un dato que el contacto no tiene, o no había contacto, así que no se envió nada. "
        "Completa el dato en su ficha; en una prueba, elige un contacto que lo tenga."
    ),
    Outcome.RATE_LIMITED: _(
        "Se alcanzó un límite de llamadas: el de este contacto por hora o el de llamadas a la vez. "
        "El error dice cuál. Si el uso es normal, sube el límite de la herramienta; si no, revisa el prompt."
    ),
    Outcome.CREDENTIAL_ERROR: _(
        "No se pudo usar la credencial. Vuelve a escribir su secreto y comprueba que permita el dominio "
        "de la URL. Si usa un refresh token y el error dice invalid_grant, consigue uno nuevo. "
        "Si la función es de una integración, conéctala de nuevo."
    ),
    Outcome.FILTER_ERROR: _(
        "El endpoint atendió la solicitud, pero el filtro de respuesta o la regla de error no se pudo aplicar. "
        "Comprueba que la respuesta sea JSON y ajusta la expresión."
    ),
    Outcome.EXPIRED: _(
        "El tiempo se acabó antes de empezar la llamada, así que no se envió nada y puedes repetirla. "
        "Si pasa a menudo, avisa a quien administra Studio: el servidor puede estar saturado."
    ),
    Outcome.INTERNAL_ERROR: _(
        "Un fallo o un reinicio de Studio interrumpió la llamada. "
        "Si se repite, avisa a quien administra Studio e indícale la hora."
    ),
}

_OF_SAVING_CONTACT_DATA: dict[str, Any] = {
    Outcome.INVALID_ARGUMENTS: _(
        "El agente intentó guardar un dato que no tiene permitido, o un valor que no sirve, y no se guardó nada. "
        "El error dice cuál. Lo que puede guardar se elige en el agente, en «Datos del contacto»."
    ),
    Outcome.MISSING_CONTACT_DATA: _("La conversación no tiene un contacto donde guardar. En una prueba, elige uno."),
}
_REJECTED_DATA = _(
    "El endpoint rechazó los datos. Su respuesta suele decir cuál: compara los nombres y tipos de los parámetros "
    "con los que espera. Si no admite campos de más como _metadata, pon metadataInBody en false."
)
_NOT_FOUND = _(
    "El endpoint no encontró lo que se pidió. Si pasa en todas las llamadas, revisa la ruta de la URL. "
    "Si solo en algunas, ese dato no existe: indica en el prompt qué decirle al cliente."
)
_UNAVAILABLE = _(
    "El servidor del endpoint está caído, saturado o reiniciándose. "
    "Comprueba su estado; si la llamada cambia datos, revisa si se hizo antes de repetirla."
)
_BY_STATUS = {
    400: _REJECTED_DATA,
    401: _(
        "El endpoint no aceptó la autenticación. Comprueba que el token siga vigente y que el header tenga "
        "el nombre y el prefijo que espera, como «Bearer». Si es una integración, conéctala de nuevo."
    ),
    403: _(
        "El endpoint negó el acceso. Comprueba que el token tenga permiso para esta operación "
        "y que ningún firewall o filtro de bots bloquee a Studio."
    ),
    404: _NOT_FOUND,
    405: _("El endpoint no admite este método. Revisa si espera GET o POST y cámbialo en la herramienta."),
    409: _(
        "La operación choca con algo que ya existe, como un horario ocupado o un pedido repetido. "
        "Indica en el prompt qué alternativa ofrecer al cliente."
    ),
    410: _NOT_FOUND,
    413: _("La solicitud es demasiado grande para el endpoint. Pide valores más cortos o sube su límite."),
    415: _("El endpoint no acepta el formato del cuerpo. Revisa si espera JSON o un formulario."),
    422: _REJECTED_DATA,
    429: _("El endpoint recibió más solicitudes de las que permite. Espera un poco o amplía su límite de uso."),
    502: _UNAVAILABLE,
    503: _UNAVAILABLE,
    504: _UNAVAILABLE,
}
_BY_STATUS_CLASS = {
    3: _(
        "El endpoint redirige a otra dirección, y la redirección no se siguió. "
        "Escribe en la herramienta la URL final; suele faltar o sobrar «www» o la barra del final."
    ),
    5: _(
        "El endpoint falló al procesar la solicitud. "
        "Pide a quien lo mantiene que busque el error en sus registros, a esta misma hora."
    ),
}
_OTHER_STATUS = _("El endpoint no aceptó la solicitud. Lee su respuesta: suele decir el motivo.")
_APPS_SCRIPT_RAN = _(
    "Google Apps Script ejecutó el script y redirigió a su respuesta, que el modelo no llegó a ver. "
    "Activa «Seguir redirecciones» en la herramienta."
)
_INCOMPLETE_CHAIN = _(
    "La cadena de certificados está incompleta: el servidor no envía su certificado intermedio, o lo emitió una "
    "autoridad privada. Un navegador puede abrirlo igual. Pide a quien lo administra que instale la cadena "
    "completa (fullchain)."
)
_MCP_NO_SESSION = _(
    "No se pudo iniciar la conexión MCP, así que la herramienta no se ejecutó. Revisa que la URL sea la del servidor "
    "MCP (suele terminar en /mcp) y que admita Streamable HTTP."
)
_MCP_REFUSED = _(
    "El servidor MCP informó de un error. Lee su respuesta: suele decir el motivo. Si no conoce la herramienta o sus "
    "argumentos, ábrela y pulsa «Buscar cambios»."
)
# These mean the same for an MCP server as for any endpoint.
_USUAL_STATUSES = (401, 403, 409, 413, 429)


def likely_cause(record: ToolCall) -> str:
    """Empty unless the call failed."""
    if not record.failed:
        return ""
    is_own_function = record.function_name == SAVE_CONTACT_DATA and record.tool_id is None
    if is_own_function and record.outcome in _OF_SAVING_CONTACT_DATA:
        return str(_OF_SAVING_CONTACT_DATA[record.outcome])
    if record.outcome == Outcome.TLS_ERROR and (cause := certificate_cause(record.result)):
        return cause
    if cause := _mcp_cause(record):
        return cause
    if record.outcome != Outcome.HTTP_ERROR:
        return str(_BY_OUTCOME[Outcome(record.outcome)])
    if apps_script_ran(record.status_code, record.location):
        return str(_APPS_SCRIPT_RAN)
    status = record.status_code or 0
    cause = str(_BY_STATUS.get(status) or _BY_STATUS_CLASS.get(status // 100, _OTHER_STATUS))
    return f"{cause} {redirect_note(record.location)}".strip()


def _mcp_cause(record: ToolCall) -> str:
    """An MCP tool has no method, body format or metadata for the usual advice to change."""
    status = record.status_code or 0
    if not 200 <= status < 500 or status // 100 == 3 or status in _USUAL_STATUSES:
        return ""
    if not record.sent and NO_SESSION in record.result:
        return str(_MCP_NO_SESSION)
    is_refusal = record.outcome in (Outcome.API_ERROR, Outcome.HTTP_ERROR)
    return str(_MCP_REFUSED) if is_refusal and record.request_headers.get(VERSION_HEADER, MASK) != MASK else ""


def certificate_cause(error: str) -> str:
    """Empty unless the text of a TLS failure says more than that the certificate is bad."""
    return str(_INCOMPLETE_CHAIN) if INCOMPLETE_CHAIN in error else ""


def redirect_note(location: str) -> str:
    return _("Redirige a: %(location)s") % {"location": location} if location else ""
