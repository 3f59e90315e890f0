"""An operation's parameters and body, gathered into the one flat object that a tool takes."""

import re
from typing import Any
from urllib.parse import quote, urlencode

from django.utils.translation import gettext as _

from tools.importers.drafts import (
    UniqueNames,
    Unsupported,
    changes_with_each_request,
    models_accept,
    once_only_reason,
    refusals_as_unsupported,
    suggested_credential,
)
from tools.importers.keys import names_a_key, names_something_private, names_the_api_key
from tools.importers.openapi.document import Document, Node, is_true, malformed, scalar_text
from tools.importers.openapi.keywords import describe, example_of, unchecked_rule_note
from tools.importers.openapi.schemas import Schemas, leave_out, refused_name, types_of
from tools.models import CredentialKind
from tools.rules.basics import shorten
from tools.rules.headers import OWNED_HEADERS, clean_header_name, clean_header_value
from tools.rules.parameter_schema import Schema
from tools.rules.urls import PATH_PARAMETER
from workspaces.text import is_storable, snake_case

_JSON_TYPE = re.compile(r"application/([\w.+-]+\+)?json", re.ASCII)
_FORM_TYPE = "application/x-www-form-urlencoded"
_ANY_JSON = ("application/*+json", "application/*", "*/*")
_SET_ELSEWHERE = {*OWNED_HEADERS, "accept", "content-type"}


class Inputs:
    def __init__(self, document: Document, server: str, credential: dict[str, Any] | None, notes: list[str]) -> None:
        self._document, self._server, self._notes = document, server, notes
        self._schemas = Schemas(document, notes)
        self.credential = credential
        self._properties: dict[str, Schema] = {}
        self._required: list[str] = []
        self._other_fields: Schema | bool = False
        self._in_query: list[str] = []
        self._fixed_query: dict[str, str] = {}
        self._headers: dict[str, str] = {}
        self._body_format: str | None = None

    def settings(self, method: str, path: str, parameters: list[Any], body: Any) -> dict[str, Any]:
        declared = self._by_place(parameters)
        self._add_body(method, self._document.resolved(body, "requestBody"))
        for (place, _key), parameter in declared.items():
            if place != "path":
                self._add_parameter(place, parameter)
        url = self._server + self._add_path(path, declared)
        if self._fixed_query:
            url += ("&" if "?" in url else "?") + urlencode(self._fixed_query, quote_via=quote)
        schema: Schema = {"type": "object", "properties": self._properties}
        schema |= {"required": self._required} if self._required else {}
        schema["additionalProperties"] = self._other_fields
        has_body = self._body_format is not None or method not in ("GET", "DELETE")
        return {
            "endpointUrl": url,
            "method": method,
            "headers": self._headers,
            "jsonSchema": schema if self._properties or self._other_fields else None,
            "queryParameters": self._in_query if has_body else None,
            "bodyFormat": self._body_format if self._body_format == "form" or method == "DELETE" else None,
            "metadataInBody": False,
        }

    def _by_place(self, parameters: list[Any]) -> dict[tuple[str, str], Node]:
        """A later parameter replaces an earlier one, as an operation's replaces its path's."""
        declared = {}
        for written in parameters:
            self._document.spend(nodes=2)
            parameter = self._document.resolved(written, "parameters")
            place, name = parameter.get("in"), self._document.text(parameter.get("name"))
            if place not in ("path", "query", "header", "cookie") or not name or not is_storable(name):
                raise malformed("parameters")
            declared[place, name.lower() if place == "header" else name] = parameter
        return declared

    def _add_body(self, method: str, body: Node) -> None:
        content = self._document.mapping(body.get("content"), "content")
        media = {self._document.text(name).partition(";")[0].strip().lower(): value for name, value in content.items()}
        if not media:
            return
        if method == "GET":
            cause = Unsupported(_("Un GET no lleva cuerpo."))
            leave_out("requestBody", cause, self._notes, required=is_true(body.get("required")))
            return
        preferred = ("application/json", *filter(_JSON_TYPE.fullmatch, media), _FORM_TYPE, "text/json", *_ANY_JSON)
        if (media_type := next((name for name in preferred if name in media), None)) is None:
            message = _("El cuerpo es %(type)s. Una herramienta envía JSON o un formulario.")
            raise Unsupported(message % {"type": shorten(", ".join(media))})
        self._body_format = "form" if media_type == _FORM_TYPE else "json"
        if media_type not in ("application/json", _FORM_TYPE, *_ANY_JSON):
            self._headers["Content-Type"] = media_type
        chosen = self._document.resolved(media[media_type], "content")
        self._add_body_fields(self._schemas.convert(chosen.get("schema")))
        if self._body_format == "form":
            self._encode_form_fields(self._document.resolved(chosen.get("encoding"), "encoding"))

    def _add_body_fields(self, schema: Schema) -> None:
        if "object" not in (types_of(schema) or ["object"]):
            raise Unsupported(_("El cuerpo es una lista o un valor suelto. Una herramienta envía un objeto."))
        self._properties, self._required = schema.get("properties", {}), schema.get("required", [])
        for variant in _variants(schema):
            # Variants that only say which fields go together leave the fields themselves usable.
            if not self._properties or not variant.get("properties", {}).keys() <= self._properties.keys():
                raise Unsupported(_("El cuerpo tiene varias formas posibles (oneOf o anyOf), y los modelos piden una."))
        rules = ("oneOf", "anyOf", "enum", "minProperties", "maxProperties")
        self._notes += [unchecked_rule_note(keyword) for keyword in rules if keyword in schema]
        self._other_fields = schema.get("additionalProperties", not self._properties)
        if self._other_fields and not self._properties:
            self._notes.append(_("El documento no detalla los campos del cuerpo: explícalos en la descripción."))

    def _encode_form_fields(self, encodings: Node) -> None:
        for name, schema in list(self._properties.items()):
            encoding = self._document.resolved(encodings.get(name), "encoding")
            # With no style given, a form carries an object as JSON, which is how a tool sends it.
            is_json = "object" in types_of(schema) or encoding.get("contentType") == "application/json"
            if is_json and "style" not in encoding and "explode" not in encoding:
                continue
            try:
                self._properties[name] = self._single_value(name, schema, encoding.get("style", "form"))
            except Unsupported as error:
                leave_out(name, error, self._notes, required=name in self._required)
                del self._properties[name]

    def _add_parameter(self, place: str, parameter: Node) -> None:
        name, required = scalar_text(parameter["name"]), is_true(parameter.get("required"))
        if self._credential_sends(place, name) or (place == "header" and name.lower() in _SET_ELSEWHERE):
            return
        try:
            if place == "cookie":
                raise Unsupported(_("Va en una cookie, y el modelo no completa cookies."))
            schema = self._parameter_schema(name, parameter)
            may_be_key = names_a_key(name) and "enum" not in schema
            is_needed_key = may_be_key and required and (place == "header" or "api" in name.lower())
            if self.credential is None and (is_needed_key or names_the_api_key(name)):
                self._take_as_credential(place, name)
            elif place == "header":
                self._add_header(name, parameter, schema, required)
            else:
                self._add_query(name, schema, required)
                if may_be_key:
                    message = _("«%(name)s» parece una clave, y la escribirá el modelo. No la pongas en el prompt.")
                    self._notes.append(message % {"name": shorten(name)})
        except Unsupported as error:
            leave_out(name, error, self._notes, required=required)

    def _credential_sends(self, place: str, name: str) -> bool:
        if self.credential is None or place == "cookie":
            return False
        in_query = self.credential["kind"] == CredentialKind.QUERY
        return (
            in_query == (place == "query") and self.credential.get("key_name", "Authorization").lower() == name.lower()
        )

    def _take_as_credential(self, place: str, name: str) -> None:
        """Many documents declare their key as one more parameter."""
        with refusals_as_unsupported():
            self.credential = suggested_credential(self._server, place, key_name=clean_header_name(name))
        self._notes.append(_("«%(name)s» parece una clave, así que va en una credencial.") % {"name": name})

    def _add_header(self, name: str, parameter: Node, schema: Schema, required: bool) -> None:
        if changes_with_each_request(name):
            raise Unsupported(once_only_reason())
        value = _constant(schema) or scalar_text(schema.get("default"))
        if "version" in name.lower():
            written = self._document.resolved(parameter.get("schema"), "schema")
            value = value or example_of(parameter) or example_of(written)
        if required and not value and not names_something_private(name):
            raise Unsupported(
                _("Va en un header, que el modelo no completa. Si no cambia, dale un «default» en el documento.")
            )
        if not value or not (required or "version" in name.lower()):
            raise Unsupported(_("Va en un header, y el modelo no completa headers."))
        with refusals_as_unsupported():
            self._headers[clean_header_name(name)] = clean_header_value(value)
        if not _constant(schema):
            message = _("El header %(name)s lleva siempre «%(value)s», el valor que sugiere el documento.")
            self._notes.append(message % {"name": name, "value": shorten(value)})

    def _add_query(self, name: str, schema: Schema, required: bool) -> None:
        if required and is_storable(constant := _constant(schema)) and constant and name not in self._properties:
            self._fixed_query[name] = constant
            return
        if not models_accept(name):
            raise refused_name()
        if name in self._properties:
            if not required or name in self._required:
                raise Unsupported(_("El mismo nombre va en la URL y en el cuerpo."))
            self._notes.append(_("Se omitió «%(name)s» del cuerpo: ya va en la URL.") % {"name": name})
        self._properties[name] = schema
        self._in_query.append(name)
        self._required += [name] if required else []

    def _add_path(self, path: str, declared: dict[tuple[str, str], Node]) -> str:
        """A path parameter's name is never sent, so it can change freely."""
        free_names = UniqueNames([*self._properties, *self._fixed_query])
        names, properties = {}, {}
        for written in dict.fromkeys(PATH_PARAMETER.findall(path)):
            self._document.spend()
            wanted = written if models_accept(written) else snake_case(written) or "valor"
            name = names[written] = free_names.claim(f"{wanted[:59]}_path" if wanted in self._properties else wanted)
            try:
                schema = self._parameter_schema(written, declared.get(("path", written), {}))
                properties[name] = schema if schema.keys() - {"description"} else {"type": "string"} | schema
            except Unsupported as error:
                leave_out(written, error, self._notes, required=True)
            if name != written:
                message = _("El parámetro de ruta «%(old)s» se llama «%(new)s» en la herramienta.")
                self._notes.append(message % {"old": shorten(written), "new": name})
        self._properties, self._required = properties | self._properties, [*properties, *self._required]
        return PATH_PARAMETER.sub(lambda match: f"{{{names[match[1]]}}}", path)

    def _parameter_schema(self, name: str, parameter: Node) -> Schema:
        private = names_something_private(name)
        if content := self._document.mapping(parameter.get("content"), "content"):
            media_type, media = next(iter(content.items()))
            schema = self._schemas.convert(self._document.resolved(media, "content").get("schema"), private=private)
            # A tool JSON-encodes everything but text, and only in the query.
            is_json = media_type == "application/json" and parameter["in"] == "query"
            if not is_json or "string" in (types_of(schema) or ["string"]):
                raise Unsupported(_("Va codificado como %(type)s.") % {"type": shorten(media_type)})
        else:
            schema = self._schemas.convert(parameter.get("schema"), private=private)
            schema = self._single_value(name, schema, parameter.get("style"))
        if description := describe([parameter], private=private):
            self._document.spend(len(description))
            inner = schema.get("description", "")
            schema["description"] = inner if description in inner else f"{description} {inner}".strip()
        return schema

    def _single_value(self, name: str, schema: Schema, style: Any) -> Schema:
        """A tool sends a list as JSON, which no style is. A list of one, though, is written as its bare item."""
        is_list = "array" in types_of(schema)
        value = schema["items"] if is_list else schema
        if not _is_scalar(value) or schema.get("minItems", 0) > 1:
            raise Unsupported(_("Es un objeto o una lista que la API no espera como JSON, el formato que se envía."))
        if style in ("label", "matrix", "deepObject"):
            raise Unsupported(_("Lleva el estilo «%(style)s», que una herramienta no envía.") % {"style": style})
        if is_list:
            self._notes.append(
                _("«%(name)s» es una lista, pero la herramienta envía un solo valor.") % {"name": shorten(name)}
            )
            value = value | {"description": f"{schema.get('description', '')} (One value only.)".strip()}
        # A null is left out of a URL, which a required parameter must not be.
        if len(types := [kind for kind in types_of(value) if kind != "null"]) == 1:
            value = value | {"type": types[0]}
        return value


def _variants(schema: Schema) -> list[Schema]:
    return schema.get("oneOf") or schema.get("anyOf") or []


def _is_scalar(schema: Schema) -> bool:
    return not {"object", "array"}.intersection(types_of(schema)) and all(map(_is_scalar, _variants(schema)))


def _constant(schema: Schema) -> str:
    return scalar_text(schema["enum"][0]) if len(schema.get("enum", [])) == 1 else ""
