"""What an admin is told of a redirect that was not followed."""

import re

from tools.masking import Masker
from tools.outbound import Response
from workspaces.text import storable

_MAX_SHOWN_CHARS = 500
_APPS_SCRIPT = "https://script.google.com/"
_APPS_SCRIPT_ANSWER = "https://script.googleusercontent.com/"


def shown_location(response: Response, masker: Masker) -> str:
    """Where a redirect points, without the query or the user, which may hold secrets that the masker does not know."""
    if not 300 <= response.status < 400:
        return ""
    written = response.headers.get("Location", "").strip().encode("latin-1", "replace").decode(errors="replace")
    address = re.split("[?#]", masker.mask(written), maxsplit=1)[0]
    return storable(re.sub(r"^([^/]*//)[^/]*@", r"\1", address)[:_MAX_SHOWN_CHARS])


def is_apps_script(url: str) -> bool:
    return url.lower().startswith(_APPS_SCRIPT)


def apps_script_ran(status: int | None, location: str) -> bool:
    """Google runs a script and then redirects to its answer. A script that is not public redirects to a sign-in."""
    return status == 302 and location.lower().startswith(_APPS_SCRIPT_ANSWER)
