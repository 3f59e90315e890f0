from agents.channels import instagram, web, whatsapp
from agents.channels.models import Channel, Kind
from agents.channels.protocol import Service

SERVICES: dict[str, Service] = {Kind.WEB: web, Kind.WHATSAPP: whatsapp, Kind.INSTAGRAM: instagram}


def service_of(channel: Channel) -> Service:
    return SERVICES[channel.kind]
