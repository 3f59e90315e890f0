"""Slips that libraries' translations bring into a product that says "tú"."""

import re

_SLIPS = re.compile(
    r"\b(?:[Uu]sted|[Pp]or favor|Introduzca|Ingrese|Escriba|Elija|Escoja|Seleccione|Pulse|Haga|Asegúrese|Compruebe"
    r"|Verifique|Corrija|Empiece|Mantenga|Inténtelo|Vuelva|¿Desea|Su (?:contraseña|cuenta) (?:ha|no|debe))\b"
    # A masculine article before a feminine model's name, or an article joined to any.
    r"|\b(?:[Ee]l|[Dd]el|[Uu]n|otro) ?(?:herramienta|credencial|acción|conexión|invitación|propiedad|clave|llamada)\b"
    r"|\bEl(?:agente|contacto|usuario|espacio)\b"
)


def slips_in(text):
    return _SLIPS.findall(text)
