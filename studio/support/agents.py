"""Agents, their links to tools, and workspaces' model keys."""

from typing import Any

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from agents.conversations.models import Conversation
from agents.links import tool_unlink
from agents.model_access import provider_key_remove
from agents.models import Agent, AgentTool, ProviderKey
from agents.services import EDITABLE_FIELDS, agent_delete, agent_update
from studio.support.forms import VersionedForm
from studio.support.moving import move
from studio.support.reading import HistoryAdmin
from studio.support.site import site
from studio.support.writing import ServiceAdmin
from tools.models import ToolCall
from workspaces.actors import Actor

site.register(Agent.history.model, HistoryAdmin)


@admin.register(Agent, site=site)
class AgentAdmin(ServiceAdmin):
    form = VersionedForm
    list_display = ("name", "model")
    search_fields = ("name", "model")
    editable = EDITABLE_FIELDS
    related = (AgentTool, ToolCall, Conversation, Agent.history.model)
    deletion_note = _("Sus herramientas y conversaciones quedan en el espacio de trabajo.")
    actions = [move]

    def write(self, row: Agent, changes: dict[str, Any], actor: Actor) -> Agent:
        version = changes.pop("expected_version")
        return agent_update(agent=row, changes=changes, actor=actor, expected_version=version)

    def delete(self, row: Agent, actor: Actor) -> None:
        agent_delete(agent=row, actor=actor)


@admin.register(AgentTool, site=site)
class AgentToolAdmin(ServiceAdmin):
    list_display = ("agent", "tool")
    search_fields = ("agent__name", "tool__name", "tool__function_name")
    deletion_note = _("El agente deja de tener la herramienta, que sigue en el espacio de trabajo.")

    def delete(self, row: AgentTool, actor: Actor) -> None:
        tool_unlink(agent=row.agent, tool=row.tool, actor=actor)


@admin.register(ProviderKey, site=site)
class ProviderKeyAdmin(ServiceAdmin):
    list_display = ("provider", "url", "updated_at")
    list_filter = ("provider",)
    deletion_note = _("Los agentes pasan a usar la clave de la instalación, o dejan de responder si no hay una.")

    def delete(self, row: ProviderKey, actor: Actor) -> None:
        provider_key_remove(workspace=row.workspace, provider=row.provider, actor=actor)
