from rest_framework import serializers

from studio.access.callers import Caller
from studio.errors import Json
from studio.mcp.operations import operation
from studio.serializers import strict
from studio.serializers.base import Serializer, Text
from studio.serializers.connections import ConnectionSerializer, StatusSerializer
from tools.integrations.links import connect_link_create
from tools.integrations.models import Provider
from tools.integrations.status import connection_status


class ProviderArguments(Serializer):
    provider = strict.ChoiceField(Provider.values, help_text="The service.")


class ConnectLinkSerializer(Serializer):
    url = Text()
    expires_at = serializers.DateTimeField()


@operation(ProviderArguments, writes=True)
def create_connect_link(caller: Caller, values: Json) -> Json:
    """Make a short-lived, single-use link that connects GoHighLevel (`gohighlevel_booking`) to this workspace. Give
    it only to the person who owns the GoHighLevel account. Afterwards an admin must choose calendars and tick
    "Permitir que los agentes agenden directamente en el chat" in Studio; only then do agents get the booking tools.
    Follow with get_connection_status. Tienda Nube has no link: it is connected in Studio → Integraciones."""
    base_url = caller.request.build_absolute_uri("/")
    link = connect_link_create(
        workspace=caller.workspace, provider=values["provider"], base_url=base_url, actor=caller.actor
    )
    return ConnectLinkSerializer(link).data


@operation(ProviderArguments, writes=False)
def get_connection_status(caller: Caller, values: Json) -> Json:
    """See whether GoHighLevel booking or Tienda Nube product search is connected: its `state`, the `pendingStep` that
    a person still has to take, and the `functionNames` that every agent has from it. Check this before suggesting a
    custom tool for appointments, stock or prices. Tienda Nube is connected in Studio → Integraciones."""
    status = connection_status(workspace=caller.workspace, provider=values["provider"])
    return (ConnectionSerializer(status.connection) if status.connection else StatusSerializer(status)).data
