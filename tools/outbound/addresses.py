"""The address rule, as pure functions."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

# Spelled out because `ipaddress.is_global` passes multicast, NAT64, 6to4 and more, and varies with the Python release.
_DENIED_IPV4 = tuple(
    IPv4Network(network)
    for network in (
        "0.0.0.0/8",  # this network
        "10.0.0.0/8",  # private
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",  # loopback
        "168.63.129.16/32",  # Azure's host agent
        "169.254.0.0/16",  # link-local, cloud metadata
        "172.16.0.0/12",  # private
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",  # private
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/4",  # multicast
        "240.0.0.0/4",  # reserved, broadcast
    )
)
_GLOBAL_IPV6 = IPv6Network("2000::/3")
_DENIED_IPV6 = tuple(
    IPv6Network(network)
    for network in (
        "2001::/23",  # protocol assignments, Teredo
        "2001:db8::/32",  # documentation
        "2002::/16",  # 6to4
        "3ffe::/16",  # the retired 6bone
        "3fff::/20",  # documentation
    )
)
_PRIVATE_TOP_LABELS = frozenset(
    {"arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost", "private", "svc"}
)
_MAX_HOST_LENGTH = 253
_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_HOST_PORT = re.compile(r"(\[[^\]]+\]|[^:\[\]]+):\s*([0-9]{1,5})")

Exemptions = frozenset[tuple[str, int]]


def parse_address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text)
    except ValueError:
        return None


def is_public_address(text: str) -> bool:
    """Whether `text` is an IP address, in its standard notation, that belongs to the public internet."""
    address = parse_address(text)
    if isinstance(address, IPv4Address):
        return not any(address in network for network in _DENIED_IPV4)
    if address is None or address.scope_id:
        return False
    return address in _GLOBAL_IPV6 and not any(address in network for network in _DENIED_IPV6)


def normalize_host(text: str) -> str | None:
    """One spelling for each host: lower-case ASCII with no brackets or final dot. None if `text` is no host."""
    host = text.strip()
    if len(host.removesuffix(".")) > _MAX_HOST_LENGTH:
        return None
    if ":" in host:
        address = parse_address(host.removeprefix("[").removesuffix("]"))
        return str(address) if address else None
    try:
        host = host.encode("idna").decode().lower().removesuffix(".")
    except UnicodeError:
        return None
    return host if _NAME.fullmatch(host) else None


def is_public_host(host: str) -> bool:
    """Whether a normalized host can be public. A name still has to resolve to public addresses."""
    parent, _, top_label = host.rpartition(".")
    # Resolvers disagree on decimal, octal, hex and short IPv4 forms, so only the standard notation can pass.
    if ":" in host or _NUMBER.fullmatch(top_label):
        return is_public_address(host)
    return bool(parent) and top_label not in _PRIVATE_TOP_LABELS


def parse_exemptions(allow: Iterable[str]) -> Exemptions:
    """Read the operator's `host:port` pairs. Blank entries, as a trailing comma leaves, are skipped."""
    return frozenset(_parse_exemption(entry.strip()) for entry in allow if entry.strip())


def _parse_exemption(entry: str) -> tuple[str, int]:
    match = _HOST_PORT.fullmatch(entry)
    if match and (host := normalize_host(match[1])) and 0 < int(match[2]) < 65536:
        return host, int(match[2])
    raise ValueError(f"{entry!r} is not a host:port pair, such as erp.internal:8443 or [::1]:8443")


def host_is_refused(host: str, port: int, allow: Iterable[str]) -> bool:
    """The part of the address rule that needs no DNS, for use when a URL is saved."""
    exemptions = parse_exemptions(allow)
    name = normalize_host(host)
    return name is None or not ((name, port) in exemptions or is_public_host(name))
