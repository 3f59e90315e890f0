"""Settings that are judged by the code that uses them, which can be imported only once Django is set up."""

import ssl

from django.conf import settings

from agents.model_access import effective_model
from agents.models import KEYED_PROVIDERS, SIMULATOR
from studio.access.rate_limit import configured_rate
from studio.configuration.variables import mistake
from tools.outbound.addresses import parse_exemptions


def check_settings() -> None:
    configured_rate()
    _check_egress()
    _check_default_model()


def _check_egress() -> None:
    try:
        parse_exemptions(settings.EGRESS_ALLOW)
    except ValueError as error:
        raise mistake("STUDIO_EGRESS_ALLOW", f"has a wrong entry: {error}") from None
    if path := settings.EGRESS_CA_FILE:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
        except OSError:
            raise mistake(
                "STUDIO_EGRESS_CA_FILE", f"must be a readable file of PEM certificates, unlike {path}"
            ) from None


def _check_default_model() -> None:
    if not settings.DEFAULT_MODEL:
        return
    provider, model = effective_model("", {})
    providers = (*KEYED_PROVIDERS, SIMULATOR)
    if provider not in providers or len(model.split()) != 1:
        raise mistake("STUDIO_DEFAULT_MODEL", f"must be provider:model, with one of {', '.join(providers)}")
    if provider == "compatible" and not settings.PROVIDER_URLS[provider]:
        raise mistake("STUDIO_DEFAULT_MODEL", "names a compatible server, so STUDIO_COMPATIBLE_URL must be set too")
