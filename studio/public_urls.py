from django.conf import settings
from django.http import HttpRequest


def public_url(request: HttpRequest, path: str) -> str:
    """The address of `path` to hand out: under the operator's site URL, or else on the request's host."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
