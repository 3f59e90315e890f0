"""One cURL command as a draft."""

import re
from collections import Counter
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

from django.utils.translation import gettext as _

from tools.importers.curl.body import body_format, json_fields, sent_data, split_pairs, url_encoded
from tools.importers.curl.examples import parameter_settings, refused_name_note, take_bound_parameters, value_of_text
from tools.importers.curl.headers import read_headers
from tools.importers.curl.options import Options, read_options
from tools.importers.curl.paths import names_a_record, resource_words
from tools.importers.curl.shell import BLANK, Command
from tools.importers.drafts import (
    MAX_NAME_CHARS,
    Draft,
    UniqueNames,
    Unsupported,
    checked_settings,
    models_accept,
    prose,
    public_url,
    suggested_credential,
    unsupported_method,
)
from tools.importers.keys import is_opaque, names_a_key, shaped_like_a_key
from tools.limits import MAX_URL_CHARS
from tools.models import CredentialKind
from tools.rules.basics import shorten
from tools.rules.headers import header_value
from tools.rules.names import METADATA_KEY
from tools.rules.settings import METHODS
from tools.rules.urls import PATH_PARAMETER, origin_of, path_parameter_names
from workspaces.contacts.placeholders import PLACEHOLDER
from workspaces.text import snake_case

_URL = re.compile(
    r"(?P<scheme>[A-Za-z]+://)?(?:(?P<user>[^/?#]*)@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)\??(?P<query>[^#]*)"
)
# Postman's `:id`, and a manual's `[id]` or `ORDER_ID`.
_PATH_STAND_IN = re.compile(r"(?<=/)(?::([A-Za-z_]\w*)|\[([A-Za-z_]\w*)\]|((?:[A-Z]+_)+ID)(?![^/.]))")
_CACHE_BUSTER = re.compile(r"_=\d{10,}")
_APPS_SCRIPT = "script.google.com"
_VERBS = {"GET": "consultar", "POST": "enviar", "PUT": "actualizar", "PATCH": "actualizar", "DELETE": "eliminar"}


class CurlRequest:
    def __init__(self, command: Command, notes: list[str]) -> None:
        self._command, self._notes = command, notes
        self._examples: dict[str, Any] = {}
        self._placeholders_in_path: dict[str, str] = {}
        self._credential: dict[str, Any] | None = None

    def draft(self, names: UniqueNames) -> Draft:
        options = read_options(self._command.words[1:], self._notes)
        data, data_in_query = sent_data(options), bool(options.all("get"))
        method = _method(options, has_body=data is not None and not data_in_query)
        address, query = self._split_url(options)
        headers = read_headers(self._command, options, self._notes)
        media_type = _take_media_type(headers) or ("application/json" if options.all("json") else "")
        if data_in_query:
            query, data = f"{query}&{data or ''}", None
        # Postman keeps an empty body from when the request had another method.
        if method == "GET" and "".join((data or "").split()) in ("", "{}"):
            data = None
        if data and method == "GET":
            raise Unsupported(_("Es un GET con cuerpo. Usa POST, o -G para enviar los datos en la URL."))

        sent_as = body_format(data, media_type, self._notes) if data else None
        if data:
            self._add_body(json_fields(data, self._command) if sent_as == "json" else self._form_fields(data))
        fixed_query, in_query = self._add_query(query, address)
        url = self._add_path(address) + (f"?{fixed_query}" if fixed_query else "")
        if options.all("user") and not self._credential and header_value(headers, "Authorization") is None:
            self._credential = suggested_credential(url, CredentialKind.BASIC)
        has_body = sent_as is not None or method not in ("GET", "DELETE")
        if has_body and sent_as != "form":
            self._notes.append(
                _("El cuerpo llevará además el campo _metadata. Usa Probar para ver si tu API lo acepta.")
            )
        bound = take_bound_parameters(self._examples, self._notes)
        # Apps Script answers every request with a redirect.
        follows = bool(options.all("location", "location-trusted")) or origin_of(url) == _APPS_SCRIPT
        settings = {
            "endpointUrl": url,
            "method": method,
            "headers": headers,
            **parameter_settings(self._examples, self._notes),
            "boundParameters": bound,
            "queryParameters": in_query if has_body else None,
            "bodyFormat": sent_as if sent_as == "form" or method == "DELETE" else None,
            "followRedirects": follows or None,
        }
        settings = checked_settings(settings)
        resource = " ".join(resource_words(url))
        name = f"{_VERBS[method]} {resource or 'datos'}"
        values = {
            "name": prose(name.capitalize(), MAX_NAME_CHARS),
            "function_name": names.claim(snake_case(name)),
            "description": prose(f"Sends a {method} request to {origin_of(url)}{resource and f' ({resource})'}.", 500),
            "settings": settings,
        }
        return Draft(values, list(dict.fromkeys(self._notes)), self._credential)

    def _split_url(self, options: Options) -> tuple[str, str]:
        """The clean URL up to its path, and its query as typed."""
        if not options.urls:
            raise Unsupported(_("Al comando le falta la URL."))
        if len(options.urls) > 1:
            raise Unsupported(_("El comando tiene varias URL, o un valor con espacios al que le faltan las comillas."))
        parts = _URL.match(options.urls[0].strip())
        assert parts
        if blanks := self._command.blanks_in(parts["host"]):
            message = _("El dominio es la variable %(variable)s. Escribe la dirección real en su lugar.")
            raise Unsupported(message % {"variable": shorten(blanks[0])})
        if len(parts["path"]) > MAX_URL_CHARS:
            raise Unsupported(_("La URL supera el límite de %(limit)s caracteres.") % {"limit": MAX_URL_CHARS})
        if parts["user"]:
            options.given.insert(0, ("user", unquote(parts["user"])))
        path = BLANK.sub(self._blank_as_parameter, parts["path"])
        path = _PATH_STAND_IN.sub(lambda match: f"{{{match[1] or match[2] or match[3].lower()}}}", path)
        if any("," in name for name in PATH_PARAMETER.findall(path)):
            raise Unsupported(_("La URL tiene una lista entre llaves, con la que cURL hace varias solicitudes."))
        added = [url_encoded(option, value) for option, value in options.all("url-query")]
        address = public_url(f"{parts['scheme'] or 'http://'}{parts['host']}{path}", self._notes)
        return address, "&".join([parts["query"], *added])

    def _blank_as_parameter(self, match: re.Match[str]) -> str:
        if not self._command.blanks_in(match[0]):
            return match[0]
        name = snake_case(match[0]) or "valor"
        if PLACEHOLDER.fullmatch(match[0]):
            self._placeholders_in_path[name] = match[0]
        return f"{{{name}}}"

    def _form_fields(self, data: str) -> dict[str, Any]:
        fields = {}
        for name, value in map(_decoded, split_pairs(data)):
            if name in fields:
                message = _("El formulario repite el campo «%(name)s», y una herramienta envía cada campo una vez.")
                raise Unsupported(message % {"name": shorten(name)})
            fields[name] = value_of_text(name, value)
        return fields

    def _add_body(self, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            if models_accept(name):
                self._examples[name] = value
            elif name != METADATA_KEY:
                self._notes.append(f"{refused_name_note(name)} {_('Si no cambia, agrégalo en Parámetros fijos.')}")
            if names_a_key(name):
                message = _(
                    "El campo «%(name)s» parece una clave, y su valor no se copió. Si puedes, envíala en un header."
                )
                self._notes.append(message % {"name": shorten(name)})

    def _add_query(self, query: str, address: str) -> tuple[str, list[str]]:
        """What stays fixed in the URL, and the names that became parameters."""
        pairs = [pair for pair in split_pairs(query) if not _CACHE_BUSTER.fullmatch(pair)]
        times = Counter(_decoded(pair)[0] for pair in pairs)
        fixed, added = [], []
        for pair in pairs:
            name, value = _decoded(pair)
            if "=" in pair and (names_a_key(name) or shaped_like_a_key(value)):
                self._take_key_out(name, address)
            elif "=" in pair and models_accept(name) and times[name] == 1 and name not in self._examples:
                self._examples[name] = value_of_text(name, value)
                added.append(name)
                if is_opaque(value):
                    message = _("El valor de «%(name)s» no se copió. Si es una clave, pásala a una credencial.")
                    self._notes.append(message % {"name": name})
            elif is_opaque(f"{name} {value}") or shaped_like_a_key(name) or self._command.blanks_in(f"{name} {value}"):
                message = _(
                    "Se quitó «%(name)s» de la URL: no puede ser un parámetro y lleva una clave o una variable."
                )
                self._notes.append(message % {"name": shorten(name) if "=" in pair else "…"})
            else:
                fixed.append(quote(pair, safe="%/:?@!$'()*+,;=[]"))
                message = _(
                    "«%(name)s» quedó fijo en la URL, igual para todos los clientes: no puede ser un parámetro."
                )
                self._notes.append(message % {"name": shorten(name)})
        return "&".join(fixed), added

    def _take_key_out(self, name: str, address: str) -> None:
        if self._credential and self._credential["key_name"] != name:
            message = _(
                "«%(name)s» parece otra clave y se quitó de la URL. Una herramienta lleva una sola credencial: "
                "comprueba si tu API acepta las dos como Basic o en headers."
            )
            self._notes.append(message % {"name": shorten(name)})
            return
        if 0 < len(name) <= MAX_NAME_CHARS:
            self._credential = suggested_credential(address, CredentialKind.QUERY, key_name=name)
        message = _(
            "«%(name)s» parece una clave y se quitó de la URL. Guárdala en una credencial de tipo «%(kind)s» y "
            "elígela en Opciones avanzadas. Si no es una clave, agrégala como parámetro."
        )
        self._notes.append(message % {"name": shorten(name), "kind": CredentialKind.QUERY.label})

    def _add_path(self, address: str) -> str:
        in_path: dict[str, str] = {}
        for typed in dict.fromkeys(path_parameter_names(address)):
            name = typed if models_accept(typed) else snake_case(typed) or "valor"
            name = UniqueNames([*self._examples, *in_path]).claim(name)
            # Any text makes it a required string.
            in_path[name] = self._placeholders_in_path.get(typed, "{}")
            address = address.replace(f"{{{typed}}}", f"{{\0{name}}}")
        self._examples = in_path | self._examples
        address = address.replace("\0", "")
        if names_a_record(address):
            message = _(
                "La ruta parece llevar un código o un nombre. Quedó fijo, igual para todos los clientes y a la vista "
                "del equipo. Si cambia en cada llamada, escribe {id} en su lugar y agrega el parámetro id."
            )
            self._notes.append(message)
        return address


def _method(options: Options, *, has_body: bool) -> str:
    implied = "HEAD" if options.all("head") else "POST" if has_body else "GET"
    method = (options.last("request") or implied).strip().upper()
    if method not in METHODS:
        raise unsupported_method(shorten(method))
    return method


def _take_media_type(headers: dict[str, str]) -> str:
    """A tool sets Content-Type by itself, so the header stays only for a JSON type of the API's own."""
    name = next((name for name in headers if name.lower() == "content-type"), "")
    media_type = headers.get(name, "").partition(";")[0].strip().lower()
    if not media_type.endswith("+json"):
        headers.pop(name, None)
    return media_type


def _decoded(pair: str) -> tuple[str, str]:
    name, _equals, value = pair.partition("=")
    return unquote_plus(name), unquote_plus(value)
