"""How prompts speak of functions and of data. The patterns read folded text: lower case, without accents."""

import re

_MARKS = r"[\s`'\"«“*_\[{@]*$"

# What comes just before a word.
CALLED_A_FUNCTION = re.compile(rf"\b(funcion(es)?|functions?|(herramientas?|tools?)[\s*]*:?){_MARKS}")
# "Tu función: reservas" is the agent's role, so this cue needs a word that is spelt as code.
LISTED_AS_A_FUNCTION = re.compile(rf"\b(funcion(es)?|functions?)[\s*]*:{_MARKS}")
TOLD_TO_CALL = re.compile(rf"\b((llam|ejecut|invoc|invoqu)(a|e|ar|as|ando)(\s+a)?|call){_MARKS}")
TOLD_TO_USE = re.compile(rf"\b(us|utiliz|utilic)(a|e|ar|as|ando){_MARKS}")
CALLED_DATA = re.compile(
    r"\b((campo|parametro|argumento|variable|propiedad|etiqueta|estado|valor|codigo|cupon|clave|usuario|field)(e?s)?"
    rf"|alias|instagram|tiktok|status|devuelve|trae|incluye|contiene|returns)(\s+(es|son|sea|is))?:?{_MARKS}"
)

# What comes just after: `(numero)` is an argument list; `(s)`, `(opcional)` and `(de 9 a 18)` are remarks.
ARGUMENTS = re.compile(
    r"\((?!(e?s|as?|opcional|obligatorio|requerido|entero|texto|booleano|string|number|boolean)[,)])"
    r"\s*([){\"']|\.\.\.|[a-z]\w*\s*[,=:)])"
)

# A list and not the endings -ar, -er and -ir, which `bazar_central` and `alquiler_anual` have too.
_VERBS = (
    "abrir|activar|actualizar|agendar|agregar|anadir|anotar|anular|aplicar|asignar|avisar|borrar|buscar|calcular"
    "|cambiar|cancelar|cargar|cerrar|chequear|cobrar|comprobar|confirmar|consultar|cotizar|crear|derivar|desactivar"
    "|descargar|devolver|editar|eliminar|emitir|enviar|escalar|facturar|generar|guardar|iniciar|leer|listar|mandar"
    "|modificar|mostrar|notificar|obtener|pagar|pedir|procesar|programar|quitar|rastrear|reagendar|recomendar"
    "|registrar|renovar|reprogramar|reservar|revisar|sacar|solicitar|traer|transferir|validar|ver|verificar"
    "|add|book|cancel|check|create|delete|fetch|find|get|ghl|list|lookup|schedule|search|send|update"
)
# A verb and its object. `check_in` and `cancelar_antes_de` are times.
ACTION_NAME = re.compile(rf"({_VERBS})_(?!(in|out|antes|despues|desde|hasta|\d+)(_|$))")
# Spanish puts the noun first, and English last.
DATA_NAME = re.compile(
    r"^(fecha|hora|id|url|numero|nro|nombre|codigo|total|monto|cantidad|tipo|direccion|telefono|email|es|tiene)_"
    r"|_(id|url|date|time|at|name|number|code|total|amount|type|\d+)$"
)
