import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, quote, urlsplit

import idna
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.limits import MAX_URL_CHARS
from tools.outbound import host_is_refused
from tools.rules.basics import clean_text
from tools.templating.placeholders import SECRET
from workspaces.text import tidy

PATH_PARAMETER = re.compile(r"(?<!\{)\{([^{}/?]+)\}")

_DOUBLE_BRACES = re.compile(r"\{\{|%7B%7B", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x1f\x7f\\]")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def clean_url(value: object, allow: Iterable[str], *, path_parameters: bool = False) -> str:
    """An HTTPS URL whose host can be public. No name is looked up: the call does that."""
    text = clean_text(value, MAX_URL_CHARS)
    if not text:
        raise ValidationError(_("Escribe la URL."), code="required")
    if path_parameters and SECRET in text.partition("?")[2]:
        message = _("{{secret}} solo puede ir en la ruta. Para enviarlo tras el «?», usa la plantilla de la consulta.")
        raise ValidationError(message, code="placeholder")
    if _DOUBLE_BRACES.search(_without_secret(text) if path_parameters else text):
        message = _("Los marcadores como {{contact.email}} solo se completan en los argumentos, nunca en la URL.")
        if path_parameters:
            message += " " + _("Un parámetro de la ruta lleva una sola llave, como /pedidos/{numero}.")
        raise ValidationError(message, code="placeholder")
    if not text.lower().startswith("https://"):
        raise ValidationError(_("La URL debe empezar con https://"), code="not_https")
    if "#" in text:
        message = _("Lo que sigue a # nunca llega al servidor. Quítalo, o escribe %23 si es parte de un valor.")
        raise ValidationError(message, code="fragment")
    authority, path, query = _split(text, allow)
    fixed_path = PATH_PARAMETER.sub("", path.replace(SECRET, "x")) if path_parameters else path
    if re.search("[{}]", fixed_path) or re.search(r"\{\w+\}", query):
        message = _("Un parámetro entre llaves solo puede ir en la ruta de una herramienta, como /pedidos/{numero}.")
        raise ValidationError(message, code="misplaced_parameter")
    url = tidy(f"https://{authority}{path}" + (f"?{query}" if query else ""))
    if len(encode_url(url)) > MAX_URL_CHARS:
        raise ValidationError(_("Admite hasta %(limit)s caracteres.") % {"limit": MAX_URL_CHARS}, code="max_length")
    return url


def origin_of(url: str) -> str:
    """`host` or `host:port`, in one spelling: where a request's secrets end up."""
    parts = urlsplit(url)
    return _authority((parts.hostname or "").removesuffix("."), parts.port)


def path_parameter_names(url: str) -> list[str]:
    return PATH_PARAMETER.findall(urlsplit(url).path)


def colon_segments(url: str) -> list[str]:
    """The names in `/pedidos/:numero`, as many API documents write a path parameter."""
    return re.findall(r"/:(\w+)", urlsplit(url).path)


def own_query_keys(url: str) -> set[str]:
    return {key for key, _value in parse_qsl(urlsplit(url).query, keep_blank_values=True)}


def encode_url(url: str) -> str:
    """Percent-encode what was typed as plain text, leaving what is already encoded."""
    return quote(_STRAY_PERCENT.sub("%25", url), safe="%/:?@!$&'()*+,;=[]")


def _without_secret(url: str) -> str:
    """`{{secret}}` may stand in the path, and nowhere before it."""
    *start, path = url.split("/", 3)
    return "/".join([*start, path.replace(SECRET, "x")]) if len(start) == 3 else url


def _split(text: str, allow: Iterable[str]) -> tuple[str, str, str]:
    invalid = ValidationError(_("La URL no es válida. Ejemplo: https://api.example.com/pedidos"), code="invalid")
    try:
        parts = urlsplit(text)
        host, port = parts.hostname or "", parts.port
        host = host if host.isascii() else idna.encode(host, uts46=True).decode()
    except ValueError:
        raise invalid from None
    if "@" in parts.netloc:
        message = _("No escribas usuario ni contraseña en la URL: ponlos en un header o en una credencial.")
        raise ValidationError(message, code="userinfo")
    if "{" in host:
        raise ValidationError(_("Un parámetro no puede ir en el dominio."), code="misplaced_parameter")
    if not host or port == 0 or " " in host or _CONTROL.search(text):
        raise invalid
    if host_is_refused(host, port or 443, allow):
        message = _("La dirección debe ser pública: no se admiten localhost ni las redes privadas.")
        raise ValidationError(message, code="not_public")
    return _authority(host, port), parts.path, parts.query


def _authority(host: str, port: int | None) -> str:
    return (f"[{host}]" if ":" in host else host) + ("" if port in (None, 443) else f":{port}")
