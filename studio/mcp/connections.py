from studio.access.callers import Caller
from studio.mcp.operations import operation
from studio.shapes.connections import PROVIDER, connection_standing
from studio.shapes.inputs import as_choice
from studio.shapes.schema import Json, Shape, moment, text
from tools.integrations.links import connect_link_create
from tools.integrations.status import connection_status

_PROVIDER = {"provider": as_choice(PROVIDER)}
_LINK = Shape("ConnectLink", {"url": text("For a person to open."), "expiresAt": moment("When it stops working.")})


@operation(_PROVIDER, ["provider"], writes=True)
def create_connect_link(caller: Caller, values: Json) -> Json:
    """Make a short-lived, single-use link that connects GoHighLevel (`gohighlevel_booking`) to this workspace. Give
    it only to the person who owns the GoHighLevel account. Afterwards an admin must choose calendars and tick
    "Permitir que los agentes agenden directamente en el chat" in Studio; only then do agents get the booking tools.
    Follow with get_connection_status. Tienda Nube has no link: it is connected in Studio → Integraciones."""
    link = connect_link_create(
        workspace=caller.workspace, provider=values["provider"], base_url=caller.base_url, actor=caller.actor
    )
    return _LINK.of(link)


@operation(_PROVIDER, ["provider"], writes=False)
def get_connection_status(caller: Caller, values: Json) -> Json:
    """See whether GoHighLevel booking or Tienda Nube product search is connected: its `state`, the `pendingStep` that
    a person still has to take, and the `functionNames` that every agent has from it. Check this before suggesting a
    custom tool for appointments, stock or prices. Tienda Nube is connected in Studio → Integraciones."""
    return connection_standing(connection_status(workspace=caller.workspace, provider=values["provider"]))
