"""The sidebar's sections and their tabs. The current one is the longest address that the page's path starts with."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from studio.web.shared.access import WorkspaceRequest, workspace_url
from workspaces.models import Role

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Tab:
    label: "StrOrPromise"
    url_name: str
    admins_only: bool = False
    for_operators: bool = False


@dataclass(frozen=True)
class Section:
    label: "StrOrPromise"
    icon: str
    url_name: str
    tabs: tuple[Tab, ...] = ()
    for_operators: bool = False
    starts_group: bool = False


TOOL_TABS = (
    Tab(_("Herramientas"), "tool-list"),
    Tab(_("Credenciales"), "credential-list"),
)
CALL_TABS = (
    Tab(_("Resumen"), "call-overview"),
    Tab(_("Registro"), "call-list"),
)
RESULT_TABS = (
    Tab(_("Por mes"), "usage"),
    Tab(_("Presupuesto y precios"), "budget-settings"),
)
CONTACT_TABS = (
    Tab(_("Contactos"), "contact-list", for_operators=True),
    Tab(_("Propiedades"), "property-list"),
    Tab(_("Acciones"), "action-list"),
)
SETTINGS_TABS = (
    Tab(_("General"), "workspace-settings"),
    Tab(_("Modelos"), "model-settings"),
    Tab(_("Equipo"), "member-list"),
    Tab(_("Alertas"), "alert-list"),
    Tab(_("Claves de API"), "api-key-list", admins_only=True),
    Tab(_("Conservación"), "retention-settings"),
)
# In groups: building agents, attending customers, looking back, and settings.
SECTIONS = (
    Section(_("Agentes"), "agent", "agent-list"),
    Section(_("Canales"), "globe", "channel-list"),
    Section(_("Biblioteca"), "tool", "tool-list", TOOL_TABS),
    Section(_("Integraciones"), "plug", "integration-list"),
    Section(_("Bandeja"), "inbox", "inbox", for_operators=True, starts_group=True),
    Section(_("Contactos"), "contact", "contact-list", CONTACT_TABS, for_operators=True),
    Section(_("Conversaciones"), "chat", "conversation-list", starts_group=True),
    Section(_("Llamadas"), "activity", "call-overview", CALL_TABS),
    Section(_("Resultados"), "chart", "usage", RESULT_TABS),
    Section(_("Ajustes"), "settings", "workspace-settings", SETTINGS_TABS, starts_group=True),
)


@dataclass(frozen=True)
class Link:
    entry: Section | Tab
    url: str
    is_current: bool


def sections_for(role: str) -> list[Section]:
    """A workspace opens on the first."""
    return [section for section in SECTIONS if section.for_operators or role != Role.OPERATOR]


def sidebar_links(request: WorkspaceRequest) -> list[Link]:
    current, _tab = _place(request)
    return [
        Link(section, workspace_url(request, section.url_name), section is current)
        for section in sections_for(request.role)
    ]


def section_tabs(request: WorkspaceRequest) -> list[Link]:
    section, current = _place(request)
    return [
        Link(tab, workspace_url(request, tab.url_name), tab is current)
        for tab in (section.tabs if section else ())
        if (request.can_edit or not tab.admins_only) and (tab.for_operators or not request.is_operator)
    ]


def _place(request: WorkspaceRequest) -> tuple[Section | None, Section | Tab | None]:
    entries = {
        workspace_url(request, entry.url_name): (section, entry)
        for section in SECTIONS
        for entry in section.tabs or (section,)
    }
    matches = [url for url in entries if request.path.startswith(url)]
    return entries[max(matches, key=len)] if matches else (None, None)
