"""Turning a request into what goes on the wire, or refusing it."""

import re
from dataclasses import dataclass, field

from requests import PreparedRequest
from requests.structures import CaseInsensitiveDict

from tools.outbound.addresses import normalize_host
from tools.outbound.body import ACCEPT_ENCODING
from tools.outbound.messages import Failure, OutboundError, Request

USER_AGENT = "PuenteStudio/1"

_HTTPS_PORT = 443
# Stricter than a URL parser: no user name, backslash, space or control character to disagree about.
_URL = re.compile(
    r"https://(?P<host>[a-z0-9._-]+|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{0,5}))?(?P<target>[/?][!\"$-~]*)?(?:#[!-~]*)?",
    re.ASCII | re.IGNORECASE,
)
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_NOT_IN_A_VALUE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_OWN_HEADERS = frozenset({"accept-encoding", "content-length", "host", "transfer-encoding"})


@dataclass(frozen=True)
class Destination:
    host: str
    port: int
    target: str = field(repr=False)

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _HTTPS_PORT else f"{host}:{self.port}"


def parse_destination(url: str) -> Destination:
    match = _URL.fullmatch(url)
    if match and (host := normalize_host(match["host"])) and 0 < (port := int(match["port"] or _HTTPS_PORT)) < 65536:
        return Destination(host, port, "/" + (match["target"] or "").removeprefix("/"))
    raise OutboundError(Failure.BLOCKED, "The endpoint's URL is not a valid HTTPS URL")


def prepare(request: Request, destination: Destination) -> PreparedRequest:
    if not _TOKEN.fullmatch(request.method):
        raise OutboundError(Failure.BLOCKED, "The request's method is not valid")
    headers: CaseInsensitiveDict[str] = CaseInsensitiveDict(
        {"Host": destination.authority, "User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": ACCEPT_ENCODING}
    )
    for name, value in request.headers.items():
        if not _TOKEN.fullmatch(name) or _NOT_IN_A_VALUE.search(value):
            raise OutboundError(Failure.BLOCKED, "A request header holds a character that HTTP does not allow")
        if name.lower() not in _OWN_HEADERS:
            # http.client writes Latin-1; this makes the bytes on the wire UTF-8, as curl sends them.
            headers[name] = value.encode().decode("latin-1")
    if request.body is not None:
        headers["Content-Length"] = str(len(request.body))
    prepared = PreparedRequest()
    prepared.method = request.method.upper()
    prepared.url = f"https://{destination.authority}/"
    prepared.headers = headers
    prepared.body = request.body
    return prepared
