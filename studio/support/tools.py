"""Custom tools and the credentials that they share."""

from typing import Any

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

from agents.models import AgentTool
from studio.support.forms import VersionedForm, replacing
from studio.support.reading import HistoryAdmin
from studio.support.site import site
from studio.support.writing import ServiceAdmin, switch_actions
from tools.credentials.services import credential_delete
from tools.models import Credential, Tool, ToolCall
from tools.services import tool_delete, tool_update
from workspaces.actors import Actor

site.register(Tool.history.model, HistoryAdmin)


class ToolForm(VersionedForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "settings" in self.fields:
            self.fields["settings"].help_text = _(
                "Deja ******** para conservar un valor oculto. Si borras una clave, se quita de la herramienta."
            )


@admin.register(Tool, site=site)
class ToolAdmin(ServiceAdmin):
    form = ToolForm
    list_display = ("name", "function_name", "type", "enabled")
    list_filter = ("enabled", "type")
    search_fields = ("name", "function_name")
    editable = ("name", "function_name", "description", "settings")
    related = (ToolCall, AgentTool, Tool.history.model)
    deletion_note = _("Los agentes dejan de tener esta herramienta. Sus llamadas quedan en el registro.")
    actions = switch_actions(lambda row, on, actor: tool_update(tool=row, changes={"enabled": on}, actor=actor))

    def write(self, row: Tool, changes: dict[str, Any], actor: Actor) -> Tool:
        version, typed = changes.pop("expected_version"), changes.pop("settings")
        # Untouched settings are not judged again, as at the other doors. repr, because the order of keys counts.
        if repr(typed) != repr(row.settings):
            changes["settings"] = replacing(row.settings, typed)
        return tool_update(tool=row, changes=changes, actor=actor, expected_version=version)

    def delete(self, row: Tool, actor: Actor) -> None:
        tool_delete(tool=row, actor=actor)


@admin.register(Credential, site=site)
class CredentialAdmin(ServiceAdmin):
    list_display = ("name", "kind", "hosts")
    list_filter = ("kind",)
    search_fields = ("name",)
    related = (Tool,)
    deletion_note = _("El secreto se pierde. No se puede eliminar mientras una herramienta lo use.")

    def get_fields(self, request: Any, obj: Any = None) -> Any:
        # Some APIs take their key as the user name of Basic.
        return [name for name in super().get_fields(request, obj) if name not in ("username", "typed_refresh_digest")]

    def delete(self, row: Credential, actor: Actor) -> None:
        credential_delete(credential=row, actor=actor)
