"""The native functions that every agent of a workspace has."""

from tools.integrations.function import NativeFunction
from tools.integrations.models import Connection
from tools.integrations.providers import INTEGRATIONS

PROVIDER_OF_FUNCTION: dict[str, str] = {
    name: str(provider) for provider, integration in INTEGRATIONS.items() for name in integration.function_names
}


def native_functions() -> list[NativeFunction]:
    """Those loaded now in the scoped workspace.

    A connection with a problem keeps its functions: the model can say why it cannot help, and a call that works
    again clears the problem.
    """
    connections = Connection.objects.order_by("provider")
    return [function for row in connections for function in INTEGRATIONS[row.provider].functions(row)]
