"""Where a redirect may lead, for tools that follow them."""

from urllib.parse import urldefrag, urljoin, urlsplit

from tools.outbound import Response
from tools.rules.urls import encode_url


def redirect_target(method: str, url: str, response: Response) -> str | None:
    """The URL to GET next, or None when this response is the final one."""
    # 307 and 308 would repeat a write. A 301 says it was not carried out, so a GET's answer would pass for its result.
    followed = (301, 302, 303, 307, 308) if method == "GET" else (302, 303)
    location = response.headers.get("Location", "").strip()
    if response.status not in followed or not location:
        return None
    try:
        # Header bytes arrive as Latin-1, while servers that do not encode a Location write it in UTF-8.
        target = urldefrag(urljoin(url, location.encode("latin-1").decode(errors="replace"))).url
        parts = urlsplit(target)
        return encode_url(target) if parts.scheme == "https" and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None
