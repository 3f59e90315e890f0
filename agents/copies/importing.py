"""Making an agent from a document, or from another agent. Nothing that the workspace already has is changed."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from agents.copies.document import AGENT_FIELDS, Document, Values, key_of, read_document
from agents.copies.exporting import agent_export, tool_entry
from agents.diagnostics.mentions import words_of
from agents.links import linked_tools, tool_link
from agents.models import Agent
from agents.services import agent_create
from tools.actions.models import PropertyAction
from tools.actions.services import action_create_copy
from tools.models import Tool, ToolType
from tools.rules.basics import clean_choice
from tools.rules.headers import header_value
from tools.rules.written_secrets import masked_url
from tools.services import tool_create_copy
from workspaces.actors import Actor
from workspaces.contacts.clearing import finish_clearing
from workspaces.contacts.models import CODENAME, PropertyDefinition, PropertyType
from workspaces.contacts.services import property_definition_create
from workspaces.encryption import MASK
from workspaces.members import workspaces_administered_by
from workspaces.models import ApiKey, Workspace
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems, refusal

_MAX_NAME_CHARS = Agent._meta.get_field("name").max_length or 0


def agent_import(*, workspace: Workspace, document: Any, actor: Actor) -> Agent:
    """All of the document or none of it. A refusal is keyed by its path, such as `tools.0.settings.method`."""
    read = read_document(document)
    with in_workspace(workspace.pk):
        # It may take long, so it is done before anything is locked.
        for codename in filter(CODENAME.fullmatch, (each["codename"] for each in read.properties)):
            finish_clearing(codename)
    with writing_in(workspace.pk):
        # One import at a time, so that each finds what the last one made.
        locked(workspace)
        return _Import(workspace, read, actor).run()


def agent_duplicate(
    *, agent: Agent, target: Workspace, only_used: bool = False, target_key: ApiKey | None = None, actor: Actor
) -> Agent:
    """In its own workspace, the copy shares its tools. A program shows a read-write key of any other target."""
    if target.pk != agent.workspace_id:
        _check_right_to_copy(target, target_key, actor)
        return agent_import(workspace=target, document=agent_export(agent=agent, only_used=only_used), actor=actor)
    with writing_in(target.pk):
        agent = locked(agent)
        values = {name: getattr(agent, name) for name in AGENT_FIELDS} | {"name": _free_name(agent.name)}
        copy = agent_create(workspace=target, values=values, actor=actor)
        for tool in linked_tools(agent):
            tool_link(agent=copy, tool=tool, actor=actor)
    return copy


def _check_right_to_copy(target: Workspace, target_key: ApiKey | None, actor: Actor) -> None:
    if actor.user is None:
        allowed = target_key is not None and target_key.workspace_id == target.pk and target_key.can_write
    else:
        allowed = workspaces_administered_by(actor.user).filter(pk=target.pk).exists()
    if not allowed:
        raise refusal("target", "not_admin", _("Para copiar un agente a otro espacio hay que administrarlo."))


class _Import:
    def __init__(self, workspace: Workspace, document: Document, actor: Actor) -> None:
        self._workspace, self._document, self._actor = workspace, document, actor
        self._problems = Problems()
        self._notes: list[str] = []
        self._retyped: set[str] = set()

    def run(self) -> Agent:
        self._add_properties()
        # The rest would only be refused for the lack of these.
        self._problems.raise_if_any()
        tools, actions = self._add_tools(), self._add_actions()
        values = self._document.agent
        names = {old: tool.function_name for old, tool in tools.items()}
        values |= {"name": _free_name(values["name"]), "prompt": _renamed(values["prompt"], names)}
        with self._at("agent"):
            agent = agent_create(workspace=self._workspace, values=values, actor=self._actor)
        self._problems.raise_if_any()
        for tool in tools.values():
            tool_link(agent=agent, tool=tool, actor=self._actor)
        agent.checklist = {
            "actions": [str(action.pk) for action in actions],
            "integrations": self._document.needs["integrations"],
            "modelKey": self._document.needs["model_key"],
            "notes": self._notes,
        }
        Agent.objects.filter(pk=agent.pk).update(checklist=agent.checklist)
        return agent

    def _add_properties(self) -> None:
        existing = {row.codename: row for row in PropertyDefinition.objects.all()}
        for index, values in enumerate(self._document.properties):
            with self._at(f"properties.{index}"):
                if (row := existing.get(values["codename"])) is None:
                    property_definition_create(workspace=self._workspace, values=values, actor=self._actor)
                elif (kind := clean_choice(values["type"], PropertyType.values)) != row.type:
                    self._retyped.add(row.codename)
                    note = _(
                        "La propiedad %(name)s ya existía con el tipo «%(here)s», y se queda así. "
                        "En el original es «%(there)s»."
                    )
                    self._notes.append(
                        note % {"name": row.codename, "here": row.get_type_display(), "there": PropertyType(kind).label}
                    )

    def _add_tools(self) -> dict[str, Tool]:
        """By the function name that each has in the document."""
        entries = self._document.tools
        existing = {tool.function_name: tool for tool in Tool.objects.select_related("credential")}
        wanted = {entry["function_name"] for entry in entries}
        names: dict[str, str] = {}
        for entry in entries:
            old = entry["function_name"]
            # An earlier import of this document may have had to number it.
            names[old] = next(
                name
                for name in _numbered(old, skipping={*wanted, *names.values()})
                if name not in existing or _is_same_tool(entry, existing[name], wanted)
            )
        tools = {}
        for index, entry in enumerate(entries):
            old = entry["function_name"]
            with self._at(f"tools.{index}"):
                tools[old] = existing.get(names[old]) or self._create_tool(entry, names)
                self._note_tool(entry, tools[old], is_new=names[old] not in existing)
        return tools

    def _create_tool(self, entry: Values, names: Mapping[str, str]) -> Tool:
        values = {name: value for name, value in entry.items() if name != "credential"}
        values |= {"function_name": names[entry["function_name"]], "description": _renamed(entry["description"], names)}
        values.setdefault("type", ToolType.CUSTOM_HTTP.value)
        return tool_create_copy(
            workspace=self._workspace, values=values, credential=entry["credential"], actor=self._actor
        )

    def _note_tool(self, entry: Values, tool: Tool, *, is_new: bool) -> None:
        names = {"old": entry["function_name"], "new": tool.function_name}
        if tool.function_name != entry["function_name"]:
            note = _("Ya había otra herramienta llamada %(old)s. La de este agente es %(new)s, también en su prompt.")
            self._notes.append(note % names)
        if not is_new:
            note = _("Ya había una herramienta igual a %(new)s, y el agente usa esa, con los secretos que tenga.")
            if entry["enabled"] and not tool_entry(tool)["enabled"]:
                note += " " + _("Estaba desactivada, y así se dejó.")
            self._notes.append(note % names)

    def _add_actions(self) -> list[PropertyAction]:
        existing, actions = list(PropertyAction.objects.order_by("created_at")), []
        for index, entry in enumerate(self._document.actions):
            if twin := next((row for row in existing if _is_same_action(entry, row)), None):
                existing.remove(twin)
                actions.append(twin)
                note = _("Ya existía la acción «%(name)s». No se creó otra, para que no avise dos veces.")
                self._notes.append(note % {"name": twin.name})
                continue
            with self._at(f"actions.{index}"):
                actions += self._create_action(entry)
        return actions

    def _create_action(self, entry: Values) -> list[PropertyAction]:
        values = {name: value for name, value in entry.items() if name != "signature_checked"}
        try:
            action = action_create_copy(
                workspace=self._workspace,
                values=values,
                signature_checked=entry["signature_checked"],
                actor=self._actor,
            )
        except ValidationError as error:
            if entry["codename"] not in self._retyped or set(error.error_dict) != {"when_value"}:
                raise
            note = _("No se copió la acción «%(name)s»: su valor no sirve para el tipo que aquí tiene %(codename)s.")
            self._notes.append(note % entry)
            return []
        return [action]

    @contextmanager
    def _at(self, path: str) -> Iterator[None]:
        """Files a service's refusals under the document's own names."""
        try:
            yield
        except ValidationError as error:
            for field, errors in error.update_error_dict({}).items():
                column, dot, inside = field.partition(".")
                place = path if field == NON_FIELD_ERRORS else f"{path}.{key_of(column)}{dot}{inside}"
                for each in errors:
                    self._problems.add(place, each.code or "invalid", each.messages[0])


def _free_name(name: str) -> str:
    taken = set(Agent.objects.values_list("name", flat=True))
    if name not in taken:
        return name
    endings = (_(" (copia %s)") % number if number > 1 else _(" (copia)") for number in count(1))
    return next(new for ending in endings if (new := name[: _MAX_NAME_CHARS - len(ending)] + ending) not in taken)


def _numbered(name: str, *, skipping: Collection[str]) -> Iterator[str]:
    yield name
    yield from (new for number in count(2) if (new := f"{name[:58]}_{number}") not in skipping)


def _renamed(text: str, names: Mapping[str, str]) -> str:
    """Only where the word names a function: `reservar` may be plain Spanish too."""
    if all(old == new for old, new in names.items()):
        return text
    pieces, position = [], 0
    for word in words_of(text):
        if word.is_code and word.text in names:
            pieces += [text[position : word.span[0]], names[word.text]]
            position = word.span[1]
    return "".join([*pieces, text[position:]])


def _is_same_tool(entry: Values, tool: Tool, function_names: Collection[str]) -> bool:
    """Whether they differ only in their secrets, their label and their switch."""

    def unnumbered(text: str) -> str:
        return re.sub(r"\b(\w+)_\d+\b", lambda match: match[1] if match[1] in function_names else match[0], text)

    ours = tool_entry(tool)
    # Completing a copy in Studio's form drops these, and it is still the same tool.
    settings = (ours["settings"], tool.dropped_settings | ours["settings"])
    return (
        entry.get("type", ToolType.CUSTOM_HTTP) == ours["type"]
        and unnumbered(entry["description"]) == unnumbered(ours["description"])
        and bool(entry["credential"]) == bool(ours["credential"])
        and _comparable(entry["settings"]) in map(_comparable, settings)
        and _are_same_headers(entry["settings"].get("headers", {}), ours["settings"]["headers"])
    )


def _comparable(settings: Mapping[str, Any]) -> Values:
    """Less what the form takes out because it is the default."""
    return {
        name: value
        for name, value in settings.items()
        if name != "headers" and (name in ("metadataInBody", "bodyTemplate") or not (value is False or value == []))
    }


def _are_same_headers(theirs: Any, ours: Mapping[str, str]) -> bool:
    if not isinstance(theirs, Mapping) or sorted(map(str.lower, theirs)) != sorted(map(str.lower, ours)):
        return False
    return all(value in (MASK, header_value(ours, name)) for name, value in theirs.items())


def _is_same_action(entry: Values, action: PropertyAction) -> bool:
    """By its name too, since the address of an earlier copy may have been changed to this business's own."""
    is_same_trigger = (entry["codename"], entry.get("when_value")) == (action.codename, action.when_value)
    return is_same_trigger and (entry["url"] == masked_url(action.url) or entry["name"] == action.name)
