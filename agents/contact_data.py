"""What an agent is shown of its customer's contact, and the function with which it saves to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.links import linked_tools
from agents.models import Agent
from tools.bounded_json import compact
from tools.calls.arguments import Arguments, parse_arguments
from tools.calls.context import CallContext
from tools.calls.log import record_applied, too_late
from tools.calls.results import CallRefused, Result, error_text
from tools.calls.saving import fitted, is_blank, saved_value
from tools.models import Outcome, ToolCall
from tools.models.call import SaveStatus
from tools.rules.basics import shorten
from tools.rules.names import SAVE_CONTACT_DATA
from workspaces.actors import SYSTEM
from workspaces.contacts.fields import CHANNEL_FIELDS, FieldInfo, as_changes, contact_fields, refusals_by_name
from workspaces.contacts.models import Contact, PropertyType
from workspaces.contacts.placeholders import PLACEHOLDER
from workspaces.contacts.services import contact_update
from workspaces.contacts.sources import Source, SourceKind

_JSON_TYPES: Mapping[str, str] = {PropertyType.NUMBER: "number", PropertyType.BOOLEAN: "boolean"}
_EXPECTED_IN = {"email": "an e-mail address", "phoneNumber": "a phone number with its country code"}
_EXPECTED: Mapping[str, str] = {
    PropertyType.TEXT: "a short text",
    PropertyType.NUMBER: "a number",
    PropertyType.BOOLEAN: "true or false",
    PropertyType.DATE: "a date, such as 2026-12-25",
}
_MAX_REPORTED_NAMES = 5


def shown_contact_data(agent: Agent, contact: Contact | None) -> str:
    """JSON, which is the same text for as long as the data is. Empty if the agent may read nothing."""
    if contact is None or not agent.reads_contact:
        return ""
    values = contact.values_by_codename()
    readable = {name: field for name, field in contact_fields().items() if name in agent.reads_contact}
    return compact({name: {"label": field.label, "value": values.get(name)} for name, field in readable.items()})


def save_functions(agent: Agent) -> list["SaveFunction"]:
    """One, or none. A linked tool keeps the name even while it is switched off, since the prompt means that tool."""
    if not agent.writes_contact or linked_tools(agent).filter(function_name=SAVE_CONTACT_DATA).exists():
        return []
    allowed = set(agent.writes_contact).difference(CHANNEL_FIELDS)
    fields = {name: field for name, field in contact_fields().items() if name in allowed}
    return [SaveFunction(agent, fields)] if fields else []


@dataclass(frozen=True)
class SaveFunction:
    agent: Agent
    fields: Mapping[str, FieldInfo]

    function_name = SAVE_CONTACT_DATA
    description = (
        "Save what the customer has told you about themselves to their contact record, as soon as they say it. "
        "Pass only the fields that they gave or corrected, and never guess a value."
    )
    tool_id = None
    provider = None
    enabled = True
    writes = False
    saves_to_contact = True
    asks_first = False
    version = ""

    @property
    def name(self) -> str:
        return _("Guardar datos del contacto")

    @property
    def labels(self) -> list[str]:
        return [field.label for field in self.fields.values()]

    def schema(self) -> dict[str, Any]:
        properties = {
            name: {"type": _JSON_TYPES.get(field.type, "string"), "description": f"{field.label}: {self._kind(name)}"}
            for name, field in self.fields.items()
        }
        return {"type": "object", "properties": properties, "required": []}

    def prepare(self, arguments: str, context: CallContext) -> Arguments:
        """Placeholders are not filled: that would copy a value that the model may not read to where it may."""
        # Models write null or an empty text for an argument that they mean to leave out.
        given = {name: value for name, value in parse_arguments(arguments).items() if not is_blank(value)}
        # Read again, since an admin may have unticked a field while the model was thinking.
        still_allowed = Agent.objects.filter(pk=self.agent.pk).values_list("writes_contact", flat=True).first() or []
        if others := [name for name in given if name not in self.fields or name not in still_allowed]:
            names = ", ".join(f"'{shorten(name)}'" for name in others[:_MAX_REPORTED_NAMES])
            raise _refusal(f"you may not save {names}")
        if copied := [name for name, value in given.items() if PLACEHOLDER.search(str(value))]:
            raise _refusal(f"'{copied[0]}' must be the value itself, not a placeholder")
        if not given:
            raise _refusal("no value was given")
        return {name: fitted(value, self.fields[name]) for name, value in given.items()}

    def execute(self, arguments: Arguments, record: ToolCall, context: CallContext) -> Result:
        """All values or none, in one transaction with the log row, so that a resumed turn never saves them again."""
        if context.contact is None:
            raise _no_contact()
        if timezone.now() >= record.deadline:
            raise too_late()
        # It does not say whether a value changed, which would let the model guess one that it may not read.
        text = compact({"status": "saved", "fields": list(arguments)})
        saved = [saved_value(name, value, SaveStatus.SAVED) for name, value in arguments.items()]
        result = Result(Outcome.SUCCESS, text, saved=saved)
        source = Source(SourceKind.CUSTOMER, self.agent.name)
        try:
            with transaction.atomic():
                contact_update(contact=context.contact, changes=as_changes(arguments), actor=SYSTEM, source=source)
                record_applied(record, result)
        except ValidationError as error:
            return self._not_accepted(arguments, refusals_by_name(error))
        except Contact.DoesNotExist:
            raise _no_contact() from None
        return result

    def _not_accepted(self, arguments: Arguments, reasons: Mapping[str, str]) -> Result:
        """Only the log has the reasons. To the model, another contact's e-mail reads the same as a malformed one."""
        refused = [f"'{name}' ({self._kind(name)})" for name in arguments if name in reasons] or ["the contact"]
        sentence = (
            f"Nothing was saved: {', '.join(refused)} could not be accepted. "
            "Check it with the customer, or call again without it"
        )
        rest = _("Otro dato fue rechazado.")
        saved = [
            saved_value(name, value, SaveStatus.NOT_SAVED, reasons.get(name, rest)) for name, value in arguments.items()
        ]
        return Result(Outcome.INVALID_ARGUMENTS, error_text(sentence), saved=saved)

    def _kind(self, name: str) -> str:
        return _EXPECTED_IN.get(name) or _EXPECTED[self.fields[name].type]


def _refusal(reason: str) -> CallRefused:
    return CallRefused(Outcome.INVALID_ARGUMENTS, f"Nothing was saved: {reason}")


def _no_contact() -> CallRefused:
    return CallRefused(Outcome.MISSING_CONTACT_DATA, "Nothing was saved: this conversation has no contact record")
