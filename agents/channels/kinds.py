from agents.channels import web
from agents.channels.models import Channel, Kind
from agents.channels.protocol import Service

SERVICES: dict[str, Service] = {Kind.WEB: web}


def service_of(channel: Channel) -> Service:
    return SERVICES[channel.kind]
