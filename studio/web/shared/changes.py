"""Readable differences between two versions of a tool or an agent, with no secret in them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from agents.models import Agent
from tools.models import Credential, Tool
from tools.rules.written_secrets import masked, secrets_in

# Matching is quadratic at worst, so larger blocks are shown whole instead of word by word.
_MAX_MATCHED_PIECES = 1500
_CONTEXT_CHARS = 120

_FIELD_LABELS: dict[str, Any] = {
    "name": _("Nombre"),
    "function_name": _("Nombre de la función"),
    "description": _("Descripción"),
    "prompt": _("Prompt"),
    "model": _("Modelo"),
    "fallback_model": _("Modelo de respaldo"),
    "reads_contact": _("Datos del contacto que puede leer"),
    "writes_contact": _("Datos del contacto que puede guardar"),
    "handoff": _("Pasar a una persona si lo piden"),
    "handoff_on_failure": _("Pasar a una persona si falla"),
    "handoff_message": _("Mensaje al pasar a una persona"),
    "fallback_message": _("Mensaje si falla"),
    "return_after_minutes": _("Minutos hasta volver al agente"),
    "enabled": _("Activa"),
}
_SETTING_LABELS: dict[str, Any] = {
    "endpointUrl": _("URL del endpoint"),
    "toolName": _("Nombre en el servidor MCP"),
    "method": _("Método"),
    "headers": _("Headers"),
    "parameters": _("Parámetros"),
    "jsonSchema": _("JSON Schema"),
    "boundParameters": _("Parámetros fijos"),
    "queryParameters": _("Parámetros que van en la URL"),
    "bodyFormat": _("Formato del cuerpo"),
    "credentialId": _("Credencial"),
    "responseFilter": _("Filtro de la respuesta"),
    "followRedirects": _("Seguir redirecciones"),
    "sign": _("Firmar las solicitudes"),
    "maxCallsPerContactPerHour": _("Máximo de llamadas por contacto y hora"),
    "bodyTemplate": _("Plantilla del cuerpo"),
    "queryTemplate": _("Plantilla de la consulta"),
    "listStyle": _("Formato de las listas"),
    "idempotencyHeader": _("Header de idempotencia"),
    "readOnly": _("Solo lectura"),
    "errorWhen": _("Regla de error"),
    "expectedStatuses": _("Códigos esperados"),
    "saveToContact": _("Guardar en el contacto"),
    "ownerCheck": _("Comprobación de propietario"),
}
_SECRET_NOTES = {
    "header_values_changed_at": (_("Valores de los headers"), _("Cambiaron. El historial no los guarda.")),
    "signing_secret_changed_at": (_("Secreto de firma"), _("Se generó uno nuevo.")),
}

Piece = tuple[str, str]
"""`same`, `removed` or `added`, and the text."""


@dataclass(frozen=True)
class Change:
    label: str
    pieces: list[Piece]


def versions_of(row: Tool | Agent) -> QuerySet[Any]:
    """Newest first. What an agent was in another workspace stays there."""
    return row.history.filter(workspace=row.workspace_id).order_by("-history_id")


def changes_between(old: Any, new: Any) -> list[Change]:
    before, after = _texts(old), _texts(new)
    changes = [
        _change(label, before.get(label, ""), after.get(label, ""))
        for label in before | after
        if before.get(label, "") != after.get(label, "")
    ]
    was, now = ({found.label: found.value for found in secrets_in(_settings(row))} for row in (old, new))
    if replaced := [label for label in was if now.get(label, was[label]) != was[label]]:
        changes.append(Change(str(_("Claves")), [("same", _("Cambió %(keys)s.") % {"keys": ", ".join(replaced)})]))
    if old and _settings(old).get("reviewed") != _settings(new).get("reviewed"):
        changes.append(Change(str(_("Servidor MCP")), [("same", str(_("Cambió la versión revisada del servidor.")))]))
    return changes + [
        Change(str(label), [("same", str(note))])
        for column, (label, note) in _SECRET_NOTES.items()
        if old and getattr(old, column, None) != getattr(new, column, None)
    ]


def change_of(label: str, before: Any, after: Any) -> Change:
    return Change(label, list(_pieces(_as_text(before), _as_text(after))))


def is_stale(error: ValidationError) -> bool:
    return any(refusal.code == "stale" for refusal in error.error_dict.get(NON_FIELD_ERRORS, []))


def adopt_current_version(form: forms.Form, row: Tool | Agent) -> dict[str, Any]:
    """What the form missed, for history/missed.html. Having seen it, the person may save again on top of it."""
    opened = versions_of(row).filter(version=form.cleaned_data["version"]).first()
    latest = versions_of(row)[0]
    form.data = form.data.copy()  # type: ignore[attr-defined]
    form.data["version"] = latest.version
    return {"version": latest, "changes": changes_between(opened, latest)}


def _change(label: str, before: str, after: str) -> Change:
    if label == _SETTING_LABELS["credentialId"]:
        sides = [("removed", before), ("added", after)]
        return Change(label, [(kind, _credential_name(pk)) for kind, pk in sides if pk])
    return Change(label, list(_pieces(before, after)))


def _credential_name(pk: str) -> str:
    name = Credential.objects.filter(pk=pk).values_list("name", flat=True).first()
    return f"«{name}»" if name else str(_("Una credencial que ya se eliminó"))


def _texts(version: Any) -> dict[str, str]:
    if version is None:
        return {}
    values = {label: getattr(version, name) for name, label in _FIELD_LABELS.items() if hasattr(version, name)}
    values = {label: ", ".join(value) if isinstance(value, list) else value for label, value in values.items()}
    settings = {name: value for name, value in masked(_settings(version)).items() if name != "reviewed"}
    values |= {_SETTING_LABELS.get(name, name): value for name, value in settings.items()}
    return {str(label): _as_text(value) for label, value in values.items()}


def _settings(version: Any) -> dict[str, Any]:
    return getattr(version, "settings", {})


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(_("Sí") if value else _("No"))
    if isinstance(value, str):
        return value
    return json.dumps(value, indent=2, ensure_ascii=False) if value else ""


def _pieces(before: str, after: str, *, by_word: bool = False) -> Iterator[Piece]:
    old, new = (
        re.findall(r"\S+\s*|\s+", text) if by_word else text.splitlines(keepends=True) for text in (before, after)
    )
    if max(len(old), len(new)) > _MAX_MATCHED_PIECES:
        yield from [("removed", before), ("added", after)]
        return
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        removed, added = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        if operation == "equal":
            is_long = len(added) > 3 * _CONTEXT_CHARS
            yield "same", f"{added[:_CONTEXT_CHARS]} […] {added[-_CONTEXT_CHARS:]}" if is_long else added
        elif operation == "replace" and not by_word:
            yield from _pieces(removed, added, by_word=True)
        else:
            yield from ((kind, text) for kind, text in [("removed", removed), ("added", added)] if text)
