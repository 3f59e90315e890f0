import re

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.rules.basics import shorten
from workspaces.text import snake_case

METADATA_KEY = "_metadata"
# Not reserved: tools could have this name before the function existed, and such a tool wins.
SAVE_CONTACT_DATA = "save_contact_data"
NATIVE_FUNCTION_NAMES = frozenset(
    {
        "ghl_check_availability",
        "ghl_book_appointment",
        "ghl_cancel_appointment",
        "ghl_reschedule_appointment",
        "search_tiendanube_products",
    }
)

_FUNCTION_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
# The names that OpenAI, Anthropic and Gemini all accept.
_PARAMETER_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


def validate_function_name(name: str) -> None:
    if not _FUNCTION_NAME.fullmatch(name):
        message = _(
            "Usa hasta 64 minúsculas sin acentos, números y guiones bajos, y empieza con una letra. "
            "Prueba con %(suggestion)s."
        )
        raise ValidationError(message % {"suggestion": snake_case(name) or "consultar_pedido"}, code="invalid")
    if name in NATIVE_FUNCTION_NAMES:
        raise ValidationError(_("Este nombre pertenece a una integración nativa. Elige otro."), code="reserved")


def validate_parameter_name(name: str) -> None:
    if name == METADATA_KEY:
        raise ValidationError(_("_metadata lo agrega Puente Studio. Elige otro nombre."), code="reserved")
    if not _PARAMETER_NAME.fullmatch(name):
        message = _(
            "Los modelos no aceptan el nombre «%(name)s»: usa hasta 64 letras sin acentos, números y guiones bajos. "
            "Prueba con %(suggestion)s."
        )
        names = {"name": shorten(name), "suggestion": snake_case(name) or "valor"}
        raise ValidationError(message % names, code="invalid_name")
