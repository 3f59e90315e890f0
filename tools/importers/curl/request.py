"""One cURL command as a draft."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

from django.utils.translation import gettext as _

from tools.importers.curl.body import body_format, json_body, multipart_fields, sent_data, split_pairs, url_encoded
from tools.importers.curl.examples import parameter_settings, value_of_text
from tools.importers.curl.headers import read_headers
from tools.importers.curl.options import Options
from tools.importers.curl.paths import names_a_record, resource_words
from tools.importers.curl.shell import BLANK, Command
from tools.importers.curl.template import Template
from tools.importers.drafts import (
    MAX_NAME_CHARS,
    NO_BODY,
    Draft,
    UniqueNames,
    Unsupported,
    checked_settings,
    prose,
    public_url,
    request_settings,
    suggested_credential,
    too_many_parameters,
    unsupported_method,
)
from tools.importers.keys import is_opaque, names_a_key, shaped_like_a_key
from tools.limits import MAX_PARAMETERS, MAX_URL_CHARS
from tools.models import CredentialKind
from tools.rules.basics import shorten
from tools.rules.headers import header_value
from tools.rules.names import METADATA_KEY
from tools.rules.settings import METHODS
from tools.rules.urls import PATH_PARAMETER, origin_of, path_parameter_names
from tools.templating.placeholders import SECRET
from workspaces.contacts.placeholders import PLACEHOLDER
from workspaces.text import snake_case

Pairs = list[tuple[str, str]]

_URL = re.compile(
    r"(?P<scheme>[A-Za-z]+://)?(?:(?P<user>[^/?#]*)@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)\??(?P<query>[^#]*)"
)
# Postman's `:id`, and a manual's `[id]` or `ORDER_ID`.
_PATH_STAND_IN = re.compile(r"(?<=/)(?::([A-Za-z_]\w*)|\[([A-Za-z_]\w*)\]|((?:[A-Z]+_)+ID)(?![^/.]))")
# Telegram's token, and the key of a Bitrix24 webhook.
_KEY_IN_PATH = re.compile(r"(?<=^/bot)\d+:[\w-]+|^(?P<before>/rest/\d+/)[a-z0-9]{10,}(?=/\w+\.\w)")
# Stands for the secret while the URL is cleaned, and path parameters are renamed.
_SECRET_MARK = "~secret~"
_CACHE_BUSTER = re.compile(r"_=\d{10,}")
_APPS_SCRIPT = "script.google.com"
_VERBS = {"GET": "consultar", "POST": "enviar", "PUT": "actualizar", "PATCH": "actualizar", "DELETE": "eliminar"}


class CurlRequest:
    def __init__(
        self,
        command: Command,
        notes: list[str],
        credential: dict[str, Any] | None = None,
        *,
        for_form: bool,
    ) -> None:
        """`credential` is one that the request is already known to need, less its name and hosts."""
        self._command, self._notes, self._credential = command, notes, credential
        self._for_form, self._secret = for_form, ""
        self._template = Template(command, notes, field_by_field=for_form)
        self._placeholders_in_path: dict[str, str] = {}

    def draft(self, options: Options, names: UniqueNames) -> Draft:
        data, parts, data_in_query = sent_data(options), multipart_fields(options), bool(options.all("get"))
        method = _method(options, has_body=bool(parts) or (data is not None and not data_in_query))
        address, query = self._split_url(options)
        headers = read_headers(self._command, options, self._notes)
        media_type = _take_media_type(headers.values) or ("application/json" if options.all("json") else "")
        if data_in_query:
            query, data = f"{query}&{data or ''}", None
        # Postman keeps an empty body from when the request had another method.
        if method == "GET" and "".join((data or "").split()) in ("", "{}"):
            data = None
        if (data or parts) and method == "GET":
            raise Unsupported(_("Es un GET con cuerpo. Usa POST, o -G para enviar los datos en la URL."))
        if options.all("user") and header_value(headers.values, "Authorization") is None:
            self._credential = self._credential or {"kind": CredentialKind.BASIC}

        sent_as = "multipart" if parts else body_format(data, media_type, self._notes) if data else None
        form = list(map(_decoded, split_pairs(data or ""))) if sent_as == "form" else parts
        fixed_query, in_query = self._split_query(query)
        repeats = any(len(dict(pairs)) < len(pairs) for pairs in (form, in_query))
        body = json_body(data or "", self._command) if sent_as == "json" else _fields(form, repeats=repeats)
        body_template = self._body_template(body) if sent_as else NO_BODY
        query_template = self._template.of(_fields(in_query, repeats=repeats), "query")
        url, bound = self._add_path(address)
        if len(self._template.examples) > MAX_PARAMETERS:
            raise too_many_parameters()
        self._leave_to_the_credential(headers.values, headers.to_fill)
        # Apps Script answers every request with a redirect.
        follows = bool(options.all("location", "location-trusted")) or origin_of(url) == _APPS_SCRIPT
        settings = {
            "endpointUrl": url.replace(_SECRET_MARK, SECRET) + (f"?{fixed_query}" if fixed_query else ""),
            "method": method,
            "headers": headers.values,
            **parameter_settings(self._template.examples, self._template.words, self._notes),
            "boundParameters": bound,
            **request_settings(method, query_template, body_template, sent_as, "repeat" if repeats else None),
            "idempotencyHeader": headers.idempotency if method != "GET" else None,
            "readOnly": (method == "POST" and self._template.only_reads) or None,
            "errorWhen": self._template.error_rule,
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
        credential = self._credential and suggested_credential(url, **self._credential)
        secret = "" if self._command.blanks_in(self._secret) else self._secret
        return Draft(values, list(dict.fromkeys(self._notes)), credential, secret, tuple(headers.to_fill))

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
        path = BLANK.sub(self._blank_as_parameter, _KEY_IN_PATH.sub(self._key_as_secret, parts["path"]))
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
        elif names_a_key(name) and not self._credential:
            return self._secret_in_path("")
        return f"{{{name}}}"

    def _key_as_secret(self, match: re.Match[str]) -> str:
        if not self._for_form or self._credential:
            message = _("La ruta lleva una clave, a la vista del equipo. Pásala a una credencial y escribe {{secret}}.")
            self._notes.append(message)
            return match[0]
        before = match["before"] or ""
        return before + self._secret_in_path(match[0].removeprefix(before))

    def _secret_in_path(self, secret: str) -> str:
        self._credential, self._secret = {"kind": CredentialKind.PLACEHOLDER}, secret
        self._notes.append(_("La ruta lleva una clave. Sale de una credencial, y en la URL queda {{secret}}."))
        return _SECRET_MARK

    def _body_template(self, body: Any) -> Any:
        if isinstance(body, dict):
            body.pop(METADATA_KEY, None)
        if not self._credential:
            self._template.choose_secret(body)
            if self._template.secret:
                self._credential, self._secret = {"kind": CredentialKind.PLACEHOLDER}, self._template.secret
        if (template := self._template.of(body, "body")) is None:
            raise Unsupported(_("El cuerpo JSON no tiene ningún valor que enviar."))
        return template

    def _split_query(self, query: str) -> tuple[str, Pairs]:
        """What stays fixed in the URL, and the names and values for the template."""
        written = [pair for pair in split_pairs(query) if not _CACHE_BUSTER.fullmatch(pair)]
        names = [_decoded(pair)[0] for pair in written]
        fixed, pairs = [], []
        for pair in written:
            name, value = _decoded(pair)
            is_key = (names_a_key(name) or shaped_like_a_key(value)) and not PLACEHOLDER.search(value)
            if "=" in pair and is_key and names.count(name) == 1:
                self._take_key_out(name, value)
            elif is_opaque(name) or self._command.blanks_in(name):
                self._notes.append(_("Se quitó de la URL una parte que es una clave o una variable."))
            elif "=" in pair and name:
                pairs.append((name, value))
                if is_opaque(value):
                    message = _("El valor de «%(name)s» no se copió. Si es una clave, pásala a una credencial.")
                    self._notes.append(message % {"name": shorten(name)})
            else:
                fixed.append(quote(pair, safe="%/:?@!$'()*+,;=[]"))
                message = _("«%(name)s» quedó fijo en la URL, igual para todos los clientes.")
                self._notes.append(message % {"name": shorten(name)})
        return "&".join(fixed), pairs

    def _take_key_out(self, name: str, value: str) -> None:
        if self._credential and self._credential.get("key_name") != name:
            message = _(
                "«%(name)s» parece otra clave y se quitó de la URL. Una herramienta lleva una sola credencial: "
                "comprueba si tu API acepta las dos como Basic o en headers."
            )
            self._notes.append(message % {"name": shorten(name)})
            return
        if 0 < len(name) <= MAX_NAME_CHARS:
            self._credential, self._secret = {"kind": CredentialKind.QUERY, "key_name": name}, value
        message = _(
            "«%(name)s» parece una clave, así que se quitó de la URL y sale de una credencial. Si no es una clave, "
            "agrégala como parámetro."
        )
        self._notes.append(message % {"name": shorten(name)})

    def _leave_to_the_credential(self, headers: dict[str, str], to_fill: list[str]) -> None:
        if not self._credential or self._credential["kind"] in (CredentialKind.QUERY, CredentialKind.PLACEHOLDER):
            return
        sent = self._credential.get("key_name", "Authorization").lower()
        to_fill[:] = [name for name in to_fill if name.lower() != sent]
        for name in [name for name in headers if name.lower() == sent]:
            del headers[name]

    def _add_path(self, address: str) -> tuple[str, list[dict[str, Any]]]:
        """The address with its parameters' final names, and those of them that come from the contact."""
        in_path, bound = {}, []
        for typed in dict.fromkeys(path_parameter_names(address)):
            name = self._template.names.claim(typed)
            if placeholder := self._placeholders_in_path.get(typed):
                bound.append({"name": name, "value": placeholder, "required": True})
                message = _("«%(name)s» quedó en Parámetros fijos: sale del contacto, y el modelo no puede cambiarlo.")
                self._notes.append(message % {"name": name})
            else:
                # Any text makes it a required string.
                in_path[name] = "{}"
            address = address.replace(f"{{{typed}}}", f"{{\0{name}}}")
        self._template.examples = in_path | self._template.examples
        address = address.replace("\0", "")
        if names_a_record(address):
            message = _(
                "La ruta parece llevar un código o un nombre. Quedó fijo, igual para todos los clientes y a la vista "
                "del equipo. Si cambia en cada llamada, escribe {id} en su lugar y agrega el parámetro id."
            )
            self._notes.append(message)
        return address, bound


def _fields(pairs: Iterable[tuple[str, str]], *, repeats: bool) -> dict[str, Any]:
    """A repeated name gives a list. A tool that repeats names sends no JSON in a field, so that stays text."""
    texts: dict[str, list[str]] = {}
    for name, text in pairs:
        texts.setdefault(name, []).append(text)
    fields = {}
    for name, (text, *others) in texts.items():
        value = value_of_text(name, text)
        is_text = (repeats and isinstance(value, dict | list)) or names_a_key(name)
        fields[name] = [text, *others] if others else text if is_text else value
    return fields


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
