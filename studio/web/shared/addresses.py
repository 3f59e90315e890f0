"""Where to send a person whose request has no page of its own."""

from pathlib import PurePosixPath
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.urls import is_valid_path, reverse
from django.utils.http import url_has_allowed_host_and_scheme


def is_local(address: str) -> bool:
    return address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)


def previous_page(request: HttpRequest) -> str | None:
    """The page of ours that the request was sent from, with its search and its page number."""
    referer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referer, allowed_hosts={request.get_host()}):
        return None
    address = urlsplit(referer)._replace(scheme="", netloc="").geturl()
    return address if is_local(address) else None


def nearest_list(request: HttpRequest) -> str:
    """The closest address above the request's that names no row."""
    for parent in PurePosixPath(request.path).parents:
        if (match := is_valid_path(f"{parent}/")) and match.kwargs.keys() == {"workspace_id"}:
            return f"{parent}/"
    return reverse("home")
