"""The one way out to a customer's endpoint: HTTPS only, public addresses only, bounded in time and size."""

from tools.outbound.addresses import host_is_refused, is_public_address
from tools.outbound.client import Client
from tools.outbound.messages import MAX_RESPONSE_BYTES, Failure, OutboundError, Request, Response

__all__ = [
    "MAX_RESPONSE_BYTES",
    "Client",
    "Failure",
    "OutboundError",
    "Request",
    "Response",
    "host_is_refused",
    "is_public_address",
]
