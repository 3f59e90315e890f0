"""Each request of a Postman collection (v2.0 or v2.1), read as the cURL command that Postman would copy for it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from tools.importers.curl.options import Options
from tools.importers.curl.request import CurlRequest
from tools.importers.curl.shell import Command
from tools.importers.drafts import (
    MAX_NAME_CHARS,
    Draft,
    ImportResult,
    NeedsBaseUrl,
    Skipped,
    UniqueNames,
    Unsupported,
    file_upload,
    prose,
    refusals_as_unsupported,
    too_many_parameters,
    unsupported_body,
)
from tools.importers.keys import names_a_key
from tools.importers.limits import MAX_CURL_WORDS, MAX_EXPANDED_OPERATION_BYTES, MAX_FOLDER_DEPTH, MAX_OPERATIONS
from tools.importers.openapi.document import scalar_text
from tools.importers.openapi.parsing import parse_json
from tools.limits import MAX_DESCRIPTION_CHARS, MIN_DESCRIPTION_CHARS
from tools.models import CredentialKind
from tools.rules.basics import shorten
from tools.rules.headers import clean_header_name
from tools.rules.urls import clean_url
from workspaces.text import snake_case, storable

Node = dict[str, Any]

_VARIABLE = re.compile(r"\{\{([^{}]*)\}\}")
_STRING_OR_VARIABLE = re.compile(r'("(?:[^"\\]|\\.)*+"?)|\{\{[^{}"]*\}\}')
_ORIGIN = re.compile(r"(\w+://)?[^/?#]*")
_MAX_VARIABLE_NESTING = 5
_MEDIA_TYPES = {"json": "application/json", "xml": "application/xml", "html": "text/html"}


@dataclass(frozen=True)
class _Scope:
    """What a request inherits from its folders and its collection."""

    folders: tuple[str, ...] = ()
    variables: tuple[dict[str, str], ...] = ()
    """The nearest first."""
    auth: Node = field(default_factory=dict)
    has_script: bool = False

    def inside(self, item: Node) -> "_Scope":
        rows = _enabled(item.get("variable"))
        variables = {_text(row.get("key") or row.get("id")): _text(row.get("value")) for row in rows}
        auth = _object(item.get("auth"))
        scripts = [_object(row.get("script")) for row in _enabled(item.get("event")) if row.get("listen") != "test"]
        has_script = any(isinstance(lines := row.get("exec"), list | str) and any(lines) for row in scripts)
        inherits = auth.get("type") in (None, "inherit")
        return _Scope(
            self.folders, (variables, *self.variables), self.auth if inherits else auth, self.has_script or has_script
        )

    def filled(self, value: Any, *, but_keys: bool = False) -> str:
        """With the variables that have a value. One that has none stays as `{{name}}`."""
        text, size = _text(value), 0

        def value_of(match: re.Match[str]) -> str:
            nonlocal size
            known = next((scope[match[1]] for scope in self.variables if scope.get(match[1])), match[0])
            size += len(known)
            if size > MAX_EXPANDED_OPERATION_BYTES:
                message = _("Con sus variables, la solicitud supera el límite de %(limit)s KB.")
                raise Unsupported(message % {"limit": MAX_EXPANDED_OPERATION_BYTES // 1024})
            return match[0] if but_keys and names_a_key(match[1]) else known

        for _level in range(_MAX_VARIABLE_NESTING):
            text = _VARIABLE.sub(value_of, text)
        return text


def import_postman(text: str, base_url: str | None) -> ImportResult:
    root = _object(parse_json(text))
    root = _object(root.get("collection")) or root
    if not isinstance(root.get("item"), list):
        message = _("No es una colección de Postman. En Postman, expórtala con el formato Collection v2.1.")
        raise ValidationError(message, code="not_postman")
    result, names = ImportResult(), UniqueNames()
    requests = list(_requests(root, _Scope().inside(root)))
    if not requests:
        raise ValidationError(_("La colección no tiene ninguna solicitud."), code="no_operations")
    if len(requests) > MAX_OPERATIONS:
        message = _("El documento supera el límite de %(limit)s operaciones.") % {"limit": MAX_OPERATIONS}
        raise ValidationError(message, code="too_many")
    for item, scope in requests:
        try:
            result.drafts.append(_draft(item, scope, base_url, names))
        except Unsupported as error:
            result.skipped.append(Skipped(_label(item, scope) or _("Sin nombre"), str(error)))
            if isinstance(error, NeedsBaseUrl):
                result.server_problem = str(error)
    return result


def _requests(folder: Node, scope: _Scope) -> Iterator[tuple[Node, _Scope]]:
    if len(scope.folders) > MAX_FOLDER_DEPTH:
        message = _("El documento anida más de %(limit)s niveles.") % {"limit": MAX_FOLDER_DEPTH}
        raise ValidationError(message, code="too_deep")
    for item in _enabled(folder.get("item")):
        inner = scope.inside(item)
        if "request" in item:
            yield item, inner
        else:
            yield from _requests(item, replace(inner, folders=(*scope.folders, prose(item.get("name"), 40))))


def _label(item: Node, scope: _Scope) -> str:
    return prose(" / ".join(filter(None, [*scope.folders[-1:], _text(item.get("name"))])), MAX_NAME_CHARS)


def _draft(item: Node, scope: _Scope, base_url: str | None, names: UniqueNames) -> Draft:
    request = {"url": item["request"]} if isinstance(item["request"], str) else _object(item["request"])
    scope, notes = scope.inside(request), []
    if scope.has_script:
        notes.append(_("Postman ejecuta un script antes de esta solicitud. La herramienta no lo hace."))
    method = _text(request.get("method")).upper() or "GET"
    given = [("request", method)]
    given += [("header", f"{name}: {value}") for name, value in _pairs(request.get("header"), scope)]
    # Postman keeps the body of a GET, and does not send it.
    if method != "GET":
        given += _body(_object(request.get("body")), scope, has_type=any(map(_is_content_type, given)))
    if len(given) > MAX_CURL_WORDS:
        raise too_many_parameters()
    credential, secret = _credential(scope, notes)
    options = Options(given, [_url(request.get("url"), scope, base_url)])
    draft = CurlRequest(Command(), notes, credential, for_form=True).draft(options, UniqueNames())

    described = request.get("description") or item.get("description")
    description = prose(_object(described).get("content") or described, MAX_DESCRIPTION_CHARS)
    if len(description) < MIN_DESCRIPTION_CHARS:
        description = f"{_label(item, scope)}. {draft.values['description']}".lstrip(". ")
        draft.notes.append(_("El documento casi no la describe. Escribe una descripción: el modelo decide con ella."))
    values = {
        "name": _label(item, scope) or draft.values["name"],
        "function_name": names.claim(snake_case(_text(item.get("name"))) or draft.values["function_name"]),
        "description": description,
    }
    return replace(draft, values=draft.values | values, secret="" if "{{" in secret else secret or draft.secret)


def _url(written: Any, scope: _Scope, base_url: str | None) -> str:
    parts = _object(written)
    address, _mark, query = _text(parts.get("raw") if parts else written).partition("?")
    if not address and parts:
        port = f":{_text(parts['port'])}" if parts.get("port") else ""
        host, path = _joined(parts.get("host"), "."), _joined(parts.get("path"), "/").lstrip("/")
        address = f"{_text(parts.get('protocol')) or 'https'}://{host}{port}/{path}"
    if isinstance(parts.get("query"), list):
        rows = [row for row in _enabled(parts["query"]) if _text(row.get("key"))]
        query = "&".join(
            _text(row["key"]) + ("" if row.get("value") is None else "=" + _text(row["value"]).replace("&", "%26"))
            for row in rows
        )
    origin = _ORIGIN.match(address.strip())
    assert origin
    start = base_url or scope.filled(origin[0])
    if unknown := _VARIABLE.search(start):
        message = _("La dirección usa la variable %(variable)s, que la colección no define.")
        raise NeedsBaseUrl(f"{message % {'variable': shorten(unknown[0])}} {_('Indica la URL base de la API.')}")
    path = scope.filled(address.strip()[origin.end() :], but_keys=True)
    return f"{start.rstrip('/')}{path}?{scope.filled(query).replace('#', '%23')}"


def _body(body: Node, scope: _Scope, *, has_type: bool) -> list[tuple[str, str]]:
    mode = None if body.get("disabled") is True else body.get("mode")
    if mode == "urlencoded":
        pairs = _pairs(body.get(mode), scope)
        return [("data-raw", f"{quote(name, safe='')}={quote(value, safe='')}") for name, value in pairs]
    if mode == "file" or (mode == "formdata" and any(row.get("type") == "file" for row in _enabled(body.get(mode)))):
        raise file_upload()
    if mode == "formdata":
        return [("form-string", f"{name}={value}") for name, value in _pairs(body.get(mode), scope)]
    if mode == "graphql":
        graphql = _object(body.get(mode))
        written = graphql.get("variables")
        variables = _json_text(json.dumps(written) if isinstance(written, dict) else written, scope).strip()
        query = json.dumps(scope.filled(graphql.get("query"), but_keys=True))
        return [("json", f'{{"query":{query},"variables":{variables or "{}"}}}')]
    if mode != "raw" or not _text(body.get(mode)).strip():
        return []
    language = _text(_object(_object(body.get("options")).get("raw")).get("language"))
    if language in ("xml", "html") and not has_type:
        raise unsupported_body(_MEDIA_TYPES[language])
    is_json = language == "json" or _text(body[mode]).lstrip().startswith(("{", "["))
    return [("json", _json_text(body[mode], scope))] if is_json else [("data-raw", scope.filled(body[mode]))]


def _json_text(written: Any, scope: _Scope) -> str:
    """A variable outside quotes that has no value stands for a number, most of the time."""
    return _STRING_OR_VARIABLE.sub(lambda match: match[1] or "1", scope.filled(written))


def _credential(scope: _Scope, notes: list[str]) -> tuple[Node | None, str]:
    """The credential's values but for its name and hosts, and its secret."""
    kind = _text(scope.auth.get("type"))
    written = scope.auth.get(kind)
    rows = {_text(row.get("key")): row.get("value") for row in _enabled(written)} or _object(written)

    def value(key: str) -> str:
        return scope.filled(rows.get(key)).strip()

    def user(key: str) -> Node:
        return {} if "{{" in value(key) else {"username": prose(value(key), 300)}

    if kind in ("", "noauth"):
        return None, ""
    if kind == "bearer":
        return {"kind": CredentialKind.BEARER}, value("token")
    if kind == "basic":
        return {"kind": CredentialKind.BASIC, **user("username")}, value("password")
    if kind == "apikey":
        with refusals_as_unsupported():
            name = clean_header_name(value("key"))
        place = CredentialKind.QUERY if value("in") == "query" else CredentialKind.HEADER
        return {"kind": place, "key_name": name}, value("value")
    if kind != "oauth2":
        message = _("Requiere la autenticación «%(kind)s», que una credencial no admite.")
        raise Unsupported(message % {"kind": shorten(kind)})
    if value("grant_type") == "client_credentials" and "{{" not in value("accessTokenUrl"):
        with refusals_as_unsupported(_("URL del token")):
            token_url = clean_url(value("accessTokenUrl"), settings.EGRESS_ALLOW)
        token = {"token_url": token_url, "scope": prose(value("scope"), 1000)}
        return {"kind": CredentialKind.OAUTH2, **token, **user("clientId")}, value("clientSecret")
    notes.append(_("La API usa OAuth2 con inicio de sesión. Necesitas un token ya emitido, y renovarlo si vence."))
    return {"kind": CredentialKind.BEARER}, value("accessToken")


def _is_content_type(option: tuple[str, str]) -> bool:
    return option[1].lower().startswith("content-type:")


def _pairs(rows: Any, scope: _Scope) -> list[tuple[str, str]]:
    named = [row for row in _enabled(rows) if _text(row.get("key")).strip()]
    if len(named) > MAX_CURL_WORDS:
        raise too_many_parameters()
    return [(scope.filled(row["key"]), scope.filled(row.get("value"))) for row in named]


def _enabled(rows: Any) -> list[Node]:
    rows = rows if isinstance(rows, list) else []
    return [row for row in rows if isinstance(row, dict) and row.get("disabled") is not True]


def _joined(steps: Any, separator: str) -> str:
    return separator.join(map(_text, steps)) if isinstance(steps, list) else _text(steps)


def _object(value: Any) -> Node:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str:
    return storable(scalar_text(value))
