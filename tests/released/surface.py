"""Describing what programs can rely on, as `{thing: [its parts]}`. A part that must be given ends in `!`."""

import ast
import inspect
import os
import pkgutil
import re
import runpy
from unittest import mock

from django.apps import apps
from django.core.management import get_commands, load_command_class
from django.urls import Resolver404, resolve

from studio.celery import app
from tests.support.environment import ROOT
from tests.support.source import source_files

_SAMPLES = {"uuid": "7b0c1c9e-5a53-4d0b-9d55-0d6f6f3a1e42", "int": "1", "text": "abc"}


def breaks(released, today):
    """A sentence for each change that would break a program. Additions break nothing, unless they are required."""
    found = []
    for thing, parts in released.items():
        if thing not in today:
            found.append(f"{thing} is gone")
            continue
        names = {part.removesuffix("!") for part in today[thing]}
        found += [f"{thing} lost {name}" for part in parts if (name := part.removesuffix("!")) not in names]
        found += [f"{thing} now requires {part[:-1]}" for part in today[thing] if part[-1] == "!" and part not in parts]
    return found


def routes(addresses):
    """Those of the addresses, written like `/w/<uuid>/`, that have a route."""

    def route_of(path):
        try:
            return resolve(path).route
        except Resolver404:
            return None

    def exists(address):
        path = re.sub(r"<(\w+)>", lambda match: _SAMPLES[match[1]], address)
        # The API and the admin end in routes that match anything.
        catch_all = route_of(f"{path}no/such/page/") if path.startswith(("/api/", "/admin/")) else None
        return route_of(path) not in (None, catch_all)

    return {address: [] for address in addresses if exists(address)}


def api(document):
    """The filters, request fields and response fields of each operation of an OpenAPI document."""
    found = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            name = f"{method.upper()} {re.sub(r'{[^}]+}', '{id}', path)}"
            query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
            filters = {
                "properties": {each["name"]: each["schema"] for each in query},
                "required": [each["name"] for each in query if each.get("required")],
            }
            found[name] = inputs(filters, document)
            if "requestBody" in operation:
                found[f"{name} request"] = inputs(_json_schema(operation["requestBody"]), document)
            for status, response in operation["responses"].items():
                if status.startswith("2"):
                    found[f"{name} {status}"] = sorted(set(_fields(_json_schema(response), document, "writeOnly")))
    return found


def inputs(schema, document):
    fields = set(_fields(schema, document, "readOnly"))
    return sorted(field + "!" * _requires(schema, document, field) for field in fields)


def _json_schema(body):
    return body.get("content", {}).get("application/json", {}).get("schema", {})


def _target(reference, document):
    for key in reference.split("/")[1:]:
        document = document[key]
    return document


def _requires(schema, document, field):
    parts = [*schema.get("allOf", []), *([_target(schema["$ref"], document)] if "$ref" in schema else [])]
    alternatives = [*schema.get("oneOf", []), *schema.get("anyOf", [])]
    return (
        field in schema.get("required", [])
        or any(_requires(part, document, field) for part in parts)
        or (bool(alternatives) and all(_requires(each, document, field) for each in alternatives))
    )


def _fields(schema, document, hidden, path=""):
    """Paths such as `settings.parameters[].name`, and `settings.method=GET` for each value of a choice."""
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        yield from _fields(_target(schema["$ref"], document), document, hidden, path)
    for part in [*schema.get("allOf", []), *schema.get("oneOf", []), *schema.get("anyOf", [])]:
        yield from _fields(part, document, hidden, path)
    yield from (f"{path}={value}" for value in schema.get("enum", [schema.get("const")]) if value)
    yield from _fields(schema.get("items"), document, hidden, f"{path}[]")
    for name, inner in schema.get("properties", {}).items():
        if not inner.get(hidden):
            inner_path = f"{path}.{name}" if path else name
            yield inner_path
            yield from _fields(inner, document, hidden, inner_path)


def mcp_operations(client):
    return {name: inputs(each.input_schema, each.input_schema) for name, each in client.operations().items()}


def texts_in_source():
    """Every string in the source. An error code that is no longer written anywhere can no longer be given."""
    files = [path for path in source_files() if "migrations" not in path.parts]
    nodes = (node for path in files for node in ast.walk(ast.parse(path.read_bytes())))
    return {node.value: [] for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}


def commands(names):
    """The flags and the positional arguments of those commands that exist."""
    found = {}
    for name in set(names) & set(get_commands()):
        usage = load_command_class(get_commands()[name], name).create_parser("puente", name).format_usage()
        usage = re.sub(r"\x1b\[[\d;]*m", "", usage).partition(name)[2]
        required = re.sub(r"\[[^][]*(\[[^]]*\][^][]*)*\]", "", usage)
        positional = re.sub(r"--\S+ \S+", "", required).split()
        flags = [flag + "!" * (flag in required.split()) for flag in re.findall(r"--[\w-]+", usage)]
        found[name] = [*(f"argument {number}!" for number in range(1, len(positional) + 1)), *flags]
    return found


def variables():
    """The environment variables that the settings read. Nothing connects to the database that is named here."""
    read = {}

    class Watched(dict):
        def __getitem__(self, name):
            read[name] = []
            return super().__getitem__(name)

        def get(self, name, default=None):
            read[name] = []
            return super().get(name, default)

    with mock.patch("os.environ", Watched(os.environ, DATABASE_URL="postgres://puente@127.0.0.1:1/puente")):
        runpy.run_path(str(ROOT / "studio/settings.py"))
    return read


def tasks():
    app.loader.import_default_modules()
    return {name: [] for name in app.tasks}


def tables():
    return {model._meta.label: [model._meta.db_table] for model in apps.get_models()}


def python_names(names):
    """Those of the names that can be imported, each function with its parameters."""
    found = {}
    for name in names:
        try:
            value = pkgutil.resolve_name(name)
        except (ImportError, AttributeError):
            continue
        found[name] = list(_parameters(value)) if inspect.isfunction(value) else []
    return found


def _parameters(function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{parameter.name} in place {place}"
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield parameter.name + "!" * (parameter.default is parameter.empty)
