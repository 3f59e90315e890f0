"""An operation's parameters and body, as a tool's parameters and the templates that place them."""

import re
from typing import Any
from urllib.parse import quote, urlencode

from django.utils.translation import gettext as _

from tools.importers.drafts import (
    IDEMPOTENCY_KEY,
    NO_BODY,
    ParameterNames,
    Unsupported,
    argument,
    changes_with_each_request,
    refusals_as_unsupported,
    request_settings,
    suggested_credential,
    unsupported_body,
)
from tools.importers.keys import names_a_key, names_an_idempotency_key, names_something_private, names_the_api_key
from tools.importers.openapi.document import Document, Node, is_true, malformed, scalar_text
from tools.importers.openapi.fields import Field, as_joined_text, in_one_style, is_scalar, styled, without_null
from tools.importers.openapi.keywords import describe, example_of, unchecked_rule_note
from tools.importers.openapi.schemas import Schemas, Selection, leave_out, types_of, variants_of, with_accepted_names
from tools.importers.openapi.security import Access
from tools.models import CredentialKind
from tools.rules.basics import shorten
from tools.rules.headers import OWNED_HEADERS, clean_header_name, clean_header_value
from tools.rules.parameter_schema import Schema
from tools.rules.urls import PATH_PARAMETER
from tools.templating.placeholders import SECRET
from workspaces.text import is_storable

_JSON_TYPE = re.compile(r"application/([\w.+-]+\+)?json", re.ASCII)
_FORMS = {"application/x-www-form-urlencoded": "form", "multipart/form-data": "multipart"}
_ANY_JSON = ("application/*+json", "application/*", "*/*")
_SET_ELSEWHERE = {*OWNED_HEADERS, "content-type"}
_PATH_PREFIXES = {"label": ".", "matrix": ";{name}="}


class Inputs:
    def __init__(self, document: Document, server: str, access: Access, selection: Selection) -> None:
        self._document, self._server, self._selection = document, server, selection
        self.notes: list[str] = []
        self.credential, self.headers_to_fill = access.credential, list(access.headers_to_fill)
        self._schemas = Schemas(document, selection, self.notes)
        self._fields: list[Field] = []
        self._fixed_query: dict[str, str] = {}
        self._headers: dict[str, str] = {}
        self._idempotency_header: str | None = None
        self._body_format: str | None = None
        # The template: an object that its fields are added to, or one placeholder.
        self._body: Any = NO_BODY
        self._whole_body: Schema | None = None
        self._names = ParameterNames()
        self._properties: dict[str, Schema] = {}
        self._required: list[str] = []

    def settings(self, method: str, path: str, parameters: list[Any], body: Any) -> dict[str, Any]:
        declared = self._by_place(parameters)
        for (place, _key), parameter in declared.items():
            if place != "path":
                self._add_parameter(method, place, parameter)
        self._add_body(method, self._document.resolved(body, "requestBody"))
        fields, list_style = in_one_style(self._fields, self.notes)
        query = self._place(fields)
        url = self._server + self._add_path(path, declared)
        if self._fixed_query:
            url += "?" + urlencode(self._fixed_query, quote_via=quote)
        schema: Schema = {"type": "object", "properties": self._properties}
        schema |= {"required": self._required} if self._required else {}
        return {
            "endpointUrl": url,
            "method": method,
            "headers": self._headers,
            "jsonSchema": schema | {"additionalProperties": False} if self._properties else None,
            **request_settings(method, query, self._body, self._body_format, list_style),
            "idempotencyHeader": self._idempotency_header,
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

    def _place(self, fields: list[Field]) -> dict[str, str]:
        """Gives each field its parameter, and returns the query's template. The body keeps a name that both have."""
        query: dict[str, str] = {}
        self._names.reserve(field.key for field in fields)
        for field in sorted(fields, key=lambda field: not field.in_body):
            template = self._body if field.in_body else query
            if field.key not in template:
                name = self._names.claim(field.key, "body" if field.in_body else "query")
                template[field.key] = self._declare(name, field.schema, field.required)
        if self._whole_body is not None:
            wanted = "items" if "array" in types_of(self._whole_body) else "body"
            self._body = self._declare(self._names.claim(wanted, "body"), self._whole_body, required=True)
        return query

    def _declare(self, name: str, schema: Schema, required: bool) -> str:
        self._properties[name] = with_accepted_names(schema)
        self._required += [name] if required else []
        return argument(name)

    def _add_body(self, method: str, body: Node) -> None:
        content = self._document.mapping(body.get("content"), "content")
        media = {self._document.text(name).partition(";")[0].strip().lower(): value for name, value in content.items()}
        if not media:
            return
        if method == "GET":
            written = self._document.resolved(next(iter(media.values())), "content").get("schema")
            schema = self._document.resolved(written, "schema")
            # Some documents give every operation a body, and leave a GET's without fields.
            if schema.get("properties") or schema.get("additionalProperties") is not False:
                cause = Unsupported(_("Un GET no lleva cuerpo."))
                leave_out("requestBody", cause, self.notes, required=is_true(body.get("required")))
            return
        preferred = ("application/json", *filter(_JSON_TYPE.fullmatch, media), *_FORMS, "text/json", *_ANY_JSON)
        if (media_type := next((name for name in preferred if name in media), None)) is None:
            raise unsupported_body(", ".join(media))
        self._body_format = _FORMS.get(media_type, "json")
        if media_type not in ("application/json", *_FORMS, *_ANY_JSON):
            self._headers["Content-Type"] = media_type
        chosen = self._document.resolved(media[media_type], "content")
        schema = self._schemas.convert(chosen.get("schema"))
        if self._body_format != "json":
            self._add_form(schema, self._document.resolved(chosen.get("encoding"), "encoding"))
        elif _is_plain_object(schema):
            self._fields += self._body_fields(schema)
        else:
            self._whole_body = schema if types_of(schema) or variants_of(schema) else {"type": "object"} | schema
            if not {"properties", "items", "anyOf", "oneOf"} & schema.keys():
                self.notes.append(_("El documento no detalla los campos del cuerpo: explícalos en la descripción."))

    def _add_form(self, schema: Schema, encodings: Node) -> None:
        """A form's variants become one set of fields, since a template names every key."""
        properties = dict(schema.get("properties", {}))
        for variant in variants_of(schema):
            properties = variant.get("properties", {}) | properties
        has_no_fields = not properties and "properties" not in schema
        if has_no_fields and self._body_format == "multipart":
            raise unsupported_body("multipart/form-data")
        if self._body_format == "multipart":
            self.notes.append(_("Es un formulario multipart. La herramienta envía sus campos de texto, sin archivos."))
        if has_no_fields and schema.get("additionalProperties") is not False:
            self.notes.append(_("El documento no detalla los campos del formulario: agrégalos en Solicitud."))
        for field in self._body_fields(schema | {"properties": properties}):
            self._fields += styled(field, self._document.resolved(encodings.get(field.key), "encoding"), self.notes)

    def _body_fields(self, schema: Schema) -> list[Field]:
        """Those that the model fills. The server's go straight into the template."""
        rules = ("oneOf", "anyOf", "enum", "minProperties", "maxProperties")
        self.notes += [unchecked_rule_note(keyword) for keyword in rules if keyword in schema]
        self._body, fields = {}, []
        for name, rule in schema.get("properties", {}).items():
            if names_an_idempotency_key(name):
                self._body[name] = IDEMPOTENCY_KEY
            elif self.credential is None and names_the_api_key(name):
                self._take_as_credential(CredentialKind.PLACEHOLDER, name)
                self._body[name] = SECRET
            else:
                fields.append(Field(name, rule, name in schema.get("required", []), in_body=True))
        return fields

    def _add_parameter(self, method: str, place: str, parameter: Node) -> None:
        name, required = scalar_text(parameter["name"]), is_true(parameter.get("required"))
        if self._credential_sends(place, name) or (place == "header" and name.lower() in _SET_ELSEWHERE):
            return
        if self.credential is None and place != "cookie" and names_the_api_key(name):
            self._take_as_credential(place, name)
            return
        if place == "query" and not required and not self._selection.keeps((f"?{name}",)):
            return
        try:
            schema, written = self._parameter_schema(name, parameter)
            may_be_key = names_a_key(name) and "enum" not in schema
            is_needed_key = may_be_key and required and (place == "header" or "api" in name.lower())
            if place == "cookie":
                self._ask_for_header("Cookie", name, required)
            elif self.credential is None and is_needed_key and not changes_with_each_request(name):
                self._take_as_credential(place, name)
            elif place == "header":
                self._add_header(method, name, parameter, schema, required)
            elif required and is_storable(constant := _constant(schema)) and constant:
                self._fixed_query[name] = constant
            else:
                self._fields += styled(Field(name, schema, required), written, self.notes)
                if may_be_key:
                    message = _("«%(name)s» parece una clave, y la escribirá el modelo. No la pongas en el prompt.")
                    self.notes.append(message % {"name": shorten(name)})
        except Unsupported as error:
            leave_out(name, error, self.notes, required=required)

    def _credential_sends(self, place: str, name: str) -> bool:
        if self.credential is None or place == "cookie":
            return False
        in_query = self.credential["kind"] == CredentialKind.QUERY
        return (
            in_query == (place == "query") and self.credential.get("key_name", "Authorization").lower() == name.lower()
        )

    def _take_as_credential(self, kind: str, name: str) -> None:
        """Many documents declare their key as one more parameter."""
        with refusals_as_unsupported():
            named = {} if kind == CredentialKind.PLACEHOLDER else {"key_name": clean_header_name(name)}
        self.credential = suggested_credential(self._server, kind, **named)
        self.notes.append(_("«%(name)s» parece una clave, así que va en una credencial.") % {"name": shorten(name)})

    def _add_header(self, method: str, name: str, parameter: Node, schema: Schema, required: bool) -> None:
        with refusals_as_unsupported():
            name = clean_header_name(name)
        is_for_our_key = changes_with_each_request(name) and (required or names_an_idempotency_key(name))
        if is_for_our_key and method != "GET" and not self._idempotency_header:
            self._idempotency_header = name
            return
        value = _constant(schema) or scalar_text(schema.get("default"))
        is_version = "version" in name.lower()
        if is_version:
            written = self._document.resolved(parameter.get("schema"), "schema")
            value = value or example_of(parameter) or example_of(written)
        if name.lower() == "accept" and not value:
            value = "application/json"
        if not value or "{{" in value or changes_with_each_request(name) or not (required or is_version):
            self._ask_for_header(name, name, required or "{{" in value)
            return
        with refusals_as_unsupported():
            self._headers[name] = clean_header_value(value)
        if not _constant(schema):
            message = _("El header %(name)s lleva siempre «%(value)s», el valor que sugiere el documento.")
            self.notes.append(message % {"name": name, "value": shorten(value)})

    def _ask_for_header(self, header: str, name: str, required: bool) -> None:
        if not required:
            message = _("El header %(name)s es opcional. Si lo necesitas, agrégalo en Headers Personalizados.")
            self.notes.append(message % {"name": header})
            return
        if header.lower() not in map(str.lower, self.headers_to_fill):
            self.headers_to_fill.append(header)
        if header != name:
            self.notes.append(_("El header Cookie debe llevar %(name)s=valor.") % {"name": shorten(name)})

    def _add_path(self, path: str, declared: dict[tuple[str, str], Node]) -> str:
        """A path parameter's name is never sent, so it can change freely."""
        placed, properties = {}, {}
        for written in dict.fromkeys(PATH_PARAMETER.findall(path)):
            self._document.spend()
            parameter = declared.get(("path", written), {})
            try:
                schema, _style = self._parameter_schema(written, parameter)
            except Unsupported as error:
                leave_out(written, error, self.notes, required=True)
            schema = without_null(schema) if is_scalar(schema) else as_joined_text(schema, "comma")
            name = self._names.claim(written, "path")
            properties[name] = schema if schema.keys() - {"description"} else {"type": "string"} | schema
            prefix = _PATH_PREFIXES.get(scalar_text(parameter.get("style")), "").format(name=quote(written))
            placed[written] = f"{prefix}{{{name}}}"
        self._properties, self._required = properties | self._properties, [*properties, *self._required]
        return PATH_PARAMETER.sub(lambda match: placed[match[1]], path)

    def _parameter_schema(self, name: str, parameter: Node) -> tuple[Schema, Node]:
        """The schema, and what says how its value is written."""
        written = parameter
        if content := self._document.mapping(parameter.get("content"), "content"):
            media_type, media = next(iter(content.items()))
            schema = self._schemas.convert(self._document.resolved(media, "content").get("schema"), name)
            written = {"contentType": "application/json"}
            if is_scalar(schema) or not _JSON_TYPE.fullmatch(media_type):
                schema = {"type": "string", "description": f"Written as {shorten(ascii(media_type))}."}
        else:
            schema = self._schemas.convert(parameter.get("schema"), name)
        if description := describe([parameter], private=names_something_private(name)):
            self._document.spend(len(description))
            inner = schema.get("description", "")
            schema["description"] = inner if description in inner else f"{description} {inner}".strip()
        return schema, written


def _is_plain_object(schema: Schema) -> bool:
    """Whether a template can name all its keys. Variants that only say which fields go together add none."""
    if "object" not in (types_of(schema) or ["object"]) or isinstance(schema.get("additionalProperties"), dict):
        return False
    if "properties" not in schema:
        return schema.get("additionalProperties") is False and not variants_of(schema)
    return all(
        variant.get("properties", {}).keys() <= schema["properties"].keys() and not variants_of(variant)
        for variant in variants_of(schema)
    )


def _constant(schema: Schema) -> str:
    return scalar_text(schema["enum"][0]) if len(schema.get("enum", [])) == 1 else ""
