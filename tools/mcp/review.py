"""What an MCP tool's server says today, beside what the admin approved.

`settings.reviewed` holds digests of the server's description and schema as the admin last saw them. So the admin may
reword the tool without that counting as a change, and history, restores and copies carry the approval along.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.utils.translation import gettext as _

from tools.models import Tool
from tools.rules.parameter_schema import Schema, declared_schema
from tools.services import tool_update
from workspaces.actors import Actor
from workspaces.scoping import locked, writing_in
from workspaces.validation import refusal


class Status(StrEnum):
    UNCHECKED = "unchecked"
    SAME = "same"
    CHANGED = "changed"
    GONE = "gone"
    FAILED = "failed"


@dataclass(frozen=True)
class Review:
    status: Status
    problem: str = ""
    """Why the last check failed. A change found before it still waits."""
    changed: Mapping[str, Any] = field(default_factory=dict)
    """The server's `description` or `jsonSchema`, each only if it has changed."""
    reviewed: Mapping[str, str] = field(default_factory=dict)
    stamp: str = ""
    """Names this very difference, so that nobody approves one that they have not seen."""

    def unfixed_by(self, tool: Tool) -> list[str]:
        """Fixed parameters that the new schema lacks. If one was renamed, the model would get to fill it."""
        if "jsonSchema" not in self.changed:
            return []
        dropped = declared_schema(tool.settings).get("properties", {}).keys()
        dropped -= self.changed["jsonSchema"].get("properties", {}).keys()
        return [row["name"] for row in tool.settings.get("boundParameters", []) if row["name"] in dropped]

    def changes(self) -> dict[str, Any]:
        """For `tool_update`."""
        settings: dict[str, Any] = {"reviewed": self.reviewed}
        if "jsonSchema" in self.changed:
            settings |= {"jsonSchema": self.changed["jsonSchema"], "parameters": None}
        described = {"description": self.changed["description"]} if "description" in self.changed else {}
        return {**described, "settings": settings}


def digests_of(description: str, schema: Schema) -> dict[str, str]:
    return {"description": _digest(description), "jsonSchema": _digest(schema)}


def review_of(tool: Tool) -> Review:
    """`server_report` holds `offer`, which is null for a tool that is gone, and maybe a `problem`."""
    report = tool.server_report or {}
    problem, offer = report.get("problem", ""), report.get("offer")
    if offer is None:
        return Review(Status.GONE if "offer" in report else Status.FAILED if problem else Status.UNCHECKED, problem)
    today = digests_of(offer["description"], offer["jsonSchema"])
    own = digests_of(tool.description, declared_schema(tool.settings))
    seen = tool.settings.get("reviewed", own)
    if changed := {part: offer[part] for part, digest in today.items() if digest not in (seen[part], own[part])}:
        return Review(Status.CHANGED, problem, changed, today, _digest([today, tool.version]))
    return Review(Status.FAILED if problem else Status.SAME, problem)


def tool_review_change(*, tool: Tool, stamp: str, accept: bool, actor: Actor) -> Tool:
    """Take the server's new description or schema, or keep the tool's own. Either way, that change waits no more."""
    with writing_in(tool.workspace_id):
        tool = locked(tool)
        review = review_of(tool)
        if review.status is not Status.CHANGED:
            raise refusal(NON_FIELD_ERRORS, "nothing_to_review", _("Ya no hay ningún cambio pendiente de revisar."))
        if review.stamp != stamp:
            message = _("La herramienta o el servidor volvió a cambiar. Revisa la diferencia de ahora.")
            raise refusal(NON_FIELD_ERRORS, "stale", message)
        changes = review.changes() if accept else {"settings": {"reviewed": review.reviewed}}
        return tool_update(tool=tool, changes=changes, actor=actor)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
