"""Where this installation is reached, through whom, and where its outside services are."""

import re
from ipaddress import ip_network
from urllib.parse import SplitResult, urlsplit

from django.http.request import split_domain_port

from studio.configuration.variables import mistake, text, words

_DEFAULT_PORTS = {"http": 80, "https": 443}


def split_url(url: str, *schemes: str) -> SplitResult | None:
    """None unless it has one of the schemes, a host and a possible port."""
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in schemes and parts.hostname and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        return None
    return parts if is_whole else None


def site_url(*, production: bool) -> str:
    """Spelled as browsers spell it in `Origin`: lower case, with no default port."""
    url = text("STUDIO_SITE_URL").rstrip("/").lower()
    if not (url or production):
        return ""
    parts = split_url(url, "https") if production else split_url(url, "https", "http")
    if not (parts and url == f"{parts.scheme}://{parts.netloc}" and split_domain_port(parts.netloc)[0]):
        raise mistake(
            "STUDIO_SITE_URL", "must be Studio's public address, with no path, as in https://studio.example.com"
        )
    return url.removesuffix(f":{_DEFAULT_PORTS[parts.scheme]}")


def allowed_hosts(site_url: str, *, production: bool) -> list[str]:
    hosts = words("STUDIO_ALLOWED_HOSTS", [] if production else ["localhost", "127.0.0.1", "[::1]"])
    for host in hosts:
        domain, port = split_domain_port(host)
        if host != "*" and (port or not domain):
            raise mistake(
                "STUDIO_ALLOWED_HOSTS", "must list host names with no scheme or port, as in studio.example.com"
            )
    return [*hosts, split_domain_port(urlsplit(site_url).netloc)[0]] if site_url else hosts


def trusted_proxies() -> list[str]:
    try:
        return [str(ip_network(entry)) for entry in words("STUDIO_TRUSTED_PROXIES", ["127.0.0.1", "::1"])]
    except ValueError:
        raise mistake("STUDIO_TRUSTED_PROXIES", "must list addresses or networks, as in 10.0.0.5,10.1.0.0/16") from None


def service_url(name: str, default: str = "") -> str:
    url = text(name, default)
    if url and not split_url(url, "https", "http"):
        raise mistake(name, "must be a URL that starts with https:// or http://")
    return url
