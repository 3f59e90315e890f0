"""What a copy still lacks. It is read from the rows each time, so it stays true whichever door supplies a thing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import count
from typing import Any
from urllib.parse import quote

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from agents.links import linked_tools
from agents.model_access import choose_model
from agents.models import SIMULATOR, Agent
from agents.providers import ProviderError
from tools.actions.models import PropertyAction
from tools.actions.services import action_supply
from tools.integrations.status import State, connection_status
from tools.limits import MAX_HEADER_VALUE_CHARS
from tools.models import Tool
from tools.rules.basics import clean_text
from tools.rules.headers import clean_header_value
from tools.rules.urls import origin_of
from tools.rules.written_secrets import WrittenSecret, masks_in, rewritten
from tools.services import tool_update
from tools.templating.placeholders import uses_secret
from workspaces.actors import Actor
from workspaces.encryption import MASK, token_digest
from workspaces.scoping import in_workspace, locked, writing_in
from workspaces.validation import Problems


class Kind(StrEnum):
    HEADER = "header"
    CREDENTIAL = "credential"
    WRITTEN_SECRET = "written_secret"
    SIGNING_SECRET = "signing_secret"
    ACTION_OFF = "action_off"
    MODEL = "model"
    INTEGRATION = "integration"


# Those that `agent_supply` takes. The others have pages of their own.
TYPED_KINDS = (Kind.HEADER, Kind.CREDENTIAL, Kind.WRITTEN_SECRET)


@dataclass(frozen=True)
class Missing:
    kind: Kind
    name: str
    message: str
    tool: Tool | None = None
    action: PropertyAction | None = None
    position: int = 0
    """Of a written secret, among the masks of its tool or action."""

    @property
    def row(self) -> Any:
        return self.tool or self.action

    @property
    def url(self) -> str:
        return _settings_of(self.row)["endpointUrl"] if self.row else ""

    @property
    def host(self) -> str:
        return origin_of(self.url)

    @property
    def key(self) -> str:
        """Changes with where the value would go, so that a page left open cannot send a secret to another place."""
        masks = len(masks_in(_settings_of(self.row))) if self.kind is Kind.WRITTEN_SECRET else 0
        place = (self.row and self.row.pk, self.host, self.kind, self.name, self.position, masks)
        return token_digest(" ".join(map(str, place)))[:16]


def missing_from(agent: Agent) -> list[Missing]:
    with in_workspace(agent.workspace_id):
        actions = PropertyAction.objects.filter(pk__in=agent.checklist.get("actions", [])).order_by("created_at")
        return [
            *(missing for tool in linked_tools(agent) for missing in _of_tool(tool)),
            *(missing for action in actions for missing in _of_action(action)),
            *_of_models(agent),
            *_of_integrations(agent),
        ]


def agent_supply(*, agent: Agent, values: Mapping[str, str], actor: Actor) -> int:
    """Store `values`, by the `key` of what each is for, and return how many were still missing.

    This is not the tool's form, so `timeoutMs` and `metadataInBody` stay.
    """
    with writing_in(agent.workspace_id):
        for row in dict.fromkeys(each.row for each in missing_from(agent) if each.key in values and each.row):
            locked(row)
        given = [each for each in missing_from(agent) if each.kind in TYPED_KINDS and each.key in values]
        problems = Problems()
        for row in dict.fromkeys(each.row for each in given):
            _supply(row, [each for each in given if each.row == row], values, actor, problems)
        problems.raise_if_any()
    return len(given)


def agent_close_checklist(*, agent: Agent, actor: Actor) -> None:
    with writing_in(agent.workspace_id):
        Agent.objects.filter(pk=agent.pk).update(checklist={})


def _of_tool(tool: Tool) -> Iterator[Missing]:
    yield from _typed_secrets(tool, tool.function_name, tool=tool)
    if (name := tool.left_out.get("credential", "")) or (tool.credential_id is None and uses_secret(tool.settings)):
        message = (
            _("A %(tool)s le falta una credencial como «%(name)s».")
            if name
            else _("A %(tool)s le falta su credencial.")
        )
        yield Missing(Kind.CREDENTIAL, name, message % {"tool": tool.function_name, "name": name}, tool)
    if "signingSecret" in tool.left_out:
        message = _("%(tool)s firma sus solicitudes. Genera su secreto de firma y ponlo en tu API.")
        yield Missing(Kind.SIGNING_SECRET, "", message % {"tool": tool.function_name}, tool)


def _of_action(action: PropertyAction) -> Iterator[Missing]:
    yield from _typed_secrets(action, f"«{action.name}»", action=action)
    if "signingSecret" in action.left_out and not action.signing_secret_shown_at:
        message = _("«%(name)s» firma sus envíos. Genera su secreto de firma y ponlo en tu sistema.")
        yield Missing(Kind.SIGNING_SECRET, "", message % {"name": action.name}, action=action)
    if "switchOn" in action.left_out:
        message = _("«%(name)s» llegó desactivada. Comprueba que %(host)s debe recibir tus contactos, y actívala.")
        message %= {"name": action.name, "host": origin_of(action.url)}
        yield Missing(Kind.ACTION_OFF, "", message, action=action)


def _typed_secrets(row: Tool | PropertyAction, label: str, /, **owner: Any) -> Iterator[Missing]:
    for name in row.left_out.get("headers", []):
        message = _("A %(owner)s le falta el valor del header %(name)s.") % {"owner": label, "name": name}
        yield Missing(Kind.HEADER, name, message, **owner)
    for position, mask in enumerate(masks_in(_settings_of(row))):
        message = _("A %(owner)s le falta %(secret)s.") % {"owner": label, "secret": mask.label}
        yield Missing(Kind.WRITTEN_SECRET, mask.label, message, position=position, **owner)


def _of_models(agent: Agent) -> Iterator[Missing]:
    for named in dict.fromkeys([agent.model, *filter(None, [agent.fallback_model])]):
        try:
            choice = choose_model(named)
        except ProviderError as error:
            message = error.message if named == agent.model else _("Modelo de respaldo: %s") % error.message
            yield Missing(Kind.MODEL, named, message)
        else:
            if not named and choice.provider == SIMULATOR and agent.checklist.get("modelKey"):
                message = _(
                    "Falta la clave de un proveedor de IA. Sin ella responde el simulador, que no entiende texto."
                )
                yield Missing(Kind.MODEL, "", message)


def _of_integrations(agent: Agent) -> Iterator[Missing]:
    for provider in agent.checklist.get("integrations", []):
        status = connection_status(workspace=agent.workspace, provider=provider)
        if status.state != State.CONNECTED:
            message = f"{status.provider.label}: {status.message}" if status.connection else status.message
            yield Missing(Kind.INTEGRATION, provider, message)


def _supply(
    row: Tool | PropertyAction, given: list[Missing], values: Mapping[str, str], actor: Actor, problems: Problems
) -> None:
    headers, secrets, changes = {}, {}, {}
    for missing in given:
        with problems.at(missing.key):
            if missing.kind is Kind.CREDENTIAL:
                changes["credentialId"] = values[missing.key]
            elif missing.kind is Kind.HEADER:
                headers[missing.name] = clean_header_value(_clean_secret(values[missing.key]))
            else:
                secrets[missing.position] = _clean_secret(values[missing.key])
    settings: dict[str, Any] = _with_secrets(_settings_of(row), secrets) | changes
    try:
        if isinstance(row, PropertyAction):
            action_supply(action=row, url=settings["endpointUrl"], headers=headers, actor=actor)
        else:
            tool_update(
                tool=row, changes={"settings": settings | {"headers": settings["headers"] | headers}}, actor=actor
            )
    except ValidationError as error:
        for message in error.messages:
            problems.add(given[0].key, "invalid", message)


def _clean_secret(typed: str) -> str:
    secret = clean_text(typed, MAX_HEADER_VALUE_CHARS)
    if not secret or MASK in secret:
        raise ValidationError(_("Escribe el valor completo, sin los asteriscos."), code="required")
    return secret


def _with_secrets(settings: Mapping[str, Any], secrets: Mapping[int, str]) -> dict[str, Any]:
    positions = count()

    def fill(found: WrittenSecret) -> Any:
        if found.value != MASK or (secret := secrets.get(next(positions))) is None:
            return found.written
        # `%` stays, for a value that was copied out of an address, where it is already encoded.
        return quote(secret, safe="%:=@") if found.setting == "endpointUrl" else secret

    return rewritten(settings, fill)


def _settings_of(row: Tool | PropertyAction) -> dict[str, Any]:
    return row.settings if isinstance(row, Tool) else {"endpointUrl": row.url}
